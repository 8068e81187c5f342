//! Gemini CLI's hooks.

use serde_json::Value;

use super::{
    event::{Call, Event, Moment},
    protocol::{AgentLog, Protocol, records_with},
};
use crate::formats::chats::{
    gemini::{has_ended, parts_text, shell_failure, typed_text},
    message::items_of,
    tool_calls::Outcome,
};

/// An event has this in place of an empty reply.
const NO_REPLY: &str = "[no response text]";

pub(crate) struct Gemini;

impl Protocol for Gemini {
    fn events(&self) -> &'static [&'static str] {
        &["SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"]
    }

    fn parse<'a>(&self, input: &'a Value, log: &dyn AgentLog) -> Option<Event<'a>> {
        let field = |name: &str| input[name].as_str();
        let moment = match field("hook_event_name")? {
            "SessionStart" => Moment::Start,
            "BeforeAgent" => Moment::prompt(None, typed_text(field("prompt")?)?, true),
            "AfterTool" => {
                let call = Call::new(input, outcome(input))?;
                Moment::Call(Call { id: id_in_log(&call, log), ..call })
            }
            "AfterAgent" => Moment::stop(input, &last_reply(field("prompt_response").unwrap_or_default(), log)),
            _ => return None,
        };
        Event::new(input, moment)
    }
}

fn outcome(input: &Value) -> Outcome {
    let response = &input["tool_response"];
    if input["tool_name"] == "run_shell_command"
        && let Some(failure) = shell_failure(&parts_text(&response["llmContent"]))
    {
        return failure;
    }
    match &response["error"] {
        Value::Null => Outcome::Ok,
        error => Outcome::failed(None, error["message"].as_str().unwrap_or_default()),
    }
}

/// The event has no id. Without the log's, a call would count twice where the log is followed too.
fn id_in_log(call: &Call, log: &dyn AgentLog) -> Option<String> {
    let message = last_message(log)?;
    let is_it = |logged: &&Value| logged["name"] == call.tool && logged["args"] == call.input && !has_ended(logged);
    let logged = items_of(&message["toolCalls"]).find(is_it)?;
    logged["id"].as_str().map(str::to_owned)
}

/// The event joins all that the model has said since the prompt, and repeats it if a hook makes the model go on.
fn last_reply(replies: &str, log: &dyn AgentLog) -> String {
    let last = last_message(log).map(|message| parts_text(&message["content"])).unwrap_or_default();
    let is_logged = !last.trim().is_empty() && replies.trim_end().ends_with(last.trim_end());
    if is_logged { last } else { replies.trim_end_matches(NO_REPLY).to_owned() }
}

fn last_message(log: &dyn AgentLog) -> Option<Value> {
    records_with(&log.end(), "\"gemini\"").find(|record| record["type"] == "gemini")
}
