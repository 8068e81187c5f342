//! Everyday events that must lose nothing, and leave no wrong state.

use std::fs;

use serde_json::json;

use crate::harness::{Memory, chat, session};

#[test]
fn a_followed_log_keeps_its_turns_when_it_is_trimmed_emptied_or_deleted() {
    let memory = Memory::mounted();
    let talk = chat(&[("user", "A heron came by."), ("user", "An ibis flew past.")]);
    memory.follow(&[("trimmed.jsonl", &talk), ("deleted.jsonl", &chat(&[("user", "A walrus slept.")]))]);
    memory.shell("printf 'make otter\\nmake badger\\n' > .bash_history");
    memory.skc(&["add", ".bash_history"]);
    for script in [
        "sed -i 1d vault/trimmed.jsonl .bash_history; rm vault/deleted.jsonl",
        ": > .bash_history",
        "echo 'make stoat' >> .bash_history",
    ] {
        memory.shell(script);
        memory.skc(&["wait"]);
        for word in ["heron", "ibis", "walrus", "otter", "badger"] {
            assert_eq!(
                memory.shell(&format!("rg --hidden -l {word} \"$M/sources\" || true")).lines().count(),
                1,
                "{word} after {script}"
            );
        }
    }
}

#[test]
fn a_checkout_or_a_rename_dates_no_note_anew() {
    let memory = Memory::mounted();
    memory.shell(
        r#"git init -q -b main repo; cd repo; git commit -q --allow-empty -m Start; git branch other
        echo 'Harbor uses Nix.' > note.md; git add .; git commit -qm Note --date 2024-03-05T12:00:00"#,
    );
    memory.skc(&["add", "repo"]);
    for script in ["git checkout -q other", "git checkout -q main", "git mv note.md moved.md; git commit -qm Move"] {
        memory.shell(&format!("cd repo; {script}"));
        memory.skc(&["wait"]);
        if !script.ends_with("other") {
            crate::harness::eventually(|| memory.hits("Harbor uses Nix", "date")[0] == "2024-03-05");
        }
    }
}

#[test]
fn repositories_of_one_name_are_separate_projects() {
    let memory = Memory::mounted();
    memory.shell("git init -q acme/api; git init -q globex/api");
    let log = |client: &str, rule: &str| {
        session(client, memory.outside(&format!("{client}/api")).to_str().unwrap(), "2026-06-09T10:00:00Z", &[rule])
    };
    memory.follow(&[
        ("a.jsonl", &log("acme", "Never use yarn here.")),
        ("b.jsonl", &log("globex", "Never use pnpm here.")),
    ]);
    memory.skc(&["wait"]);
    for (client, own, others) in [("acme", "yarn", "pnpm"), ("globex", "pnpm", "yarn")] {
        let brief = memory.shell(&format!("cd {client}/api; '{}' brief", crate::harness::binary().display()));
        assert!(brief.contains(own) && !brief.contains(others), "{brief}");
    }
}

#[test]
fn an_mcp_client_that_names_itself_in_each_request_is_the_author() {
    let memory = Memory::mounted();
    let client = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "heron", "version": "1"},
    });
    let params = json!({"name": "remember", "arguments": {"text": "Harbor uses Nix."}, "_meta": client});
    memory.skc_with_input(
        &["mcp"],
        &format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})),
    );
    assert!(fs::exists(memory.path("inbox/remembered/heron")).unwrap() && memory.found("Nix").len() == 1);
    memory.skc(&["revert", "--author", "heron"]);
    assert!(memory.found("Nix").is_empty());
}
