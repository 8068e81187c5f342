//! What differs from one agent's hooks to another's.

use serde_json::{Value, json};

use super::event::Event;
use crate::formats::chats::record;

/// How one agent speaks to its hooks. The defaults are Claude Code's forms, which others have taken up.
pub(crate) trait Protocol {
    /// The events that skc's hook is installed for.
    fn events(&self) -> &'static [&'static str];

    /// The agent's settings that run `command` at each of those events.
    fn settings(&self, command: &str) -> Value {
        let mut settings = json!({});
        for event in self.events() {
            settings["hooks"][event] = json!([{"hooks": [{"type": "command", "command": command}]}]);
        }
        settings
    }

    /// Returns `None` for an event that skc has no use for.
    fn parse<'a>(&self, input: &'a Value, log: &dyn AgentLog) -> Option<Event<'a>>;

    /// Whether an answer to a prompt reaches the model.
    fn takes_context_with_prompt(&self) -> bool {
        true
    }

    /// The output that puts `text` into the model's context.
    fn add_context(&self, event: &Event, text: &str) -> String {
        context_as_json(event, text)
    }

    /// The output that makes an agent which has stopped go on with `request`.
    fn go_on(&self, request: &str) -> String {
        format!("{}\n", json!({"decision": "block", "reason": request}))
    }
}

/// The agent's own log of the conversation, which has what some events leave out. What can't be read is empty.
pub(crate) trait AgentLog {
    fn first_line(&self) -> String;

    /// Its last lines. The first of them may be cut.
    fn end(&self) -> String;
}

#[cfg(test)]
impl AgentLog for &str {
    fn first_line(&self) -> String {
        self.lines().next().unwrap_or_default().to_owned()
    }

    fn end(&self) -> String {
        (*self).to_owned()
    }
}

pub(super) fn context_as_json(event: &Event, text: &str) -> String {
    format!("{}\n", json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}))
}

/// The records of a log that have these words, the latest first.
pub(super) fn records_with(lines: &str, words: &str) -> impl Iterator<Item = Value> {
    lines.lines().rev().filter(move |line| line.contains(words)).filter_map(record::parse)
}
