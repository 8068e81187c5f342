//! What the project of the working folder does to a search and to a new note.

use serde_json::Value;

use super::harness::{Memory, succeeded};

fn json_from(memory: &Memory, folder: &str, arguments: &[&str]) -> Value {
    serde_json::from_str(&succeeded(memory.run_from(folder, arguments, ""))).unwrap()
}

/// The stems of the notes that a search from `folder` finds, in order.
fn found_from(memory: &Memory, folder: &str, arguments: &[&str]) -> Vec<String> {
    let results = json_from(memory, folder, &[&["search", "--json"], arguments].concat());
    let stem = |hit: &Value| hit["path"].as_str().unwrap().rsplit('/').next().unwrap().replace(".md", "");
    results["hits"].as_array().unwrap().iter().map(stem).collect()
}

fn note(memory: &Memory, stem: &str, project: &str, text: &str) {
    memory.write(&format!("inbox/{stem}.md"), format!("---\nproject: {project}\n---\n{text}\n"));
}

fn with_two_projects() -> Memory {
    let memory = Memory::without_reader();
    memory.shell("git init -q harbor; git init -q zorvex; git init -q unknown; mkdir harbor/src");
    note(&memory, "own", "harbor", "The deploy is slow on most days, and then there is a script to run by hand.");
    note(&memory, "other", "zorvex", "# Deploy script\n\nThe deploy script needs a walrus.");
    memory.write("inbox/general.md", "Any script that has to do with a deploy should be read by two people first.");
    memory.skc(&["wait"]);
    memory
}

#[test]
fn other_projects_come_last_unless_the_search_is_widened_or_filtered() {
    let memory = with_two_projects();
    let plain = found_from(&memory, "", &["deploy script"]);
    assert_eq!(plain[0], "other");
    assert_eq!(found_from(&memory, "harbor/src", &["deploy script"]), [&plain[1..], &plain[..1]].concat());
    assert_eq!(found_from(&memory, "harbor", &["--all-projects", "deploy script"]), plain);
    assert_eq!(found_from(&memory, "unknown", &["deploy script"]), plain);
    assert_eq!(found_from(&memory, "harbor", &["deploy script project:zorvex project:harbor"]), ["other", "own"]);
    assert_eq!(found_from(&memory, "harbor", &["zorvex deploy script"])[0], "other");

    let answer = |arguments: &[&str]| {
        let page = succeeded(memory.run_from("harbor", arguments, ""));
        page.find("own.md").unwrap() < page.find("other.md").unwrap()
    };
    assert!(answer(&["ask", "deploy script"]) && !answer(&["ask", "--all-projects", "deploy script"]));
}

#[test]
fn an_answer_that_only_another_project_has_stays_first() {
    let memory = with_two_projects();
    let results = json_from(&memory, "harbor", &["search", "--json", "walrus needs script"]);
    assert_eq!((&results["match"], &results["hits"][0]["path"]), (&"good".into(), &"sources/inbox/other.md".into()));
    assert!(results["notes"].to_string().contains("from another project than harbor"));
}

#[test]
fn neither_side_is_crowded_out() {
    let memory = with_two_projects();
    for number in 0..80 {
        note(&memory, &format!("z{number}"), "zorvex", &format!("# Deploy script\n\nDeploy script z{number}."));
    }
    memory.skc(&["wait"]);
    assert!(!found_from(&memory, "", &["deploy script"]).contains(&"own".into()));
    assert!(found_from(&memory, "harbor", &["deploy script"])[..2].contains(&"own".into()));

    note(&memory, "best", "harbor", "# Deploy script\n\nThe deploy script. A deploy script.");
    let found = found_from(&memory, "zorvex", &["deploy script limit:60"]);
    assert_eq!((found.len(), found.last().unwrap().as_str()), (60, "best"));
}

#[test]
fn a_note_that_names_one_project_belongs_to_it() {
    let memory = with_two_projects();
    memory.write("inbox/one.md", "# Cache size\n\nThe cache size in Zorvex is small.");
    memory.write("inbox/both.md", "Long ago we spoke of the size that a cache has in Zorvex and in [[Harbor]].");
    assert_eq!(found_from(&memory, "zorvex", &["cache size"]), ["one", "both"]);
    assert_eq!(found_from(&memory, "harbor", &["cache size"]), ["both", "one"]);
}

#[test]
fn namesakes_keep_their_notes_and_facts_apart() {
    let memory = Memory::without_reader();
    memory.shell("git init -q acme/api; git init -q globex/api");
    let cases = [("acme/api", "api", "Ana"), ("globex/api", "api (globex)", "Tomas")];
    for (folder, project, owner) in cases {
        let text = format!("# Zorvex\n\nOwner: {owner}");
        assert_eq!(json_from(&memory, folder, &["remember", "--json", &text])["project"], project);
    }
    for (folder, _, owner) in cases {
        let results = json_from(&memory, folder, &["search", "--json", "Zorvex owner"]);
        assert_eq!(results["facts"].as_array().unwrap().len(), 2);
        assert_eq!(results["facts"][0]["object"], owner);
        assert!(results["hits"][0]["text"].as_str().unwrap().contains(owner));
    }
}

#[test]
fn a_note_goes_to_a_repository_or_a_known_project_and_to_no_other_folder() {
    let memory = Memory::without_reader();
    memory.shell("git init -q harbor; git init -q vault; mkdir -p vault/.obsidian vault/daily downloads relay");
    note(&memory, "relay", "relay", "Decision: keep it small.");
    let project = |folder: &str, arguments: &[&str]| {
        json_from(&memory, folder, &[&["remember", "--json"], arguments].concat())["project"].clone()
    };
    assert_eq!(project("harbor", &["Rule: use tabs."]), "harbor");
    assert_eq!(project("relay", &["Rule: use tabs."]), "relay");
    assert_eq!(project("harbor", &["--project", "relay", "Rule: test first."]), "relay");
    assert_eq!(project("harbor", &["--", "---\nproject: relay\n---\nRule: lint first."]), "relay");
    assert_eq!(project("harbor", &["--all-projects", "Rule: be brief."]), Value::Null);
    for folder in ["vault/daily", "downloads", "/root", "/home/ana", "/"] {
        assert_eq!(project(folder, &["Rule: be kind."]), Value::Null, "{folder}");
    }
}
