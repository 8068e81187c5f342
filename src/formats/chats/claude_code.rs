//! Parses Claude Code's session logs, from `~/.claude/projects`.

use serde_json::{Value, json};

use super::{
    message::{between_tags, join_text_blocks, text_of},
    recorder::{Recorder, Workplace},
    tool_calls::Outcome,
};
use crate::model::speakers::{ASSISTANT, USER};

/// A record that is not a message is recognized as Claude Code's by one of these keys.
const IDENTIFYING_KEYS: [&str; 4] = ["sessionId", "leafUuid", "parentUuid", "messageId"];
/// A message with one of these flags was written by the harness.
const HARNESS_FLAGS: [&str; 3] = ["isMeta", "isCompactSummary", "isApiErrorMessage"];

/// Records what one line of the log says. Returns false if the record is not one of Claude Code's.
pub(super) fn read(recorder: &mut Recorder, record: &Value) -> bool {
    let Some(kind) = record["type"].as_str() else { return false };
    let is_message = matches!(kind, "user" | "assistant") && record["message"].is_object();
    if !is_message && !IDENTIFYING_KEYS.iter().any(|key| record.get(key).is_some()) {
        return false;
    }

    let workplace = record["cwd"].as_str().map(|folder| Workplace::Path { folder, remote: None });
    recorder.note_session(workplace, record["gitBranch"].as_str(), record["sessionId"].as_str());
    recorder.update_time(record["timestamp"].as_str());
    if !is_message || is_from_harness(record) {
        return true;
    }

    let speaker = if kind == "user" && is_typed_by_person(record) { USER } else { ASSISTANT };
    let content = &record["message"]["content"];
    let text = if content.is_array() { join_text_blocks(content) } else { text_of(content).unwrap_or_default() };
    read_text(recorder, speaker, record["uuid"].as_str(), &text);
    for block in content.as_array().into_iter().flatten() {
        read_tool_block(recorder, block);
    }
    true
}

fn read_text(recorder: &mut Recorder, speaker: &str, id: Option<&str>, text: &str) {
    if speaker == USER && !text.is_empty() {
        recorder.flush_calls();
        // A shell command that the user ran is recorded as a tool call.
        if let Some(command) = between_tags(text, "bash-input") {
            recorder.start_call(id.unwrap_or_default(), "Shell", &json!(command));
            return;
        }
        // The arguments of a slash command are the user's words, though the harness wraps them in tags.
        if let Some(name) = between_tags(text, "command-name")
            && let Some(arguments) = between_tags(text, "command-args")
            && !arguments.is_empty()
        {
            recorder.add_turn(speaker, id, &format!("{name} {arguments}"));
            return;
        }
    }
    // "Warmup" is a prompt that Claude Code sends by itself.
    if text != "Warmup" {
        recorder.add_turn(speaker, id, text);
    }
}

/// Records a block that starts a tool call or gives its result, and ignores any other.
fn read_tool_block(recorder: &mut Recorder, block: &Value) {
    let field = |name: &str| block[name].as_str().unwrap_or_default();
    match field("type") {
        "tool_use" => recorder.start_call(field("id"), field("name"), &block["input"]),
        "tool_result" => {
            let outcome = if block["is_error"] == true { Outcome::of(field("content"), true) } else { Outcome::Ok };
            recorder.finish_call(field("tool_use_id"), outcome);
        }
        _ => {}
    }
}

fn is_from_harness(record: &Value) -> bool {
    HARNESS_FLAGS.iter().any(|flag| record[flag] == true) || record["message"]["model"] == "<synthetic>"
}

/// Whether a person typed a record of the type `user`. A subagent's prompt was written by the agent that started it,
/// and a record that names its origin is a person's only if that origin is `human`.
fn is_typed_by_person(record: &Value) -> bool {
    let origin = record["origin"].get("kind").unwrap_or(&record["origin"]);
    record["isSidechain"] != true && (origin.is_null() || origin == "human") && record["promptSource"] != "system"
}
