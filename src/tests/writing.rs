//! Ordinary writing, with no label and no set form, through the real reader.

use serde_json::json;

use super::harness::{Memory, session};

fn said(memory: &Memory, day: u8, prompts: &[&str]) {
    let time = format!("2026-06-{day:02}T10:00:00Z");
    memory.write(&format!("inbox/{day}.jsonl"), session(&format!("s{day}"), "/gone/harbor", &time, prompts));
}

fn rows(memory: &Memory, select: &str) -> Vec<String> {
    memory.skc(&["sql", select]).lines().skip(1).map(|row| row.replace('\t', "|")).collect()
}

fn standing(memory: &Memory) -> Vec<String> {
    rows(memory, "SELECT text FROM items WHERE stands AND kind <> 'milestone' ORDER BY text")
}

#[test]
fn corrections_are_rules_and_a_command_for_now_is_none() {
    let memory = Memory::new();
    let rules = [
        "ask me before you push anything",
        "no no, don't use pip in here",
        "stop adding that trailer, goes for all my repos",
    ];
    said(&memory, 1, &[rules[0], rules[1], rules[2], "don't touch the tests yet", "let's go with option 2"]);
    assert_eq!(standing(&memory), rules);
    assert_eq!(rows(&memory, "SELECT text FROM items WHERE project ISNULL"), [rules[2]]);
}

#[test]
fn pronouns_and_first_names_lead_to_the_person() {
    let memory = Memory::new();
    memory.write(
        "inbox/2026-06-01.md",
        "Met Priya Raman. She's taking over billing from Marcus.\n\nPriya oversees payments",
    );
    assert_eq!(memory.statuses("Priya Raman"), ["billing: current", "payments: current"]);
    memory.write("inbox/2026-06-02.md", "Met Ana Ruiz and Eva Lind. She lives in Oslo.");
    assert_eq!(rows(&memory, "SELECT subject FROM facts WHERE object = 'Oslo'"), [""; 0]);
}

