//! A change rebuilds what it touches, and the result is that of a clean build.

use std::{collections::BTreeMap, fs};

use super::{harness::Memory, harness::check_pages};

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
        let (memory, mut random, mut files) = (Memory::new(), fastrand::Rng::with_seed(seed), BTreeMap::new());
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
                    let text = if name.ends_with(".jsonl") { super::harness::chat(&[("Tomas", &text)]) } else { text };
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
        let clean = Memory::new();
        files.iter().rev().for_each(|(name, text)| clean.write(name, text));
        assert_eq!(memory.pages(), clean.pages(), "seed {seed}");
        check_pages(&memory);
    }
}
