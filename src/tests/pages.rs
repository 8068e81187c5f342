//! What compiled pages hold, and what holds of all of them.

use super::harness::{Memory, check_pages};

#[test]
fn an_empty_store_says_that_it_knows_nothing() {
    let memory = Memory::new();
    check_pages(&memory);
    for path in ["wiki/index.md", "timeline.md", "faq.md", "episodes/today.md", "episodes/yesterday.md"] {
        assert!(memory.read(path).contains(" yet"), "{path}");
    }
}

#[test]
fn two_thousand_facts_stay_within_each_size_and_say_where_the_rest_is() {
    let memory = Memory::new();
    let facts: String = (0..2000).map(|n| format!("Harbor uses Widget{n}. Harbor port: {n}\n\n")).collect();
    memory.write("inbox/2026-06-01.md", facts);
    memory.skc(&["wait"]);
    assert_eq!(memory.facts("Harbor").len(), 4000);
    let (page, results) = (memory.read("wiki/Harbor.md"), memory.read("query/what does Harbor use/results.md"));
    assert!(page.contains("more facts") && page.contains("../facts/Harbor.jsonl") && results.len() <= 8000);
    for path in ["wiki/Harbor.md", "wiki/index.md", &format!("conflicts/{}", memory.list("conflicts")[0])] {
        assert!(memory.read(path).len() <= 16_000 && memory.read(path).contains(" more "), "{path}");
    }
}

#[test]
fn text_stays_text_on_every_page() {
    let memory = Memory::new();
    let notes = [
        (
            "Q&A [draft] #2.md",
            "# Harbor\nOwner: \\[x\\](http://example.com) !\\[a\\](b)\n\n\\# Harbor uses [[AGENTS]] and [[Q: 1/2 *x*]]![[Relay]]",
        ),
        (
            "2026-03-01.md",
            "Relay listens on `<script>`. Relay uses [[A`b\"c]]. We met [[Relay]] <img src=x> today\\![[Relay]].\n\n## How is Relay deployed?\n`<b>` by hand\\",
        ),
        (
            "2026-02-28.jsonl",
            r#"{"speaker": "<b>](x)", "text": "I visited [Oslo](http://example.com) ![](http://example.com/a.png) yesterday."}"#,
        ),
    ];
    notes.iter().for_each(|(name, text)| memory.write(&format!("inbox/{name}"), text));
    check_pages(&memory);
    assert!(memory.list("wiki").len() > 4 && !memory.exists("wiki/AGENTS.md"));
}

#[test]
fn episodes_summarise_level_by_level_and_the_faq_quotes_answers() {
    let memory = Memory::new();
    memory.write("inbox/2026-06-10.md", "I adopted a greyhound called Pixel.");
    memory.write("inbox/2026-06-09.md", "Harbor moved to Nix.");
    memory.write(
        "inbox/2025-12-31.md",
        "## Why did the backup fail?\nThe disk was full.\n\nQ: Who holds the spare key?\nA: The neighbour has the key.",
    );
    check_pages(&memory);
    assert_eq!(memory.list("episodes"), ["2025", "2025.md", "2026", "2026.md", "today.md", "yesterday.md"]);
    assert_eq!(memory.list("episodes/2026"), ["06", "06.md", "W01.md", "W24.md"]);
    for path in ["today.md", "2026/06/10.md", "2026/W24.md", "2026/06.md", "2026.md"] {
        assert!(memory.read(&format!("episodes/{path}")).contains("greyhound"), "{path}");
    }
    assert!(
        memory.read("episodes/yesterday.md").contains("Harbor moved")
            && memory.read("timeline.md").contains("Harbor moved")
    );
    let faq = memory.read("faq.md");
    assert!(
        faq.contains("**Why did the backup fail?**\n“The disk was full.”")
            && faq.contains("The neighbour has the key."),
        "{faq}"
    );
}
