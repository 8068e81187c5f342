//! Kills, damage and a full disk.

use std::{fs, thread, time::Duration};

use rustix::process::Signal;

use crate::harness::{Memory, eventually, signal};

#[test]
fn a_killed_daemon_loses_no_acknowledged_write() {
    let memory = Memory::mounted();
    let mut random = fastrand::Rng::with_seed(9);
    let mut acknowledged = Vec::new();
    for life in 0..200 {
        // Some lives are long enough to be killed while the index is being saved.
        let (pid, lifetime) = (
            memory.pid(),
            Duration::from_millis(random.u64(
                1..match life {
                    _ if life % 40 == 0 => 2200,
                    _ if life % 10 == 0 => 400,
                    _ => 30,
                },
            )),
        );
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(lifetime);
                signal(pid, Signal::KILL);
            });
            for number in 0..if life % 10 == 0 { 60 } else { 8 } {
                let word = format!("l{life}n{number}");
                if fs::write(memory.path(&format!("inbox/{word}.md")), format!("kept {word}")).is_err() {
                    break;
                }
                if number % 7 == 0 {
                    fs::read(memory.path(&format!("query/{word}/results.md"))).ok();
                }
                acknowledged.push(word);
            }
        });
        eventually(|| rustix::fs::statfs(memory.path("")).is_err());
        memory.mount();
    }
    assert!(acknowledged.len() > 100);
    for word in acknowledged {
        assert_eq!(memory.read(&format!("inbox/{word}.md")), format!("kept {word}"));
        assert_eq!(memory.hits(&word, "text"), [format!("kept {word}")]);
    }
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn damage_to_derived_data_is_mended_unasked() {
    let memory = Memory::with_embedder();
    memory.write("inbox/house.md", "The heating engineer came on Monday.");
    memory.skc(&["wait"]);
    let expected = memory.query("boiler engineer");
    let damages = [
        "rm -r derived",
        "rm derived/compiled/passages/root",
        "rm derived/*/*.blocks",
        "truncate -s 9 derived/compiled/passages/*.blocks derived/knowledge/*.blocks",
        "rm -r derived/compiled/keywords",
        "truncate -s 20 derived/compiled/keywords/*.idx",
        "find derived -type f -size +0 -exec shred -n 1 --exact {} +",
    ];
    for damage in damages {
        memory.skc(&["stop"]);
        memory.shell(&format!("cd store; {damage}"));
        memory.mount();
        memory.skc(&["wait"]);
        assert_eq!(memory.query("boiler engineer"), expected, "{damage}");
    }
}

#[test]
fn a_damaged_or_newer_ledger_is_refused_untouched() {
    let memory = Memory::unmounted();
    memory.skc(&["status"]);
    memory.skc(&["stop"]);
    let ledger = memory.store().join("ledger.db");
    let is_refused = |why: &str| {
        let before = fs::read(&ledger).unwrap();
        assert!(memory.refusal(&["status"]).contains(why));
        assert!(fs::read(&ledger).unwrap() == before);
    };
    rusqlite::Connection::open(&ledger).unwrap().pragma_update(None, "user_version", 99).unwrap();
    is_refused("format version 99");
    fs::write(&ledger, [7; 8192]).unwrap();
    is_refused("can't be opened");
}

#[test]
fn a_disk_that_refuses_writes_delays_compiling_and_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let memory = Memory::mounted();
    let vault = memory.follow(&[("a.md", "heron")]);
    let pid = Pid::from_raw(memory.pid());
    let limit_files = |bytes| prlimit(pid, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    limit_files(Some(1));
    fs::write(vault.join("b.md"), "ibis").unwrap();
    eventually(|| memory.read("status.md").contains("Nothing new can be compiled"));
    let results = memory.query("heron");
    assert_eq!((&results["complete"], &results["hits"][0]["text"]), (&false.into(), &"heron".into()));
    limit_files(None);
    eventually(|| memory.found("ibis") == ["vault/b.md"] && memory.status()["failure"].is_null());
}

#[test]
fn a_damaged_text_in_the_ledger_is_found_and_mended_from_its_file() {
    let memory = Memory::mounted();
    memory.follow(&[("a.md", "heron"), ("b.md", "ibis")]);
    let ledger = rusqlite::Connection::open(memory.store().join("ledger.db")).unwrap();
    assert_eq!(ledger.execute("UPDATE blocks SET text = 'herom' WHERE text = 'heron'", []), Ok(1));
    assert_eq!(memory.try_skc(&["doctor"]).status.code(), Some(2));
    memory.skc(&["rebuild"]);
    assert_eq!(memory.read("sources/vault/a.md"), "heron");
    memory.skc(&["doctor"]);
}

#[test]
fn whichever_write_fails_nothing_acknowledged_is_lost() {
    let (template, source) = (Memory::mounted(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/failing_disk.c"));
    template.write("inbox/old.md", "Relay listens on 7001.");
    template.skc(&["wait"]);
    template.skc(&["stop"]);
    template.shell(&format!("cc -shared -fPIC -o failing.so '{source}' -ldl"));
    let fail_each_in_turn = |error: i32| {
        for at in 1.. {
            let memory = Memory::unmounted();
            memory.shell(&format!("cp -a '{}' store", template.store().display()));
            let mut mount = memory.command(crate::harness::binary());
            mount
                .env("LD_PRELOAD", template.outside("failing.so"))
                .env("FAIL_AT", at.to_string())
                .env("FAIL_WITH", error.to_string())
                .env("FAIL_MARK", memory.outside("failed"));
            let is_mounted = mount.arg("mount").arg(memory.path("")).output().unwrap().status.success();
            let is_written = is_mounted && fs::write(memory.path("inbox/new.md"), "Harbor uses Nix.").is_ok();
            let is_aliased = is_mounted && memory.try_skc(&["alias", "Relay", "Repeater"]).status.success();
            memory.skc(&["stop"]);

            let context = format!("write {at} failed with {error}");
            assert!(memory.try_skc(&["doctor", "--verify"]).status.success(), "{context}");
            assert_eq!(memory.statuses("Relay"), ["7001: current"], "{context}");
            assert!(!is_written || memory.try_skc(&["search", "Nix"]).status.success(), "{context}");
            assert!(!is_aliased || memory.skc(&["cat", "wiki/Relay.md"]).contains("Repeater"), "{context}");
            if !memory.outside("failed").exists() {
                assert!(is_written && is_aliased && at > 30, "{context}");
                return;
            }
        }
    };
    thread::scope(|scope| [libc::ENOSPC, libc::EIO].map(|error| drop(scope.spawn(move || fail_each_in_turn(error)))));
}
