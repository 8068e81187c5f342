//! The commands, with and without a mount.

use std::{fs, process::Stdio};

use crate::harness::{Memory, binary, eventually, write};

#[test]
fn search_prints_the_bytes_of_the_result_files() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "see src/db/pool.rs");
    memory.skc(&["wait"]);
    assert_eq!(memory.skc(&["search", "src/db/pool.rs"]), memory.read("query/src/db/pool.rs/results.md"));
    assert_eq!(memory.skc(&["search", "--json", "see", "pool"]), memory.read("query/see pool/results.json"));
    assert_eq!(memory.skc(&["search", "see", "pool", "--json"]), memory.read("query/see pool/results.json"));
    assert_eq!(memory.shell(&format!("echo pool | {:?} search -", binary())), memory.read("query/pool/results.md"));
    assert_eq!(memory.try_skc(&["search", "sourdough"]).status.code(), Some(1));
    assert!(memory.refusal(&["search", &"long ".repeat(4000)]).contains("longer than"));
}

#[test]
fn the_tree_is_there_without_a_mount() {
    let memory = Memory::unmounted();
    write(&memory.store().join("inbox/a.md"), "a lemur");
    memory.skc(&["add", concat!(env!("CARGO_MANIFEST_DIR"), "/mount-examples/notes")]);
    assert_eq!(memory.skc(&["ls", "sources"]), "inbox/\nnotes/\n");
    assert_eq!(memory.skc(&["cat", "inbox/a.md", "/sources/inbox/a.md"]), "a lemura lemur");
    assert!(memory.skc(&["cat", "query/why did we leave Ansible/results.md"]).contains("no two machines"));
    write(&memory.store().join("inbox/a.md"), "a loris");
    assert_eq!(memory.skc(&["cat", "sources/inbox/a.md"]), "a loris");
    assert!(memory.refusal(&["cat", "sources/none.md"]).contains("no such file"));
    assert!(memory.refusal(&["cat", "inbox/../ledger.db"]).contains(".."));
    assert!(memory.skc(&["doctor"]).contains("cure: run `skc setup`"));
}

#[test]
fn an_export_touches_only_what_it_wrote() {
    let memory = Memory::mounted();
    ["a", "b", "c"].iter().for_each(|name| memory.write(&format!("inbox/{name}.md"), "one"));
    memory.skc(&["export", "out"]);
    let exported = |name: &str| memory.outside(&format!("out/sources/inbox/{name}.md"));
    write(&exported("c"), "mine");
    ["a", "c"].iter().for_each(|name| memory.write(&format!("inbox/{name}.md"), "two"));
    fs::remove_file(memory.path("inbox/b.md")).unwrap();
    memory.skc(&["export", "out"]);
    assert_eq!(
        ["a", "b", "c"].map(|name| fs::read_to_string(exported(name)).ok()),
        [Some("two".into()), None, Some("mine".into())]
    );
    write(&memory.outside("taken/README.md"), "mine");
    assert!(memory.refusal(&["export", "taken"]).contains("holds other files"));
}

#[test]
fn mounting_never_hides_files() {
    let memory = Memory::unmounted();
    write(&memory.path("inbox/stray.md"), "written while unmounted");
    assert!(memory.refusal(&["mount", "my memory"]).contains("inbox/stray.md"));
    assert_eq!(memory.read("inbox/stray.md"), "written while unmounted");
    assert!(memory.refusal(&["--store", "my memory/inbox", "status"]).contains("is not a store"));
}

#[test]
fn a_foreground_mount_ends_when_it_is_unmounted() {
    let memory = Memory::unmounted();
    memory.skc(&["status"]);
    let mut process =
        memory.command(binary()).args(["mount", "--foreground", "my memory"]).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| memory.path("README.md").exists());
    assert_eq!(memory.pid(), process.id() as i32);
    memory.mount();
    memory.skc(&["unmount", "my memory"]);
    assert!(process.wait().unwrap().success());
}

#[test]
fn clients_that_start_together_share_one_daemon() {
    let memory = &Memory::unmounted();
    let pids =
        std::thread::scope(|scope| [(); 6].map(|()| scope.spawn(|| memory.pid())).map(|thread| thread.join().unwrap()));
    assert!(pids.iter().all(|pid| *pid == pids[0]));
}

#[test]
fn settings_that_differ_or_are_wrong_are_named() {
    let mut memory = Memory::mounted();
    memory.set("SKC_NOW", "2030-01-01T00:00:00Z");
    assert!(String::from_utf8(memory.try_skc(&["status"]).stderr).unwrap().contains("differs in SKC_NOW"));
    write(&memory.store().join("config.toml"), "[embedder]\npth = 1\n");
    assert!(memory.refusal(&["status"]).contains("unknown field `pth`"));
    assert!(memory.skc(&["stop"]).contains("Stopped"));
}

#[test]
fn without_fuse_mounting_says_what_to_do() {
    let memory = Memory::unmounted();
    let script =
        format!("mount -t tmpfs tmpfs /dev; touch /dev/null; {0:?} mount m 2>&1 || {0:?} ls; {0:?} stop", binary());
    let output =
        memory.command("unshare").args(["--map-root-user", "--mount", "bash", "-c", &script]).output().unwrap();
    let said = crate::harness::succeeded(output);
    assert!(said.contains("modprobe fuse") && said.contains("skc export") && said.contains("sources/"), "{said}");
}
