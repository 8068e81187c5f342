//! Picks the lines that a small edit of source code has added. They are often all that there is to know of a fix.

use serde_json::Value;

use super::{message::shortened, recorded_calls::is_editor};
use crate::{
    formats::{code, text},
    privacy,
};

/// An edit that adds more than this is new work, and none of it is kept.
const MOST_LINES: usize = 5;
const MAX_LINE_BYTES: usize = 160;
/// A larger edit is not compared at all.
const MAX_EDIT_BYTES: usize = 4_000;
/// A recorded line starts with this.
pub(super) const ADDED: &str = "+ ";

/// Returns each added line, masked and after a line break. `file` is the subject of the call.
///
/// Other files than source code give nothing, since settings and notes may hold what their owner keeps out of memory.
pub(super) fn added_lines(tool: &str, file: &str, input: &Value) -> String {
    let is_code = !file.contains(", ") && file.rsplit_once('.').is_some_and(|(_, extension)| code::is_code(extension));
    if !is_editor(tool) || !is_code {
        return String::new();
    }
    let (old, new) = match (input, input["old_string"].as_str(), input["new_string"].as_str()) {
        (Value::String(patch), ..) => (side_of(patch, '+'), side_of(patch, '-')),
        (_, Some(old), Some(new)) => (old.to_owned(), new.to_owned()),
        _ => return String::new(),
    };
    if old.len().max(new.len()) > MAX_EDIT_BYTES || !(1..=MOST_LINES).contains(&new_lines(&old, &new).count()) {
        return String::new();
    }
    // Both sides are masked whole, since the label of a secret may be on a line that has not changed.
    let [old, new] = [old, new].map(|side| privacy::mask(&text::clean(&side)).text);
    new_lines(&old, &new).map(|line| format!("\n{ADDED}{}", shortened(line, MAX_LINE_BYTES))).collect()
}

/// The text on one side of a patch, which lacks the lines that start with `other_mark`.
fn side_of(patch: &str, other_mark: char) -> String {
    let own = patch.lines().filter(|line| !line.starts_with(other_mark));
    own.filter_map(|line| line.strip_prefix([' ', '+', '-'])).collect::<Vec<_>>().join("\n")
}

/// A line that is only indented anew, or that only closes a block, is not new.
fn new_lines<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = new.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    lines.filter(|line| old.lines().all(|known| known.trim() != *line))
}
