//! `at/`, as tools see it through the mount.

use crate::harness::Memory;

#[test]
fn a_date_shows_the_pages_as_they_were() {
    let mut memory = Memory::mounted();
    memory.write("inbox/relay.md", "Relay listens on 7001. Relay uses Kafka.");
    memory.write("inbox/gone.md", "Atlas uses Valkey.");
    memory.write("inbox/diary.md", "Quill uses Redis.");
    memory.follow(&[("a.md", "Harbor launch date: 12 March"), ("b.md", "Harbor launch date: 19 March")]);
    memory.skc(&["wait"]);
    memory.shell("mkdir then; cp -r \"$M\"/{sources,facts,wiki,conflicts} then; chmod -R u+w then");

    memory.travel_to("2026-07-14T12:00:00Z");
    memory.write("inbox/relay.md", "Relay listens on 7002. Relay uses Kafka.");
    memory.shell("rm \"$M/inbox/gone.md\"");
    memory.skc(&["resolve", memory.facts("Harbor")[0]["id"].as_str().unwrap()]);
    memory.skc(&["remove", "vault"]);
    memory.shell("diff -r then \"$M/at/2026-06-10\"; diff -r \"$M/at/today/wiki\" \"$M/wiki\"");
    assert!(memory.skc(&["cat", "at/2026-07-14T11:00:00Z/wiki/Relay.md"]).contains("7001"));
    assert_eq!(memory.list("at/2026-06-09/wiki"), ["index.md"]);
    assert!(memory.list("at").is_empty() && !memory.path("at/whenever").exists());

    memory.write("inbox/diary.md", "---\nprivate: true\n---\nQuill uses Redis.");
    assert_eq!(memory.list("at/2026-06-10/sources/inbox"), ["gone.md", "relay.md"]);
    assert!(!memory.path("at/2026-06-10/wiki/Quill.md").exists());
}
