//! The properties at the top of a note: YAML front matter, or Logseq's `key:: value` lines.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::{Captures, Regex};
use saphyr_parser::{Event, Parser, ScanError};

/// Every value stays the text that was written, so `1.10` is never `1.1`.
#[derive(Default)]
pub(super) struct Header {
    /// Keys in lower case, each with its one value or the items of its list.
    pub fields: Vec<(String, Vec<String>)>,
    /// The lines that hold the fields.
    pub range: Range<usize>,
    /// Where the body starts.
    pub end: usize,
    pub warning: Option<String>,
}

impl Header {
    pub(crate) fn parse(text: &str) -> Self {
        match fence(text) {
            Fence::Closed { inside, end } => {
                let yaml = &text[inside.clone()];
                let (fields, warning) = match yaml_fields(&separate_tags(yaml)) {
                    Ok(fields) => (fields, None),
                    Err(error) => {
                        let line = text[..inside.start].lines().count() + error.marker().line();
                        let warning = format!(
                            "the front matter is not valid YAML at line {line} ({}), so it was read line by line",
                            error.info()
                        );
                        (line_fields(yaml), Some(warning))
                    }
                };
                Self { fields, range: inside, end, warning }
            }
            Fence::Unclosed => Self {
                warning: Some("the front matter is never closed with `---`, so it was read as text".into()),
                ..Self::default()
            },
            Fence::None => {
                let end = properties_end(text);
                Self { fields: line_fields(&text[..end]), range: 0..end, end, warning: None }
            }
        }
    }

    /// The values of the first of `keys` that has any.
    pub(crate) fn values(&self, keys: &[&str]) -> &[String] {
        keys.iter()
            .find_map(|key| self.fields.iter().find(|(name, values)| name == key && !values.is_empty()))
            .map_or(&[], |(_, values)| values)
    }
}

/// All that the author could have meant as the header, well-formed or not.
pub(super) fn extent(text: &str) -> &str {
    let start = text.trim_start();
    if let Fence::Closed { end, .. } = fence(text) {
        &text[..end]
    } else if let Some(toml) = start.strip_prefix("+++") {
        toml.split("\n+++").next().unwrap_or(toml)
    } else if let Some(unclosed) = start.strip_prefix("---") {
        unclosed
    } else {
        &text[..properties_end(text)]
    }
}

enum Fence {
    Closed { inside: Range<usize>, end: usize },
    Unclosed,
    None,
}

fn fence(text: &str) -> Fence {
    let mut offset = text.len() - text.trim_start().len();
    let mut lines = text[offset..].split_inclusive('\n');
    match lines.next() {
        Some(first) if first.trim_end() == "---" => offset += first.len(),
        _ => return Fence::None,
    }
    let start = offset;
    // A rule at the top of a note looks the same, but prose follows it and not a key.
    let first_entry = lines.clone().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    if !first_entry.is_some_and(|line| line == "---" || line.contains(':')) {
        return Fence::None;
    }
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return Fence::Closed { inside: start..offset, end: offset + line.len() };
        }
        offset += line.len();
    }
    Fence::Unclosed
}

fn properties_end(text: &str) -> usize {
    let blank = text.len() - text.trim_start().len();
    let mut end = 0;
    for (index, line) in text[blank..].split_inclusive('\n').enumerate() {
        let line_body = if index == 0 { line.trim_start_matches("- ") } else { line.trim_start() };
        let key =
            line_body.split_once("::").filter(|(_, value)| value.is_empty() || value.starts_with(char::is_whitespace));
        if !key.is_some_and(|(key, _)| !key.is_empty() && !key.contains(char::is_whitespace)) {
            break;
        }
        end = end.max(blank) + line.len();
    }
    end
}

/// To YAML, `tags: #a #b` is a comment and `tags: a b` is one tag. Their authors mean two.
fn separate_tags(yaml: &str) -> Cow<'_, str> {
    static BARE_TAGS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^((?i:tags?):) +(#?[\w/-]+(?: +#?[\w/-]+)*) *$").expect("a constant pattern")
    });
    BARE_TAGS.replace(yaml, |line: &Captures| format!("{} \"{}\"", &line[1], line[2].replace(' ', ",")))
}

/// The top-level keys, each with all the scalars below it.
fn yaml_fields(yaml: &str) -> Result<Vec<(String, Vec<String>)>, ScanError> {
    let mut fields: Vec<(String, Vec<String>)> = Vec::new();
    let (mut depth, mut at_key) = (0, true);
    for event in Parser::new_from_str(yaml) {
        match event?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                at_key = depth == 1;
            }
            Event::Scalar(key, ..) if depth <= 1 && at_key => {
                fields.push((key.to_lowercase(), Vec::new()));
                at_key = false;
            }
            Event::Scalar(value, ..) => {
                if let Some((_, values)) = fields.last_mut().filter(|_| !matches!(value.trim(), "" | "~" | "null")) {
                    values.push(value.trim().to_owned());
                }
                at_key = depth == 1;
            }
            Event::Alias(_) => at_key = depth == 1,
            _ => {}
        }
    }
    Ok(fields)
}

fn line_fields(header: &str) -> Vec<(String, Vec<String>)> {
    let mut fields: Vec<(String, Vec<String>)> = Vec::new();
    for line in header.lines().map(str::trim) {
        let item = line.strip_prefix("- ");
        let value = match item.unwrap_or(line).split_once(':') {
            Some((key, value)) if item.is_none() || value.starts_with(':') => {
                fields.push((key.trim().to_lowercase(), Vec::new()));
                value.trim_start_matches(':')
            }
            _ => item.unwrap_or(line),
        };
        let value = value.trim().trim_matches(['"', '\'']);
        if let Some((_, values)) = fields.last_mut().filter(|_| !value.is_empty()) {
            values.push(value.to_owned());
        }
    }
    fields
}
