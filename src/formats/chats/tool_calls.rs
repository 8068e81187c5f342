//! Sums up an agent's tool call and its outcome in one line, such as `Bash: cargo test → exit 101`.

use serde_json::Value;

use super::message::text_of;
use crate::{formats::text, privacy};

/// The subject of a call is cut to this length.
const MAX_SUBJECT_BYTES: usize = 200;
/// A shell tool's exit status is looked for in this much of the start of its output.
const STATUS_HEAD_BYTES: usize = 200;
/// Shell tools start the line that has the exit status with one of these.
const STATUS_PREFIXES: [&str; 3] = ["Process exited with code ", "Exit code: ", "Exit code "];

/// The first of these keys that a tool's input has holds the subject of the call.
const SUBJECT_KEYS: [&str; 13] = [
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
];

/// Names the tool and its subject, such as a command or a file, in one masked line.
///
/// Returns `None` for a call that searches skc, which would otherwise be the best match for its own query.
pub(super) fn summarize(tool: &str, input: &Value) -> Option<String> {
    let subject = subject_of(input);
    let reads_memory = tool.starts_with("mcp__skc")
        || subject.contains("skc search")
        || (subject.contains("query/") && subject.contains("/results."));
    if reads_memory {
        return None;
    }

    // The subject is masked before it is cut, since half a secret would not be recognized.
    let masked = privacy::mask(&text::clean(&subject)).text;
    let subject = masked.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = subject.floor_char_boundary(MAX_SUBJECT_BYTES);
    let separator = if subject.is_empty() { "" } else { ": " };
    let ellipsis = if cut < subject.len() { "…" } else { "" };
    Some(format!("{tool}{separator}{}{ellipsis}", &subject[..cut]))
}

fn subject_of(input: &Value) -> String {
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
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Ok,
    Failed,
    /// A command ended with this status, which is not zero.
    Exit(i64),
    /// The log has no result for the call.
    Unknown,
}

impl Outcome {
    /// Uses the exit status in `output` if it has one that is not zero, and otherwise the tool's own error flag.
    pub(super) fn of(output: &str, is_error: bool) -> Self {
        match exit_status(output) {
            Some(code) if code != 0 => Self::Exit(code),
            _ if is_error => Self::Failed,
            _ => Self::Ok,
        }
    }

    /// Returns the summary of a call with this outcome after it.
    pub(super) fn appended_to(self, summary: &str) -> String {
        match self {
            Self::Ok => format!("{summary} → ok"),
            Self::Failed => format!("{summary} → failed"),
            Self::Exit(code) => format!("{summary} → exit {code}"),
            Self::Unknown => summary.to_owned(),
        }
    }
}

/// Finds the status that a shell tool puts at the top of its output, or in the JSON that wraps its output.
fn exit_status(output: &str) -> Option<i64> {
    let head = &output[..output.floor_char_boundary(STATUS_HEAD_BYTES)];
    let in_head = STATUS_PREFIXES.iter().find_map(|prefix| head.lines().find_map(|line| line.strip_prefix(prefix)));
    let status = match in_head {
        Some(status) => status,
        None if output.starts_with("{\"output\"") => output.rsplit_once("\"exit_code\":")?.1,
        None => return None,
    };
    let digits = status.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}
