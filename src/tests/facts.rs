//! Entities, facts and disputes.

use serde_json::json;

use super::harness::{Memory, chat, write};

#[test]
fn names_get_pages_and_capitalised_words_do_not() {
    let memory = Memory::new();
    for number in 0..5 {
        memory.write(&format!("inbox/{number}.md"), "Then the Worker calls Config. Never retry. Ask [[Imani Roux]].");
    }
    memory.write("inbox/hosts.md", "Is it [[db-01]] or [[db-02]]? Try [[C]], [[C++]] and [[C#]].");
    memory.write("inbox/days.md", "Was it on the [[2nd of April]] or on [[May 5th]]?");
    memory.write("inbox/composed.md", "Lunch at [[Crème]].");
    memory.write("inbox/decomposed.md", "Dinner at [[Cre\u{300}me]], with [[Index]] and [[a/b]].");
    memory.write("inbox/code.md", "```\n[[bin]]\n```\nTest `[[ -d out ]]` at [[Harbor#Ports|the harbor]].");
    let pages: Vec<String> =
        memory.list("wiki").iter().map(|name| name.split(['~', '.']).next().unwrap().to_owned()).collect();
    assert_eq!(pages, ["C#", "C++", "C", "Crème", "Harbor", "Imani Roux", "Index", "db-01", "db-02", "index"]);
    let page = memory.read("wiki/Crème.md");
    assert!(page.contains("Lunch at") && page.contains("Dinner at"), "{page}");
}

#[test]
fn facts_that_do_not_clash_all_stand() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Imani leads billing\nstaging uses port 5433\n");
    memory.write("inbox/b.md", "Imani maintains CI\nprod uses port 5432\n");
    assert_eq!(memory.statuses("Imani"), ["CI: current", "billing: current"]);
    assert_eq!(
        [memory.statuses("staging"), memory.statuses("prod")].concat(),
        ["port 5433: current", "port 5432: current"]
    );
    assert!(memory.list("conflicts").is_empty());
}

#[test]
fn a_marked_change_supersedes_whichever_arrives_first() {
    let memory = Memory::new();
    memory.write("inbox/2026-06-02.md", "Harbor now deploys with Nix instead of Ansible.");
    memory.skc(&["wait"]);
    memory.write("inbox/2026-01-10.md", "# Setup\n\nHarbor deploys with Ansible.");
    let results = memory.query("what does Harbor deploy with");
    assert_eq!((&results["facts"][0]["object"], &results["facts"][0]["status"]), (&json!("Nix"), &json!("current")));
    let old = &memory.facts("Harbor")[0];
    assert_eq!([&old["status"], &old["since"], &old["until"]], ["superseded", "2026-01-10", "2026-06-02"]);
    let evidence = &old["evidence"][0];
    assert_eq!(
        [&evidence["path"], &evidence["quote"], &evidence["by"]],
        ["sources/inbox/2026-01-10.md", "Harbor deploys with Ansible.", "user"]
    );
    assert_eq!(evidence["lines"], json!([3, 3]));
    let page = memory.read("wiki/Harbor.md");
    assert!(page.contains("## Now\n- **deploys with** [Nix](Nix.md), since 2026-06-02"), "{page}");
    assert!(page.contains("## Before\n- **deploys with** [Ansible](Ansible.md), 2026-01-10 to 2026-06-02"), "{page}");
}

#[test]
fn a_clash_is_a_dispute_until_it_is_resolved() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor launch date: 12 March");
    memory.write("inbox/b.md", "Harbor launch date: 19 March");
    memory.shell("touch -d 2020-01-01 \"$M/inbox/a.md\"");
    let disputed = ["12 March: disputed", "19 March: disputed"];
    assert_eq!(memory.statuses("Harbor"), disputed);
    let [name] = &memory.list("conflicts")[..] else { panic!("one conflict") };
    let (page, id) = (memory.read(&format!("conflicts/{name}")), name.trim_end_matches(".md"));
    assert!(page.contains("Harbor launch date: 12 March") && page.contains("Harbor launch date: 19 March"));
    assert!(memory.read("wiki/Harbor.md").contains(&format!("../conflicts/{name}")));
    let results = memory.read("query/when is the launch/results.md");
    assert!(results.find("**disputed**").unwrap() < results.find("## 1.").unwrap(), "{results}");

    assert!(memory.refusal(&["resolve", id]).contains("19 March"));
    assert!(memory.refusal(&["resolve", "f-zz"]).contains("no open conflict"));
    let command = page.split('`').find(|code| code.starts_with("skc resolve f-")).unwrap();
    memory.skc(&command.split(' ').skip(1).collect::<Vec<_>>());
    memory.skc(&["rebuild"]);
    memory.stop();
    memory.start();
    assert_eq!(memory.statuses("Harbor"), ["12 March: current", "19 March: superseded"]);
    assert!(memory.list("conflicts").is_empty());
    memory.skc(&["resolve", id, "--undo"]);
    assert_eq!(memory.statuses("Harbor"), disputed);
    memory.skc(&["resolve", id, "--all"]);
    assert_eq!(memory.statuses("Harbor"), ["12 March: current", "19 March: current"]);
}

