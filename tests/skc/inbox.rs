//! The inbox as an ordinary folder, and its trash. These also run as a normal user.

use std::{
    fs::{self, File},
    io::{Read, Seek, Write},
    os::unix::fs::{FileExt, MetadataExt, PermissionsExt},
    thread,
};

use crate::harness::{Memory, eventually, write};

#[test]
fn a_thousand_writes_are_each_found_by_the_next_query() {
    let memory = Memory::mounted();
    for round in 0..1000 {
        let path = format!("inbox/{}.md", round % 300);
        memory.write(&path, format!("The marker is m{round}x."));
        let results = memory.query(&format!("m{round}x"));
        assert_eq!((&results["fresh"], &results["hits"][0]["origin"]), (&true.into(), &path.into()), "round {round}");
    }
}

#[test]
fn each_way_of_saving_gives_one_document_with_one_history() {
    let memory = Memory::mounted();
    memory.write("inbox/note.md", "colour one\n");
    let saves = [
        (
            "two",
            r#"vim -u NONE -N -es -i NONE --cmd 'set backupcopy=no backupskip=' -c 's/one/two/' -c wq "$M/inbox/note.md""#,
        ),
        ("three", r#"sed -i s/two/three/ "$M/inbox/note.md""#),
        ("four", r#"cd "$M/inbox"; t=note.md.tmp.81; echo colour four > $t; chmod 600 $t; sync $t; mv $t note.md"#),
    ];
    for (word, script) in saves {
        memory.query("colour");
        memory.shell(script);
        assert_eq!(memory.hits("colour", "text"), [format!("colour {word}")]);
    }
    assert!(memory.skc(&["status", "inbox/note.md"]).contains("4 versions"));
    assert_eq!(memory.status()["files"], 1);
    assert_eq!(memory.skc(&["restore", "inbox/note.md", "--list"]).lines().count(), 3);
}

#[test]
fn temporary_files_are_never_compiled() {
    let memory = Memory::mounted();
    for name in [".note.md.swp", "note.md~", "#note.md#", "4913", "sedA1b2C3", "note.md.tmp", ".git/config"] {
        memory.write(&format!("inbox/{name}"), "draft");
    }
    assert!(memory.found("draft").is_empty());
    assert!(memory.skc(&["status", "inbox/note.md~"]).contains("temporary"));
}

#[test]
fn git_rsync_tar_and_cp_work() {
    let memory = Memory::mounted();
    memory.shell(
        r#"mkdir -p tree/deep; echo quokka > tree/deep/a.md; head -c 3000000 /dev/urandom > tree/blob; ln -s deep/a.md tree/link
        chmod 444 tree/deep/a.md tree/blob; touch -d 2020-01-01 tree/blob
        rsync -a tree/ "$M/inbox/rsync"; cp -r tree "$M/inbox/cp"; mkdir "$M/inbox/tar"; tar c -C tree . | tar x -C "$M/inbox/tar"
        for copy in rsync cp tar; do diff -r tree "$M/inbox/$copy"; done
        test -z "$(rsync -ai tree/ "$M/inbox/rsync")"
        cd "$M/inbox/cp"; git init -q; git add .; git commit -qm one; git checkout -qb side; git rm -qr deep; git commit -qm two
        git checkout -q -; git gc -q; git fsck --strict; git clone -q . "$M/scratch/clone"; test -z "$(git status --porcelain)"
        flock blob true"#,
    );
    assert_eq!(fs::metadata(memory.path("inbox/cp/blob")).unwrap().mode() & 0o222, 0, "it is read-only still");
    let mut found = memory.found("quokka");
    found.sort();
    assert_eq!(found, ["inbox/cp/deep/a.md", "inbox/rsync/deep/a.md", "inbox/tar/deep/a.md"]);
}

#[test]
fn parallel_appenders_lose_nothing() {
    let memory = Memory::mounted();
    thread::scope(|scope| {
        for writer in 0..8 {
            let memory = &memory;
            scope.spawn(move || {
                for line in 0..40 {
                    let mut log = File::options().create(true).append(true).open(memory.path("inbox/log.md")).unwrap();
                    log.write_all(format!("w{writer}l{line}\n").as_bytes()).unwrap();
                    assert_eq!(memory.found(&format!("w{writer}l{line}")), ["inbox/log.md"]);
                }
            });
        }
    });
    assert_eq!(memory.read("inbox/log.md").lines().count(), 8 * 40);
}

#[test]
fn an_open_file_outlives_its_name() {
    let memory = Memory::mounted();
    let mut file = File::options().create_new(true).read(true).write(true).open(memory.path("inbox/a.md")).unwrap();
    file.write_all(b"first ").unwrap();
    fs::remove_file(memory.path("inbox/a.md")).unwrap();
    memory.write("inbox/a.md", "other");
    file.write_all(b"second").unwrap();
    file.rewind().unwrap();
    let mut text = String::new();
    file.read_to_string(&mut text).unwrap();
    assert_eq!((text.as_str(), file.metadata().unwrap().nlink()), ("first second", 0));
    assert_eq!(memory.hits("first second other", "text"), ["other"]);
}

#[test]
fn what_is_overwritten_or_deleted_can_be_restored() {
    let memory = Memory::mounted();
    memory.write("inbox/notes.md", "from the first agent\r\npassword=hunter2");
    memory.write("inbox/notes.md", "from the second agent");
    memory.skc(&["restore", "inbox/notes.md"]);
    assert_eq!(memory.read("inbox/notes.md"), "from the first agent\r\npassword=hunter2");
    assert_eq!(memory.found("first"), ["inbox/notes.md"]);
    memory.skc(&["restore", memory.path("inbox/notes.md").to_str().unwrap(), "--to", "inbox/second.md"]);
    assert_eq!(memory.read("inbox/second.md"), "from the second agent");

    File::options().write(true).open(memory.path("inbox/second.md")).unwrap().write_all_at(b"THE", 5).unwrap();
    memory.skc(&["restore", "second.md"]);
    assert_eq!(memory.read("inbox/second.md"), "from the second agent");

    memory.write("inbox/project/deep/a.md", "a");
    memory.write("inbox/project/b.md", "b");
    fs::remove_dir_all(memory.path("inbox/project")).unwrap();
    memory.skc(&["restore", "inbox/project"]);
    assert_eq!([memory.read("inbox/project/deep/a.md"), memory.read("inbox/project/b.md")], ["a", "b"]);
    assert!(memory.refusal(&["restore", "inbox/never.md"]).contains("nothing to restore"));
    assert!(memory.refusal(&["restore", "inbox/notes.md", "--to", "../out.md"]).contains("outside"));
}

#[test]
fn the_trash_is_emptied_after_thirty_days() {
    let mut memory = Memory::mounted();
    for (day, name) in [("2026-06-10", "old"), ("2026-06-20", "recent")] {
        memory.skc(&["stop"]);
        memory.set("SKC_NOW", format!("{day}T12:00:00Z"));
        memory.mount();
        memory.write(&format!("inbox/{name}.md"), name);
        fs::remove_file(memory.path(&format!("inbox/{name}.md"))).unwrap();
    }
    memory.skc(&["stop"]);
    memory.set("SKC_NOW", "2026-07-11T12:00:00Z");
    eventually(|| !memory.skc(&["restore"]).contains("old.md"));
    assert!(memory.skc(&["restore"]).contains("recent.md"));
}

#[test]
fn scratch_is_compiled_only_when_moved_to_the_inbox() {
    let memory = Memory::mounted();
    memory.write("scratch/plan/idea.md", "a wombat");
    assert!(memory.found("wombat").is_empty());
    fs::rename(memory.path("scratch/plan"), memory.path("inbox/plan")).unwrap();
    assert_eq!(memory.found("wombat"), ["inbox/plan/idea.md"]);
}

#[test]
fn edits_in_the_store_show_in_the_mount() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "through the mount");
    assert_eq!(memory.read("inbox/a.md"), "through the mount");
    write(&memory.store().join("inbox/a.md"), "behind its back, at length");
    assert_eq!(memory.read("inbox/a.md"), "behind its back, at length");
    assert!(memory.skc(&["search", "behind"]).contains("inbox/a.md"));
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_stops_nothing() {
    let memory = Memory::mounted();
    let vault = memory.follow(&[("kept.md", "ocelot"), ("closed/inner.md", "ocelot")]);
    write(&memory.outside("locked.md"), "ocelot");
    for path in [memory.outside("locked.md"), vault.join("kept.md"), vault.join("closed")] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o000)).unwrap();
    }
    fs::rename(memory.outside("locked.md"), vault.join("locked.md")).unwrap();
    write(&vault.join("open.md"), "ocelot");
    memory.skc(&["wait"]);
    let (found, page) = (memory.found("ocelot"), memory.read("status.md"));
    fs::set_permissions(vault.join("closed"), fs::Permissions::from_mode(0o700)).unwrap();
    if rustix::process::geteuid().is_root() {
        assert_eq!(found.len(), 4, "root reads everything");
    } else {
        assert_eq!(found.len(), 3, "what was readable before is kept: {found:?}");
        for name in ["locked.md", "kept.md", "closed"] {
            assert!(page.lines().any(|line| line.contains(name) && line.contains("Permission denied")), "{page}");
        }
    }
}

#[test]
fn an_open_file_harms_neither_its_successor_nor_the_trash() {
    let memory = Memory::mounted();
    let open = |name: &str| {
        memory.write(name, "precious");
        File::options().write(true).open(memory.path(name)).unwrap()
    };
    let replaced = open("inbox/a.md");
    write(&memory.outside("new.md"), "successor");
    fs::rename(memory.outside("new.md"), memory.store().join("inbox/a.md")).unwrap();
    assert!(replaced.write_all_at(b"stale", 0).is_err());
    assert_eq!(memory.read("inbox/a.md"), "successor");

    let deleted = open("inbox/b.md");
    fs::remove_file(memory.path("inbox/b.md")).unwrap();
    deleted.set_len(0).unwrap();
    memory.skc(&["restore", "inbox/b.md"]);
    assert_eq!(memory.read("inbox/b.md"), "precious");
}
