//! Search with the real embedder. `src/tests/search.rs` has what keywords alone decide.

use std::fs;

use crate::harness::{Memory, chat};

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
fn a_note_is_found_by_its_meaning_straight_after_it_is_written() {
    let memory = with_deployment_notes(Memory::with_embedder());
    memory.write("inbox/house.md", "The heating engineer came on Monday.\n");
    memory.skc(&["wait"]);
    let results = memory.query("who fixed the boiler");
    assert_eq!(
        (&results["fresh"], &results["complete"], &results["facts"]),
        (&true.into(), &true.into(), &serde_json::json!([]))
    );
    let hit = &results["hits"][0];
    assert_eq!((&hit["path"], &hit["origin"]), (&"sources/inbox/house.md".into(), &"inbox/house.md".into()));
    assert_eq!((&hit["lines"], &hit["turn"]), (&serde_json::json!([1, 1]), &serde_json::Value::Null));
    assert!(memory.read("query/who fixed the boiler/results.md").contains("> The heating engineer came on Monday."));
    assert!(memory.read("query/who fixed the boiler/hits/01-house.md").contains("heating engineer"));

    memory.write("inbox/pets.md", "The vet gave our puppy its vaccination.\n");
    assert_eq!(memory.found("dog doctor")[0], "inbox/pets.md");
}

#[test]
fn the_exact_form_of_an_identifier_ranks_first_and_its_parts_match() {
    let memory = Memory::with_embedder();
    memory.write("inbox/exact.md", "OPS-0412 moved retry_with_jitter to the read-only pool");
    memory.write("inbox/parts.md", "Ops ticket 0412: retry with jitter. Only read from the pool. Ops, retry, read.");
    memory.write("inbox/flag.md", "Before a large change to the cluster, pass --dry-run and look at what it prints.");
    memory.write("inbox/paint.md", "Run dry. A dry run.");
    memory.write("inbox/c.md", "C is small. I like C.");
    memory.write("inbox/cpp.md", "The renderer is written in C++ for speed.");
    memory.skc(&["wait"]);
    for term in ["OPS-0412", "retry_with_jitter", "read-only"] {
        assert_eq!(memory.found(term)[..2], ["inbox/exact.md", "inbox/parts.md"], "{term}");
    }
    assert!(memory.found("jitter").contains(&"inbox/exact.md".into()));
    assert_eq!(memory.found("--dry-run")[0], "inbox/flag.md");
    assert!(memory.skc(&["search", "--dry-run"]).contains("flag.md"));
    assert_eq!(memory.found("C++")[0], "inbox/cpp.md");
}

#[test]
fn an_unrelated_question_is_not_called_a_good_match() {
    for memory in [Memory::with_embedder(), Memory::mounted()].map(with_deployment_notes) {
        assert_ne!(memory.query("sourdough hydration")["match"], "good");
        let page = memory.read("query/sourdough hydration/results.md");
        let first_line = page.split("---\n").nth(2).unwrap().trim_start();
        assert!(first_line.starts_with("**No match.**") || first_line.starts_with("**Weak match.**"), "{page}");
        assert_eq!(memory.query("how do I roll back a release")["match"], "good");
    }
}

#[test]
fn a_month_in_the_question_is_preferred_and_a_port_is_no_date() {
    let memory = Memory::with_embedder();
    for (day, thing) in
        [("2026-01-20", "billing"), ("2026-03-12", "search"), ("2026-05-02", "exports"), ("2024-05-09", "login")]
    {
        memory.write(&format!("inbox/{day}.md"), format!("We shipped {thing}."));
    }
    memory.write("inbox/2024-05-10.md", "The old port stays open.");
    memory.write("inbox/2026-02-01.md", "We could drop port 2024 soon.");
    memory.skc(&["wait"]);
    assert_eq!(memory.found("what did we ship in March")[0], "inbox/2026-03-12.md");
    assert_eq!(memory.found("we may drop port 2024")[0], "inbox/2026-02-01.md");
}

#[test]
fn age_does_not_bury_the_best_answer() {
    let memory = Memory::with_embedder();
    memory.write("inbox/2025-06-01.md", "never run migrations on the replica");
    for number in 0..50 {
        memory.write(
            &format!("inbox/2026-06-09 {number}.md"),
            format!("{} The replica {number} was fine.", DEPLOYMENT[number % 10]),
        );
    }
    memory.skc(&["wait"]);
    assert_eq!(memory.found("can I run migrations on the replica")[0], "inbox/2025-06-01.md");
}

#[test]
fn results_depend_on_what_is_there_and_not_on_how_it_came() {
    let (direct, winding) = (Memory::with_embedder(), Memory::with_embedder());
    let note = |number: usize| (format!("inbox/2026-01-01 {number}.md"), DEPLOYMENT[number % 10]);
    (0..20).map(note).for_each(|(path, text)| direct.write(&path, text));
    for (path, text) in (0..20).rev().map(note) {
        winding.write(&path, "deploys deploys deploys of the release");
        winding.write("inbox/gone.md", format!("the release {path}"));
        winding.query("deploys");
        winding.write(&path, text);
    }
    fs::remove_file(winding.path("inbox/gone.md")).unwrap();
    let results = |memory: &Memory| {
        memory.skc(&["wait"]);
        memory.read("query/release deploys/results.json")
    };
    assert_eq!(results(&direct), results(&winding));
    winding.skc(&["rebuild"]);
    assert_eq!(results(&direct), results(&winding));
    winding.skc(&["stop"]);
    winding.mount();
    assert_eq!(results(&direct), results(&winding));
}

#[test]
fn a_reply_is_found_by_its_question_and_shown_with_it() {
    let memory = with_deployment_notes(Memory::with_embedder());
    let turns = [
        ("Ana", "Morning! The trains were late again."),
        ("Tomas", "Mine too. I walked from the bridge."),
        ("Ana", "What is your favourite vegetable?"),
        ("Tomas", "Okra, by far."),
        ("Ana", "I could never get used to it."),
    ];
    memory.write("inbox/chat.jsonl", chat(&turns));
    memory.skc(&["wait"]);
    assert_eq!(memory.hits("which vegetable does Tomas like best", "text")[0], "Okra, by far.");
    let page = memory.read("query/which vegetable does Tomas like best/results.md");
    assert!(page.contains("“What is your favourite vegetable?”\n\n> Okra, by far."), "{page}");
}

#[test]
fn explain_gives_shares_that_add_up_to_the_score() {
    let memory = with_deployment_notes(Memory::with_embedder());
    let results: serde_json::Value =
        serde_json::from_str(&memory.skc(&["search", "roll back", "--json", "--explain"])).unwrap();
    let explanation = &results["hits"][0]["explanation"];
    let signals = explanation["signals"].as_object().unwrap();
    let sum: f64 = signals.values().map(|share| share["points"].as_f64().unwrap()).sum();
    assert!(signals.contains_key("meaning") && (sum - explanation["score"].as_f64().unwrap()).abs() < 1e-3);
}
