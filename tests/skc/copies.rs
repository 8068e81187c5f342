//! Backups, exports to git, the stored format, and what a package installs.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use crate::harness::{Memory, eventually};

#[test]
fn a_backup_taken_under_writes_restores_whole() {
    let (memory, restored, is_done) = (Memory::mounted(), Memory::unmounted(), AtomicBool::new(false));
    memory.write("inbox/a.md", "Harbor uses Nix. Relay uses Kafka.");
    memory.write("scratch/plan.md", "draft");
    memory.skc(&["alias", "Harbor", "Relay"]);
    memory.skc(&["export", "copy", "--git", "--every", "1h"]);
    let file = memory.outside("memory.skc").display().to_string();
    thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::SeqCst)) {
                memory.write(&format!("inbox/{}.md", number % 50), format!("Atlas listens on {number}."));
                memory.query("Atlas");
            }
        });
        eventually(|| memory.path("inbox/20.md").exists());
        memory.skc(&["backup", "create", &file]);
        is_done.store(true, Ordering::SeqCst);
    });
    assert!(memory.refusal(&["backup", "restore", &file]).contains("not empty"));
    let whole = fs::read(&file).unwrap();
    fs::write(restored.outside("short"), &whole[..whole.len() - 4]).unwrap();
    assert!(
        restored.refusal(&["backup", "restore", "short"]).contains("can't be restored") && !restored.store().exists()
    );
    restored.skc(&["backup", "restore", &file]);
    let exports = |memory: &Memory| fs::read_to_string(memory.store().join("config.toml")).unwrap().contains("1h");
    assert!(exports(&memory) && !exports(&restored));
    restored.mount();
    restored.skc(&["doctor", "--verify"]);
    assert_eq!((restored.statuses("Harbor").len(), restored.read("scratch/plan.md")), (2, "draft".into()));
    assert_eq!(restored.read("sources/inbox/3.md"), restored.read("inbox/3.md"));
    assert!(memory.refusal(&["backup", "create", "store/inbox/x"]).contains("can't be kept"));
}

#[test]
fn an_export_is_committed_with_small_diffs_and_only_its_own_files() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "Harbor uses Nix."), ("b.md", "Relay uses Kafka.")]);
    let export = |more: &[&str]| memory.skc(&[&["export", "vault/copy", "--git"], more].concat());
    let git = |arguments: &str| memory.shell(&format!("git -C vault/copy {arguments}"));
    export(&[]);
    memory.shell("echo mine > vault/copy/mine.md; git -C vault/copy add mine.md");
    memory.skc(&["stop"]);
    assert!(export(&["--every", "1s"]).contains("Nothing has changed"));
    fs::write(vault.join("b.md"), "Relay uses Pulsar.").unwrap();
    eventually(|| git("show HEAD:wiki/Relay.md").contains("Pulsar"));
    export(&["--every", "never"]);
    let changed = git("diff --name-only $(git -C vault/copy rev-list --max-parents=0 HEAD) HEAD");
    assert!(!changed.contains("Harbor") && !changed.contains("mine.md"), "{changed}");
    assert_eq!((git("status --short"), &memory.status()["documents"]), ("A  mine.md\n".into(), &2.into()));
}

