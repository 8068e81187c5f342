//! Starting and stopping the engine, and what it does with the derived data of the last run.

use std::{fs, process::Command, sync::Arc};

use super::harness::Memory;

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
