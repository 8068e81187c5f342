//! Converts the settings at the top of a file to a note's header.
//!
//! The header has the form `key:: value`, which needs no lines around it, and so fits in the lines that it replaces.

use super::{
    headline::{is_private_tag, tags_in},
    inline,
};

/// Whether the whole file is private. A setting holds wherever in the file it is.
pub(super) fn is_private(lines: &[&str]) -> bool {
    lines.iter().filter_map(|line| inline::setting(line)).any(|(key, value)| match key.as_str() {
        "filetags" => tags_in(value).any(is_private_tag),
        "private" => !matches!(value.to_lowercase().as_str(), "nil" | "false" | "no"),
        _ => false,
    })
}

/// Returns a line for each line of the preamble: first the fields, and then its comments and blank lines.
pub(super) fn convert(lines: &[&str]) -> Vec<String> {
    let mut fields = Vec::new();
    let mut others = Vec::new();
    for line in lines {
        if let Some((key, value)) = inline::setting(line).or_else(|| inline::property(line)) {
            match field(&key, value) {
                Some(field) => fields.push(field),
                None => others.push(String::new()),
            }
        } else if let Some(comment) = inline::comment(line) {
            others.push(inline::hidden(comment));
        } else if line.trim().is_empty() {
            others.push(String::new());
        } else {
            break;
        }
    }
    fields.extend(others);
    fields
}

fn field(key: &str, value: &str) -> Option<String> {
    if value.is_empty() || inline::is_for_emacs(key) {
        return None;
    }
    Some(match key {
        "filetags" => format!("tags:: {}", tags_in(value).collect::<Vec<_>>().join(", ")),
        "roam_aliases" | "roam_alias" => {
            format!("aliases:: {}", shlex::split(value).map_or(value.to_owned(), |names| names.join(", ")))
        }
        _ => format!("{key}:: {}", inline::to_markdown(value)),
    })
}
