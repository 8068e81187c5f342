//! Turns an event into a line of a plain conversation.

use jiff::Timestamp;
use serde_json::json;

use super::event::{Event, Moment};
use crate::{
    formats::{chats::tool_calls, text},
    model::{
        ProjectFolder,
        speakers::{ASSISTANT, TOOL, USER},
    },
    privacy,
};

/// What is kept of an event.
pub(crate) struct Captured {
    /// The masked text of its turn.
    pub text: String,
    /// The turn as a line of JSON.
    pub line: String,
}

impl Captured {
    /// Returns `None` if the event has nothing worth keeping. `redact` takes out what has been purged.
    pub(crate) fn of(
        event: &Event,
        now: Timestamp,
        project: Option<&ProjectFolder>,
        redact: impl Fn(&str) -> String,
    ) -> Option<Self> {
        let EventTurn { speaker, id, text } = turn_of(&event.moment)?;
        let masked = privacy::mask(&redact(&text::clean(&text)));
        let text = redact(&masked.text);
        if text.trim().is_empty() {
            return None;
        }

        // The project is left out if the name of its folder, or of the folder above, holds something that was purged.
        let project = project
            .filter(|project| redact(&project.name) == project.name && redact(&project.parent) == project.parent);
        let turn = json!({
            "speaker": speaker,
            "id": id,
            "time": now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            "text": text,
            "project_folder": project,
            "session": event.session,
        });
        Some(Self { text, line: format!("{turn}\n") })
    }
}

/// What an event says, before it is masked.
struct EventTurn<'a> {
    speaker: &'static str,
    id: Option<&'a str>,
    text: String,
}

fn turn_of<'a>(moment: &'a Moment) -> Option<EventTurn<'a>> {
    Some(match moment {
        Moment::Start => return None,
        Moment::Prompt { id, text, is_users } => {
            EventTurn { speaker: if *is_users { USER } else { ASSISTANT }, id: *id, text: text.clone() }
        }
        Moment::Call(call) => {
            let summary = tool_calls::summarize(call.tool, &call.input)?;
            EventTurn { speaker: TOOL, id: call.id.as_deref(), text: call.outcome.appended_to(&summary) }
        }
        Moment::Reply(reply) | Moment::Stop { reply, .. } => {
            EventTurn { speaker: ASSISTANT, id: None, text: reply.clone() }
        }
    })
}
