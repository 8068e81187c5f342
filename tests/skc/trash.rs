//! The trash keeps what it can, within its cap.

use std::fs;

use crate::harness::{Memory, write};

fn trash_kib(memory: &Memory) -> u64 {
    memory.shell("du -sk store/trash | cut -f1").trim().parse().unwrap()
}

#[test]
fn a_busy_note_keeps_within_the_cap_and_pushes_out_no_deleted_file() {
    let memory = Memory::unmounted();
    write(&memory.store().join("config.toml"), "[limits]\ntrash_mib = 2\n");
    memory.mount();
    memory.write("inbox/old.md", "A heron.");
    fs::remove_file(memory.path("inbox/old.md")).unwrap();
    (1..=200).for_each(|lines| memory.write("inbox/busy.md", "A line of a growing note.\n".repeat(10 * lines)));
    assert!(trash_kib(&memory) <= 2048);
    memory.skc(&["restore", "inbox/old.md"]);
    memory.skc(&["restore", "inbox/busy.md"]);
    assert_eq!((memory.read("inbox/old.md").len(), memory.read("inbox/busy.md").lines().count()), (8, 1990));
}

#[test]
fn the_trash_is_emptied_or_purged_by_path() {
    let memory = Memory::mounted();
    for (name, text) in [("prod.env", "zanzibarium"), ("dev.env", "quillfeather"), ("a.md", "heron")] {
        memory.write(&format!("inbox/{name}"), text);
        fs::remove_file(memory.path(&format!("inbox/{name}"))).unwrap();
    }
    assert!(memory.refusal(&["trash", "--empty"]).contains("nothing"));
    memory.skc(&["trash", "inbox/prod.env", "--empty", "--yes"]);
    memory.skc(&["forget", "--purge", "--yes", "inbox/dev.env"]);
    assert!(memory.files_with("zanzibarium").is_empty() && memory.files_with("quillfeather").is_empty());
    assert!(memory.skc(&["trash"]).contains("inbox/a.md"));
    memory.skc(&["trash", "--empty", "--yes"]);
    assert!(!memory.skc(&["trash"]).contains("inbox/a.md"));
}

#[test]
fn the_purge_of_a_note_with_no_public_text_leaves_other_files_in_the_trash() {
    let memory = Memory::mounted();
    memory.write("inbox/photo.png", [0, 159, 146, 150]);
    fs::remove_file(memory.path("inbox/photo.png")).unwrap();
    memory.write("inbox/a.md", "<private>x</private>");
    memory.skc(&["forget", "--purge", "--yes", "inbox/a.md"]);
    memory.skc(&["restore", "inbox/photo.png"]);
    assert_eq!(fs::read(memory.path("inbox/photo.png")).unwrap(), [0, 159, 146, 150]);
}

#[test]
fn the_trash_gives_way_on_a_full_disk() {
    let memory = Memory::unmounted();
    // The disk is a small one of its own, which only this script sees. Four of these files do not fit on it.
    let script = format!(
        r#"mkdir store; mount -t tmpfs -o size=40m disk store; skc() {{ '{}' "$@"; }}
        trap 'skc stop > /dev/null' EXIT
        skc mount "$M" > /dev/null
        for number in 1 2 3 4 5 6; do head -c 10M /dev/zero > "$M/inbox/$number.png"; rm "$M/inbox/$number.png"; done
        echo heron > "$M/inbox/a.md"; skc search heron; skc trash"#,
        crate::harness::binary().display()
    );
    write(&memory.outside("script"), script);
    let said = memory.shell("unshare --map-root-user --mount bash -eu script");
    assert!(said.contains("inbox/a.md") && said.contains("6.png") && !said.contains("1.png"), "{said}");
}
