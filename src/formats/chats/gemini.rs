//! Parses Gemini CLI's sessions, from `~/.gemini/tmp/*/chats`. An early one is one JSON object. A later one has a line
//! for its header and for each message, and writes a message again whenever it changes.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    message::{items_of, text_of},
    recorder::Recorder,
    tool_calls::Outcome,
};
use crate::{
    formats::{self, SkipReason},
    model::speakers::{ASSISTANT, SHELL, USER},
};

/// The harness adds the files that a prompt names after this line.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";
/// The harness sends the messages that start with these in the user's name.
const HARNESS_OPENINGS: [&str; 7] = [
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "- **Workspace Directories:**",
    "User has manually exited Plan Mode.",
    "Background execution update:",
    SHELL_OPENING,
];
/// This tells of a command that the user ran with `!`. Its output follows the command's fence.
const SHELL_OPENING: &str = "I ran the following shell command:\n```sh\n";

/// Whether a JSON file that starts with these bytes is a whole session.
pub(crate) fn starts_session(start: &[u8]) -> bool {
    let Ok(start) = formats::decode(start, &mut Vec::new()) else { return false };
    ["\"sessionId\"", "\"projectHash\"", "\"startTime\"", "\"messages\""].iter().all(|key| start.contains(key))
}

/// Rewrites a whole session as the lines that a later version would have written.
pub(crate) fn session_as_lines(bytes: &[u8], warnings: &mut Vec<String>) -> Result<String, SkipReason> {
    let mut session: Value = serde_json::from_str(&formats::decode(bytes, warnings)?).map_err(SkipReason::damaged)?;
    let Some(Value::Array(messages)) = session.get_mut("messages").map(Value::take) else {
        return Err(SkipReason::damaged("the session has no list of messages"));
    };
    Ok([session].into_iter().chain(messages).map(|record| format!("{record}\n")).collect())
}

#[derive(Default)]
pub(super) struct GeminiParser {
    /// The ids of the messages whose text is recorded, and of the calls that have ended.
    recorded: HashSet<String>,
    is_in_reply: bool,
}

impl GeminiParser {
    /// Records what one line of the log says. Returns false if the record is not one of Gemini CLI's.
    pub(super) fn read(&mut self, recorder: &mut Recorder, record: &Value) -> bool {
        if record["projectHash"].is_string() && record["sessionId"].is_string() {
            read_header(recorder, record);
            return true;
        }
        if !recorder.position.is_agents {
            return false;
        }
        if let Some(id) = record["$rewindTo"].as_str() {
            recorder.add_rewind(&format!("to before turn {id}"));
            return true;
        }
        // An update has the session's summary or all its messages, which are news only if none came before.
        if let Some(update) = record.get("$set") {
            if self.recorded.is_empty() && recorder.position.part == 0 {
                for message in items_of(&update["messages"]) {
                    self.read(recorder, message);
                }
            }
            return true;
        }
        let (Some(id), Some(kind)) = (record["id"].as_str(), record["type"].as_str()) else { return false };
        recorder.update_time(record["timestamp"].as_str());
        match kind {
            "user" => self.read_prompt(recorder, id, record),
            "gemini" => self.read_reply(recorder, id, record),
            "info" | "warning" | "error" => {}
            _ => recorder.note_unknown(record),
        }
        true
    }

    /// Whether the last message is a reply, which may yet be written again.
    pub(super) fn awaits_update(&self) -> bool {
        self.is_in_reply
    }

    fn read_prompt(&mut self, recorder: &mut Recorder, id: &str, message: &Value) {
        // The results of calls are sent in the user's name, and any text beside them is a tool's too.
        if items_of(&message["content"]).any(|part| part.get("functionResponse").is_some()) {
            return;
        }
        // What was shown is what was typed, before files and commands were expanded.
        let shown = parts_text(&message["displayContent"]);
        let text = if shown.is_empty() { parts_text(&message["content"]) } else { shown };
        if let Some((command, _)) = text.strip_prefix(SHELL_OPENING).and_then(|rest| rest.split_once("\n```")) {
            self.add_once(recorder, SHELL, id, command);
        } else if let Some(typed) = typed_text(&text) {
            self.is_in_reply = false;
            recorder.flush_calls();
            self.add_once(recorder, USER, id, typed);
        }
    }

