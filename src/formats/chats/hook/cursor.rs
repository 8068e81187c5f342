//! Cursor's hooks.

use serde_json::{Value, json};

use super::{
    event::{Call, Event, Moment},
    protocol::{AgentLog, Protocol},
};
use crate::formats::chats::{message::spoken_text, tool_calls::Outcome};

/// Cursor names an MCP tool without its server, so any tool with one of these names is taken for skc's.
const OWN_TOOLS: [(&str, &str); 5] = [
    ("MCP:search", "mcp__skc__search"),
    ("MCP:read", "mcp__skc__read"),
    ("MCP:list", "mcp__skc__list"),
    ("MCP:remember", "mcp__skc__remember"),
    ("MCP:feedback", "mcp__skc__feedback"),
];

pub(crate) struct Cursor;

impl Protocol for Cursor {
    fn events(&self) -> &'static [&'static str] {
        &["sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterAgentResponse", "stop"]
    }

    fn settings(&self, command: &str) -> Value {
        let mut settings = json!({"version": 1});
        for event in self.events() {
            settings["hooks"][event] = json!([{"command": command}]);
        }
        settings
    }

    fn parse<'a>(&self, input: &'a Value, _: &dyn AgentLog) -> Option<Event<'a>> {
        let field = |name: &str| input[name].as_str();
        let name = field("hook_event_name")?;
        let moment = match name {
            "sessionStart" => Moment::Start,
            "beforeSubmitPrompt" => Moment::prompt(None, field("prompt")?, true),
            "postToolUse" => Moment::Call(call(input, outcome(input))?),
            "postToolUseFailure" => {
                Moment::Call(call(input, Outcome::of(field("error_message").unwrap_or_default(), true))?)
            }
            "afterAgentResponse" => Moment::Reply(spoken_text(field("text")?)),
            // Its `loop_count` counts for the whole conversation, so it does not tell whether this turn was prolonged.
            "stop" => Moment::Stop { reply: String::new(), may_go_on: input["status"] == "completed" },
            _ => return None,
        };
        let session = field("conversation_id").or(field("session_id"));
        Some(Event { name, session, folder: input["workspace_roots"][0].as_str().or(field("cwd")), moment })
    }

    fn takes_context_with_prompt(&self) -> bool {
        false
    }

    fn add_context(&self, _: &Event, text: &str) -> String {
        format!("{}\n", json!({"additional_context": text}))
    }

    fn go_on(&self, request: &str) -> String {
        format!("{}\n", json!({"followup_message": request}))
    }
}

fn call(input: &Value, outcome: Outcome) -> Option<Call<'_>> {
    let call = Call::new(input, outcome)?;
    let tool = OWN_TOOLS.iter().find(|(name, _)| *name == call.tool).map_or(call.tool, |(_, full_name)| full_name);
    Some(Call { tool, input: unpacked(&call.input), ..call })
}

/// The shell tool may succeed though its command has failed.
fn outcome(input: &Value) -> Outcome {
    if input["tool_name"] != "Shell" {
        return Outcome::Ok;
    }
    let result = unpacked(&input["tool_output"]);
    let Some(code) = result["exitCode"].as_i64().filter(|code| *code != 0) else { return Outcome::Ok };
    let streams: Vec<&str> = ["output", "stdout", "stderr"].iter().filter_map(|name| result[name].as_str()).collect();
    Outcome::failed(Some(code), &streams.join("\n"))
}

/// Some fields are JSON within a string.
fn unpacked(field: &Value) -> Value {
    field.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| field.clone())
}
