//! Parses Codex's rollouts, from `~/.codex/sessions`. Early ones have bare items, and later ones wrap each in a
//! `payload`.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    message::{between_tags, items_of, spoken_text, text_of},
    questions,
    recorder::{Recorder, Workplace},
    tool_calls::{self, Outcome},
};
use crate::model::speakers::{ASSISTANT, USER};

/// Records and items of these types hold only the harness's text, the model's reasoning, or a copy of other items.
const BOOKKEEPING: [&str; 17] = [
    "turn_context",
    "world_state",
    "compacted",
    "compaction",
    "ghost_snapshot",
    "reasoning",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "token_count",
    "task_complete",
    "turn_complete",
    "item_completed",
    "error",
    "thread_name_updated",
    "web_search_call",
    "tool_search_call",
    "tool_search_output",
];

/// Codex logs each message in two forms, in either order. The parser remembers the first so as to drop the second.
#[derive(Default)]
pub(super) struct CodexParser {
    last_message: Option<Message>,
}

struct Message {
    form: Form,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The message as the model sees it.
    Item,
    /// The message as the screen shows it.
    Event,
}

impl CodexParser {
    /// Records what one line of the log says. Returns false if the record is not one of Codex's.
    pub(super) fn read(&mut self, recorder: &mut Recorder, record: &Value) -> bool {
        let payload = if record["type"].is_string() { record.get("payload") } else { None };
        let is_header = is_header(record);
        if payload.is_none() && !is_header && !is_bare_item(record) && record.get("record_type").is_none() {
            return false;
        }

        let item = payload.unwrap_or(record);
        recorder.update_time(record["timestamp"].as_str());
        if is_header {
            read_header(recorder, item);
        } else if !is_bookkeeping(record) && !is_bookkeeping(item) {
            self.read_item(recorder, item);
        }
        true
    }

    /// Whether the last message has been seen in only one of its two forms.
    pub(super) fn awaits_duplicate(&self) -> bool {
        self.last_message.is_some()
    }

    fn read_item(&mut self, recorder: &mut Recorder, item: &Value) {
        let field = |name: &str| item[name].as_str().unwrap_or_default();
        match field("type") {
            "message" if matches!(field("role"), USER | ASSISTANT) => {
                self.read_message_item(recorder, field("role"), &item["content"]);
            }
            "message" if matches!(field("role"), "system" | "developer") => {}
            "user_message" => self.add_message(recorder, USER, field("message"), Form::Event),
            "agent_message" => self.add_message(recorder, ASSISTANT, field("message"), Form::Event),
            "function_call" | "custom_tool_call" if tool_calls::is_skcs(field("namespace")) => {}
            "function_call" => {
                let arguments = serde_json::from_str(field("arguments")).unwrap_or_default();
                recorder.start_call(field("call_id"), field("name"), &arguments);
            }
            "custom_tool_call" => recorder.start_call(field("call_id"), field("name"), &item["input"]),
            "local_shell_call" => recorder.start_call(field("call_id"), "shell", &item["action"]),
            "function_call_output" | "custom_tool_call_output" => {
                read_output(recorder, field("call_id"), &text_of(&item["output"]).unwrap_or_default());
            }
            "thread_rolled_back" => recorder.add_rewind(&format!("by {} of the user's prompts", item["num_turns"])),
            _ => recorder.note_unknown(item),
        }
    }

    fn read_message_item(&mut self, recorder: &mut Recorder, speaker: &str, content: &Value) {
        let parts: Vec<String> = items_of(content).filter_map(text_of).collect();
        let folder = parts.iter().find_map(|part| between_tags(between_tags(part, "environment_context")?, "cwd"));
        recorder.note_session(folder.map(|folder| Workplace::Path { folder, remote: None }), None, None);
        if speaker == USER {
            parts.iter().for_each(|part| read_shell_command(recorder, part));
        }

        let spoken: Vec<String> = parts.iter().map(|part| spoken_text(part)).filter(|part| !part.is_empty()).collect();
        self.add_message(recorder, speaker, &spoken.join("\n"), Form::Item);
    }

