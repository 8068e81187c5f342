//! `skc page`.

use std::fs;

use serde_json::Value;

use super::harness::{Memory, check_pages};

const CAFE: &str = "Harbor Cafe";

/// Harbor is a service, but in `trips/` it is a cafe.
fn two_harbors() -> Memory {
    let memory = Memory::new();
    memory.write("inbox/Harbor.md", "Owner: Ana\n\nPort: 7001\n");
    memory.write("inbox/work/Relay.md", "Upstream: [[Harbor]]\n");
    memory.write("inbox/trips/visit.md", "# Visit\n\n## [[Harbor]]\n\nOwner: Bruno\n");
    memory.write("inbox/trips/Lisbon.md", "Lunch: [[Harbor]]\n");
    memory
}

fn objects(memory: &Memory, entity: &str) -> Vec<String> {
    memory.skc(&["wait"]);
    let mut objects: Vec<String> =
        memory.facts(entity).iter().map(|fact| fact["object"].as_str().unwrap().into()).collect();
    objects.sort();
    objects
}

fn kind(memory: &Memory, entity: &str) -> Option<String> {
    let page = memory.read(&format!("wiki/{entity}.md"));
    page.lines().find_map(|line| Some(line.strip_prefix("type: ")?.trim_matches('"').to_owned()))
}

fn revert_last_decision(memory: &Memory) {
    let events: Vec<Value> = serde_json::from_str(&memory.skc(&["log", "--json"])).unwrap();
    let event = events.iter().find(|event| event["action"] == "decided").unwrap();
    memory.skc(&["revert", &event["id"].to_string()]);
}

#[test]
fn a_hidden_entity_is_on_no_page_and_its_sources_are_still_found() {
    let memory = two_harbors();
    let before = memory.pages();
    memory.skc(&["page", "hide", "harbor"]);
    assert_eq!(memory.skc(&["page"]), "Harbor is hidden\n");
    assert!(!memory.exists("wiki/Harbor.md") && !memory.exists("facts/Harbor.jsonl"));
    assert!(!memory.read("wiki/index.md").contains("Harbor"));
    assert!(!memory.skc(&["graph"]).contains("Harbor"));
    assert!(!memory.skc(&["search", "Harbor port"]).contains("wiki/Harbor.md"));
    assert_eq!(memory.found("7001").len(), 1);
    check_pages(&memory);
    memory.skc(&["doctor", "--verify"]);

    memory.skc(&["page", "show", "Harbor"]);
    assert_eq!(memory.pages(), before);
    assert_eq!(memory.skc(&["page", "list"]), "");
}

#[test]
fn a_type_overrules_a_field_until_it_is_removed_or_reverted() {
    let memory = Memory::new();
    memory.write("inbox/Harbor.md", "Type: service\n\nOwner: Ana\n");
    let before = memory.pages();
    memory.skc(&["page", "type", "Harbor", "Project"]);
    memory.skc(&["page", "type", "Harbor", "place"]);
    assert!(memory.read("wiki/index.md").contains("place"));
    revert_last_decision(&memory);
    assert_eq!(kind(&memory, "Harbor").unwrap(), "project");
    memory.skc(&["page", "type", "Harbor", "--remove"]);
    assert_eq!(memory.pages(), before);
}

