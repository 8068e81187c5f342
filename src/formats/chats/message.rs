//! Finds the text of a message, and separates what its speaker wrote from what the agent's harness added.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::model::generated_at;

/// A message that starts with one of these was written entirely by the harness.
const HARNESS_OPENINGS: [&str; 5] = [
    "# AGENTS.md instructions",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
];

/// Matches the opening tag of a span that a harness injects, and captures the tag's name.
static INJECTED_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let families = r"(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|[a-z_ -]*(?:instructions|_context|-reminder|-hook|[-_]notification)";
    let names = "INSTRUCTIONS|teammate-message|turn_aborted|user_shell_command|user_action|skill|persisted-output|state_snapshot|hook_prompt";
    Regex::new(&format!(r"<({families}|{names})(?: [^<>\n]*)?>")).expect("a constant pattern")
});

/// Returns the text of a message, which chat APIs give either as a string or as a list of parts.
pub(super) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(parts) => Some(parts.iter().filter_map(text_of).collect::<Vec<_>>().join("\n")),
        Value::Object(part) => part.get("text").and_then(text_of),
        Value::Null | Value::Bool(_) => None,
    }
}

/// Iterates over a list. Any other value has no items.
pub(super) fn items_of(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Iterates over the content blocks whose `type` is `kind`. Content that is not a list has no blocks.
pub(super) fn blocks_of_type<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items_of(content).filter(move |block| block["type"] == kind)
}

/// Joins the `text` blocks of a message's content, and leaves out the other blocks, such as thinking and tool calls.
pub(super) fn join_text_blocks(content: &Value) -> String {
    blocks_of_type(content, "text").filter_map(text_of).collect::<Vec<_>>().join("\n")
}

/// Returns what the speaker wrote, without injected instructions or a pasted page that skc generated.
///
/// For example, `Fix it. <system-reminder>Be brief.</system-reminder>` becomes `Fix it.`
pub(super) fn spoken_text(text: &str) -> String {
    if HARNESS_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening)) {
        return String::new();
    }
    // Nothing marks the end of a page, unless a harness has put it in tags. The speaker's words may follow those.
    let kept = without_injected_spans(text);
    match generated_at(&kept) {
        Some(page_start) => kept[..page_start].trim().to_owned(),
        None => kept,
    }
}

fn without_injected_spans(text: &str) -> String {
    let mut rest = text;
    let has_closing_tags = rest.contains("</");
    let mut kept = String::new();
    // Remembering the tags that never close saves searching the rest of the text for each of them again.
    let mut unclosed = HashSet::new();
    while has_closing_tags && let Some(tag) = INJECTED_TAG.captures(rest) {
        let opening = tag.get_match();
        let closing = format!("</{}>", &tag[1]);
        let after_opening = &rest[opening.end()..];
        if !unclosed.contains(&closing)
            && let Some(end) = after_opening.find(&closing)
        {
            kept += &rest[..opening.start()];
            rest = &after_opening[end + closing.len()..];
        } else {
            // A tag that is never closed is being talked about, so it stays.
            kept += &rest[..opening.end()];
            rest = after_opening;
            unclosed.insert(closing);
        }
    }

    let is_unchanged = kept.is_empty() && rest.len() == text.len();
    if is_unchanged { text.to_owned() } else { (kept + rest).trim().to_owned() }
}

/// Editors put their context first, under a heading, and the user's words under a last heading of their own.
pub(crate) fn request_start(message: &str) -> Option<usize> {
    if !message.trim_start().starts_with("# ") {
        return None;
    }
    match message.rfind("\n## My request") {
        Some(at) => Some(message[at + 1..].find([':', '\n']).map_or(message.len(), |end| at + end + 2)),
        None => message.trim_start().starts_with("# Context from").then_some(message.len()),
    }
}

/// Puts masked text on one line with single spaces, and cuts it with an ellipsis after `max_bytes`.
pub(super) fn shortened(masked: &str, max_bytes: usize) -> String {
    let mut line = masked.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > max_bytes {
        line.truncate(line.floor_char_boundary(max_bytes));
        line.push('…');
    }
    line
}

/// Returns the trimmed text between the first `<tag>` and the `</tag>` after it.
pub(super) fn between_tags<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, after_opening) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = after_opening.split_once(&format!("</{tag}>"))?;
    Some(inside.trim())
}