#[test]
fn a_later_value_in_other_words_takes_the_place_of_the_old() {
    let memory = Memory::new();
    memory.write("inbox/2026-05-01.md", "The rate limit is 100 a minute.\n\nThe production timeout is 10 seconds.");
    memory.write("inbox/2026-06-01.md", "Bumped the API rate limit to 250.\n\nThe staging timeout is 30 seconds now.");
    let statuses = rows(&memory, "SELECT object, status FROM facts ORDER BY object");
    assert_eq!(statuses, ["10 seconds|current", "100 a minute|superseded", "250|current", "30 seconds|current"]);

    memory.shell("rm store/inbox/2026-06-01.md");
    assert_eq!(rows(&memory, "SELECT DISTINCT status FROM facts"), ["current"]);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn a_matter_is_followed_through_other_words_and_a_role_through_its_holders() {
    let memory = Memory::new();
    let earlier = ["We send the invoices through Xero.", "Our treasurer is Gwen."];
    let later = ["The invoices go out on Wave.", "Idris is our treasurer now."];
    memory.write("inbox/2026-05-01.md", earlier.join("\n\n"));
    memory.write("inbox/2026-06-01.md", later.join("\n\n"));
    assert_eq!(rows(&memory, "SELECT object FROM facts WHERE status = 'superseded' AND object LIKE '%Xero'").len(), 1);
    assert_eq!(rows(&memory, "SELECT status FROM facts WHERE object = 'Gwen'"), ["superseded"]);
}

#[test]
fn dropping_one_item_of_a_list_leaves_the_others() {
    let memory = Memory::new();
    memory.write("inbox/2026-05-01.md", "Kestrel uses Postgres and Redis.");
    memory.write("inbox/2026-06-01.md", "We dropped Redis from Kestrel.");
    assert_eq!(rows(&memory, "SELECT status FROM facts WHERE object = 'Postgres'"), ["current"]);
}

#[test]
fn a_change_of_something_else_ends_nothing() {
    let memory = Memory::new();
    let earlier = [
        "Harbor listens on port 8080.",
        "Priya's birthday is 3 March.",
        "Our backups are kept for 30 days.",
        "Priya lives in Berlin.",
        "We use Postgres.",
        "Always use pnpm.",
        "- [ ] Send invoice to Acme\n- [ ] Review PR 41",
    ];
    let later = [
        "Harbor now has 16 workers.",
        "Priya now swims on Fridays.",
        "Our invoices are now due in 14 days.",
        "We moved from Berlin to Lisbon.",
        "Marcus now lives in Porto.",
        "Priya has not left Berlin.",
        "We are not switching from Postgres to MySQL.",
        "- [x] Send invoice to Globex\n- [x] Review PR 42",
    ];
    memory.write("inbox/2026-05-01.md", earlier.join("\n\n"));
    let current =
        || rows(&memory, "SELECT id FROM facts WHERE status = 'current' UNION SELECT id FROM items WHERE stands");
    let before = current();
    assert!(before.len() >= 7, "{before:?}");
    memory.write("inbox/2026-06-01.md", later.join("\n\n"));
    said(&memory, 5, &["switched from pnpm to bun"]);
    let ended = "SELECT object FROM facts WHERE status <> 'current' UNION SELECT text FROM items WHERE NOT stands";
    assert!(before.iter().all(|id| current().contains(id)), "{:?}", rows(&memory, ended));
}

#[test]
fn a_changed_mind_ends_a_decision_and_finished_work_closes_a_task() {
    let memory = Memory::new();
    said(&memory, 1, &["let's go with celery", "TODO: rotate the webhook secret"]);
    assert_eq!(standing(&memory).len(), 2);
    said(&memory, 5, &["I've changed my mind on celery, rip it out", "rotated the webhook secret this morning"]);
    assert!(standing(&memory).iter().all(|text| text.contains("changed my mind")), "{:?}", standing(&memory));
}

#[test]
fn a_sentence_that_may_have_closed_a_task_is_shown_beside_it() {
    let memory = Memory::new();
    memory.write(
        "inbox/2026-06-01.md",
        "TODO: send the lease, the deposit form, the inventory and the meter photos to the agency",
    );
    memory.write(
        "inbox/2026-06-05.md",
        "Finally signed the lease at the agency after paying the movers and cancelling the broadband.",
    );
    let tasks = memory.read("tasks.md");
    assert!(tasks.contains("; later: “Finally signed the lease"), "{tasks}");
}

#[test]
fn minutes_give_decisions_and_other_peoples_tasks() {
    let memory = Memory::new();
    let minutes = "The council rejected Numbat.\n\nAgreed to drop Wombat.\n\nIngrid to send the contract by Friday.";
    memory.write("inbox/2026-06-01.md", minutes);
    assert_eq!(rows(&memory, "SELECT kind, by FROM items ORDER BY kind"), ["decision|", "decision|", "task|Ingrid"]);
    assert!(!memory.read("MEMORY.md").contains("contract"));
    assert!(memory.read("wiki/Ingrid.md").contains("## Commitments\n- 2026-06-01 “Ingrid to send"));
}

#[test]
fn what_passes_is_no_fact_and_no_lead() {
    let memory = Memory::new();
    let passing = "I'm so into it\n\nI adore her stuff\n\n[[Noor]] was off sick\n\n[[Relay]] is back up!";
    memory.write("inbox/2026-06-01.md", passing);
    assert_eq!(rows(&memory, "SELECT object FROM facts"), [""; 0]);
    assert!(["Noor", "Relay"].iter().all(|name| !memory.read(&format!("wiki/{name}.md")).contains("\n> ")));
}

#[test]
fn a_statement_counts_though_its_sentence_goes_on_to_ask() {
    let memory = Memory::new();
    let note = "My paint budget is $90, so which brand should I buy?\n\nI prefer window seats, though maybe the aisle is fine at night.";
    memory.write("inbox/2026-06-01.md", note);
    assert!(
        rows(&memory, "SELECT subject, predicate, object FROM facts").contains(&"user|paint budget|$90".to_owned())
    );
    assert_eq!(rows(&memory, "SELECT kind FROM items"), ["preference"]);
}

#[test]
fn a_long_page_groups_its_facts_by_topic() {
    let memory = Memory::new();
    let things = [
        "a garden shed",
        "a garden hose",
        "a garden bench",
        "an electric guitar",
        "a bass guitar",
        "a guitar amplifier",
    ];
    let others = ["a canoe", "a tandem", "a telescope", "a kiln", "a loom"];
    let owned: String = things.iter().chain(&others).map(|thing| format!("Imani owns {thing}.\n\n")).collect();
    memory.write("inbox/a.md", owned + "Imani works at Initech.");
    let page = memory.read("wiki/Imani.md");
    let places = ["**works at**", "### Garden", "garden hose", "### Guitar", "### Other", "a kiln"]
        .map(|words| page.find(words).unwrap());
    assert!(places.is_sorted(), "{page}");
}

#[test]
fn the_reader_can_be_switched_off_and_labels_still_count() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor deploys with Nix.\n\nHarbor port: 80\n\nDecision: ship weekly");
    assert_eq!(memory.facts("Harbor").len(), 2);
    memory.write("config.toml", "[reader]\nenabled = false\n");
    memory.skc(&["wait"]);
    assert_eq!(memory.statuses("Harbor"), ["80: current"]);
    assert_eq!(standing(&memory), ["Decision: ship weekly"]);
    assert!(!memory.status()["notes"].to_string().contains("Prose"), "{}", json!(memory.status()));
}

/// Another reader had taken the rest of the sentence into the object, and the user had pinned that fact.
#[test]
fn a_decision_on_an_id_of_another_reader_finds_its_fact() {
    use crate::{
        model::{FactId, NameKey, UserDecision},
        store::Change,
    };
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Redis, as it always has.");
    assert_eq!(memory.statuses("Harbor"), ["Redis: current"]);
    let id = FactId::of(NameKey::of("Harbor"), "uses", "redis as it always has", false, None);
    let pin = UserDecision::Pin { subject: "Harbor".into(), id, pinned: true };
    memory.engine().ingest.record(vec![Change::Decide(vec![pin])]).unwrap();
    assert!(memory.read("MEMORY.md").contains("## Pinned\n- [Harbor](wiki/Harbor.md) uses"));
    assert_eq!(memory.facts("Harbor")[0]["id"], id.to_string());
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn days_with_no_year_order_a_journal_and_are_shown_as_no_date() {
    let memory = Memory::new();
    memory
        .write("inbox/journal.md", "## 3 March\n\nThe rent is 900 a month.\n\n## 20 April\n\nThe rent is 950 a month.");
    assert_eq!(rows(&memory, "SELECT object FROM facts WHERE status = 'current' AND since IS NULL"), ["950 a month"]);
}

#[test]
fn a_rule_of_a_project_leaves_out_the_job_that_came_with_it() {
    let memory = Memory::new();
    said(&memory, 5, &["we never log request bodies in this service, so can you clean up the upload handler?"]);
    assert_eq!(rows(&memory, "SELECT text FROM items"), ["we never log request bodies in this service"]);
}