#[test]
fn a_split_takes_facts_and_links_along_and_holds_for_later_documents() {
    let memory = two_harbors();
    let before = memory.pages();
    memory.skc(&["page", "split", "Harbor", CAFE, "sources/inbox/trips/"]);
    assert_eq!(memory.skc(&["page"]), "Harbor means Harbor Cafe in inbox/trips\n");
    assert_eq!(objects(&memory, "Harbor"), ["7001", "Ana"]);
    assert_eq!(objects(&memory, CAFE), ["Bruno"]);
    assert_eq!(objects(&memory, "Lisbon"), [CAFE]);
    assert_eq!(objects(&memory, "Relay"), ["Harbor"]);
    assert!(!memory.read("wiki/Harbor.md").contains("trips"));

    memory.write("inbox/trips/may/again.md", "# Notes\n\n## [[Harbor]]\n\nSeats: 40\n");
    memory.write("inbox/trips-old/other.md", "# Notes\n\n## [[Harbor]]\n\nRegion: west\n");
    assert_eq!(objects(&memory, CAFE), ["40", "Bruno"]);
    check_pages(&memory);
    memory.skc(&["doctor", "--verify"]);

    memory.shell("rm -r \"$M/inbox/trips/may\" \"$M/inbox/trips-old\"");
    memory.skc(&["page", "split", "Harbor", CAFE, "--remove"]);
    assert_eq!(memory.pages(), before);
}

