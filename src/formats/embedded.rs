//! Takes out of text what only a program could read: files that are embedded in it, and the escapes of JSON.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

/// A shorter `data:` address is more likely an example than a file.
const MIN_DATA_ADDRESS_BYTES: usize = 80;

/// Removes each `data:` address that holds a file in base64. Its line breaks stay, so that line numbers hold.
pub(super) fn without_files(text: &str) -> Cow<'_, str> {
    static DATA_ADDRESS: LazyLock<Regex> = LazyLock::new(data_address_pattern);
    DATA_ADDRESS.replace_all(text, |found: &Captures| {
        let address = &found[0];
        if address.len() < MIN_DATA_ADDRESS_BYTES {
            return address.to_owned();
        }
        let closing = found.name("closing").map_or("", |closing| closing.as_str());
        address.matches('\n').chain([closing]).collect()
    })
}

fn data_address_pattern() -> Regex {
    let start = r"data:[A-Za-z0-9.+/\\;=-]{0,100};base64,";
    // An address may spell a digit with `%`, and JSON may escape a slash or a line break.
    let first_line = r"(?:[A-Za-z0-9+/=]|%[0-9A-Fa-f]{2}|\\[/nr])*";
    let full_line = r"\n[ \t]*[A-Za-z0-9+/]{60,}=*";
    // A short line is told from a word by its padding, or by what closes the address.
    let last_line = r#"\n[ \t]*(?:[A-Za-z0-9+/]+=+|(?:[A-Za-z0-9+/]{4})+(?<closing>[")>]))"#;
    Regex::new(&format!("{start}{first_line}(?:(?:{full_line})+(?:{last_line})?)?")).expect("a constant pattern")
}

/// Spells out `\u00e9` and `\/` in text that starts as JSON does. What JSON must escape stays escaped.
pub(super) fn unescape_json(text: &str) -> Cow<'_, str> {
    // An escaped backslash is matched too, so that what follows it is not taken for an escape.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(?:[\\/]|u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|u[[:xdigit:]]{4})")
            .expect("a constant pattern")
    });
    if !text.trim_start().starts_with(['{', '[']) {
        return Cow::Borrowed(text);
    }
    ESCAPE.replace_all(text, |found: &Captures| plainest_spelling(&found[0]).unwrap_or_else(|| found[0].to_owned()))
}

/// Returns `None` for half of a surrogate pair.
fn plainest_spelling(escape: &str) -> Option<String> {
    let quoted = serde_json::from_str::<Value>(&format!("\"{escape}\"")).ok()?.to_string();
    Some(quoted[1..quoted.len() - 1].to_owned())
}