    fn read_reply(&mut self, recorder: &mut Recorder, id: &str, message: &Value) {
        self.is_in_reply = true;
        self.add_once(recorder, ASSISTANT, id, &parts_text(&message["content"]));
        for call in items_of(&message["toolCalls"]) {
            self.read_call(recorder, call);
        }
    }

    fn add_once(&mut self, recorder: &mut Recorder, speaker: &str, id: &str, text: &str) {
        if !text.is_empty() && self.recorded.insert(id.to_owned()) {
            recorder.add_turn(speaker, Some(id), text);
        }
    }

    fn read_call(&mut self, recorder: &mut Recorder, call: &Value) {
        let field = |name: &str| call[name].as_str().unwrap_or_default();
        let id = field("id");
        if self.recorded.contains(id) {
            return;
        }
        if recorder.tool_of(id).is_none() {
            recorder.start_call(id, field("name"), &call["args"]);
        }
        if has_ended(call) {
            self.recorded.insert(id.to_owned());
            finish_call(recorder, id, call);
        }
    }
}

fn read_header(recorder: &mut Recorder, header: &Value) {
    if header["kind"].as_str().is_some_and(|kind| kind != "main") {
        recorder.set_delegated();
    }
    recorder.note_session(None, None, header["sessionId"].as_str());
    recorder.update_time(header["startTime"].as_str());
}

/// A prompt without the files that it names. Returns `None` for the harness's own.
pub(super) fn typed_text(prompt: &str) -> Option<&str> {
    let typed = prompt.split(REFERENCED_FILES).next().unwrap_or_default().trim();
    (!HARNESS_OPENINGS.iter().any(|opening| typed.starts_with(opening))).then_some(typed)
}

pub(super) fn has_ended(call: &Value) -> bool {
    matches!(call["status"].as_str(), Some("success" | "error" | "cancelled"))
}

/// Joins the text of content that is a string, a part or a list of them. The model's thoughts are left out.
pub(super) fn parts_text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter(|part| part["thought"] != true).filter_map(text_of).collect(),
        _ => text_of(content).unwrap_or_default(),
    }
}

fn finish_call(recorder: &mut Recorder, id: &str, call: &Value) {
    let part = call["result"].get(0).unwrap_or(&call["result"]);
    let response = &part["functionResponse"]["response"];
    let output = response["error"].as_str().or(response["output"].as_str()).unwrap_or_default();
    let tool = call["name"].as_str().unwrap_or_default();

    let shell_failure = if tool == "run_shell_command" { shell_failure(output) } else { None };
    let outcome = match shell_failure {
        Some(failure) => failure,
        None if call["status"] == "success" => Outcome::Ok,
        None => Outcome::failed(None, output),
    };
    let reply = if tool == "ask_user" { serde_json::from_str(output).unwrap_or_default() } else { Value::Null };
    recorder.finish_call(id, outcome, &reply);

    if tool == "exit_plan_mode"
        && let Some(feedback) = plan_feedback(output)
    {
        recorder.add_turn(USER, Some(&format!("{id}.reason")), feedback);
    }
}

/// The shell tool succeeds whatever its command does, and gives the exit status after the output.
pub(super) fn shell_failure(result: &str) -> Option<Outcome> {
    let (before, after) = result.rsplit_once("\nExit Code: ")?;
    let code: i64 = after.lines().next()?.trim().parse().ok()?;
    let output = before.split_once("Output: ").map_or(before, |(_, output)| output);
    let output = output.trim_end_matches("Error: (none)");
    (code != 0).then(|| Outcome::failed(Some(code), output))
}

/// Returns what the user typed on rejecting a plan.
fn plan_feedback(result: &str) -> Option<&str> {
    let rest = result.strip_prefix("Plan rejected. User feedback: ")?;
    let (feedback, _) = rest.rsplit_once("\n\nThe plan is stored at: ")?;
    Some(feedback)
}
