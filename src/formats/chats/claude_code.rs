//! Parses Claude Code's session logs, from `~/.claude/projects`.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    message::{between_tags, items_of, join_text_blocks, text_of},
    queue::Queue,
    recorder::{Recorder, Workplace},
    refusals,
    tool_calls::Outcome,
};
use crate::model::speakers::{ASSISTANT, USER};

/// A record that is not a message is recognized as Claude Code's by one of these keys.
const IDENTIFYING_KEYS: [&str; 4] = ["sessionId", "leafUuid", "parentUuid", "messageId"];
/// A message with one of these flags was written by the harness.
const HARNESS_FLAGS: [&str; 3] = ["isMeta", "isCompactSummary", "isApiErrorMessage"];
/// Records of these types hold only the harness's text, or a copy of what other records have.
const BOOKKEEPING: [&str; 11] = [
    "system",
    "summary",
    "progress",
    "last-prompt",
    "ai-title",
    "custom-title",
    "agent-name",
    "task-summary",
    "api-request-blob",
    "api-request-shape",
    "call-started",
];
/// An attachment is context that the harness gives the model if its type has one of these words, as `hook_success` does.
const CONTEXT_WORDS: [&str; 18] = [
    "hook",
    "reminder",
    "delta",
    "listing",
    "mode",
    "file",
    "directory",
    "memory",
    "memories",
    "skills",
    "ide",
    "diagnostics",
    "status",
    "context",
    "instructions",
    "snapshot",
    "model",
    "session",
];

#[derive(Default)]
pub(super) struct ClaudeCodeParser {
    queue: Queue,
    /// The id of each prompt, by the id of the record that it follows.
    prompts_by_parent: HashMap<String, String>,
}

impl ClaudeCodeParser {
    /// Records what one line of the log says. Returns false if the record is not one of Claude Code's.
    pub(super) fn read(&mut self, recorder: &mut Recorder, record: &Value) -> bool {
        let Some(kind) = record["type"].as_str() else { return false };
        let is_message = matches!(kind, "user" | "assistant") && record["message"].is_object();
        if !is_message && !IDENTIFYING_KEYS.iter().any(|key| record.get(key).is_some()) {
            return false;
        }

        let workplace = record["cwd"].as_str().map(|folder| Workplace::Path { folder, remote: None });
        recorder.note_session(workplace, record["gitBranch"].as_str(), record["sessionId"].as_str());
        recorder.update_time(record["timestamp"].as_str());
        match kind {
            "user" if is_message => self.read_user_message(recorder, record),
            "assistant" if is_message => self.read_reply(recorder, record),
            "queue-operation" => self.read_queue_operation(recorder, record),
            "attachment" => self.read_attachment(recorder, record),
            "system" if record["subtype"] == "local_command" => self.read_local_command(recorder, record),
            _ if BOOKKEEPING.contains(&kind) => {}
            _ => recorder.note_unknown(record),
        }
        true
    }

    pub(super) fn awaits_queued_prompt(&self) -> bool {
        self.queue.holds_unrecorded()
    }

    /// Records what is still held, and forgets the rest.
    pub(super) fn end_part(&mut self, recorder: &mut Recorder) {
        self.queue.flush(recorder);
        self.prompts_by_parent.clear();
    }

    fn read_reply(&mut self, recorder: &mut Recorder, record: &Value) {
        if is_from_harness(record) {
            return;
        }
        self.queue.record_sent(recorder);
        let content = &record["message"]["content"];
        recorder.add_turn(ASSISTANT, record["uuid"].as_str(), &content_text(content));
        read_blocks(recorder, record);
    }

    fn read_user_message(&mut self, recorder: &mut Recorder, record: &Value) {
        let text = content_text(&record["message"]["content"]);
        if is_from_harness(record) {
            self.queue.discard(&text);
            return;
        }
        read_blocks(recorder, record);
        // "Warmup" is a prompt that Claude Code sends by itself.
        if text.is_empty() || text == "Warmup" {
            return;
        }
        let id = record["uuid"].as_str();
        if !is_typed_by_person(record) {
            self.queue.deliver(recorder, ASSISTANT, id, &text);
            return;
        }

        recorder.flush_calls();
        self.note_rewind(recorder, record);
        match between_tags(&text, "bash-input") {
            // A shell command that the user ran is recorded as a tool call.
            Some(command) => {
                self.queue.discard(command);
                recorder.start_call(id.unwrap_or_default(), "Shell", &json!(command));
            }
            None => self.queue.deliver(recorder, USER, id, slash_command(&text).as_deref().unwrap_or(&text)),
        }
    }

