//! `at/`, `skc log` and `skc revert`.

use serde_json::Value;

use super::harness::Memory;

fn log(memory: &Memory, arguments: &[&str]) -> Vec<Value> {
    serde_json::from_str(&memory.skc(&[&["log", "--json"], arguments].concat())).unwrap()
}

#[test]
fn an_edit_and_a_delete_are_logged_and_reverted_without_touching_the_file() {
    let mut memory = Memory::new();
    for port in [7001, 7002] {
        memory.write("inbox/relay.md", format!("Relay listens on {port}."));
        memory.skc(&["wait"]);
    }
    let events = log(&memory, &["inbox/relay.md"]);
    assert_eq!(events.iter().map(|event| &event["action"]).collect::<Vec<_>>(), ["changed", "added"]);
    let [edit, first] = [0, 1].map(|at| events[at]["id"].to_string());
    assert!(memory.refusal(&["revert", &first]).contains("has changed it since"));
    memory.skc(&["revert", &edit, "--dry-run"]);
    assert_eq!(memory.statuses("Relay"), ["7002: current"]);
    memory.skc(&["revert", &edit]);
    memory.shell("touch \"$M/inbox/relay.md\"");
    memory.skc(&["rebuild"]);
    memory.travel_to("2026-06-11T12:00:00Z");
    assert_eq!(
        (memory.statuses("Relay"), memory.read("inbox/relay.md")),
        (vec!["7001: current".into()], "Relay listens on 7002.".into())
    );
    assert!(memory.found("7002").is_empty() && memory.problem("relay.md").unwrap().contains("reverted"));

    memory.write("inbox/relay.md", "Relay listens on 7003.");
    assert_eq!(memory.statuses("Relay"), ["7003: current"]);
    memory.shell("rm \"$M/inbox/relay.md\"");
    memory.skc(&["revert", &log(&memory, &["--since", "today"])[0]["id"].to_string()]);
    memory.travel_to("2026-06-12T12:00:00Z");
    assert_eq!(memory.statuses("Relay"), ["7003: current"]);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn an_import_a_decision_and_one_authors_writes_are_reverted() {
    let mut memory = Memory::new();
    memory.write("inbox/remembered/bot/old.md", "heron");
    memory.follow(&[("a.md", "Harbor uses Nix. Relay uses Kafka."), ("b.md", "ibis")]);
    memory.travel_to("2026-06-20T12:00:00Z");
    memory.write("inbox/remembered/bot/new.md", "stork");
    memory.write("inbox/mine.md", "crane");
    memory.skc(&["alias", "Harbor", "Relay"]);
    assert_eq!(log(&memory, &["--author", "bot"]).len(), 2);
    memory.skc(&["revert", "--author", "bot", "--since", "2026-06-15"]);
    assert_eq!(["heron", "stork", "crane"].map(|bird| memory.found(bird).len()), [1, 0, 1]);

    memory.skc(&[
        "revert",
        &log(&memory, &[]).iter().find(|event| event["action"] == "decided").unwrap()["id"].to_string(),
    ]);
    assert_eq!(memory.statuses("Relay"), ["Kafka: current"]);
    memory.skc(&["revert", "--import", &log(&memory, &["sources/vault/b.md"])[0]["id"].to_string()]);
    assert!(memory.found("ibis Nix").is_empty() && memory.outside("vault/a.md").exists());
    memory.refusal(&["revert", "1"]);
}
