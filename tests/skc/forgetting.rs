//! `skc forget`, with and without `--purge`.

use std::fs;

use crate::harness::{Memory, chat, write};

/// Whether any page, source, result or date has the word.
fn is_shown(memory: &Memory, word: &str) -> bool {
    memory.skc(&["wait"]);
    let files = memory.shell(&format!(
        "cd \"$M\"; (rg -il {word} . at/today at/2026-06-10 -g '!/inbox'; find sources wiki -iname '*{word}*') || true"
    ));
    !files.is_empty() || memory.hits(word, "text").iter().any(|text| text.to_lowercase().contains(word))
}

#[test]
fn a_forgotten_fact_stays_forgotten_through_a_rebuild_and_a_new_import() {
    let mut memory = Memory::mounted();
    let talk = chat(&[
        ("user", "Hello there. I live in Zanzibar. I work at Initech."),
        ("assistant", "Noted: I live in Zanzibar."),
    ]);
    memory.write("inbox/talk.jsonl", &talk);
    let id = memory.facts("user").iter().find(|fact| fact["object"] == "Zanzibar").unwrap()["id"].as_str().unwrap()
        [..10]
        .to_owned();
    memory.travel_to("2026-06-11T12:00:00Z");
    assert!(is_shown(&memory, "zanzibar"));
    memory.skc(&["forget", &id]);
    memory.skc(&["rebuild"]);
    memory.follow(&[("again.jsonl", &(talk.clone() + &chat(&[("user", "Bye.")])))]);
    assert!(!is_shown(&memory, "zanzibar"));
    assert_eq!((memory.statuses("user"), memory.read("inbox/talk.jsonl")), (vec!["Initech: current".into()], talk));
    memory.skc(&["doctor", "--verify"]);
    memory.skc(&["forget", "--undo", &id]);
    assert!(memory.statuses("user").len() == 2 && !memory.found("zanzibar").is_empty());
}

#[test]
fn an_entity_or_a_path_is_forgotten_and_nothing_else_is() {
    let memory = Memory::mounted();
    memory.write("inbox/Imani Roux.md", "A colleague who likes kayaks.");
    memory.write("inbox/harbor.md", "Harbor uses Nix. [[Imani Roux]] leads billing.\n\nOwner: Tomas");
    memory.write("inbox/relay.md", "Relay uses Kafka.\n\nOwner: Tomas");
    memory.query("does Imani Roux bake sourdough bread on Sundays");
    assert!(memory.read("gaps.md").contains("sourdough"));
    memory.skc(&["forget", "imani roux"]);
    assert!(!memory.read("gaps.md").contains("sourdough") && memory.files_with("sourdough").is_empty());
    assert!(!is_shown(&memory, "imani") && !is_shown(&memory, "kayaks"));
    assert!(memory.skc(&["status", "inbox/Imani Roux.md"]).contains("forgotten"));
    let owner = memory.facts("Harbor").into_iter().find(|fact| fact["object"] == "Tomas").unwrap();
    memory.skc(&["forget", owner["id"].as_str().unwrap()]);
    assert_eq!([memory.statuses("Harbor").len(), memory.statuses("Relay").len()], [1, 2]);

    memory.skc(&["forget", "inbox/relay.md"]);
    memory.shell("cd \"$M/inbox\"; cp relay.md copy.md; echo 'More on Kafka.' >> relay.md");
    assert!(!is_shown(&memory, "kafka"));
    assert_eq!(memory.skc(&["forget", "--list"]).lines().count(), 3);
    ["inbox/relay.md", "Imani Roux"].iter().for_each(|target| drop(memory.skc(&["forget", "--undo", target])));
    assert!(is_shown(&memory, "kafka") && is_shown(&memory, "kayaks"));
    memory.refusal(&["forget", "Nobody"]);
}

