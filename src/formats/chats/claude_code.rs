//! Claude Code's session logs, from `~/.claude/projects`.

use serde_json::{Value, json};

use super::{
    Log, Workplace,
    agents::{Outcome, between},
    text_of,
};
use crate::model::speakers::{ASSISTANT, USER};

/// False if the record is not one of Claude Code's.
pub(super) fn read(log: &mut Log, record: &Value) -> bool {
    let Some(kind) = record["type"].as_str() else { return false };
    let is_message = matches!(kind, "user" | "assistant") && record["message"].is_object();
    if !is_message && !["sessionId", "leafUuid", "parentUuid", "messageId"].iter().any(|key| record.get(key).is_some())
    {
        return false;
    }
    let workplace = record["cwd"].as_str().map(|folder| Workplace::Path { folder, remote: None });
    log.place(workplace, record["gitBranch"].as_str(), record["sessionId"].as_str());
    log.set_time(record["timestamp"].as_str());
    let is_harness = ["isMeta", "isCompactSummary", "isApiErrorMessage"].iter().any(|flag| record[flag] == true);
    if !is_message || is_harness || record["message"]["model"] == "<synthetic>" {
        return true;
    }
    let speaker = if kind == "user" && is_typed(record) { USER } else { ASSISTANT };
    let (content, id) = (&record["message"]["content"], record["uuid"].as_str());
    let text = match content {
        Value::Array(blocks) => {
            blocks.iter().filter(|block| block["type"] == "text").filter_map(text_of).collect::<Vec<_>>().join("\n")
        }
        other => text_of(other).unwrap_or_default(),
    };
    if speaker == USER && !text.is_empty() {
        log.give_up_calls();
    }
    match (between(&text, "bash-input"), between(&text, "command-name").zip(between(&text, "command-args"))) {
        (Some(command), _) if speaker == USER => log.call(id.unwrap_or_default(), "Shell", &json!(command)),
        (_, Some((name, arguments))) if speaker == USER && !arguments.is_empty() => {
            log.say(speaker, id, &format!("{name} {arguments}"))
        }
        _ if text == "Warmup" => {}
        _ => log.say(speaker, id, &text),
    }
    for block in content.as_array().into_iter().flatten() {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "tool_use" => log.call(field("id"), field("name"), &block["input"]),
            "tool_result" => {
                let is_error = block["is_error"] == true;
                log.outcome(field("tool_use_id"), Outcome::of(if is_error { field("content") } else { "" }, is_error));
            }
            _ => {}
        }
    }
    true
}

/// Whether a person typed a record of the type `user`. What a subagent is told was written by the agent that started it,
/// and a record that names its origin is a person's only if it says so.
fn is_typed(record: &Value) -> bool {
    let origin = record["origin"].get("kind").unwrap_or(&record["origin"]);
    record["isSidechain"] != true && (origin.is_null() || origin == "human") && record["promptSource"] != "system"
}