#[test]
fn an_edit_retracts_and_is_no_conflict() {
    let memory = Memory::new();
    memory.write("inbox/relay.md", "Relay listens on 7001");
    assert!(memory.pages().values().any(|page| page.contains("7001")));
    memory.write("inbox/relay.md", "Relay listens on 7002");
    assert!(memory.pages().values().all(|page| !page.contains("7001")));
    assert_eq!(memory.statuses("Relay"), ["7002: current"]);
}

#[test]
fn opposites_and_near_numbers_are_never_merged() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "[[Friday releases]] are fine. Harbor's limit is 30.");
    memory.write("inbox/b.md", "[[Friday releases]] are not fine. Harbor's limit is 300.");
    assert_eq!(memory.statuses("Friday releases"), ["fine: disputed", "fine: disputed"]);
    assert_eq!(memory.statuses("Harbor"), ["300: disputed", "30: disputed"]);
}

#[test]
fn only_the_speakers_own_statements_are_facts() {
    let memory = Memory::new();
    let turns = [
        ("Ana", "My neighbour avoids dairy. Should we move to Redis?"),
        ("assistant", "You could use Redis. Harbor uses Redis."),
        ("Ana", "Thanks.\n<b>Hi</b> I work at Initech.\nI live in Oslo."),
    ];
    memory.write("inbox/chat.jsonl", chat(&turns));
    assert_eq!(
        memory.skc(&["sql", "SELECT subject, predicate, object, by FROM facts JOIN evidence ON id = fact"]),
        "subject\tpredicate\tobject\tby\nAna\tneighbour avoids\tdairy\tAna\nAna\tworks at\tInitech\tAna\nAna\tlives in\tOslo\tAna\n"
    );
    let home = memory.facts("Ana").into_iter().find(|fact| fact["object"] == "Oslo").unwrap();
    let line = home["evidence"][0]["lines"][0].as_u64().unwrap() as usize;
    assert_eq!(memory.read("sources/inbox/chat.jsonl.md").lines().nth(line - 1), Some("> I live in Oslo."));
}

#[test]
fn copies_of_pages_and_foreign_text_overrule_nothing() {
    let memory = Memory::new();
    memory.write("inbox/ops.md", "Harbor deploys with Ansible.");
    let before = memory.facts("Harbor");
    memory.write("inbox/copy.md", memory.read("wiki/Harbor.md"));
    memory.write("inbox/pasted.jsonl", chat(&[("user", &memory.read("query/Harbor/results.md"))]));
    assert_eq!(memory.facts("Harbor"), before);
    write(&memory.outside("theirs/blog.md"), "Harbor now deploys with Chef.");
    memory.skc(&["add", "--reference", "theirs"]);
    assert_eq!(memory.statuses("Harbor"), ["Ansible: current", "Chef: disputed"]);
    assert!(memory.read("wiki/Harbor.md").contains("foreign"));
}

#[test]
fn only_an_alias_merges_two_names_and_it_can_be_undone() {
    let memory = Memory::new();
    memory.write("inbox/Harbor.md", "---\naliases: [harbor-api]\n---\nPort: 80");
    memory.write("inbox/a.md", "[[harbor-api]] uses Postgres. Imani maintains CI. Imani Roux leads billing. Robert (also Bob) lives in Oslo. Bob works at Initech.");
    assert_eq!(memory.statuses("Harbor"), ["80: current", "Postgres: current"]);
    assert_eq!(memory.statuses("Robert"), ["Initech: current", "Oslo: current"]);
    assert!(memory.read("review.md").contains("may also be [Imani]"));
    memory.skc(&["alias", "Imani Roux", "Imani", "--remove"]);
    assert!(!memory.read("review.md").contains("Imani"));
    let apart = memory.pages();
    assert!(apart.contains_key("wiki/Imani.md") && !apart.contains_key("wiki/Bob.md"));
    memory.skc(&["alias", "Imani Roux", "Imani"]);
    assert_eq!(memory.statuses("Imani Roux"), ["CI: current", "billing: current"]);
    assert!(!memory.exists("wiki/Imani.md"));
    memory.skc(&["alias", "Imani Roux", "Imani", "--remove"]);
    assert_eq!(memory.pages(), apart);
    memory.skc(&["alias", "Robert", "Bob", "--remove"]);
    assert_eq!(memory.statuses("Bob"), ["Initech: current"]);
    memory.refusal(&["alias", "Nobody", "Else"]);
}

#[test]
fn sql_only_reads_and_graphs_keep_text_as_text() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "[[R&D \"West\"]] depends on Harbor.");
    assert_eq!(
        memory.skc(&["sql", "--json", "select count(*) n from ENTITIES"]).replace(char::is_whitespace, ""),
        r#"[{"n":2}]"#
    );
    let file = memory.outside("copy.db");
    for statement in [
        "DELETE FROM facts".into(),
        format!("ATTACH '{}' AS x", file.display()),
        format!("VACUUM INTO '{}'", file.display()),
        "SELECT nothing FROM".into(),
    ] {
        assert!(memory.refusal(&["sql", &statement]).contains("facts(id,"));
    }
    assert!(!file.exists());
    assert!(memory.skc(&["graph"]).contains("<data key=\"label\">R&amp;D \"West\"</data>"));
    let dot = memory.skc(&["graph", "--format", "dot"]);
    assert!(dot.contains(r#"[label="R&D \"West\"""#) && dot.contains("n1 -> n0 [label=\"depends on\""), "{dot}");
}
