//! Finds what the user typed on refusing a tool call in Claude Code.

use super::questions;
use crate::model::speakers::{TOOL, USER};

/// The result of a refused call starts with the first in a session, and with the second in a subagent's.
const OPENINGS: [&str; 2] =
    ["The user doesn't want to proceed with this tool use. ", "Permission for this tool use was denied. "];
/// The harness's own line ends with this, in either letter case, if the user's words follow.
const LEAD_IN: &str = "he user said:";
/// The harness may add this hint after the user's words.
const HINT: &str = "\n\nNote: The user's next message";

pub(super) struct Refusal<'a> {
    pub speaker: &'static str,
    /// It is empty if the user gave no reason.
    pub reason: &'a str,
}

/// Reads the result of a call that is flagged as an error. `tool` is `None` if the log does not have the call.
///
/// The harness puts its own words before the output of a built-in tool that fails, so such a tool can't fake a refusal.
/// An MCP server writes the whole of its error, so a reason that it could have written is kept as the tool's.
pub(super) fn parse<'a>(tool: Option<&str>, result: &'a str) -> Option<Refusal<'a>> {
    if !OPENINGS.iter().any(|opening| result.starts_with(opening)) {
        return None;
    }
    let reason = match result.split_once('\n') {
        Some((first_line, rest)) if first_line.trim_end().ends_with(LEAD_IN) => rest,
        _ => "",
    };
    let reason = reason.split_once(HINT).map_or(reason, |(typed, _)| typed);
    let is_typed = tool.is_some_and(|tool| !tool.starts_with("mcp__") && !is_harness_summary(tool, reason));
    Some(Refusal { speaker: if is_typed { USER } else { TOOL }, reason })
}

/// When the user leaves a form of questions, the harness writes the reason itself, and speaks of them in the third person.
fn is_harness_summary(tool: &str, reason: &str) -> bool {
    questions::is_asked_by(tool) && reason.starts_with("The user ")
}
