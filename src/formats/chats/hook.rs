//! The events that Claude Code gives a hook.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::agents::{self, Outcome};
use crate::{
    formats::text,
    model::{
        ProjectFolder,
        speakers::{ASSISTANT, TOOL, USER},
    },
    privacy,
};

/// A masked line of a plain conversation, if the event has something worth keeping. `redact` takes out what is
/// purged.
pub(crate) fn line(
    event: &Value,
    now: Timestamp,
    project: Option<&ProjectFolder>,
    redact: impl Fn(&str) -> String,
) -> Option<String> {
    let field = |name: &str| event[name].as_str();
    let called = |outcome: Outcome| Some(outcome.after(&agents::call(field("tool_name")?, &event["tool_input"])?));
    let (speaker, id, text) = match field("hook_event_name")? {
        // A subagent's prompt was written by the agent that started it.
        "UserPromptSubmit" => (
            if field("agent_id").is_some() { ASSISTANT } else { USER },
            field("prompt_id"),
            agents::own_words(field("prompt")?),
        ),
        "Stop" => (ASSISTANT, None, agents::own_words(field("last_assistant_message")?)),
        "PostToolUse" => (TOOL, field("tool_use_id"), called(Outcome::Ok)?),
        "PostToolUseFailure" => {
            (TOOL, field("tool_use_id"), called(Outcome::of(field("error").unwrap_or_default(), true))?)
        }
        _ => return None,
    };
    let text = redact(&privacy::mask(&redact(&text::clean(&text))).text);
    let project = project.filter(|project| [&project.name, &project.parent].iter().all(|name| redact(name) == **name));
    let time = now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let turn = json!({"speaker": speaker, "id": id, "time": time, "text": text, "project_folder": project, "session": field("session_id")});
    (!text.trim().is_empty()).then(|| format!("{turn}\n"))
}
