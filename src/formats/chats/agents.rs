//! What all agents' logs have in common: text that the harness put in the user's mouth, and tool calls.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::text_of;
use crate::{formats::text, model::generated_at, privacy};

const LONGEST_CALL: usize = 200;

/// What a turn says in its speaker's own words, without injected instructions or a pasted page of skc's.
pub(crate) fn own_words(text: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let families = r"(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|[a-z_ -]*(?:instructions|_context|-reminder|-hook|[-_]notification)";
        let names = "INSTRUCTIONS|teammate-message|turn_aborted|user_shell_command|user_action|skill|persisted-output";
        Regex::new(&format!(r"<({families}|{names})(?: [^<>\n]*)?>")).expect("a constant pattern")
    });
    const HARNESS: [&str; 4] = [
        "# AGENTS.md instructions",
        "[Request interrupted by user",
        "Caveat: The messages below were generated",
        "This session is being continued from a previous conversation",
    ];
    let mut rest = generated_at(text).map_or(text, |at| text[..at].trim_end());
    if HARNESS.iter().any(|opening| rest.trim_start().starts_with(opening)) {
        return String::new();
    }
    let (mut own, mut unclosed, has_tags) = (String::new(), HashSet::new(), rest.contains("</"));
    while let Some(tag) = has_tags.then(|| OPENING.captures(rest)).flatten() {
        let (opening, closing) = (tag.get_match(), format!("</{}>", &tag[1]));
        // A tag that is never closed is being talked about.
        let end = (!unclosed.contains(&closing)).then(|| rest[opening.end()..].find(&closing)).flatten();
        let Some(end) = end else {
            own += &rest[..opening.end()];
            rest = &rest[opening.end()..];
            unclosed.insert(closing);
            continue;
        };
        own += &rest[..opening.start()];
        rest = &rest[opening.end() + end + closing.len()..];
    }
    if own.is_empty() && rest.len() == text.len() { text.to_owned() } else { (own + rest).trim().to_owned() }
}

/// The text between a pair of tags.
pub(super) fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// A tool call in one line: the tool, and its command or file. `None` for a read of skc's own, which would otherwise be
/// the best match for its own query.
pub(super) fn call(tool: &str, input: &Value) -> Option<String> {
    const TELLING: [&str; 13] = [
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
    let subject = match input {
        // A patch is told by the files that it changes.
        Value::String(patch) if patch.starts_with("*** Begin Patch") => patch
            .lines()
            .filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1))
            .collect::<Vec<_>>()
            .join(", "),
        Value::String(text) => text.clone(),
        _ => match TELLING.iter().find_map(|key| input.get(key)) {
            Some(Value::Array(words)) => match &words[..] {
                [_, flag, script] if flag == "-lc" || flag == "-c" => text_of(script).unwrap_or_default(),
                _ => words.iter().filter_map(text_of).collect::<Vec<_>>().join(" "),
            },
            other => other.and_then(Value::as_str).unwrap_or_default().to_owned(),
        },
    };
    let reads_memory = tool.starts_with("mcp__skc")
        || subject.contains("skc search")
        || (subject.contains("query/") && subject.contains("/results."));
    // It is masked whole, since half a secret would not be known for one.
    let subject = privacy::mask(&text::clean(&subject)).text.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = subject.floor_char_boundary(LONGEST_CALL);
    let line = format!(
        "{tool}{}{}{}",
        if subject.is_empty() { "" } else { ": " },
        &subject[..cut],
        if cut < subject.len() { "…" } else { "" }
    );
    (!reads_memory).then_some(line)
}

/// How a call ended.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Ok,
    Failed,
    Exit(i64),
    Unknown,
}

impl Outcome {
    /// From the status that a shell tool puts at the top of its output, if it does.
    pub(crate) fn of(output: &str, is_error: bool) -> Self {
        let head = &output[..output.floor_char_boundary(200)];
        let after = ["Process exited with code ", "Exit code: ", "Exit code "]
            .iter()
            .find_map(|mark| head.lines().find_map(|line| line.strip_prefix(mark)));
        let in_json =
            || output.rsplit_once("\"exit_code\":").filter(|_| output.starts_with("{\"output\"")).map(|(_, rest)| rest);
        match after.or_else(in_json).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()) {
            Some(code) if code != 0 => Self::Exit(code),
            _ if is_error => Self::Failed,
            _ => Self::Ok,
        }
    }

    pub(crate) fn after(self, call: &str) -> String {
        match self {
            Self::Ok => format!("{call} → ok"),
            Self::Failed => format!("{call} → failed"),
            Self::Exit(code) => format!("{call} → exit {code}"),
            Self::Unknown => call.to_owned(),
        }
    }
}
