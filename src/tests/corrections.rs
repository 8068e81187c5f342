//! What may and may not overrule a fact, and what becomes of one that is marked as wrong.

use super::harness::Memory;

#[test]
fn a_value_of_unknown_kind_supersedes_nothing() {
    let memory = Memory::new();
    let status_of_berlin = || memory.statuses("user").into_iter().find(|status| status.starts_with("Berlin")).unwrap();
    memory.write("inbox/2026-01-01.md", "I live in Berlin.");
    memory.write("inbox/2026-02-01.md", "I moved to Ghostty.");
    assert_eq!(status_of_berlin(), "Berlin: current");
    memory.write("inbox/2026-03-01.md", "I moved to Lisbon.");
    assert_eq!(status_of_berlin(), "Berlin: superseded");
}

#[test]
fn a_fact_that_is_marked_wrong_leaves_pages_and_answers_and_its_source_stays() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.\n\nHarbor listens on port 7001.");
    let fact = memory.facts("Harbor").into_iter().find(|fact| fact["object"] == "Nix").unwrap();
    let id = fact["id"].as_str().unwrap();
    memory.skc(&["feedback", id, "--wrong"]);
    assert_eq!(memory.statuses("Harbor"), ["port 7001: current"]);
    assert!(
        !memory.read("wiki/Harbor.md").contains("Nix")
            && !memory.read("query/what does Harbor use/answer.md").contains("Nix")
    );
    assert!(memory.read("sources/inbox/a.md").contains("Harbor uses Nix."));
    memory.skc(&["doctor", "--verify"]);
    memory.skc(&["feedback", id]);
    assert_eq!(memory.statuses("Harbor").len(), 2);
}

#[test]
fn a_cell_of_tab_separated_output_is_never_a_formula() {
    let table = Memory::new().skc(&["sql", "SELECT '=1+1' AS a, '@x' AS b, -5 AS c"]);
    assert_eq!(table, "a\tb\tc\n'=1+1\t'@x\t-5\n");
}
