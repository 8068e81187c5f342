//! The events that Claude Code gives a hook.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::agents::{self, Outcome};
use crate::{
    formats::text,
    model::speakers::{ASSISTANT, TOOL, USER},
    privacy,
};

/// A masked line of a plain conversation, if the event has something worth keeping.
pub fn line(event: &Value, now: Timestamp, project: Option<&str>) -> Option<String> {
    let field = |name: &str| event[name].as_str();
    let called = |outcome: Outcome| Some(outcome.after(&agents::call(field("tool_name")?, &event["tool_input"])?));
    let (speaker, id, text) = match field("hook_event_name")? {
        "UserPromptSubmit" => (USER, field("prompt_id"), agents::own_words(field("prompt")?)),
        "Stop" => (ASSISTANT, None, agents::own_words(field("last_assistant_message")?)),
        "PostToolUse" => (TOOL, field("tool_use_id"), called(Outcome::Ok)?),
        "PostToolUseFailure" => {
            (TOOL, field("tool_use_id"), called(Outcome::of(field("error").unwrap_or_default(), true))?)
        }
        _ => return None,
    };
    let text = privacy::mask(&text::clean(&text)).text;
    let time = now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let turn = json!({"speaker": speaker, "id": id, "time": time, "text": text, "project": project, "session": field("session_id")});
    (!text.trim().is_empty()).then(|| format!("{turn}\n"))
}
