//! Claude Code's hooks.

use serde_json::Value;

use super::{
    event::{Call, Event, Moment},
    protocol::{AgentLog, Protocol, context_as_json},
};
use crate::formats::chats::tool_calls::Outcome;

pub(crate) struct ClaudeCode;

impl Protocol for ClaudeCode {
    fn events(&self) -> &'static [&'static str] {
        &["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"]
    }

    fn parse<'a>(&self, input: &'a Value, _: &dyn AgentLog) -> Option<Event<'a>> {
        let field = |name: &str| input[name].as_str();
        let moment = match field("hook_event_name")? {
            "SessionStart" => Moment::Start,
            "UserPromptSubmit" => Moment::prompt(field("prompt_id"), field("prompt")?, field("agent_id").is_none()),
            "PostToolUse" => Moment::Call(Call::new(input, Outcome::Ok)?),
            "PostToolUseFailure" => {
                Moment::Call(Call::new(input, Outcome::of(field("error").unwrap_or_default(), true))?)
            }
            "Stop" => Moment::stop(input, field("last_assistant_message").unwrap_or_default()),
            _ => return None,
        };
        Event::new(input, moment)
    }

    /// What a hook prints at the start is taken as it is.
    fn add_context(&self, event: &Event, text: &str) -> String {
        if matches!(event.moment, Moment::Start) { text.to_owned() } else { context_as_json(event, text) }
    }
}
