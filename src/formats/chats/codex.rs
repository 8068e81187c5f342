//! Codex's rollouts, from `~/.codex/sessions`. Early ones have bare items, and later ones wrap each as a `payload`.

use serde_json::Value;

use super::{
    Log, Workplace,
    agents::{Outcome, between, own_words},
    text_of,
};
use crate::model::speakers::{ASSISTANT, USER};

/// False if the record is not one of Codex's.
pub(super) fn read(log: &mut Log, record: &Value) -> bool {
    let item = record.get("payload").filter(|_| record["type"].is_string()).unwrap_or(record);
    let field = |name: &str| item[name].as_str().unwrap_or_default();
    let is_wrapped = !std::ptr::eq(item, record);
    let is_header = record["type"] == "session_meta"
        || (record["id"].is_string() && record.get("instructions").is_some() && record.get("role").is_none());
    let is_item = matches!(field("type"), "reasoning" | "function_call" | "function_call_output" | "local_shell_call")
        || item["content"][0]["type"].as_str().is_some_and(|kind| kind.ends_with("put_text"));
    if !is_wrapped && !is_header && !is_item && record.get("record_type").is_none() {
        return false;
    }
    log.set_time(record["timestamp"].as_str());
    if is_header {
        if !is_started_by_person(item) {
            log.delegate();
        }
        let remote = item["git"]["repository_url"].as_str();
        let repository = remote.and_then(|url| url.trim_end_matches('/').rsplit(['/', ':']).next());
        let folder = item["cwd"].as_str();
        // The folder may be deep in the repository, which is then the one of its ancestors that has that name.
        let name = repository.map(|name| name.trim_end_matches(".git"));
        let top = folder.zip(name).and_then(|(folder, name)| {
            std::path::Path::new(folder)
                .ancestors()
                .filter(|above| above.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
                .last()?
                .to_str()
        });
        log.place(
            top.or(folder).map(|folder| Workplace::Path { folder, remote }),
            item["git"]["branch"].as_str(),
            item["forked_from_id"].as_str().or(item["id"].as_str()),
        );
        log.describe(name, None, None);
    }
    match field("type") {
        "message" if matches!(field("role"), USER | ASSISTANT) => {
            let parts: Vec<String> = item["content"].as_array().into_iter().flatten().filter_map(text_of).collect();
            let folder = parts.iter().find_map(|part| between(between(part, "environment_context")?, "cwd"));
            log.place(folder.map(|folder| Workplace::Path { folder, remote: None }), None, None);
            let own: Vec<String> = parts.iter().map(|part| own_words(part)).filter(|part| !part.is_empty()).collect();
            say(log, field("role"), &own.join("\n"), false);
        }
        "user_message" => say(log, USER, field("message"), true),
        "agent_message" => say(log, ASSISTANT, field("message"), true),
        "function_call" => {
            log.call(field("call_id"), field("name"), &serde_json::from_str(field("arguments")).unwrap_or_default())
        }
        "custom_tool_call" => log.call(field("call_id"), field("name"), &item["input"]),
        "local_shell_call" => log.call(field("call_id"), "shell", &item["action"]),
        "function_call_output" | "custom_tool_call_output" => {
            log.outcome(field("call_id"), Outcome::of(&text_of(&item["output"]).unwrap_or_default(), false))
        }
        _ => {}
    }
    true
}

/// A session has a person's prompts only if it was started from one of the places where people type. Any other source,
/// such as a subagent, a guardian or an MCP client, is another program.
fn is_started_by_person(header: &Value) -> bool {
    let is_any =
        |value: &Value, known: &[&str]| value.is_null() || value.as_str().is_some_and(|name| known.contains(&name));
    is_any(&header["source"], &["cli", "vscode", "exec"]) && is_any(&header["thread_source"], &["user"])
}

/// A message is logged as the model's item and as an event for the screen, in either order.
fn say(log: &mut Log, speaker: &str, text: &str, is_event: bool) {
    let text = text.trim();
    let is_echo = |(was_event, earlier): (bool, String)| {
        was_event != is_event && (earlier.contains(text) || text.contains(&earlier))
    };
    if text.is_empty() || log.echo.take().is_some_and(is_echo) {
        return;
    }
    if speaker == USER {
        log.give_up_calls();
    }
    log.echo = Some((is_event, text.to_owned()));
    log.say(speaker, None, text);
}
