//! Each passage has the date that its note gives it, and an mtime is never the date of a fact.

use serde_json::{Value, json};

use super::harness::Memory;

/// The date and the precision of the best hit.
fn dated(memory: &Memory, words: &str) -> String {
    let hit = &memory.query(words)["hits"][0];
    format!("{} {}", hit["date"].as_str().unwrap_or("no hit"), hit["precision"].as_str().unwrap_or_default())
}

#[test]
fn headings_and_lines_date_what_is_under_them() {
    let memory = Memory::new();
    let log = "# Log\n\n## 2023-07-03\n\nHarbor uses Redis.\n\n### Later\n\nalpha\n\n## Tuesday, July 4th, 2023\n\nbravo\n\n\
        ## August 2023\n\ncharlie\n\n### 9 Aug\n\ndelta\n\n## [1.2.0] - 2023-09-01\n\nechoes\n\n## Plan for 2024-03-01\n\nfoxtrot\n\n\
        ## Odds\n\n- 2023-10-01: golf\n  - hotel\n- india\n\n**02.10.2023**\n\njuliett\n\n```\n2020-01-01 code\n```\n\nkilo\n\n\
        ## Review\n\n**Date:** 5 Oct 2023\n\nlima\n";
    memory.write("inbox/log.md", log);
    memory.write(
        "inbox/diary.txt",
        "13/01/2023\nmike\n\n02/03/2023\nnovember\nDec 28 '23: oscar\n3 January: papa\n20240105 quebec",
    );
    for (word, date) in [
        ("alpha", "2023-07-03 day"),
        ("bravo", "2023-07-04 day"),
        ("charlie", "2023-08-01 month"),
        ("delta", "2023-08-09 day"),
        ("echoes", "2023-09-01 day"),
        ("hotel", "2023-10-01 day"),
        ("juliett", "2023-10-02 day"),
        ("kilo", "2023-10-02 day"),
        ("lima", "2023-10-05 day"),
        ("mike", "2023-01-13 day"),
        ("november", "2023-03-02 day"),
        ("oscar", "2023-12-28 day"),
        ("papa", "2024-01-03 day"),
        ("quebec", "2024-01-05 day"),
    ] {
        assert_eq!(dated(&memory, word), date, "{word}");
    }
    assert!(["foxtrot", "india"].iter().all(|word| dated(&memory, word).ends_with("saved")));
    assert_eq!(memory.facts("Harbor")[0]["since"], "2023-07-03");
    assert!(memory.read("episodes/2023/07/03.md").contains("Harbor uses Redis."));
    assert_eq!(memory.found("charlie since:2023-08-20"), ["inbox/log.md"]);
}

#[test]
fn names_and_fields_date_a_note_at_their_own_precision() {
    let memory = Memory::new();
    let notion =
        "# Wren\n\nOwner: Paolo\nStatus: Done\nTags: a\nTeam: b\nArea: c\nCreated: March 6, 2023 5:25 PM\n\ncharlie";
    memory.follow(&[
        ("2023-07-update.md", "Harbor uses Redis. alpha"),
        ("2023-W27.md", "bravo"),
        ("Wren.md", notion),
        ("talk.md", "#+DATE: <2023-04-02 Sun>\n\ndelta"),
        ("2021/trip.md", "echoes"),
        ("1984.md", "foxtrot"),
        ("unsure.md", "## 01/02/2023\n\ngolf"),
    ]);
    assert_eq!(memory.facts("Harbor")[0]["since"], "2023-07");
    assert!(memory.read("wiki/Harbor.md").contains("since 2023-07 "));
    let dates = ["bravo", "charlie", "delta", "echoes"].map(|word| dated(&memory, word));
    assert_eq!(dates, ["2023-07-03 week", "2023-03-06 day", "2023-04-02 day", "2021-01-01 year"]);
    assert!(dated(&memory, "foxtrot").ends_with("saved") && dated(&memory, "golf").ends_with("saved"));
    assert!(memory.problem("unsure.md").unwrap().contains("day first or month first"));
}

#[test]
fn an_mtime_is_never_the_date_of_a_fact_or_a_rule() {
    let memory = Memory::new();
    let note = "Harbor deploys with Ansible.\n\nHarbor now deploys with Nix instead of Ansible.\n\nDecision: we ship weekly.\n\n\
        Imani joined Initech yesterday. Tomas joined Initech in March 2021.";
    memory.write("inbox/ops.md", note);
    memory.shell("touch -d 2019-05-05 store/inbox/ops.md");
    memory.skc(&["rebuild"]);
    let dates = |name: &str| {
        memory.facts(name).iter().map(|fact| json!([fact["since"], fact["until"]])).collect::<Vec<Value>>()
    };
    assert_eq!(dates("Harbor"), [json!([null, null]), json!([null, null])]);
    assert_eq!(dates("Imani"), [json!([null, null])]);
    assert_eq!(dates("Tomas"), [json!(["2021-03", null])]);
    for page in ["wiki/Harbor.md", "wiki/Imani.md", "facts/Harbor.jsonl", "decisions.md", "timeline.md"] {
        assert!(!memory.read(page).contains("2019-05"), "{page}");
    }
    let results = memory.read("query/Harbor deploys/results.md");
    assert_eq!(results.matches("2019-05").count(), results.matches("saved 2019-05-05").count());
    assert!(results.contains("saved 2019-05-05") && results.contains("Ansible: superseded."), "{results}");
}
