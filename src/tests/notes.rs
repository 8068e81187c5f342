//! Who is who and what is what, in minutes, records, tables and folders of notes.

use super::harness::Memory;

fn minutes(day: u8, body: &str) -> (String, String) {
    let present = "## Present\n\n* Ilario Rossi @irossi (chair, treasurer)\n* Sabine du Pont <sabine@example.org>\n";
    let footer = "Click the calendar button at the bottom to subscribe.";
    (format!("2024-03-{day:02}.md"), format!("# Weekly sync\n\n{present}\n## Agenda\n\n{body}\n\n{footer}\n"))
}

fn follow(memory: &Memory, files: &[(String, String)]) {
    memory.follow(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
}

fn add_source(memory: &Memory, name: &str, text: &str) {
    super::harness::write(&memory.outside(&format!("{name}/note.md")), text);
    memory.skc(&["add", name]);
    memory.skc(&["wait"]);
}

fn disputes(memory: &Memory) -> String {
    memory.skc(&["sql", "SELECT count(*) FROM facts WHERE status = 'disputed'"]).lines().last().unwrap().to_owned()
}

#[test]
fn an_attendee_has_one_page_with_their_meetings_and_their_words() {
    let memory = Memory::new();
    follow(
        &memory,
        &[
            minutes(
                1,
                "* Ilario: the boiler quote came back higher than planned.\n\n## Roof\n\n* Sabine, the roofer wants a deposit before starting.",
            ),
            minutes(
                8,
                "* irossi - the gutters need clearing before autumn arrives.\n* We thanked Ilario for the boiler.",
            ),
            ("later.md".into(), "Ask @irossi about the keys. Write to sabine@example.org about the roof.".into()),
        ],
    );
    add_source(&memory, "choir", "Ilario lives in Turin.");

    let page = memory.read("wiki/Ilario Rossi.md");
    for words in [
        "type: \"person\"",
        "boiler quote",
        "gutters need",
        "We thanked Ilario",
        "about the keys",
        "2024-03-08 Weekly sync",
    ] {
        assert!(page.contains(words), "{words} is not in {page}");
    }
    assert!(!page.contains("Turin") && !page.contains("roofer"));
    assert_eq!(memory.statuses("Ilario"), ["Turin: current"]);
    assert!(memory.read("wiki/Sabine du Pont.md").contains("about the roof") && !memory.exists("wiki/Sabine.md"));
    assert!(memory.read("review.md").contains("may also be [Ilario]"));

    for name in ["Ilario", "\"Ilario Rossi\"", "irossi"] {
        assert_eq!(memory.found(&format!("by:{name} boiler quote"))[0], "vault/2024-03-01.md", "{name}");
        assert!(memory.found(&format!("by:{name} roofer")).is_empty(), "{name}");
    }
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn a_first_name_that_two_people_have_is_joined_only_where_one_is_present() {
    let memory = Memory::new();
    memory.follow(&[
        ("a.md", "Attendees: Ilario Rossi, Yara Moss\n\nIlario lives in Turin."),
        ("b.md", "---\nattendees: [Ilario Conti, Yara Moss]\n---\nIlario lives in Rome."),
        ("c.md", "Ilario lives in Milan."),
    ]);
    for (name, place) in [("Ilario Rossi", "Turin"), ("Ilario Conti", "Rome"), ("Ilario", "Milan")] {
        assert_eq!(memory.statuses(name), [format!("{place}: current")]);
    }
}

#[test]
fn lists_of_people_are_read_as_people_write_them() {
    let memory = Memory::new();
    let present = "## Present\n- Okafor, Maria\n- Maria Santos (regrets)\n- Dr. Priya Nair - Secretary\n\n## Shed\n";
    memory.follow(&[
        (
            "a.md",
            &format!("{present}Maria: the wheelbarrow went missing last weekend.\nHugo sent a note about compost."),
        ),
        ("b.md", "**Attendees:** Priya Nair, Tom Becker\n\n**Priya:** I ordered new hoses for every plot."),
        ("c.csv", "First name;Last name;City\nAnna;Weber;Bonn\nAnna;Klein;Ulm\n"),
    ]);
    assert!(
        memory.read("wiki/Maria Okafor.md").contains("wheelbarrow")
            && !memory.read("wiki/Maria Okafor.md").contains("compost")
    );
    assert_eq!(memory.read("wiki/Priya Nair.md").split("## Meetings").nth(1).unwrap().matches("[a.md").count(), 1);
    assert!(!memory.exists("wiki/Maria Santos.md") && !memory.exists("wiki/Attendees.md"));
    assert!(memory.statuses("Anna Klein").contains(&"Ulm: current".to_owned()));
}

#[test]
fn an_alias_holds_in_its_source_and_in_the_inbox() {
    let memory = Memory::new();
    memory.follow(&[("Wrench.md", "---\naliases: [Tool]\n---\nOwner: Ana"), ("a.md", "[[Tool]] uses Redis.")]);
    add_source(&memory, "other", "[[tool]] uses Postgres.");
    memory.write("inbox/a.md", "[[Tool]] depends on Kafka.");
    assert_eq!(memory.statuses("Wrench"), ["Ana: current", "Kafka: current", "Redis: current"]);
    assert_eq!(memory.statuses("tool"), ["Postgres: current"]);
    memory.skc(&["alias", "Wrench", "tool"]);
    assert_eq!(memory.facts("Wrench").len(), 4);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn each_way_of_writing_a_name_gives_one_page() {
    let memory = Memory::new();
    memory.follow(&[
        ("CRDT.md", "# Conflict-free Replicated Data Type (CRDT)\n\nA structure that merges by itself."),
        ("The Lord of the Rings.md", "A book by Tolkien."),
        ("a.md", "We read The Lord of the Rings with Sabine du Pont. Harbor uses a [[CRDT]]. [[people/Yara Moss]] lives in Oslo."),
        ("b.md", "Sabine du Pont lives in Lyon. [[People/Yara Moss]] works at Initech."),
        ("Projects/Wren/index.md", "Owner: Paolo"),
        ("Wren 3f2a0c1d2e3f4a5b6c7d8e9f0a1b2c3d.md", "Lead: Ana ^q1w2e3"),
    ]);
    let pages = memory.list("wiki");
    for name in ["Conflict-free Replicated Data Type", "The Lord of the Rings", "Sabine du Pont", "Yara Moss"] {
        let last_word = name.rsplit(' ').next().unwrap();
        assert_eq!(pages.iter().filter(|page| page.contains(last_word)).collect::<Vec<_>>(), [&format!("{name}.md")]);
    }
    assert!(!memory.exists("wiki/CRDT.md"));
    assert_eq!(memory.statuses("Wren"), ["Ana: current", "Paolo: current"]);
    assert_eq!(memory.found("projects"), ["vault/Projects/Wren/index.md"]);
}

#[test]
fn a_label_belongs_to_its_own_note_or_meeting() {
    let memory = Memory::new();
    let record = |title: &str, ticket: u8| {
        format!("# {title}\n\nStatus: accepted\nDesign ticket: #{ticket}\n\n## Decision\n\nWe will do so.")
    };
    memory.follow(&[
        ("Tern/Kickoff.md", "Status: done"),
        ("Wren/Kickoff.md", "Status: planned"),
        ("adr/1.md", &record("Use Nix", 14)),
        ("adr/2.md", &record("Use Redis", 31)),
        ("sync/2024-03-01.md", "# Residents sync\n\n* Upkeep: nothing new\n\n## Garden\n\n* Rota: Ana"),
        ("sync/2024-03-08.md", "# Residents sync\n\n* Upkeep: Paolo away\n\n## Garden\n\n* Rota: Paolo"),
    ]);
    assert_eq!(disputes(&memory), "0");
    assert_eq!(memory.statuses("Kickoff (Tern)"), ["done: current"]);
    assert_eq!(memory.statuses("Kickoff (Wren)"), ["planned: current"]);

    memory.write("inbox/Harbor.md", "Owner: Ana");
    memory.write("inbox/2024-03-09.md", "## Harbor\n\nOwner: Paolo");
    assert_eq!(memory.statuses("Harbor"), ["Ana: disputed", "Paolo: disputed"]);
}

#[test]
fn only_an_accepted_record_is_current_and_it_never_fades() {
    let mut memory = Memory::new();
    for (name, status) in
        [("Nix", "**Status:** Accepted"), ("Chef", "Status: Reverted by ADR-9"), ("Salt", "Status: draft")]
    {
        memory.write(
            &format!("inbox/2020-01-01 {name}.md"),
            format!("# Use {name}\n\n{status}\n\n## Decision\n\nWe will use {name}."),
        );
    }
    memory.travel_to("2040-01-01T00:00:00Z");
    let brief = memory.read("MEMORY.md");
    assert!(brief.contains("We will use Nix") && !brief.contains("Chef") && !brief.contains("Salt"), "{brief}");
}

#[test]
fn an_action_with_numbered_steps_is_a_skill() {
    let memory = Memory::new();
    let steps = "1. Bump the version\n2. Tag the commit\n3. Push the tag\n4. Watch the build\n5. Tell the team\n";
    memory.write("inbox/a.md", format!("# releasing ledgerd\n\n{steps}"));
    memory.write("inbox/b.md", format!("# Favourite films\n\n{steps}"));
    assert_eq!(memory.list("skills"), ["index.md", "releasing-ledgerd"]);
}

#[test]
fn a_table_finds_its_naming_column_or_gives_no_facts() {
    let memory = Memory::new();
    memory.follow(&[
        ("a.csv", "Notes,Cost,Owner,Service\nhandles the mail,1250.50,Ana,Postbox\nkeeps the files,80,Bo,Locker\n"),
        ("b.csv", "ID,Machine,Rack\n1,Orion,A4\n2,Vega,B2\n"),
        ("c.csv", "Service,Cost,\n,2025,2026\nRelay,10,12\nQuay,20,22\n"),
        ("table.csv", "Remark,Amount\npaid the plumber,120\nbought some paint,40\n"),
        ("people.md", "| Name | Email |\n|---|---|\n| Yara Moss | yara@example.org |\n\nWe wrote to yara@example.org about the lease."),
    ]);
    assert_eq!(memory.statuses("Postbox"), ["1250.50: current", "Ana: current", "handles the mail: current"]);
    assert_eq!(memory.statuses("Vega"), ["B2: current"]);
    assert!(memory.facts("Relay").iter().any(|fact| fact["predicate"] == "cost 2026" && fact["object"] == "12"));
    assert!(!memory.skc(&["sql", "SELECT * FROM evidence"]).contains("table.csv"));
    assert!(memory.read("wiki/Yara Moss.md").contains("about the lease"));
}

#[test]
fn templates_and_repeated_lines_are_no_hit_lead_or_summary() {
    let memory = Memory::new();
    let mut files: Vec<_> =
        (1..=6).map(|day| minutes(day, &format!("* The lift was repaired for the {day}th time."))).collect();
    files.push(("Daily.md".into(), "---\ndate: {{date}}\n---\n# {{title}}\n\nWrite three gratitudes here.".into()));
    files.push(("plan.md".into(), "# Plan\n\n## Repaint the stairwell\n\n## Order a calendar".into()));
    follow(&memory, &files);

    assert_eq!(memory.problem("Daily.md"), None);
    assert!(memory.found("gratitudes").is_empty());
    assert_eq!(memory.found("gratitudes template"), ["vault/Daily.md"]);
    assert_eq!(memory.found("calendar"), ["vault/plan.md"]);
    assert!(memory.query("subscribe")["notes"].to_string().contains("Click the calendar button"));
    assert_eq!(memory.found("\"calendar button\"").len(), 6);
    assert_eq!(memory.found("lift repaired").len(), 6);
    for (path, page) in memory.pages().into_iter().filter(|(path, _)| path != "gaps.md") {
        assert!(!page.contains("calendar button") && !page.contains("gratitudes"), "{path}");
    }

    // With fewer notes left, the line is no longer boilerplate.
    memory.shell("rm vault/2024-03-0[3-6].md");
    memory.skc(&["wait"]);
    assert!(memory.read("episodes/2024/03/01.md").contains("calendar button"));
    memory.skc(&["doctor", "--verify"]);
}
