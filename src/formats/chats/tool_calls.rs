//! Sums up an agent's tool call and its outcome in one line, such as `Bash: cargo test → exit 101`.
//!
//! The lines that tell why a call failed come after that one, and so do those that a small edit has added.

use serde_json::Value;

use super::{
    edits, failures,
    message::{between_tags, shortened, text_of},
};
use crate::{formats::text, privacy};

/// The subject of a call is cut to this length.
const MAX_SUBJECT_BYTES: usize = 200;
/// A shell tool's exit status is looked for in this much of the start of its output.
const STATUS_HEAD_BYTES: usize = 200;
/// Shell tools start the line that has the exit status with one of these.
const STATUS_PREFIXES: [&str; 3] = ["Process exited with code ", "Exit code: ", "Exit code "];
/// Codex ends the header of a command's output with this.
const HEADER_END: &str = "\nOutput:\n";
/// Early versions of Codex wrap a command's output in JSON that starts with this.
const JSON_OPENING: &str = "{\"output\"";

/// The first of these keys that a tool's input has holds the subject of the call.
const SUBJECT_KEYS: [&str; 15] = [
    "command",
    "cmd",
    "file_path",
    "notebook_path",
    "pattern",
    "path",
    "url",
    "query",
    "description",
    "subject",
    "summary",
    "skill",
    "plan",
    "fact",
    "prompt",
];

/// Names the tool and its subject, such as a command or a file, in one masked line. The lines of a small edit follow.
///
/// Returns `None` for a call that searches skc, which would otherwise be the best match for its own query.
pub(super) fn summarize(tool: &str, input: &Value) -> Option<String> {
    let subject = subject_of(input);
    let reads_memory = is_skcs(tool)
        || subject.contains("skc search")
        || (subject.contains("query/") && subject.contains("/results."));
    if reads_memory {
        return None;
    }

    // The subject is masked before it is cut, since half a secret would not be recognized.
    let masked = privacy::mask(&text::clean(&subject)).text;
    let added = edits::added_lines(tool, &subject, input);
    let subject = shortened(&masked, MAX_SUBJECT_BYTES);
    let separator = if subject.is_empty() { "" } else { ": " };
    Some(format!("{tool}{separator}{subject}{added}"))
}

/// Whether a tool, or a namespace of tools, is of skc's MCP server. Gemini CLI writes the second spelling.
pub(super) fn is_skcs(name: &str) -> bool {
    name.starts_with("mcp__skc") || name.starts_with("mcp_skc_")
}

pub(super) fn subject_of(input: &Value) -> String {
    match input {
        Value::String(patch) if patch.starts_with("*** Begin Patch") => patched_files(patch).join(", "),
        Value::String(text) => text.clone(),
        _ => match SUBJECT_KEYS.iter().find_map(|key| input.get(key)) {
            Some(Value::Array(arguments)) => command_line(arguments),
            Some(Value::String(text)) => text.clone(),
            _ => String::new(),
        },
    }
}

/// Lists the files that a patch names in lines such as `*** Update File: src/main.rs`.
fn patched_files(patch: &str) -> Vec<&str> {
    let headers = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    headers.filter_map(|header| header.split_once(" File: ")).map(|(_, path)| path).collect()
}

/// Joins a command's arguments. Of a shell that wraps a script, as in `bash -lc SCRIPT`, only the script is kept.
fn command_line(arguments: &[Value]) -> String {
    match arguments {
        [_, flag, script] if flag == "-lc" || flag == "-c" => text_of(script).unwrap_or_default(),
        _ => arguments.iter().filter_map(text_of).collect::<Vec<_>>().join(" "),
    }
}

/// How a call ended.
pub(super) enum Outcome {
    Ok,
    Failed {
        /// The exit status of a command, which is not zero.
        code: Option<i64>,
        /// The masked lines that tell why.
        lines: String,
    },
    /// The log has no result for the call.
    Unknown,
}

impl Outcome {
    /// Uses the exit status in `output` if it has one that is not zero, and otherwise the tool's own error flag.
    pub(super) fn of(output: &str, is_error: bool) -> Self {
        let code = exit_status(output).filter(|code| *code != 0);
        if code.is_some() || is_error { Self::failed(code, &without_wrapping(output)) } else { Self::Ok }
    }

    pub(super) fn failed(code: Option<i64>, output: &str) -> Self {
        Self::Failed { code, lines: failures::telling_lines(output) }
    }

    /// Returns the summary of a call with this outcome after it.
    pub(super) fn appended_to(&self, summary: &str) -> String {
        let (summary, added) = summary.split_at(summary.find('\n').unwrap_or(summary.len()));
        match self {
            Self::Ok => format!("{summary} → ok{added}"),
            Self::Failed { code, lines } => {
                let status = code.map_or_else(|| "failed".to_owned(), |code| format!("exit {code}"));
                format!("{summary} → {status}\n{lines}").trim_end().to_owned()
            }
            Self::Unknown => summary.to_owned(),
        }
    }
}

/// Returns what the tool itself wrote, without the status, the header or the tags that a harness puts around it.
fn without_wrapping(output: &str) -> String {
    if output.starts_with(JSON_OPENING)
        && let Ok(wrapper) = serde_json::from_str::<Value>(output)
    {
        return text_of(&wrapper["output"]).unwrap_or_default();
    }
    if output.starts_with("<tool_use_error>") {
        return between_tags(output, "tool_use_error").unwrap_or(output).to_owned();
    }
    // Claude Code's header is the one line with the status, and Codex's ends with a line of its own.
    let start = if output.starts_with("Exit code ") {
        output.find('\n').unwrap_or(output.len())
    } else {
        head_of(output).find(HEADER_END).map_or(0, |at| at + HEADER_END.len())
    };
    output[start..].to_owned()
}

fn head_of(output: &str) -> &str {
    &output[..output.floor_char_boundary(STATUS_HEAD_BYTES)]
}

/// Finds the status that a shell tool puts at the top of its output, or in the JSON that wraps its output.
fn exit_status(output: &str) -> Option<i64> {
    let head = head_of(output);
    let in_head = STATUS_PREFIXES.iter().find_map(|prefix| head.lines().find_map(|line| line.strip_prefix(prefix)));
    let status = match in_head {
        Some(status) => status,
        None if output.starts_with(JSON_OPENING) => output.rsplit_once("\"exit_code\":")?.1,
        None => return None,
    };
    let digits = status.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}
