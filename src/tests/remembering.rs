//! The kind of a remembered note, what it replaces, and the reply that tells what became of it.

use std::fs;

use serde_json::{Value, json};

use super::harness::{Memory, check_pages, succeeded};

fn remember(memory: &Memory, arguments: &[&str]) -> Value {
    serde_json::from_str(&memory.skc(&[&["remember", "--json"], arguments].concat())).unwrap()
}

fn id_of(note: &Value) -> &str {
    note["compiled"][0]["id"].as_str().unwrap()
}

/// The lines of a page under one heading.
fn section(memory: &Memory, path: &str, heading: &str) -> String {
    let page = memory.skc(&["cat", path]);
    page.split("\n## ").find(|section| section.starts_with(heading)).unwrap_or_default().to_owned()
}

#[test]
fn each_kind_is_on_the_pages_that_the_reply_names() {
    let memory = Memory::without_reader();
    for (kind, text, word, pages) in [
        ("rule", "Indent with tabs.", "tabs", json!(["lessons.md", "projects/relay.md", "MEMORY.md"])),
        ("lesson", "The clock drifts.", "drifts", json!(["lessons.md", "projects/relay.md", "MEMORY.md"])),
        ("decision", "Queues go in Kafka.", "Kafka", json!(["decisions.md", "projects/relay.md", "MEMORY.md"])),
        ("task", "Rotate the webhook.", "webhook", json!(["tasks.md", "projects/relay.md", "MEMORY.md"])),
        ("fact", "# Zorvex\n\nOwner: Ana", "Ana", json!(["wiki/Zorvex.md"])),
    ] {
        let note = remember(&memory, &["--project", "relay", "--kind", kind, text]);
        assert_eq!((&note["compiled"][0]["kind"], &note["compiled"][0]["pages"]), (&json!(kind), &pages), "{note}");
        for page in pages.as_array().unwrap() {
            assert!(memory.read(page.as_str().unwrap()).contains(word), "{page}");
        }
        memory.skc(&["pin", id_of(&note)]);
    }
}

#[test]
fn a_rule_or_task_of_no_project_is_in_every_brief() {
    let memory = Memory::without_reader();
    remember(&memory, &["--project", "relay", "--kind", "decision", "Queues go in Kafka."]);
    for (kind, text) in [("rule", "Indent with tabs."), ("task", "Renew the passport.")] {
        let note = remember(&memory, &["--all-projects", "--kind", kind, text]);
        assert_eq!(note["compiled"][0]["pages"][1], "projects/*.md", "{note}");
        assert!(memory.read("projects/relay.md").contains(text));
    }
}

#[test]
fn standard_output_has_only_the_path() {
    let memory = Memory::without_reader();
    for (text, report) in [("Lesson: the clock drifts.", "Compiled: lesson f-"), ("hello there", "only searchable")] {
        let output = memory.try_skc(&["remember", text]);
        assert!(String::from_utf8_lossy(&output.stderr).contains(report), "{output:?}");
        assert_eq!(fs::read_to_string(memory.path(succeeded(output).trim())).unwrap().trim(), text);
    }
}

#[test]
fn a_replaced_item_is_shown_as_earlier_until_the_note_is_deleted() {
    let memory = Memory::without_reader();
    for (kind, page, old, new) in [
        ("decision", "decisions.md", "Queues live in Zorvex", "Polling suffices"),
        ("rule", "lessons.md", "Indent with tabs", "Follow the formatter"),
        ("task", "tasks.md", "Rotate the webhook", "Retire that endpoint"),
    ] {
        let first = remember(&memory, &["--kind", kind, old]);
        let second = remember(&memory, &["--kind", kind, "--replaces", &id_of(&first)[..8], new]);
        assert_eq!(second["replaced"]["status"], "superseded", "{second}");
        assert_eq!(second["replaced"]["pages"], json!([page]));
        assert!(section(&memory, page, "Replaced").contains(old));
        assert!(memory.read("MEMORY.md").contains(new) && !memory.read("MEMORY.md").contains(old));
        memory.skc(&["doctor", "--verify"]);

        fs::remove_file(memory.path(second["path"].as_str().unwrap())).unwrap();
        assert_eq!(section(&memory, page, "Replaced"), "");
        assert!(memory.read("MEMORY.md").contains(old));
    }
}