#[test]
fn a_split_covers_aliases_and_its_page_can_be_split_again() {
    let memory = two_harbors();
    memory.write("inbox/trips/may/Dock.md", "Seats: 40\n");
    memory.skc(&["alias", "Harbor", "Dock"]);
    memory.skc(&["page", "split", "Harbor", CAFE, "inbox/trips"]);
    assert_eq!(objects(&memory, CAFE), ["40", "Bruno"]);
    memory.skc(&["page", "split", CAFE, "Terrace", "inbox/trips/may/Dock.md"]);
    assert_eq!([objects(&memory, CAFE), objects(&memory, "Terrace")], [["Bruno"], ["40"]]);
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn settings_outlast_a_restart_and_a_rebuild_and_leave_the_past_alone() {
    let mut memory = two_harbors();
    memory.skc(&["wait"]);
    memory.travel_to("2026-06-20T12:00:00Z");
    memory.skc(&["page", "split", "Harbor", CAFE, "inbox/trips"]);
    memory.skc(&["page", "type", CAFE, "place"]);
    memory.skc(&["page", "hide", "Relay"]);
    let pages = memory.pages();
    memory.stop();
    assert_eq!(memory.pages(), pages);
    memory.skc(&["rebuild"]);
    assert_eq!(memory.pages(), pages);
    assert!(memory.skc(&["log"]).contains("Harbor Cafe has the type place"));
    assert!(memory.exists("at/2026-06-15/wiki/Relay.md") && !memory.exists("at/2026-06-15/wiki/Harbor Cafe.md"));
}

#[test]
fn a_purge_takes_names_types_and_paths_out_of_the_settings() {
    let memory = two_harbors();
    let vault = memory.follow(&[("zanzibar/a.md", "# Notes\n\n## [[Harbor]]\n\nSeats: 40\n")]);
    memory.skc(&["page", "split", "Harbor", CAFE, "inbox/trips", "sources/vault/zanzibar"]);
    memory.skc(&["page", "split", "Harbor", "Quillon", "inbox/work/Relay.md"]);
    memory.skc(&["page", "hide", "Quillon"]);
    memory.skc(&["page", "type", "Relay", "quillon"]);
    fs::remove_dir_all(vault.join("zanzibar")).unwrap();
    for word in ["Quillon", "zanzibar"] {
        memory.skc(&["forget", "--purge", "--yes", "--text", word]);
        assert_eq!(memory.files_with(word), [""; 0]);
    }
    assert_eq!(memory.skc(&["page"]), "Harbor means Harbor Cafe in inbox/trips\n");
    assert!(memory.refusal(&["page", "type", "Relay", "quillon"]).contains("purged"));
    memory.skc(&["doctor", "--verify"]);
}

#[test]
fn other_devices_get_hides_common_types_and_split_facts() {
    let [laptop, desk] = [two_harbors(), Memory::new()];
    laptop.shell("git init -q --bare remote");
    let remote = laptop.outside("remote");
    let sync = || {
        for device in [&laptop, &desk, &laptop] {
            device.skc(&["sync", remote.to_str().unwrap()]);
        }
    };
    laptop.skc(&["share", "inbox"]);
    laptop.skc(&["page", "split", "Harbor", CAFE, "inbox/trips"]);
    laptop.skc(&["page", "type", "Harbor", "service"]);
    laptop.skc(&["page", "hide", "Relay"]);
    sync();
    assert_eq!(desk.skc(&["page"]), "Harbor has the type service\nRelay is hidden\n");
    assert_eq!(objects(&desk, "Harbor"), ["7001", "Ana"]);
    assert_eq!(desk.facts(CAFE)[0]["id"], laptop.facts(CAFE)[0]["id"]);
    assert_eq!(objects(&desk, "Lisbon"), [CAFE]);

    revert_last_decision(&laptop);
    laptop.skc(&["page", "type", "Harbor", "billing engine"]);
    sync();
    assert_eq!(desk.skc(&["page"]), "");
    assert_eq!(objects(&desk, "Relay"), ["Harbor"]);
    assert_eq!(kind(&laptop, "Harbor").unwrap(), "billing engine");
}

#[test]
fn what_makes_no_sense_is_refused() {
    let memory = two_harbors();
    memory.write("inbox/other.md", "Colour: red\n");
    for (arguments, problem) in [
        (&["hide", "Nobody"][..], "no page for Nobody"),
        (&["show", "Harbor"], "is not hidden"),
        (&["type", "Nobody", "person"], "no page for Nobody"),
        (&["type", "Harbor", " "], "can't be a type"),
        (&["type", "Harbor", "--remove"], "has not been given a type"),
        (&["split", "Nobody", CAFE, "inbox/trips"], "no page for Nobody"),
        (&["split", "Harbor", "harbor", "inbox/trips"], "are one page"),
        (&["split", "Harbor", CAFE, "inbox/trips", "inbox/trip"], "no document at or under inbox/trip"),
        (&["split", "Harbor", CAFE, "inbox/other.md"], "no document there names Harbor"),
        (&["split", "Harbor", CAFE, "--remove"], "is not split from Harbor"),
    ] {
        let message = memory.refusal(&[&["page"], arguments].concat());
        assert!(message.contains(problem), "{message}");
    }
    assert_eq!(memory.skc(&["page"]), "");
}

#[test]
fn any_order_of_settings_and_edits_gives_a_clean_build() {
    const NAMES: [&str; 4] = ["Harbor", "Dock", "Relay", CAFE];
    const PLACES: [&str; 4] = ["inbox/work", "inbox/trips", "inbox/trips/may", "inbox/trips/a.md"];
    const FILES: [&str; 5] = ["work/a.md", "work/Harbor.md", "trips/a.md", "trips/may/a.md", "trips/may/Harbor.md"];
    for seed in 0..3 {
        let memory = two_harbors();
        let mut random = fastrand::Rng::with_seed(seed);
        for step in 0..50 {
            let [name, other] = [(); 2].map(|()| random.choice(NAMES).unwrap());
            let place = random.choice(PLACES).unwrap();
            let file = format!("inbox/{}", random.choice(FILES).unwrap());
            // Many of these commands are refused, which must change nothing.
            let run = |arguments: &[&str]| drop(memory.try_skc(arguments));
            match random.u8(..12) {
                0 => run(&["page", "hide", name]),
                1 => run(&["page", "show", name]),
                2 => run(&["page", "type", name, "person"]),
                3..=5 => run(&["page", "split", name, other, place]),
                6 => run(&["page", "split", name, other, "--remove"]),
                7 => run(&["alias", name, other]),
                8 => run(&["alias", name, other, "--remove"]),
                9 => memory.write(&file, format!("---\naliases: [{other}]\n---\n# {name}\n\nPort: {step}\n")),
                _ => memory.write(&file, format!("# {name}\n\nOwner: [[{other}]]\n\nTodo: visit [[{other}]]\n")),
            }
            memory.pages();
            memory.skc(&["doctor", "--verify"]);
        }
        check_pages(&memory);
    }
}