    /// Adds a turn, unless the message is the last one again in its other form.
    fn add_message(&mut self, recorder: &mut Recorder, speaker: &str, text: &str, form: Form) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        if let Some(last) = self.last_message.take()
            && last.form != form
            && (last.text.contains(text) || text.contains(&last.text))
        {
            return;
        }
        if speaker == USER {
            recorder.flush_calls();
        }
        self.last_message = Some(Message { form, text: text.to_owned() });
        recorder.add_turn(speaker, None, text);
    }
}

/// An event that ends in `_begin` or `_end` repeats a call that is also logged as an item.
fn is_bookkeeping(record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    BOOKKEEPING.contains(&kind) || kind.ends_with("_begin") || kind.ends_with("_end")
}

fn read_output(recorder: &mut Recorder, call: &str, output: &str) {
    let has_answers = recorder.tool_of(call).is_some_and(questions::is_asked_by);
    let reply = if has_answers { serde_json::from_str(output).unwrap_or_default() } else { Value::Null };
    recorder.finish_call(call, Outcome::of(output, false), &reply);
}

/// A shell command that the user ran is recorded as a tool call.
fn read_shell_command(recorder: &mut Recorder, part: &str) {
    if part.starts_with("<user_shell_command>")
        && let Some(command) = between_tags(part, "command")
    {
        recorder.start_call("", "Shell", &json!(command));
        read_output(recorder, "", between_tags(part, "result").unwrap_or_default());
    }
}

/// Whether the record describes the session. In an early rollout that record has no type.
fn is_header(record: &Value) -> bool {
    record["type"] == "session_meta"
        || (record["id"].is_string() && record.get("instructions").is_some() && record.get("role").is_none())
}

/// Whether the record is an item of an early rollout. A message is one if it starts with `input_text` or `output_text`.
fn is_bare_item(record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    matches!(kind, "reasoning" | "function_call" | "function_call_output" | "local_shell_call")
        || record["content"][0]["type"].as_str().is_some_and(|kind| kind.ends_with("put_text"))
}

fn read_header(recorder: &mut Recorder, header: &Value) {
    if !is_started_by_person(header) {
        recorder.set_delegated();
    }
    let remote = header["git"]["repository_url"].as_str();
    let repository = remote.and_then(repository_name);
    let workplace = header["cwd"].as_str().map(|folder| {
        let root = repository.and_then(|name| repository_root(folder, name));
        Workplace::Path { folder: root.unwrap_or(folder), remote }
    });
    let session = header["forked_from_id"].as_str().or(header["id"].as_str());
    recorder.note_session(workplace, header["git"]["branch"].as_str(), session);
    // If the folder gave no project, the repository's name stands in.
    recorder.fill_heading(repository, None, None);
}

/// For example, `git@example.com:acme/harbor.git` gives `harbor`.
fn repository_name(url: &str) -> Option<&str> {
    let last_segment = url.trim_end_matches('/').rsplit(['/', ':']).next()?;
    Some(last_segment.trim_end_matches(".git"))
}

/// The working folder may be deep in the repository. The root is the outermost ancestor with the repository's name.
fn repository_root<'a>(folder: &'a str, repository: &str) -> Option<&'a str> {
    let has_its_name =
        |ancestor: &&Path| ancestor.file_name().is_some_and(|name| name.eq_ignore_ascii_case(repository));
    Path::new(folder).ancestors().filter(has_its_name).last()?.to_str()
}

/// A session has a person's prompts only if it was started from one of the places where people type. Any other source,
/// such as a subagent, a guardian or an MCP client, is another program.
pub(super) fn is_started_by_person(header: &Value) -> bool {
    is_absent_or_one_of(&header["source"], &["cli", "vscode", "exec"])
        && is_absent_or_one_of(&header["thread_source"], &["user"])
}

fn is_absent_or_one_of(value: &Value, names: &[&str]) -> bool {
    value.is_null() || value.as_str().is_some_and(|name| names.contains(&name))
}
