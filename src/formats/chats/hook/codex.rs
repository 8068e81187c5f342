//! Codex's hooks. They are named as Claude Code's, but none tells that a command has failed.

use serde_json::Value;

use super::{
    event::{Call, Event, Moment},
    protocol::{AgentLog, Protocol, records_with},
};
use crate::formats::chats::{codex::is_started_by_person, record, tool_calls::Outcome};

pub(crate) struct Codex;

impl Protocol for Codex {
    fn events(&self) -> &'static [&'static str] {
        &["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"]
    }

    fn parse<'a>(&self, input: &'a Value, log: &dyn AgentLog) -> Option<Event<'a>> {
        let field = |name: &str| input[name].as_str();
        let moment = match field("hook_event_name")? {
            "SessionStart" => Moment::Start,
            "UserPromptSubmit" => {
                Moment::prompt(None, field("prompt")?, field("agent_id").is_none() && !is_delegated(log))
            }
            "PostToolUse" => Moment::Call(call(input, log)?),
            "Stop" => Moment::stop(input, field("last_assistant_message").unwrap_or_default()),
            _ => return None,
        };
        Event::new(input, moment)
    }
}

/// Only the rollout's header tells that another program has started the session.
fn is_delegated(log: &dyn AgentLog) -> bool {
    record::parse(&log.first_line()).is_some_and(|header| !is_started_by_person(&header["payload"]))
}

fn call<'a>(input: &'a Value, log: &dyn AgentLog) -> Option<Call<'a>> {
    let mut call = Call::new(input, Outcome::Ok)?;
    match call.tool {
        "apply_patch" => call.input = call.input["command"].clone(),
        "Bash" => {
            call.outcome = match call.id.as_deref().and_then(|id| exit_status(id, log)) {
                Some(0) => Outcome::Ok,
                Some(code) => Outcome::failed(Some(code), input["tool_response"].as_str().unwrap_or_default()),
                None => Outcome::Unknown,
            };
        }
        _ => {}
    }
    Some(call)
}

/// The event has only a command's output. Its status is in the rollout by the time that the hook runs.
fn exit_status(call: &str, log: &dyn AgentLog) -> Option<i64> {
    records_with(&log.end(), call).find_map(|record| {
        let item = &record["payload"]["item"];
        if item["id"] == call { item["exit_code"].as_i64() } else { None }
    })
}
