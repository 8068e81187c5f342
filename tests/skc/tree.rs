//! The generated part of the mount. These also run as a normal user.

use std::{
    fs,
    io::{ErrorKind, Read},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use crate::harness::{Memory, eventually};

#[test]
fn only_the_inbox_scratch_and_dot_names_can_be_written() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "original");
    memory.write(".obsidian/app.json", "{\"platypus\": 1}");
    assert!(memory.found("platypus").is_empty());
    for path in ["new.md", "README.md", "sources/inbox/a.md", "sources/inbox/b.md", "query/x/results.md"] {
        assert!(fs::write(memory.path(path), "changed").is_err(), "{path}");
        assert!(fs::remove_file(memory.path(path)).is_err(), "{path}");
    }
    memory.shell(r#"if printf X | dd of="$M/sources/inbox/a.md" conv=notrunc; then exit 1; fi"#);
    assert!(fs::rename(memory.path("inbox"), memory.path(".inbox")).is_err());
    eventually(|| memory.read("sources/inbox/a.md") == "original");

    memory.skc(&["stop"]);
    memory.mount();
    let top = memory.list("");
    assert!(
        [".obsidian", "README.md", "inbox", "query", "scratch", "sources", "status.json", "status.md", "wiki"]
            .iter()
            .all(|name| top.contains(&(*name).into()))
    );
}

#[test]
fn a_read_only_mount_refuses_writes_and_follows_the_other() {
    let memory = Memory::mounted();
    let second = memory.outside("second");
    memory.skc(&["mount", "--read-only", second.to_str().unwrap()]);
    assert_eq!(fs::write(second.join("inbox/a.md"), "x").unwrap_err().kind(), ErrorKind::ReadOnlyFilesystem);
    memory.write("inbox/a.md", "a narwhal");
    assert!(fs::read_to_string(second.join("query/narwhal/results.md")).unwrap().contains("a narwhal"));
    memory.skc(&["unmount", second.to_str().unwrap()]);
    assert_eq!(fs::read_dir(second).unwrap().count(), 0);
}

#[test]
fn a_crawl_of_the_whole_mount_ends() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "a narwhal");
    (0..600).for_each(|number| drop(memory.query(&format!("narwhal {number}"))));
    assert!(memory.list("query").is_empty());
    assert_eq!(memory.shell(r#"cd "$M"; rg -l narwhal . | sort"#), "./inbox/a.md\n./sources/inbox/a.md\n");
    assert_eq!(
        memory.shell(r#"cd "$M/query/narwhal"; find . -type f | sort"#),
        "./hits/01-a.md\n./results.json\n./results.md\n"
    );
    for probe in [".git", "HEAD", "x/.gitignore", "x/CLAUDE.md"] {
        assert!(!memory.path(&format!("query/{probe}")).exists(), "{probe}");
    }
    assert_eq!(memory.found("narwhal 0"), ["inbox/a.md"], "an evicted query comes back");
}

#[test]
fn sources_follow_the_inbox_without_a_query() {
    let memory = Memory::mounted();
    assert!(memory.list("sources/inbox").is_empty());
    memory.write("inbox/deep/a.md", "one");
    eventually(|| memory.list("sources/inbox") == ["deep"]);
    assert_eq!(memory.read("sources/inbox/deep/a.md"), "one");
    memory.write("inbox/deep/a.md", "two, and longer");
    eventually(|| {
        fs::read_to_string(memory.path("sources/inbox/deep/a.md")).is_ok_and(|text| text == "two, and longer")
    });
    fs::remove_dir_all(memory.path("inbox/deep")).unwrap();
    eventually(|| memory.list("sources/inbox").is_empty() && !memory.path("sources/inbox/deep/a.md").exists());
}

#[test]
fn a_page_is_never_torn() {
    let memory = Memory::mounted();
    let version = |number: usize| format!("v{number:03}\n").repeat(1000 + number * 97);
    let save = |number| {
        memory.write("scratch/a.txt", version(number));
        fs::rename(memory.path("scratch/a.txt"), memory.path("inbox/a.txt")).unwrap();
        memory.query("x");
    };
    save(0);
    let mut held = fs::File::open(memory.path("sources/inbox/a.txt")).unwrap();
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let text = memory.read("sources/inbox/a.txt");
                assert!(text == version(text[1..4].parse().unwrap()));
            }
        });
        (1..60).for_each(save);
        done.store(true, Ordering::Relaxed);
    });
    let mut text = String::new();
    held.read_to_string(&mut text).unwrap();
    assert!(text == version(0), "a file that was opened stays the version that it was");
}

#[test]
fn a_time_rises_exactly_when_the_bytes_change() {
    let memory = Memory::mounted();
    let time_after = |text: &str| {
        memory.write("scratch/a.md", text);
        fs::rename(memory.path("scratch/a.md"), memory.path("inbox/a.md")).unwrap();
        memory.query("x");
        fs::metadata(memory.path("sources/inbox/a.md")).unwrap().modified().unwrap()
    };
    let first = time_after("one");
    assert_eq!(time_after("one"), first);
    memory.skc(&["stop"]);
    memory.mount();
    memory.skc(&["rebuild"]);
    assert_eq!(time_after("one"), first);
    assert!(time_after("two") > first);
}

#[test]
fn pages_keep_to_their_size_and_say_where_the_rest_is() {
    let memory = Memory::mounted();
    for number in 0..400 {
        memory.write(
            &format!("inbox/note {number}.md"),
            (0..150).map(|word| format!("yak w{} ", number * 150 + word)).collect::<String>(),
        );
        memory.write(&format!("inbox/a picture with a long name {number}.png"), "x");
    }
    memory.skc(&["wait", "--images"]);
    let (results, status) = (memory.read("query/yak limit:100/results.md"), memory.read("status.md"));
    assert!(results.len() <= 8000 && results.lines().last().unwrap().contains("more hits"), "{results}");
    assert!(status.len() <= 16_000 && status.lines().last().unwrap().contains("status.json"));
    assert_eq!(memory.list("query/yak limit:100/hits").len(), 100);
}
