//! The mtime of a page changes exactly when its text does.

use crate::harness::Memory;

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
