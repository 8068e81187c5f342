//! Folders followed in place.

use std::fs;

use rustix::process::Signal;

use crate::harness::{Memory, eventually, signal, write};

#[test]
fn edits_renames_and_deletes_are_followed() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "heron"), ("old/deep/b.md", "ibis")]);
    assert_eq!(memory.read("sources/vault/a.md"), "heron");
    assert_eq!(memory.hits("heron", "origin"), [vault.join("a.md").to_str().unwrap()]);
    write(&vault.join("a.md"), "egret");
    fs::rename(vault.join("old"), vault.join("new")).unwrap();
    eventually(|| memory.found("egret") == ["vault/a.md"] && memory.found("ibis") == ["vault/new/deep/b.md"]);
    write(&vault.join("new/deep/b.md"), "stork");
    fs::remove_file(vault.join("a.md")).unwrap();
    eventually(|| memory.found("egret stork heron ibis") == ["vault/new/deep/b.md"]);

    memory.skc(&["stop"]);
    write(&vault.join("c.md"), "crane");
    fs::remove_dir_all(vault.join("new")).unwrap();
    memory.mount();
    assert_eq!(memory.found("crane stork"), ["vault/c.md"]);

    memory.skc(&["remove", "vault"]);
    assert!(memory.found("crane").is_empty() && vault.join("c.md").exists());
    assert_eq!(memory.list("sources"), ["inbox"]);
}

#[test]
fn an_unplugged_folder_is_offline_and_keeps_its_memory() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "heron")]);
    let is_offline =
        |why: &str| memory.problem("vault").is_some_and(|reason| reason.contains("offline") && reason.contains(why));
    fs::rename(&vault, memory.outside("away")).unwrap();
    eventually(|| is_offline("No such file"));
    fs::create_dir(&vault).unwrap();
    eventually(|| is_offline("empty"));
    memory.skc(&["stop"]);
    fs::remove_dir_all(memory.store().join("derived")).unwrap();
    memory.mount();
    assert_eq!(memory.found("heron"), ["vault/a.md"]);
    assert!(memory.skc(&["sources"]).contains("offline"));

    write(&memory.outside("away/b.md"), "ibis");
    fs::rename(memory.outside("away"), &vault).unwrap();
    memory.skc(&["wait"]);
    assert_eq!((memory.found("heron ibis").len(), memory.problem("vault")), (2, None));
    write(&vault.join("c.md"), "crane");
    eventually(|| memory.found("crane") == ["vault/c.md"]);
}

#[test]
fn ignore_rules_hold_and_are_explained() {
    let memory = Memory::mounted();
    let files = ["kept.md", "build/out.md", "deep/drafts/a.md", "deep/b.log", ".hidden/a.md", "server.pem"]
        .map(|path| (path, "tapir"));
    let vault = memory.follow(
        &[&files[..], &[(".gitignore", "build/\n*.log\n"), ("deep/.skcignore", "\u{feff}drafts\r\n")]].concat(),
    );
    assert_eq!(memory.found("tapir"), ["vault/kept.md"]);
    for (path, reason) in [
        ("build/out.md", ".gitignore"),
        ("deep/drafts/a.md", ".skcignore"),
        (".hidden/a.md", "hidden"),
        ("server.pem", "keys"),
    ] {
        assert!(memory.skc(&["status", vault.join(path).to_str().unwrap()]).contains(reason), "{path}");
    }
    write(&vault.join(".gitignore"), "kept.md\n*.log\n");
    memory.skc(&["wait"]);
    assert_eq!(memory.found("tapir"), ["vault/build/out.md"]);
}

#[test]
fn a_git_checkout_is_left_as_it_was() {
    let memory = Memory::mounted();
    memory.shell("mkdir repo; cd repo; git init -q; echo tapir > a.md; git add .; git commit -qm one");
    let state =
        || memory.shell("cd repo; find . -printf '%p %s %T@ %C@\n' | sort; git --no-optional-locks status --porcelain");
    let before = state();
    memory.skc(&["add", "repo"]);
    assert_eq!((memory.found("tapir"), state()), (vec!["repo/a.md".to_owned()], before));
}

#[test]
fn skc_does_not_read_itself() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "tapir");
    write(&memory.outside("b.md"), "tapir");
    memory.skc(&["export", "export"]);
    memory.skc(&["add", ".", "--name", "all"]);
    assert_eq!(memory.found("tapir").len(), 2);
    memory.skc(&["unmount", "my memory"]);
    memory.mount();
    memory.skc(&["rebuild"]);
    assert_eq!(memory.status()["files"], 2);
    for own in ["my memory/sources", "store/inbox", "export"] {
        assert!(memory.refusal(&["add", own]).contains("does not read itself"));
    }
}

#[test]
fn one_file_can_be_followed() {
    let memory = Memory::mounted();
    write(&memory.outside("home/TODO.md"), "tapir");
    write(&memory.outside("home/other.md"), "tapir");
    memory.skc(&["add", "home/TODO.md"]);
    assert_eq!(memory.found("tapir"), ["TODO/TODO.md"]);
    memory.shell("sed -i s/tapir/okapi/ home/TODO.md; echo okapi > home/third.md");
    memory.skc(&["wait"]);
    assert_eq!(memory.found("okapi tapir"), ["TODO/TODO.md"]);
    assert!(memory.refusal(&["add", "home"]).contains("overlaps"));
    assert!(memory.refusal(&["add", "home/other.md", "--name", "TODO"]).contains("already"));
}

#[test]
fn an_overflow_of_the_watcher_loses_nothing() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "a"), ("b.md", "b"), ("deep/c.md", "before")]);
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let pid = memory.pid();
    signal(pid, Signal::STOP);
    // The kernel merges an event only with the one before it.
    let files = ["a.md", "b.md"].map(|name| fs::File::open(vault.join(name)).unwrap());
    (0..queue + 100).for_each(|event| files[event % 2].set_modified(std::time::SystemTime::now()).unwrap());
    write(&vault.join("deep/c.md"), "after");
    signal(pid, Signal::CONT);
    eventually(|| memory.found("after") == ["vault/deep/c.md"]);
}
