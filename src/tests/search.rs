//! What queries find.

use super::harness::{Memory, chat};

const DEPLOYMENT: [&str; 10] = [
    "Deploys run from the main branch after the tests pass.",
    "Roll back a release with the previous image tag.",
    "The staging cluster is rebuilt every night.",
    "Production deploys need one approval.",
    "Secrets are injected by the platform at start.",
    "The canary takes five percent of traffic for an hour.",
    "Database migrations run before the new version starts.",
    "Each service has a health check on port 8080.",
    "Logs are shipped to the central collector.",
    "The on-call engineer watches the dashboards during a rollout.",
];

fn with_deployment_notes(memory: Memory) -> Memory {
    for (number, text) in DEPLOYMENT.iter().enumerate() {
        memory.write(&format!("inbox/deploy/{number}.md"), text);
    }
    memory.skc(&["wait"]);
    memory
}

#[test]
fn any_text_is_a_plain_query() {
    let memory = Memory::new();
    let cases = [
        ("why won't pool::acquire return?", "pool::acquire blocks when all are taken"),
        ("do NOT touch prod", "never touch prod on Fridays"),
        ("C++", "C++ templates"),
        ("a 5\" screen", "the screen is cracked"),
        ("src/db/pool.rs", "see src/db/pool.rs"),
        ("大阪", "来週の会議は大阪支社で行います"),
        ("when do customer invoices go out", "invoices go out on the 3rd"),
        ("%48EAD", "detached HEAD state"),
        ("50%decrease", "a decrease in sales"),
        (".env", "load the .env file"),
    ];
    for (number, (_, note)) in cases.iter().enumerate() {
        memory.write(&format!("inbox/note{number}.md"), note);
    }
    for (query, note) in cases {
        assert_eq!(memory.hits(query, "text")[0], note, "{query}");
    }
}

#[test]
fn empty_template_sections_are_not_passages() {
    let memory = Memory::new();
    for day in 0..200 {
        let log = if day == 77 { "Went kayaking." } else { "- " };
        memory.write(
            &format!("inbox/day{day}.md"),
            format!("# Daily note\n\n## Tasks\n- [ ] \n\n## Log\n{log}\n\n## Gratitude\n"),
        );
    }
    assert_eq!(memory.found("daily log kayaking"), ["inbox/day77.md"]);
    assert_eq!((&memory.status()["documents"], &memory.status()["passages"]), (&200.into(), &1.into()));
}

#[test]
fn filters_and_phrases_narrow_before_ranking() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "---\ntags: ops/db\nproject: Harbor\ndate: 2026-01-05\n---\nThe job queue is full.");
    memory.write("inbox/b.md", "---\ndate: 2026-04-05\n---\nQueue a job. #home");
    memory.write(
        "inbox/chat.jsonl",
        format!(
            "{}\n{}\n",
            serde_json::json!({"speaker": "Imani Roux", "text": "The queue is slow. ".repeat(200), "id": "t1", "time": "2026-02-01T10:00:00Z"}),
            serde_json::json!({"speaker": "Tomas", "text": "Which queue?", "id": "t2"}),
        ),
    );
    memory.follow(&[("2025-12-01.md", "A queue at the bakery.")]);
    assert_eq!(memory.found("\"job queue\""), ["inbox/a.md"]);
    assert_eq!(memory.found("queue tag:ops"), ["inbox/a.md"]);
    assert_eq!(memory.found("queue tag:#HOME"), ["inbox/b.md"]);
    assert_eq!(memory.found("queue project:harbor"), ["inbox/a.md"]);
    assert_eq!(memory.found("queue in:vault"), ["vault/2025-12-01.md"]);
    assert_eq!(memory.found("queue since:2026-03"), ["inbox/b.md"]);
    assert_eq!(memory.found("queue until:2025"), ["vault/2025-12-01.md"]);
    assert_eq!(memory.hits("queue by:imani", "turn"), ["t1"], "a long turn is listed once");
    assert_eq!(memory.found("queue limit:2").len(), 2);
    assert_eq!(memory.found("until:2026-12 limit:1"), ["inbox/b.md"], "filters alone list the newest first");
    let unreadable = memory.query("queue since:someday");
    assert!(unreadable["notes"][0].as_str().unwrap().contains("since:someday") && unreadable["hits"][0].is_object());
}

#[test]
fn the_user_comes_before_the_assistant_unless_the_query_asks_otherwise() {
    let memory = Memory::new();
    let turns = [("user", "I bought a red bicycle."), ("assistant", "I recommend a lock for the red bicycle.")];
    memory.write("inbox/chat.jsonl", chat(&turns));
    assert_eq!(memory.hits("red bicycle", "speaker")[0], "user");
    assert_eq!(memory.hits("what did you recommend for the bicycle", "speaker")[0], "assistant");
}

#[test]
fn the_page_folds_copies_and_cuts_long_hits_to_the_sentences_that_answer() {
    let memory = Memory::new();
    memory.write("inbox/copies/a.md", "The limit is 30.");
    memory.write("inbox/copies/b.md", "the limit is 30");
    memory.write("inbox/copies/c.md", "The limit is 300.");
    let page = memory.read("query/limit/results.md");
    assert_eq!((page.matches("\n## ").count(), page.matches("The same in").count()), (2, 1), "{page}");

    for (number, text) in DEPLOYMENT.iter().enumerate() {
        let filler = format!("{text} ");
        memory.write(
            &format!("inbox/{number}.md"),
            format!("{}The otter has tag {number}.", filler.repeat(900 / filler.len())),
        );
    }
    let page = memory.read("query/otter/results.md");
    assert!(page.len() <= 8000 && page.contains('…') && page.matches("The otter has tag").count() == 10, "{page}");
}

#[test]
fn an_unknown_source_in_a_filter_is_named() {
    let memory = with_deployment_notes(Memory::new());
    assert!(memory.query("release in:vualt")["notes"][0].as_str().unwrap().contains("no source named vualt"));
}
