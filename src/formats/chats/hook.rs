//! Turns an event that Claude Code gives a hook into a line of a plain conversation.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    message::spoken_text,
    tool_calls::{self, Outcome},
};
use crate::{
    formats::text,
    model::{
        ProjectFolder,
        speakers::{ASSISTANT, TOOL, USER},
    },
    privacy,
};

/// Returns the masked line, or `None` if the event has nothing worth keeping. `redact` takes out what has been purged.
pub(crate) fn line(
    event: &Value,
    now: Timestamp,
    project: Option<&ProjectFolder>,
    redact: impl Fn(&str) -> String,
) -> Option<String> {
    let EventTurn { speaker, id, text } = turn_of(event)?;
    let masked = privacy::mask(&redact(&text::clean(&text)));
    let text = redact(&masked.text);
    if text.trim().is_empty() {
        return None;
    }

    // The project is left out if the name of its folder, or of the folder above, holds something that was purged.
    let project =
        project.filter(|project| redact(&project.name) == project.name && redact(&project.parent) == project.parent);
    let turn = json!({
        "speaker": speaker,
        "id": id,
        "time": now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        "text": text,
        "project_folder": project,
        "session": event["session_id"].as_str(),
    });
    Some(format!("{turn}\n"))
}

/// What an event says, before it is masked.
struct EventTurn<'a> {
    speaker: &'static str,
    id: Option<&'a str>,
    text: String,
}

fn turn_of(event: &Value) -> Option<EventTurn<'_>> {
    let field = |name: &str| event[name].as_str();
    match field("hook_event_name")? {
        "UserPromptSubmit" => {
            // A subagent's prompt was written by the agent that started it.
            let speaker = if field("agent_id").is_some() { ASSISTANT } else { USER };
            Some(EventTurn { speaker, id: field("prompt_id"), text: spoken_text(field("prompt")?) })
        }
        "Stop" => Some(EventTurn { speaker: ASSISTANT, id: None, text: spoken_text(field("last_assistant_message")?) }),
        "PostToolUse" => tool_turn(event, Outcome::Ok),
        "PostToolUseFailure" => tool_turn(event, Outcome::of(field("error").unwrap_or_default(), true)),
        _ => None,
    }
}

fn tool_turn(event: &Value, outcome: Outcome) -> Option<EventTurn<'_>> {
    let summary = tool_calls::summarize(event["tool_name"].as_str()?, &event["tool_input"])?;
    Some(EventTurn { speaker: TOOL, id: event["tool_use_id"].as_str(), text: outcome.appended_to(&summary) })
}