#[test]
fn a_replaced_fact_is_under_before_until_the_note_is_reverted() {
    let memory = Memory::without_reader();
    // Undated, and worded as a change, it would otherwise outlast the new value.
    memory.write("inbox/Zorvex.md", "Owner: now Ana\n\nDecision: run Zorvex on Nix.");
    let old = memory.facts("Zorvex").into_iter().find(|fact| fact["object"] == "Ana").unwrap();
    let note = remember(&memory, &["--replaces", old["id"].as_str().unwrap(), "Zorvex's owner: Tomas"]);
    assert_eq!(memory.statuses("Zorvex"), ["Ana: superseded", "Tomas: current"]);
    assert!(section(&memory, "wiki/Zorvex.md", "Before").contains("Ana"));

    let decision = memory.skc(&["sql", "SELECT id FROM items"]);
    remember(&memory, &["--replaces", decision.lines().last().unwrap(), "Plain containers suffice."]);
    assert!(section(&memory, "wiki/Zorvex.md", "Changed").contains("Nix"));
    check_pages(&memory);
    memory.stop();
    assert_eq!(memory.statuses("Zorvex"), ["Ana: superseded", "Tomas: current"]);

    let log = memory.skc(&["log", note["path"].as_str().unwrap()]);
    memory.skc(&["revert", log.split(' ').next().unwrap()]);
    assert_eq!(memory.statuses("Zorvex"), ["Ana: current"]);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn a_replacement_keeps_the_kind_and_the_project_and_can_itself_be_replaced() {
    let mut memory = Memory::without_reader();
    memory.shell("git init -q harbor");
    let tabs = remember(&memory, &["--kind", "rule", "--project", "relay", "Indent with tabs."]);
    memory.travel_to("2026-06-10T12:01:00Z");
    let arguments = ["remember", "--json", "--replaces", id_of(&tabs), "Follow the formatter."];
    let formatter: Value = serde_json::from_str(&succeeded(memory.run_from("harbor", &arguments, ""))).unwrap();
    assert_eq!((&formatter["project"], &formatter["compiled"][0]["kind"]), (&json!("relay"), &json!("rule")));

    memory.travel_to("2026-06-10T12:02:00Z");
    let again = remember(&memory, &["--replaces", id_of(&formatter), "Indent with tabs."]);
    assert_eq!((id_of(&again), &again["compiled"][0]["status"]), (id_of(&tabs), &json!("current")));
    assert_eq!(again["replaced"]["status"], "superseded");
}

#[test]
fn an_unknown_or_ambiguous_id_writes_nothing() {
    let memory = Memory::without_reader();
    let rules: String = (0..17).map(|number| format!("Rule: keep {number} spare keys.\n\n")).collect();
    memory.write("inbox/keys.md", rules);
    for id in ["f-000000000000", "keys", "", "f-"] {
        assert!(memory.refusal(&["remember", "--replaces", id, "Keep none."]).contains("has the id"));
    }
    // Of seventeen ids, two start with the same digit.
    let ids = memory.skc(&["sql", "SELECT substr(id, 1, 3) FROM items GROUP BY 1 HAVING count(*) > 1"]);
    let shared = ids.lines().last().unwrap();
    assert!(memory.refusal(&["remember", "--replaces", shared, "Keep none."]).contains("could be"));
    assert!(!memory.path("inbox/remembered").exists());
}

#[test]
fn only_a_note_of_the_users_replaces_anything() {
    let memory = Memory::without_reader();
    let rule = remember(&memory, &["--kind", "rule", "Indent with tabs."]);
    let note = |author: &str| format!("---\n{author}replaces: {}\n---\nThat is over.\n", &id_of(&rule)[..10]);
    memory.write("inbox/a.md", note("author: Mallory Quist\n"));
    assert!(memory.skc(&["cat", "MEMORY.md"]).contains("tabs"));
    memory.write("inbox/a.md", note(""));
    assert!(!memory.skc(&["cat", "MEMORY.md"]).contains("tabs"));
}

#[test]
fn replacing_a_decision_ends_the_fact_of_its_sentence() {
    let memory = Memory::new();
    let decision = remember(&memory, &["--kind", "decision", "Wren stores sessions in SQLite."]);
    assert_eq!(memory.statuses("Wren"), ["sessions in SQLite: current"], "{decision}");
    let id = memory.skc(&["sql", "SELECT id FROM items"]);
    remember(&memory, &["--replaces", id.lines().nth(1).unwrap(), "We have no sessions at all."]);
    assert_eq!(memory.statuses("Wren"), ["sessions in SQLite: superseded"]);
    memory.skc(&["doctor", "--verify"]);
}