#[test]
fn a_purge_leaves_the_text_only_in_the_users_own_file() {
    for target in ["fact", "Quillfeather", "inbox/a.md", "--text=zanzibarium"] {
        let memory = Memory::with_embedder();
        let fact = "Quillfeather uses Zanzibarium.";
        memory.write("inbox/other.md", "Harbor uses Nix.");
        for draft in 0..3 {
            memory.write("inbox/a.md", format!("Draft {draft}.\n\n{fact}\n\nThe end."));
            memory.skc(&["wait"]);
        }
        if target != "inbox/a.md" {
            memory.skc_with_input(
                &["hook"],
                &format!(r#"{{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Hi. {fact}"}}"#),
            );
        }
        memory.query("is zanzibarium any good for baking bread");
        memory.shell("git init -q --bare remote.git");
        for command in [&["share", "inbox"][..], &["sync", "remote.git"], &["export", "copy"], &["stop"]] {
            memory.skc(command);
        }
        memory.mount();
        let id = memory.facts("Quillfeather")[0]["id"].as_str().unwrap().to_owned();
        let target = if target == "fact" { &id } else { target };
        assert!(memory.files_with("zanzibarium").len() > 5, "the search sees into the store");

        assert!(memory.refusal(&["forget", "--purge", target]).contains("nothing was purged"));
        let receipt = memory.skc_with_input(&["forget", "--purge", target], "y\n");
        assert!(["store/inbox/a.md", "remote.git", "/copy"].iter().all(|copy| receipt.contains(copy)), "{receipt}");
        assert_eq!(memory.files_with("zanzibarium"), ["inbox/a.md"], "{target}");
        memory.shell("touch \"$M/inbox/a.md\"");
        for command in
            [&["sync", "remote.git"][..], &["sync", "remote.git"], &["rebuild"], &["doctor", "--verify"], &["stop"]]
        {
            memory.skc(command);
        }
        assert_eq!(memory.files_with("zanzibarium"), ["inbox/a.md"], "{target}");
        memory.mount();
        assert!(!is_shown(&memory, "zanzibarium") && memory.statuses("Harbor").len() == 1);
    }
}

#[test]
fn what_is_forgotten_can_be_purged_later_and_a_purge_outlasts_a_crash() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "Quillfeather uses Zanzibarium.");
    memory.skc(&["forget", "Quillfeather"]);
    memory.skc(&["forget", "--purge", "--yes", "Quillfeather"]);
    assert_eq!(memory.files_with("quillfeather"), ["inbox/a.md"]);
    memory.skc(&["stop"]);
    write(&memory.store().join("derived/left"), "Quillfeather");
    write(&memory.store().join("daemon.purging"), "");
    memory.skc(&["wait"]);
    assert_eq!(memory.files_with("quillfeather"), ["inbox/a.md"]);
}

#[test]
fn history_is_masked_again_by_todays_rules() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "heron")]);
    memory.skc(&["stop"]);
    // As an older release might have recorded it.
    let text = "heron password=hunter2x";
    let (ledger, hash) =
        (rusqlite::Connection::open(memory.store().join("ledger.db")).unwrap(), skc::internals::Hash::of(text).0);
    ledger.execute("UPDATE blocks SET text = ?, hash = ?", (text, hash)).unwrap();
    ledger.execute("UPDATE texts SET hash = ?", [hash]).unwrap();
    drop(ledger);
    fs::write(vault.join("a.md"), "ibis").unwrap();
    let past = ["cat", "at/2026-06-10/sources/vault/a.md"];
    let mut memory = memory;
    memory.travel_to("2026-06-11T12:00:00Z");
    assert_eq!(memory.skc(&past), text);
    memory.skc(&["forget", "--remask", "--yes"]);
    assert_eq!(
        (memory.skc(&past), memory.files_with("hunter2x")),
        ("heron password=[masked-password]".into(), Vec::new())
    );
}

#[test]
fn a_purged_path_takes_its_renames_along_and_no_other_note() {
    let memory = Memory::mounted();
    let step = |script: &str| {
        memory.shell(&format!("cd \"$M/inbox\"; {script}"));
        memory.skc(&["wait"]);
    };
    step("echo 'A heron a day.' | tee template.md untitled.md other.md");
    step("echo Zanzibarium >> untitled.md; echo ibis >> other.md");
    step("mv untitled.md a.md");
    step("echo more >> a.md");
    memory.skc(&["forget", "--purge", "--yes", "inbox/a.md"]);
    assert_eq!(memory.files_with("zanzibarium"), ["inbox/a.md"]);
    step("mv a.md b.md");
    step("echo again >> b.md; cp template.md untitled.md");
    assert!(!is_shown(&memory, "zanzibarium") && memory.found("heron").len() == 3);
    step("rm b.md");
    crate::harness::eventually(|| memory.files_with("zanzibarium").is_empty());
}

#[test]
fn purged_words_go_from_longer_words_titles_and_the_trash_which_keeps_the_rest() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "The heron knows PINzork77s.");
    memory.write("inbox/.a.md.swp", "zork77");
    let export = serde_json::json!([{"uuid": "u", "name": "About zork77", "chat_messages": [{"sender": "human", "text": "Hello there."}]}]);
    let vault = memory.follow(&[("conversations.json", &export.to_string())]);
    memory.skc(&["wait"]);
    memory.write("inbox/a.md", "Nothing.");
    let receipt = memory.skc(&["forget", "--purge", "--yes", "--text", "zork77"]);
    assert!(receipt.contains(".a.md.swp") && receipt.contains(vault.to_str().unwrap()), "{receipt}");
    assert_eq!(memory.files_with("zork77"), ["inbox/.a.md.swp"]);
    memory.skc(&["restore", "inbox/a.md"]);
    assert_eq!(memory.read("inbox/a.md"), "The heron knows .");
}
