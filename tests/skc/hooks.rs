//! `skc hook`, which runs with no daemon.

use serde_json::{Value, json};

use crate::harness::{Memory, session};

const TOKEN: &str = "ghp_Zq9xK2mB7vLp4RtY8wNc3HdF6sJa1GeU5oXi";
const TIME: &str = "2026-06-01T10:00:00Z";

#[test]
fn a_hook_captures_with_no_daemon_and_is_not_doubled_by_the_log() {
    let memory = Memory::unmounted();
    let prompt = format!("Relay listens on 7001. My token is {TOKEN}");
    let events = [
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "../s1", "cwd": "/gone/relay", "prompt": prompt}),
        json!({"hook_event_name": "PostToolUse", "session_id": "../s1", "tool_name": "Edit", "tool_input": {"file_path": "src/port.rs"}, "tool_response": "unkept"}),
        json!({"hook_event_name": "Unheard of"}),
        json!([1]),
    ];
    for input in events.iter().map(Value::to_string).chain(["not json".into(), String::new()]) {
        assert_eq!(memory.skc_with_input(&["hook"], &input), "");
    }
    assert!(!memory.store().join("daemon.lock").exists());
    assert_eq!(memory.shell(&format!("grep -rl -e {TOKEN} -e unkept store || ls store/hooks | wc -l")), "1\n");
    memory.mount();
    assert_eq!(memory.hits("port.rs project:relay", "text")[0], "Edit: src/port.rs → ok");
    memory.write("inbox/log.jsonl", session("../s1", "/gone/relay", TIME, &[&prompt]));
    assert_eq!(memory.found("\"listens\"").len(), 1);
    assert_eq!(memory.facts("Relay")[0]["evidence"].as_array().unwrap().len(), 1);
}
