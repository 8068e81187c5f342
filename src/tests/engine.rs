//! Starting and stopping the engine, and what it does with the derived data of the last run.

use std::{fs, process::Command, sync::Arc};

use super::harness::Memory;
use crate::{
    model::{DocPath, EventId, ForgetId, Reach, Traces, UserDecision},
    privacy,
    store::Change,
};

#[test]
fn after_a_stop_no_thread_holds_the_store() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.");
    memory.skc(&["wait"]);
    let store = Arc::downgrade(&memory.engine().store);
    memory.stop();
    // A thread that runs only on an idle core may be slow to see the stop on a busy machine.
    super::harness::eventually(|| store.strong_count() == 0);
}

#[test]
fn a_start_reads_no_text_again_unless_the_settings_have_changed() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix. Never deploy Harbor on Fridays.");
    memory.skc(&["wait"]);
    let brief = memory.read("MEMORY.md");
    memory.stop();

    // With its text spoiled, only what was saved can tell of the note.
    let ledger = rusqlite::Connection::open(memory.store().join("ledger.db")).unwrap();
    ledger.execute("UPDATE blocks SET text = 'spoiled'", []).unwrap();
    assert_eq!(memory.facts("Harbor")[0]["object"], "Nix");
    assert_eq!((memory.read("MEMORY.md"), memory.found("Fridays")), (brief, vec!["inbox/a.md".to_owned()]));
    memory.skc(&["me", "Imani Roux"]);
    assert!(!memory.read("MEMORY.md").contains("Fridays"));
}

#[test]
fn checkpoints_that_the_ledger_has_left_behind_are_brought_up_to_date() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix. Never deploy Harbor on Fridays.");
    memory.write("inbox/b.md", "Relay uses Kafka.");
    memory.write("inbox/c.md", "Quill uses Redis.");
    memory.write("inbox/d.jsonl", super::harness::chat(&[("user", "Tern uses Rust.")]));
    memory.skc(&["wait"]);
    memory.stop();
    let copy = |from: &str, to: &str| {
        fs::remove_dir_all(memory.store().join(to)).ok();
        assert!(Command::new("cp").args(["-r", from, to]).current_dir(memory.store()).status().unwrap().success());
    };
    copy("derived", "scratch/old");

    memory.write("inbox/a.md", "Harbor uses Ansible.");
    memory.write("inbox/d.jsonl.md", "This takes the name that the chat was shown under.");
    fs::remove_file(memory.store().join("inbox/b.md")).unwrap();
    memory.skc(&["forget", "inbox/c.md"]);
    memory.skc(&["wait"]);
    let state = || (memory.read("MEMORY.md"), memory.read("wiki/index.md"), memory.facts("Tern"), memory.query("uses"));
    let expected = state();
    for part in ["catalog", "knowledge", "compiled", "compiled/passages", "compiled/keywords"] {
        memory.stop();
        copy(&format!("scratch/old/{part}"), &format!("derived/{part}"));
        memory.skc(&["wait"]);
        assert_eq!(state(), expected, "{part}");
        memory.skc(&["doctor", "--verify"]);
    }
}

#[test]
fn knowledge_that_was_made_in_another_way_is_served_until_the_new_is_whole() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "I think that Harbor uses Nix.\n\nRelay uses Kafka.\n\nDecision: ship on Mondays.");
    assert_eq!(memory.facts("Relay").len(), 1);
    memory.stop();
    super::harness::write(&memory.path("config.toml"), "[reader]\nenabled = false\n");
    memory.skc(&["wait"]);
    assert_eq!(memory.engine().pages.knowledge().generation, 2, "the saved pages came first");
    assert!(memory.read("decisions.md").contains("Mondays") && !memory.exists("facts/Relay.jsonl"));
}

#[test]
fn a_sweep_keeps_the_readings_of_live_sentences_only() {
    let sentences = ["Harbor uses Nix.", "Relay uses Kafka.", "Relay uses Redis."];
    let memory = Memory::new();
    for (path, sentence) in ["inbox/a.md", "inbox/b.md", "inbox/b.md"].into_iter().zip(sentences) {
        memory.write(path, sentence);
        memory.skc(&["wait"]);
    }
    let engine = memory.engine();
    let reader = engine.models.sentence_models().reader.unwrap();
    let cached = || sentences.map(|sentence| engine.digests.sentence_cache().get(reader, sentence).is_some());
    assert_eq!(cached(), [true, true, true]);
    engine.sentence_sweep.sweep();
    assert_eq!(cached(), [true, false, true]);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn a_purge_compiles_only_what_it_has_changed() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.");
    memory.write("inbox/b.md", "Relay uses Kafka. The code is Zebrafish.");
    memory.skc(&["wait"]);
    let digest =
        || std::ptr::from_ref(memory.engine().pages.knowledge().knowledge.digest(&DocPath::new("inbox/a.md")).unwrap());
    // While this is held, no new digest can have the address of the old one.
    let (_held, before) = (memory.engine().pages.knowledge(), digest());
    memory.skc(&["forget", "--purge", "--yes", "--text", "Zebrafish"]);
    assert_eq!(digest(), before);
    memory.stop();
    assert_eq!(
        (memory.files_with("Zebrafish"), memory.statuses("Relay")),
        (vec!["inbox/b.md".into()], vec!["Kafka: current".into()])
    );
}

#[test]
fn a_forget_also_reaches_what_was_written_while_history_was_read() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.");
    memory.skc(&["wait"]);
    let survey = memory.engine().store.ledger.history().unwrap().survey([]);
    memory.write("inbox/late.md", "The code is Zebrafish.");
    assert_eq!(memory.found("Zebrafish").len(), 1);

    let traces = Traces { phrases: Vec::from_iter(privacy::tombstone("Zebrafish", Reach::Words)), ..Traces::default() };
    let id = ForgetId::of(&traces, EventId::default());
    let forget =
        UserDecision::Forget { id, label: Some("a word".into()), traces, shared: Traces::default(), purged: false };
    memory.engine().ingest.record(vec![Change::Surveyed(survey), Change::Decide(vec![forget])]).unwrap();
    assert!(memory.found("Zebrafish").is_empty());
}
