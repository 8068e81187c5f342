//! A change rebuilds what it touches, and the result is that of a clean build.

use std::{collections::BTreeMap, fs};

use crate::{harness::Memory, pages::check_pages};

const SENTENCES: [&str; 20] = [
    "Decision: Harbor deploys with Ansible.",
    "We decided to use Nix instead of Ansible.",
    "- [ ] Call Tomas",
    "project:: Harbor",
    "Harbor deploys with Ansible.",
    "Harbor now deploys with Nix instead of Ansible.",
    "Harbor launch date: 12 March",
    "Correction: Harbor launch date: 19 March",
    "Dock deploys with Chef.",
    "Harbor (also Dock) uses Postgres.",
    "Dock (also Harbor) is a service.",
    "Relay (also Dock) listens on 7001.",
    "Relay depends on Dock.",
    "Relay does not depend on Harbor.",
    "We asked [[imani roux]] and Tomas about it.",
    "We thanked Tomas and [[Imani Roux]].",
    "I moved to Lisbon last week.",
    "I live in Berlin.",
    "Owner: Imani Roux",
    "## Who owns the relay?\nTomas owns Relay.",
];
const NAMES: [&str; 8] =
    ["2026-01-05.md", "2026-02-01.md", "2026-06-10.md", "a.md", "Harbor.md", "work/Relay.md", "c.jsonl", "c.jsonl.md"];

#[test]
fn any_order_of_changes_gives_the_bytes_of_a_clean_build() {
    for seed in 0..4 {
        let (memory, mut random, mut files) = (Memory::mounted(), fastrand::Rng::with_seed(seed), BTreeMap::new());
        for step in 0..60 {
            let [name, other] = [(); 2].map(|()| format!("inbox/{}", NAMES[random.usize(..NAMES.len())]));
            match (random.u8(..5), files.remove(&name)) {
                (0, Some(_)) => fs::remove_file(memory.path(&name)).unwrap(),
                (1, Some(text)) if memory.path(&other).parent().unwrap().exists() => {
                    fs::rename(memory.path(&name), memory.path(&other)).unwrap();
                    files.insert(other, text);
                }
                _ => {
                    let text = (0..random.usize(1..4))
                        .map(|_| SENTENCES[random.usize(..SENTENCES.len())])
                        .collect::<Vec<_>>()
                        .join("\n\n");
                    let text = if name.ends_with(".jsonl") { crate::harness::chat(&[("Tomas", &text)]) } else { text };
                    memory.write(&name, &text);
                    files.insert(name, text);
                }
            }
            // Reading keeps pages, in the daemon and in the kernel, that later steps must put out of date.
            if step % 2 == 0 {
                memory.pages();
                memory.skc(&["doctor", "--verify"]);
            }
        }
        let clean = Memory::mounted();
        files.iter().rev().for_each(|(name, text)| clean.write(name, text));
        assert_eq!(memory.pages(), clean.pages(), "seed {seed}");
        check_pages(&memory);
    }
}

#[test]
fn an_edit_rebuilds_exactly_the_pages_that_it_touches() {
    let memory = Memory::mounted();
    memory.write("inbox/2025-01-01.md", "Relay listens on 7001.\n\nHarbor uses Postgres.");
    memory.write("inbox/2026-01-20.md", "Imani maintains Relay.");
    // The first line of `why` says when the page was built.
    let builds = || {
        memory
            .pages()
            .into_keys()
            .filter(|path| path != "gaps.md")
            .map(|path| (memory.skc(&["why", &path]).lines().next().unwrap().to_owned(), path))
            .collect::<Vec<_>>()
    };
    let times = || {
        memory
            .pages()
            .into_keys()
            .map(|path| (memory.path(&path).metadata().unwrap().modified().unwrap(), path))
            .collect::<Vec<_>>()
    };
    let (built, modified, before) = (builds(), times(), memory.pages());
    memory.write("inbox/2025-01-01.md", "Relay listens on 7002.\n\nHarbor uses Postgres.");
    let rebuilt: Vec<String> =
        builds().into_iter().filter(|build| !built.contains(build)).map(|(_, path)| path).collect();
    let episodes = ["episodes/2025.md", "episodes/2025/01.md", "episodes/2025/01/01.md", "episodes/2025/W01.md"];
    // These three look over all facts. They come out the same, but for the archive, and then keep their mtimes.
    let overviews = ["MEMORY.md", "archive.md", "digest.md"];
    assert_eq!(rebuilt, [&overviews[..], &episodes, &["facts/Relay.jsonl", "timeline.md", "wiki/Relay.md"]].concat());
    let (now, after) = (times(), memory.pages());
    assert!(now.iter().zip(&modified).all(|(now, then)| if before[&now.1] != after[&now.1] {
        now.0 > then.0
    } else {
        now.0 == then.0
    }));
    assert!(
        memory
            .skc(&["why", "wiki/Relay.md"])
            .contains("  sources/inbox/2025-01-01.md\n  sources/inbox/2026-01-20.md\n")
    );

    memory.skc(&["rebuild"]);
    memory.skc(&["stop"]);
    memory.mount();
    assert_eq!(times(), now, "an mtime rises only when the bytes change");
}
