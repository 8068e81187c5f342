//! Files with odd names or of odd types, through the mount.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use crate::harness::Memory;

#[test]
fn odd_names_are_distinct_documents_whose_paths_and_links_open() {
    let memory = Memory::mounted();
    let long = format!("{}.md", "é".repeat(126));
    let names = [
        "🌱.md",
        "Q&A [draft] #2.md",
        "road map.md",
        "road_map.md",
        "road-map.md",
        "a`b (1) 100%.md",
        "two\nlines.md",
        &long,
    ];
    names
        .iter()
        .enumerate()
        .for_each(|(number, name)| memory.write(&format!("inbox/{name}"), format!("seedling number{number}")));
    let paths = memory.hits("seedling", "path");
    assert_eq!(paths.len(), names.len());
    let page = memory.read("query/seedling/results.md");
    let links: Vec<String> = pulldown_cmark::Parser::new(&page)
        .filter_map(|event| match event {
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        })
        .collect();
    assert_eq!(links.len(), names.len());
    for (path, link) in paths.iter().zip(links) {
        let link = percent_encoding::percent_decode_str(&link).decode_utf8().unwrap();
        assert_eq!(memory.read(path), memory.read(&format!("query/seedling/{link}")));
    }
    assert_eq!(memory.list("query/seedling/hits").len(), names.len());
}

#[test]
fn every_file_has_a_state_and_the_counts_add_up() {
    let memory = Memory::mounted();
    let filler = "and so the talk went on about one thing and another, ".repeat(17);
    let turn = |text: &str| format!("{}\n", serde_json::json!({"speaker": "Ana", "text": text}));
    let transcript = turn(&filler).repeat((40 << 20) / filler.len()) + &turn("We decided to adopt Zanzibar.");
    memory.write("inbox/long.jsonl", transcript);
    memory.write("inbox/photo.png", b"\x89PNG\r\n\x1a\n\0\0");
    memory.write("inbox/blob", b"\x7fELF\0\0");
    memory.write("inbox/empty.md", "");
    fs::write(memory.path("inbox").join(OsStr::from_bytes(b"caf\xe9.md")), "text").unwrap();
    fs::File::create(memory.path("inbox/huge.txt")).unwrap().set_len(1 << 40).unwrap();
    memory.shell(r#"mkfifo "$M/inbox/pipe"; ln -s /etc/passwd "$M/inbox/link.md""#);
    memory.skc(&["wait"]);

    let hit = &memory.query("zanzibar")["hits"][0];
    let shown = memory.read(hit["path"].as_str().unwrap());
    assert_eq!(
        shown.lines().nth(hit["lines"][0].as_u64().unwrap() as usize - 1),
        Some("> We decided to adopt Zanzibar.")
    );
    let status = memory.status();
    assert_eq!([&status["files"], &status["documents"], &status["skipped"], &status["pending"]], [8, 1, 7, 0]);
    let page = memory.read("status.md");
    for (name, reason) in [
        ("photo.png", "damaged"),
        ("blob", "binary"),
        ("empty.md", "empty"),
        ("\u{fffd}.md", "UTF-8"),
        ("huge.txt", "128 MiB"),
        ("pipe", "regular"),
        ("link.md", "link"),
    ] {
        assert!(
            page.lines().any(|line| line.contains(name) && line.split("`: ").nth(1).unwrap().contains(reason)),
            "{name} in {page}"
        );
    }
}
