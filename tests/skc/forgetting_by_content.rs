//! A forget follows what was forgotten through edits, moves and sync, and takes nothing else along.

use std::fs;

use crate::{
    harness::{Memory, eventually},
    syncing::{devices, settle},
};

const DIARY: &str = "# Monday\n\nThe biopsy at Zanzibarium came back unclear, and I have told nobody about it yet.\n";

fn purge(memory: &Memory, target: &str) {
    memory.skc(&["forget", "--purge", "--yes", target]);
}

fn step(memory: &Memory, script: &str) {
    memory.shell(script);
    memory.skc(&["wait"]);
}

#[test]
fn other_work_under_a_purged_name_or_from_its_template_is_compiled_and_kept() {
    let memory = Memory::mounted();
    let template = "# Daily note\n\n## Thoughts for the day\n\nMood:\n";
    memory.write("inbox/notes.md", template);
    memory.skc(&["wait"]);
    memory.write("inbox/notes.md", format!("{template}{DIARY}"));
    purge(&memory, "inbox/notes.md");
    step(&memory, "rm \"$M/inbox/notes.md\"");
    for (name, tool) in [("notes.md", "Puppet"), ("tuesday.md", "Bazel")] {
        let (path, text) = (format!("inbox/{name}"), format!("{template}\nRelay builds with {tool}.\n"));
        memory.write(&path, template);
        memory.skc(&["wait"]);
        memory.write(&path, &text);
        memory.skc(&["wait"]);
        assert_eq!(memory.read(&format!("sources/{path}")), text);
        fs::remove_file(memory.path(&path)).unwrap();
        memory.skc(&["stop"]);
        memory.mount();
        memory.skc(&["restore", &path]);
        assert_eq!(memory.read(&path), text);
    }
    eventually(|| memory.files_with("zanzibarium").is_empty());
}

#[test]
fn nothing_writes_purged_words_again() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "[[Imani Quillfeather]] leads billing.")]);
    purge(&memory, "Imani Quillfeather");
    purge(&memory, "--text=zanzibarium");
    memory.query("who is Imani Quillfeather");
    memory.query("where is the zanzibarium");
    memory.refusal(&["remember", "Zanzibarium is back."]);
    memory.skc_with_input(
        &["hook"],
        r#"{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Ask Imani Quillfeather."}"#,
    );
    crate::harness::write(&vault.join("zanzibarium/b.md"), "A heron.");
    memory.skc(&["wait"]);
    assert!(!memory.read("gaps.md").to_lowercase().contains("quillfeather"));
    memory.skc(&["revert", "--since", "2026-01-01"]);
    memory.skc(&["add", "vault"]);
    memory.skc(&["stop"]);
    assert!(memory.files_with("quillfeather").is_empty() && memory.files_with("zanzibarium").is_empty());
}

#[test]
fn a_purge_outlasts_the_loss_of_the_ledger_and_an_empty_ledger_is_refused() {
    let memory = Memory::mounted();
    memory.write("inbox/diary.md", DIARY);
    memory.write("inbox/other.md", "A heron came by.");
    purge(&memory, "inbox/diary.md");
    memory.skc(&["stop"]);
    fs::write(memory.store().join("ledger.db"), "").unwrap();
    assert!(memory.refusal(&["search", "heron"]).contains("damaged"));
    memory.shell("rm store/ledger.db*");
    memory.mount();
    assert_eq!((memory.found("heron").len(), memory.files_with("zanzibarium")), (1, vec!["inbox/diary.md".into()]));
}

#[test]
fn a_purge_of_words_is_hidden_on_another_device_which_says_that_it_waits() {
    let (mut both, remote) = devices(["laptop", "desk"]);
    both[0].write("inbox/a.md", "Relay uses Zanzibarium.");
    settle(&both, &remote);
    both[1].travel_to("2026-06-12T12:00:00Z");
    let [laptop, desk] = &both;
    let past = "at/2026-06-10/sources/@laptop/inbox/a.md";
    assert!(desk.read(past).contains("Zanzibarium"));
    purge(laptop, "--text=zanzibarium");
    settle(&both, &remote);
    assert!(desk.found("zanzibarium").is_empty() && !desk.read(past).contains("Zanzibarium"));
    let status = desk.skc(&["status"]);
    let id = status.split("--purge ").nth(1).and_then(|rest| rest.get(..14)).expect(&status);
    purge(desk, id);
    assert!(desk.files_with("zanzibarium").is_empty() && !desk.skc(&["status"]).contains("purge is waiting"));
}

#[test]
fn a_purge_waits_for_another_reader_of_the_ledger_and_then_ends() {
    let memory = Memory::mounted();
    memory.follow(&[("diary.md", DIARY)]);
    let reader = rusqlite::Connection::open(memory.store().join("ledger.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM events;").unwrap();
    let output = memory.try_skc(&["forget", "--purge", "--yes", "vault/diary.md"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("another program is reading"), "{output:?}");

    // Each vacuum would add a copy of the ledger to its journal.
    let journal = || fs::metadata(memory.store().join("ledger.db-wal")).unwrap().len();
    let before = journal();
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(journal() == before && memory.found("zanzibarium").is_empty());
    drop(reader);
    eventually(|| !memory.store().join("daemon.purging").exists());
    assert!(memory.files_with("zanzibarium").is_empty());
}