    /// The log has no record of a rewind. It shows as a second prompt that follows the same record as an earlier one.
    fn note_rewind(&mut self, recorder: &mut Recorder, prompt: &Value) {
        let (Some(parent), Some(id)) = (prompt["parentUuid"].as_str(), prompt["uuid"].as_str()) else { return };
        if let Some(earlier) = self.prompts_by_parent.insert(parent.to_owned(), id.to_owned())
            && earlier != id
        {
            recorder.add_rewind(&format!("to before turn {earlier}"));
        }
    }

    fn read_queue_operation(&mut self, recorder: &mut Recorder, record: &Value) {
        let operation = record["operation"].as_str().unwrap_or_default();
        // A subagent's queue is filled by the agent that started it.
        let is_read =
            is_typed_by_person(record) && self.queue.apply(recorder, operation, &content_text(&record["content"]));
        if !is_read {
            recorder.note_unknown(record);
        }
    }

    fn read_attachment(&mut self, recorder: &mut Recorder, record: &Value) {
        let attachment = &record["attachment"];
        let kind = attachment["type"].as_str().unwrap_or_default();
        if kind == "queued_command" {
            self.read_queued_command(recorder, record, attachment);
        } else if !kind.split('_').any(|word| CONTEXT_WORDS.contains(&word)) {
            recorder.note_unknown(attachment);
        }
    }

    fn read_queued_command(&mut self, recorder: &mut Recorder, record: &Value, command: &Value) {
        let text = content_text(&command["prompt"]);
        let is_prompt = command["commandMode"].as_str().is_none_or(|mode| mode == "prompt");
        if !is_prompt || is_from_harness(command) {
            self.queue.discard(&text);
            return;
        }
        // A person can write to a subagent, but only an origin that says so tells that from its parent's messages.
        let is_typed = origin(command) == "human" || (is_typed_by_person(record) && is_typed_by_person(command));
        self.queue.deliver(recorder, if is_typed { USER } else { ASSISTANT }, record["uuid"].as_str(), &text);
    }

    /// A slash command that the harness runs by itself is logged as a system record.
    fn read_local_command(&mut self, recorder: &mut Recorder, record: &Value) {
        let content = record["content"].as_str().unwrap_or_default();
        if content.starts_with("<command-")
            && is_typed_by_person(record)
            && let Some(command) = slash_command(content)
        {
            self.queue.deliver(recorder, USER, record["uuid"].as_str(), &command);
        }
    }
}

fn content_text(content: &Value) -> String {
    if content.is_array() { join_text_blocks(content) } else { text_of(content).unwrap_or_default() }
}

/// The arguments of a slash command are the user's words, though the harness wraps them in tags.
fn slash_command(text: &str) -> Option<String> {
    let name = between_tags(text, "command-name")?;
    let arguments = between_tags(text, "command-args")?;
    if arguments.is_empty() { None } else { Some(format!("{name} {arguments}")) }
}

/// Records the blocks of a message that start a tool call or give its result.
fn read_blocks(recorder: &mut Recorder, record: &Value) {
    for block in items_of(&record["message"]["content"]) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "tool_use" => recorder.start_call(field("id"), field("name"), &block["input"]),
            "tool_result" if block["is_error"] == true => read_error(recorder, field("tool_use_id"), &block["content"]),
            "tool_result" => recorder.finish_call(field("tool_use_id"), Outcome::Ok, &record["toolUseResult"]),
            "text" | "thinking" | "redacted_thinking" | "image" | "document" => {}
            _ => recorder.note_unknown(block),
        }
    }
}

fn read_error(recorder: &mut Recorder, call: &str, content: &Value) {
    let result = content_text(content);
    match refusals::parse(recorder.tool_of(call), &result) {
        Some(refusal) => {
            recorder.finish_call(call, Outcome::failed(None, ""), &Value::Null);
            recorder.add_turn(refusal.speaker, Some(&format!("{call}.reason")), refusal.reason);
        }
        None => recorder.finish_call(call, Outcome::of(&result, true), &Value::Null),
    }
}

fn is_from_harness(record: &Value) -> bool {
    HARNESS_FLAGS.iter().any(|flag| record[flag] == true) || record["message"]["model"] == "<synthetic>"
}

/// Whether a person typed a prompt. A subagent's prompt was written by the agent that started it, and a record that
/// names its origin is a person's only if that origin is `human`.
fn is_typed_by_person(record: &Value) -> bool {
    let origin = origin(record);
    record["isSidechain"] != true && (origin.is_null() || origin == "human") && record["promptSource"] != "system"
}

fn origin(record: &Value) -> &Value {
    record["origin"].get("kind").unwrap_or(&record["origin"])
}
