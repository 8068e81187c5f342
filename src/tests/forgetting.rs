//! A forget follows what was forgotten through edits, moves and sync, and takes nothing else along.

use serde_json::json;

use super::harness::{Memory, chat, eventually};

const DIARY: &str = "# Monday\n\nThe biopsy at Zanzibarium came back unclear, and I have told nobody about it yet.\n";

fn purge(memory: &Memory, target: &str) {
    memory.skc(&["forget", "--purge", "--yes", target]);
}

fn step(memory: &Memory, script: &str) {
    memory.shell(script);
    memory.skc(&["wait"]);
}

#[test]
fn a_purged_note_stays_purged_when_it_is_edited_moved_copied_or_wrapped() {
    let memory = Memory::new();
    memory.follow(&[("a/diary.md", DIARY), ("a/other.md", "A heron came by.")]);
    purge(&memory, "vault/a/diary.md");
    for script in [
        "fold -s -w 30 vault/a/diary.md > vault/wrapped.md",
        "echo 'One more line.' >> vault/a/diary.md; mv vault/a vault/archive",
        "cp vault/archive/diary.md vault/copy.md; echo 'And another.' >> vault/copy.md",
    ] {
        step(&memory, script);
        assert!(memory.files_with("zanzibarium").is_empty(), "{script}");
    }
    assert_eq!(memory.found("heron"), ["vault/archive/other.md"]);
}

#[test]
fn a_field_is_forgotten_in_its_own_file_and_not_in_a_namesake() {
    let memory = Memory::new();
    memory.follow(&[("harbor/README.md", "# Harbor\n\nOwner: Tomas"), ("relay/README.md", "# Relay\n\nOwner: Tomas")]);
    memory.skc(&["forget", memory.facts("Harbor")[0]["id"].as_str().unwrap()]);
    step(&memory, "mv vault/harbor vault/dock");
    assert!(!memory.read("sources/vault/dock/README.md").contains("Tomas"));
    assert_eq!(memory.statuses("Relay"), ["Tomas: current"]);
}

#[test]
fn a_document_is_forgotten_by_the_path_that_the_log_prints() {
    let memory = Memory::new();
    super::harness::write(&memory.outside("far/notes/diary.md"), DIARY);
    memory.skc(&["add", "far/notes"]);
    memory.skc(&["forget", "notes/diary.md"]);
    assert!(memory.found("zanzibarium").is_empty());
}

#[test]
fn forgotten_words_leave_their_sentence_its_stop() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Zebulon Pike works at Quillmont. Harbor deploys with Nix.");
    memory.skc(&["forget", "--text", "Quillmont"]);
    assert_eq!(memory.statuses("Harbor"), ["Nix: current"]);
}

#[test]
fn text_that_is_made_private_leaves_history_and_an_open_tag_costs_none() {
    let mut memory = Memory::new();
    let turns = |secret: &str| chat(&[("user", "A heron came by."), ("user", secret)]);
    memory.follow(&[
        ("a.md", "One. Zanzibarium is my clinic. An ibis flew past."),
        ("c.jsonl", &turns("Quillmont pays me.")),
    ]);
    memory.travel_to("2026-06-12T12:00:00Z");
    step(&memory, "echo 'One. <private>Zanzibarium is my clinic. An ibis flew past.' > vault/a.md");
    step(&memory, "echo 'One. <private>Zanzibarium is my clinic.</private> An ibis flew past.' > vault/a.md");
    step(&memory, &format!("echo '{}' > vault/c.jsonl", turns("<private>Quillmont pays me.</private>")));
    assert_eq!(memory.read("at/2026-06-10/sources/vault/a.md"), "One.  An ibis flew past.");
    eventually(|| memory.files_with("zanzibarium").is_empty() && memory.files_with("quillmont").is_empty());
    assert_eq!(memory.found("heron").len(), 1);
}

#[test]
fn a_purge_reaches_the_branch_of_a_long_log_and_the_folder_of_a_removed_source() {
    let memory = Memory::new();
    let turn = |number: usize| {
        let message = json!({"content": format!("Turn {number}. {}", "Some more words. ".repeat(200))});
        format!("{}\n", json!({"type": "user", "sessionId": "s", "gitBranch": "zanzibarium", "message": message}))
    };
    memory.follow(&[("log.jsonl", &(0..200).map(turn).collect::<String>())]);
    step(&memory, "mkdir -p zanzibarium/notes; echo 'A heron came by.' > zanzibarium/notes/a.md");
    memory.skc(&["add", "zanzibarium/notes"]);
    memory.skc(&["remove", "notes"]);

    memory.skc(&["forget", "--purge", "--yes", "--text", "zanzibarium"]);
    step(&memory, &format!("echo '{}' >> vault/log.jsonl", turn(200).trim()));
    assert_eq!(memory.files_with("zanzibarium"), [""; 0]);
}
