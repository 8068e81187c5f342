//! Reads the properties at the top of a note: YAML front matter, or Logseq's `key:: value` lines.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::{Captures, Regex};
use saphyr_parser::{Event, Parser, ScanError};

/// Each key is in lower case, and has its one value or the items of its list.
type Fields = Vec<(String, Vec<String>)>;

/// The header of a note. Every value stays the text that was written, so `1.10` is never `1.1`.
#[derive(Default)]
pub(super) struct Header {
    pub fields: Fields,
    /// The bytes of the lines that hold the fields, without any `---` around them.
    pub range: Range<usize>,
    /// The offset at which the body starts.
    pub end: usize,
    pub warning: Option<String>,
}

impl Header {
    pub(crate) fn parse(text: &str) -> Self {
        match find_fence(text) {
            Fence::Closed { inside, end } => Self::from_yaml(text, inside, end),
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

    /// Reads the front matter at `range`. If it is not valid YAML, it is read line by line, with a warning.
    fn from_yaml(text: &str, range: Range<usize>, end: usize) -> Self {
        let yaml = &text[range.clone()];
        match yaml_fields(&separate_tags(yaml)) {
            Ok(fields) => Self { fields, range, end, warning: None },
            Err(error) => {
                let line = text[..range.start].lines().count() + error.marker().line();
                let warning = format!(
                    "the front matter is not valid YAML at line {line} ({}), so it was read line by line",
                    error.info()
                );
                Self { fields: line_fields(yaml), range, end, warning: Some(warning) }
            }
        }
    }

    /// Returns the values of the first of `keys` that has any.
    pub(crate) fn values(&self, keys: &[&str]) -> &[String] {
        keys.iter()
            .find_map(|key| self.fields.iter().find(|(name, values)| name == key && !values.is_empty()))
            .map_or(&[], |(_, values)| values)
    }
}

/// Returns all that the author could have meant as the header, well-formed or not.
pub(super) fn extent(text: &str) -> &str {
    let start = text.trim_start();
    if let Fence::Closed { end, .. } = find_fence(text) {
        &text[..end]
    } else if let Some(toml) = start.strip_prefix("+++") {
        toml.split("\n+++").next().unwrap_or(toml)
    } else if let Some(unclosed) = start.strip_prefix("---") {
        unclosed
    } else {
        &text[..properties_end(text)]
    }
}

/// The `---` lines around front matter.
enum Fence {
    Closed { inside: Range<usize>, end: usize },
    Unclosed,
    None,
}

fn find_fence(text: &str) -> Fence {
    let mut offset = text.len() - text.trim_start().len();
    let mut lines = text[offset..].split_inclusive('\n');
    match lines.next() {
        Some(first) if first.trim_end() == "---" => offset += first.len(),
        _ => return Fence::None,
    }
    let start = offset;
    // A horizontal rule at the top of a note looks the same, but prose follows it and not a key.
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

/// Returns the offset after Logseq's properties, or 0 if the note does not open with any.
fn properties_end(text: &str) -> usize {
    let start = text.len() - text.trim_start().len();
    let mut end = 0;
    for (index, line) in text[start..].split_inclusive('\n').enumerate() {
        // The properties may be the page's first bullet.
        let content = if index == 0 { line.trim_start_matches("- ") } else { line.trim_start() };
        if !is_property(content) {
            break;
        }
        end = end.max(start) + line.len();
    }
    end
}

/// Tells whether a line has the form `key:: value`. A path such as `std::fs` does not.
fn is_property(line: &str) -> bool {
    let Some((key, value)) = line.split_once("::") else { return false };
    let is_one_word = !key.is_empty() && !key.contains(char::is_whitespace);
    is_one_word && (value.is_empty() || value.starts_with(char::is_whitespace))
}

/// To YAML, `tags: #a #b` is a comment and `tags: a b` is one tag. Their authors mean two, so they are quoted
/// and joined with commas.
fn separate_tags(yaml: &str) -> Cow<'_, str> {
    static BARE_TAGS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^((?i:tags?):) +(#?[\w/-]+(?: +#?[\w/-]+)*) *$").expect("a constant pattern")
    });
    BARE_TAGS.replace(yaml, |line: &Captures| format!("{} \"{}\"", &line[1], line[2].replace(' ', ",")))
}

/// Returns the top-level keys, each with all the scalars below it.
fn yaml_fields(yaml: &str) -> Result<Fields, ScanError> {
    let mut fields: Fields = Vec::new();
    let mut depth = 0;
    let mut expects_key = true;
    for event in Parser::new_from_str(yaml) {
        match event?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                expects_key = depth == 1;
            }
            Event::Scalar(key, ..) if depth <= 1 && expects_key => {
                fields.push((key.to_lowercase(), Vec::new()));
                expects_key = false;
            }
            Event::Scalar(value, ..) => {
                let value = value.trim();
                let is_null = matches!(value, "" | "~" | "null");
                if !is_null && let Some((_, values)) = fields.last_mut() {
                    values.push(value.to_owned());
                }
                expects_key = depth == 1;
            }
            Event::Alias(_) => expects_key = depth == 1,
            _ => {}
        }
    }
    Ok(fields)
}

/// Reads `key: value` and `key:: value` lines. Any other line, such as `- item`, adds a value to the key above it.
fn line_fields(header: &str) -> Fields {
    let mut fields: Fields = Vec::new();
    for line in header.lines().map(str::trim) {
        let is_list_item = line.starts_with("- ");
        let content = line.strip_prefix("- ").unwrap_or(line);
        let value = match content.split_once(':') {
            // In a list item, only `::` makes a key. A single colon is a part of the value.
            Some((key, value)) if !is_list_item || value.starts_with(':') => {
                fields.push((key.trim().to_lowercase(), Vec::new()));
                value.trim_start_matches(':')
            }
            _ => content,
        };
        let value = value.trim().trim_matches(['"', '\'']);
        if !value.is_empty()
            && let Some((_, values)) = fields.last_mut()
        {
            values.push(value.to_owned());
        }
    }
    fields
}