/// The fixture is never made again. A release that changes the format adds one of its own beside it.
#[test]
fn a_store_of_format_1_opens_whole() {
    let memory = Memory::unmounted();
    memory.skc(&["backup", "restore", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-1.tar.gz")]);
    memory.mount();
    memory.skc(&["doctor", "--verify"]);
    assert_eq!(memory.statuses("Harbor"), ["12 March: superseded", "19 March: current", "Nix: current"]);
    assert_eq!(memory.statuses("Relay"), ["7002: current", "Kafka: current"], "an alias, a revert and another device");
    assert!(
        memory.read("at/2026-01-01/wiki/Relay.md").contains("7001") && memory.read("MEMORY.md").contains("## Pinned")
    );
    assert_eq!(memory.found("Lisbon"), ["notes/talk.jsonl.md"], "a source that is offline");
    assert!(memory.found("Zanzibarium Quillfeather").is_empty() && memory.skc(&["restore"]).contains("inbox/relay.md"));
    memory.skc(&["forget", "--undo", "Quillfeather"]);
    assert_eq!(memory.found("Quillfeather"), ["inbox/forgotten.md"]);
    // The reader finds this fact too, so the LLM's stored reading shows only without it.
    memory.shell("printf '\\n[reader]\\nenabled = false\\n' >> store/config.toml");
    memory.skc(&["wait"]);
    assert_eq!(memory.facts("Imani Roux")[0]["extractor"], "llm:mock");
}

#[test]
fn a_store_of_format_2_opens_whole() {
    open_and_check(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-2.tar.gz"));
}

/// It is the store of format 2, with a long note that is compressed.
#[test]
fn a_store_of_format_3_opens_whole() {
    let memory = open_and_check(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-3.tar.gz"));
    assert!(memory.read("sources/long/long.md").ends_with("Line 199 of a long note.\n"));
}

fn open_and_check(backup: &str) -> Memory {
    let memory = Memory::unmounted();
    memory.skc(&["backup", "restore", backup]);
    memory.mount();
    memory.skc(&["doctor", "--verify"]);
    assert_eq!(memory.statuses("user"), ["Oslo: current"], "who the user is");
    assert_eq!(memory.statuses("Harbor"), ["Nix: current"], "a fact that is marked as wrong");
    assert!(memory.read("lessons.md").contains("Always pay cash."), "a rule that was accepted");
    assert_eq!(memory.found("ibis"), ["notes/talk.jsonl/earlier 001.md"]);
    memory.shell("cd \"$M/inbox\"; echo More. | tee -a diary.md forgotten.md; mv diary.md a.md; mv forgotten.md b.md");
    assert!(memory.found("Zanzibarium Quillfeather").is_empty());
    memory.skc(&["forget", "--undo", "inbox/forgotten.md"]);
    assert_eq!(memory.found("Quillfeather"), ["inbox/b.md"]);
    memory
}

#[test]
fn the_first_start_after_an_upgrade_masks_history_by_the_new_rules() {
    let mut memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "heron")]);
    memory.skc(&["stop"]);
    // As an older release might have recorded it.
    let text = "heron pass: hunter2x";
    let (ledger, hash) =
        (rusqlite::Connection::open(memory.store().join("ledger.db")).unwrap(), skc::internals::Hash::of(text).0);
    ledger.execute("UPDATE blocks SET text = ?, hash = ?", (text, hash)).unwrap();
    ledger.execute("UPDATE texts SET hash = ?", [hash]).unwrap();
    ledger.execute("UPDATE masking SET rules = zeroblob(16)", []).unwrap();
    drop(ledger);
    fs::write(vault.join("a.md"), "ibis").unwrap();
    memory.travel_to("2026-06-11T12:00:00Z");
    assert_eq!(memory.read("at/2026-06-10/sources/vault/a.md"), "heron pass: [masked-password]");
    crate::harness::eventually(|| memory.files_with("hunter2x").is_empty());
}

#[test]
fn the_service_the_completions_and_the_manual_are_written() {
    let mut memory = Memory::unmounted();
    // The user's real systemd is not to be reached.
    memory.set("XDG_CONFIG_HOME", memory.outside("config").display());
    memory.set("PATH", "/nowhere");
    memory.set("SKC_OFFLINE", 1);
    assert!(memory.skc(&["service", "install", "100% my $memory"]).contains("systemctl --user enable"));
    let unit = memory.outside("config/systemd/user/skc.service");
    assert!(fs::read_to_string(&unit).unwrap().contains("/100%% my $$memory\"\n"));
    let settings = fs::read_to_string(&unit).unwrap();
    assert!(["SKC_OFFLINE=1", "XDG_CACHE_HOME="].iter().all(|setting| settings.contains(setting)), "{settings}");
    memory.skc(&["service", "uninstall"]);
    assert!(!unit.exists() && memory.skc(&["completions", "bash"]).contains("--with-text"));
    memory.skc(&["man", "man"]);
    assert!(fs::read_to_string(memory.outside("man/skc-forget.1")).unwrap().contains("purge"));
}
