//! Picks the lines that a small edit of source code has added. They are often all that there is to know of a fix.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{
    message::shortened,
    recorded_calls::{ADDED, is_editor},
};
use crate::{
    formats::{code, text},
    privacy,
};

/// An edit that adds more than this is new work, and none of it is kept.
const MOST_LINES: usize = 5;
const MAX_LINE_BYTES: usize = 160;
/// A larger edit is not compared at all.
const MAX_EDIT_BYTES: usize = 4_000;
const COMMENT_OPENINGS: [&str; 4] = ["//", "/*", "# ", "-- "];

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
    let lines = new_lines(&old, &new).map(|line| own_part(line, &old));
    lines
        .filter(|line| is_statement(line))
        .map(|line| format!("\n{ADDED}{}", shortened(&line, MAX_LINE_BYTES)))
        .collect()
}

/// Takes out the comment that a line had before, which may be anybody's, and what is within each pair of quotes that may
/// be a secret whose label the edit does not show.
fn own_part(line: &str, old: &str) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'|`[^`]*`"#).expect("a constant pattern"));
    let comments = COMMENT_OPENINGS.iter().flat_map(|opening| line.match_indices(opening));
    let end = comments.map(|(at, _)| at).filter(|&at| old.contains(&line[at..])).min().unwrap_or(line.len());
    let without_text = |quoted: &Captures| {
        let is_own_wording = quoted[0].contains(' ') && !old.contains(&quoted[0]);
        if is_own_wording { quoted[0].to_owned() } else { format!("{0}…{0}", &quoted[0][..1]) }
    };
    QUOTED.replace_all(line[..end].trim_end(), without_text).into_owned()
}

/// A bare word or string is only a value, and may be a secret. A comment such as `//nolint` is kept.
fn is_statement(line: &str) -> bool {
    let is_comment = COMMENT_OPENINGS.iter().any(|opening| line.starts_with(opening));
    is_comment || (line.contains([' ', '(']) && !line.starts_with(['"', '\'', '`']))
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
