//! One read gives the right answer: current, whole, and honest about what is not known.

use super::harness::{Memory, chat};
use crate::{
    ops::{
        self,
        search::{Depth, Search},
    },
    pages,
};

/// Whether the text has all of these parts, in this order.
fn has_in_order(text: &str, parts: &[&str]) -> bool {
    parts.iter().map(|part| text.find(part)).collect::<Option<Vec<_>>>().is_some_and(|places| places.is_sorted())
}

fn lead(memory: &Memory, question: &str) -> String {
    let answer = memory.read(&format!("query/{question}/answer.md"));
    answer.lines().find_map(|line| line.strip_prefix("> ")).unwrap_or(&answer).to_owned()
}

#[test]
fn a_number_that_the_next_turn_corrects_is_never_shown_alone() {
    let memory = Memory::new();
    let turns = [("user", "set retries to 3"), ("assistant", "Done."), ("user", "actually make that 5")];
    memory.write("inbox/chat.jsonl", chat(&turns));
    assert_eq!(memory.hits("retries", "text")[..2], ["actually make that 5", "set retries to 3"]);
    let page = memory.read("query/retries/results.md");
    assert!(has_in_order(&page, &["> actually", "> set retries to 3", "**Superseded** by “actually make"]), "{page}");
    assert_eq!(memory.query("retries limit:1")["hits"][0]["text"], "actually make that 5");
    assert_eq!(lead(&memory, "how many retries"), "actually make that 5");
    let exact = memory.query("\"set retries\"");
    assert_eq!(exact["hits"].as_array().unwrap().len(), 1);
    assert_eq!(exact["hits"][0]["corrections"][0]["text"], "actually make that 5");
}

#[test]
fn a_superseded_statement_carries_its_latest_correction_and_ranks_below_it() {
    let memory = Memory::new();
    memory.write("inbox/2026-01-01.md", "The upload rate limit is 100 a minute.");
    memory.write("inbox/2026-02-01.md", "Bumped the rate limit to 250.");
    memory.write("inbox/2026-03-01.md", "Bumped the rate limit to 400.");
    memory.skc(&["wait"]);
    let question = "what is the upload rate limit a minute";
    let hits = memory.query(question)["hits"].clone();
    let oldest = hits.as_array().unwrap().iter().find(|hit| hit["path"] == "sources/inbox/2026-01-01.md").unwrap();
    assert_eq!(hits[0]["text"], "Bumped the rate limit to 400.");
    assert_eq!(oldest["corrections"][0]["text"], hits[0]["text"]);
    assert_eq!(lead(&memory, question), "Bumped the rate limit to 400.");
    assert_eq!(memory.found("rate limit until:2026-01-31"), ["inbox/2026-01-01.md"]);
}

#[test]
fn an_apology_corrects_nothing_and_a_question_about_the_past_gets_the_value_of_its_time() {
    let memory = Memory::new();
    memory.write(
        "inbox/chat.jsonl",
        chat(&[("user", "The cache holds 80 pages."), ("user", "Sorry, running 5 min late")]),
    );
    memory.write("inbox/2026-03-02.md", "Kestrel listens on port 8080. Never deploy Kestrel on Fridays.");
    memory.write("inbox/2026-05-21.md", "Kestrel now listens on port 9090.");
    memory.skc(&["wait"]);
    assert!(memory.query("cache pages")["hits"][0]["corrections"].is_null());
    assert_eq!(lead(&memory, "what port did Kestrel listen on in March"), "Kestrel listens on port 8080.");
    assert!(memory.read("MEMORY.md").contains("Never deploy Kestrel on Fridays."));
}

#[test]
fn an_answer_has_the_list_of_its_lead_in_and_takes_no_other_i_for_the_users() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Packing list for Oslo:\n\n- boots\n- passport");
    memory.write("inbox/chat.jsonl", chat(&[("Sam Doyle", "I work at Ovo now.")]));
    memory.write("inbox/b.md", "I work at Brightwell as a data engineer.");
    memory.skc(&["wait"]);
    assert!(memory.skc(&["ask", "what is on the packing list for Oslo"]).contains("> - passport"));
    assert!(lead(&memory, "where do I work").contains("Brightwell"));
}

#[test]
fn a_superseded_record_is_labelled_and_below_its_replacement() {
    let memory = Memory::new();
    let old = "# 4. Use Ansible\n\n## Status\n\nSuperseded by [ADR 15](0015-nix.md)\n\n## Decision\n\nWe will provision servers with playbooks.";
    memory.write("inbox/0004-ansible.md", old);
    memory.write("inbox/0015-nix.md", "# 15. Use Nix\n\n## Status\n\nAccepted\n\n## Decision\n\nWe will use flakes.");
    let page = memory.read("query/provision servers with playbooks/results.md");
    assert!(has_in_order(&page, &["1. 15. Use Nix", "> We will provision", "**Superseded** by"]), "{page}");
}

#[test]
fn a_problem_finds_its_fix() {
    let memory = Memory::new();
    let turns = [
        ("user", "I get a hydration error on the orders page"),
        ("assistant", "The date was formatted in the server's time zone, so I moved that into an effect."),
    ];
    memory.write("inbox/chat.jsonl", chat(&turns));
    let answer = memory.read("query/what fixed the hydration error/answer.md");
    assert!(answer.contains("> The date was formatted"), "{answer}");
}

fn excerpt_of(text: &str, query: &str) -> String {
    let memory = Memory::new();
    memory.write("inbox/a.md", text);
    memory.skc(&["wait"]);
    let results = ops::run(&memory.engine(), Search { text: query, depth: Depth::Plain, explain: false, here: None });
    pages::excerpt(&results.unwrap().hits[0], 120)
}

#[test]
fn an_excerpt_keeps_lists_and_sentences_whole_and_splices_nothing() {
    let filler =
        "The weather was discussed at some length, as it is at every one of these meetings, and nothing came of it.";
    let list = "The council accepted these:\n- Lazy imports. It was close.\n- Free threading.";
    assert!(excerpt_of(&format!("{filler}\n{list}"), "council accepted").ends_with(list));
    assert!(excerpt_of(&format!("{filler}\n{list}"), "threading").contains("The council accepted these:"));

    let chinese = format!("茶很好。{}茶很贵。", "今天天气不错，我们去公园散步，然后回家吃饭。".repeat(3));
    assert!(excerpt_of(&chinese, "茶").ends_with("… 茶很贵。"));

    let wrapped =
        "After a long debate about its merits, the last of the proposals went back to\nHilde for another draft.";
    assert!(excerpt_of(&format!("{filler} {wrapped}"), "draft").ends_with(wrapped));

    let bullets =
        excerpt_of(&format!("- Proposal 1 was read. {filler}\n- The other came up. That proposal failed."), "proposal");
    assert_eq!(bullets, "- Proposal 1 was read. …\n- The other came up. That proposal failed.");
}

#[test]
fn a_name_or_a_number_that_is_nowhere_is_not_known() {
    let memory = Memory::new();
    memory.write("inbox/2026-05-06.md", "Proposal 779 was accepted after a long debate. Hilde wrote it.");
    assert!(lead(&memory, "when was proposal 779 accepted").starts_with("Proposal 779"));
    for question in ["when was proposal 799 accepted", "when was Ragnvald's proposal accepted"] {
        assert_eq!(memory.query(question)["match"], "weak");
        assert!(lead(&memory, question).contains("**Not known.**"));
    }
}

#[test]
fn a_question_about_a_time_reads_that_time() {
    let memory = Memory::new();
    memory.write(
        "inbox/2026-05-06.md",
        "# Weekly\n\nPresent: Hilde Aas, Tomas Berg\n\nWe shipped the new invoice layout.",
    );
    memory.write("inbox/2026-05-20.md", "# Weekly\n\nPresent: Imani Roux, Tomas Berg\n\nThe audit was passed.");
    memory.write("inbox/2026-05-09.md", "Priya ate at the harbour cafe yesterday.");
    memory.write("inbox/2026-05-07.md", "Priya ate at the station buffet yesterday.");
    memory.write("inbox/2026-04-02.md", "We painted the office.");
    memory.skc(&["wait"]);
    let month = memory.skc(&["ask", "what happened last month"]);
    assert!(has_in_order(&month, &["invoice layout", "audit"]) && !month.contains("painted"), "{month}");
    assert!(lead(&memory, "who attended on 6 May 2026").contains("Hilde Aas"));
    assert!(lead(&memory, "where did Priya eat on 8 May").contains("harbour cafe"));
}

#[test]
fn a_phrase_that_is_nowhere_gives_the_nearest() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Finished reading The Left Hand of Darkness.");
    let page = memory.read("query/\"Left Hand of the Darkness\"/results.md");
    assert!(has_in_order(&page, &["No passage has “Left Hand of the Darkness”", "Finished reading"]), "{page}");
    assert!(memory.found("\"Left Hand of the Darkness\"").is_empty());
}

#[test]
fn a_pronoun_is_found_by_its_name_and_a_second_hop_follows_a_name() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "My sister Carla is a vet.");
    memory.write("inbox/b.md", "Carla lives in Tucson.");
    memory.write("inbox/c.md", "Met Priya Raman. She lives in Oslo.");
    memory.skc(&["wait"]);
    assert_eq!(lead(&memory, "where does Priya live"), "She lives in Oslo.");
    let results = memory.query("where does my sister live");
    assert!(results["facts"].as_array().unwrap().iter().any(|fact| fact["object"] == "Tucson"), "{results}");
}

#[test]
fn a_question_gathers_items_beyond_its_hits_within_the_size_of_a_page() {
    let memory = Memory::new();
    for day in 1..=28 {
        memory.write(
            &format!("inbox/2026-05-{day:02}.jsonl"),
            chat(&[("user", &format!("I visited castle number {day}."))]),
        );
    }
    let page = memory.read("query/which castles have I visited/results.md");
    assert!(page.len() <= 8000 && (1..=28).all(|day| page.contains(&format!("castle number {day}."))), "{page}");
    assert_eq!(memory.found("which castles have I visited").len(), 10);
}

#[test]
fn a_sentence_on_the_topic_that_lacks_what_is_asked_is_no_answer() {
    let memory = Memory::new();
    memory.write(
        "inbox/a.md",
        "The boiler was serviced on 4 May.\n\nThe boiler is in the loft.\n\nThe service cost 90 pounds.",
    );
    memory.skc(&["wait"]);
    assert_eq!(lead(&memory, "where is the boiler"), "The boiler is in the loft.");
    assert_eq!(lead(&memory, "when was the boiler serviced"), "The boiler was serviced on 4 May.");
    for question in ["what brand is the boiler", "how long is the boiler's warranty"] {
        assert!(lead(&memory, question).contains("**Not known.**"), "{question}");
    }
}
