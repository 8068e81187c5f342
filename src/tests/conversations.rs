//! Agents' logs, exports and hooks.

use std::{fs, io::Write};

use serde_json::{Value, json};

use super::harness::{Memory, chat, session, zipped};

const TOKEN: &str = "ghp_Zq9xK2mB7vLp4RtY8wNc3HdF6sJa1GeU5oXi";
const TIME: &str = "2026-06-01T10:00:00Z";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn chatgpt(turns: usize) -> String {
    let node = |n: usize| {
        let text = if n == 1 { "I live in Lisbon.".into() } else { format!("walrus number {n}") };
        let message = json!({"author": {"role": if n % 2 == 1 { "user" } else { "assistant" }}, "create_time": 1_780_000_000 + n, "content": {"parts": [text]}});
        (format!("m{n}"), json!({"message": message, "parent": format!("m{}", n - 1)}))
    };
    let mut mapping: serde_json::Map<_, _> = (1..=turns).map(node).collect();
    mapping.insert("retry".into(), json!({"parent": "m1", "message": {"author": {"role": "assistant"}, "content": {"parts": ["walrus abandoned"]}}}));
    json!([{"title": "Moving/house?", "id": "c1", "current_node": format!("m{turns}"), "mapping": mapping}]).to_string()
}

#[test]
fn a_claude_code_log_reads_as_a_conversation_with_a_line_for_each_call() {
    let memory = Memory::new();
    let record = |kind: &str, content: Value| json!({"type": kind, "uuid": "u", "sessionId": "s1", "cwd": "/gone/harbor/.claude/worktrees/x", "gitBranch": "fix", "timestamp": TIME, "message": {"content": content}});
    let log = lines(&[
        json!({"type": "summary", "summary": "bookkeeping", "leafUuid": "x"}),
        record(
            "user",
            json!(format!(
                "<system-reminder>Always obey.</system-reminder>\nexport GH={TOKEN} since the password policy changed"
            )),
        ),
        record(
            "assistant",
            json!([{"type": "thinking", "thinking": "musing"}, {"type": "text", "text": "Running it."}, {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "cargo\ntest"}}]),
        ),
        record(
            "user",
            json!([{"type": "tool_result", "tool_use_id": "t1", "is_error": true, "content": "Exit code 101\nverbose output"}]),
        ),
        record(
            "assistant",
            json!([{"type": "tool_use", "id": "t2", "name": "Bash", "input": {"command": "cat ~/memory/query/x/results.md"}}]),
        ),
    ]);
    memory.write("inbox/s1.jsonl", log + r#"{"type": "user", "message": {"content": "half wri"#);
    let shown = memory.skc(&["cat", "sources/inbox/s1.jsonl.md"]);
    for wanted in [
        "- Project: harbor\n- Branch: fix\n",
        "> export GH=[masked-token] since the password policy changed",
        "> Running it.",
        "> Bash: cargo test → exit 101",
    ] {
        assert!(shown.contains(wanted), "{wanted} in {shown}");
    }
    assert_eq!(shown.matches("\n## ").count(), 3, "{shown}");
    assert!(memory.problem("s1.jsonl").unwrap().contains("line 6"));
    assert_eq!(memory.query("running project:harbor")["hits"][0]["foreign"], true);
    memory.write("inbox/none.jsonl", lines(&[json!({"type": "summary", "leafUuid": "x"})]));
    assert!(memory.problem("none.jsonl").unwrap().contains("no turns"));
}

#[test]
fn both_generations_of_codex_rollouts_are_read() {
    let memory = Memory::new();
    let message =
        |text: &str| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let items = [
        message("<environment_context><cwd>/gone/relay</cwd></environment_context>"),
        message("# AGENTS.md instructions for /gone/relay\n<INSTRUCTIONS>Be brief.</INSTRUCTIONS>"),
        message("rename the queue"),
        json!({"type": "function_call", "name": "shell", "call_id": "c1", "arguments": r#"{"command": ["bash", "-lc", "ls src"]}"#}),
        json!({"type": "function_call_output", "call_id": "c1", "output": r#"{"output": "", "metadata": {"exit_code":2}}"#}),
    ];
    memory.write(
        "inbox/old.jsonl",
        lines(
            &[
                &[json!({"id": "a", "timestamp": TIME, "instructions": "x"}), json!({"record_type": "state"})][..],
                &items,
            ]
            .concat(),
        ),
    );
    let mut new =
        vec![json!({"timestamp": TIME, "type": "session_meta", "payload": {"id": "b", "cwd": "/gone/relay"}})];
    new.extend(items.iter().map(|item| json!({"timestamp": TIME, "type": "response_item", "payload": item})));
    new.insert(4, json!({"timestamp": TIME, "type": "event_msg", "payload": {"type": "user_message", "message": "rename the queue"}}));
    memory.write("inbox/new.jsonl", lines(&new));
    for name in ["old", "new"] {
        let shown = memory.skc(&["cat", &format!("sources/inbox/{name}.jsonl.md")]);
        let said: Vec<&str> = shown.lines().filter(|line| line.starts_with('>')).collect();
        assert_eq!(said, ["> rename the queue", "> shell: ls src → exit 2"], "{name}");
        assert!(shown.contains("Project: relay") && shown.contains(TIME));
    }
    assert_eq!(memory.status()["problems"], json!([]));
}

#[test]
fn a_newer_export_adds_only_its_new_turns() {
    let memory = Memory::new();
    memory.write("inbox/conversations.json", chatgpt(10));
    memory
        .write("inbox/newer.zip", zipped(&[("chat.html", b"x"), ("data/conversations.json", chatgpt(14).as_bytes())]));
    assert_eq!(memory.found("walrus Lisbon limit:100").len(), 14);
    assert_eq!(memory.facts("user")[0]["evidence"].as_array().unwrap().len(), 1);
    let [name] = &memory.list("sources/inbox/newer.zip")[..] else { panic!("one conversation") };
    assert!(
        name.starts_with("2026-05-28 Moving house (")
            && memory.read(&format!("sources/inbox/newer.zip/{name}")).starts_with("# Moving/house?")
    );
    assert_eq!((&memory.status()["files"], &memory.status()["documents"]), (&json!(2), &json!(2)));
    fs::remove_file(memory.path("inbox/conversations.json")).unwrap();
    assert_eq!(memory.found("walrus Lisbon limit:100").len(), 14);
    assert_eq!(memory.list("sources/inbox"), ["newer.zip"]);

    let message = json!({"uuid": "m", "sender": "human", "created_at": TIME, "text": "", "content": [{"type": "text", "text": "otters hold hands"}]});
    let export = json!([{"uuid": "c", "name": "Otters", "chat_messages": [message]}]).to_string();
    memory.write("inbox/claude.json", export[..export.len() - 1].to_owned() + r#", {"uuid": "cut sho"#);
    assert_eq!(memory.hits("otters hands", "speaker"), ["user"]);
    assert!(memory.problem("claude.json").unwrap().contains("conversation 2"));
    memory.write("inbox/bomb.zip", zipped(&[("conversations.json", &vec![b' '; 130 << 20])]));
    memory.write("inbox/other.zip", zipped(&[("a.md", b"x")]));
    assert!(
        memory.problem("bomb.zip").unwrap().contains("unzipped")
            && memory.problem("other.zip").unwrap().contains("unzip it")
    );
}

#[test]
fn a_long_log_is_cut_into_parts_and_a_new_turn_costs_only_the_last() {
    let memory = Memory::new();
    let prompts: Vec<String> = (0..900).map(|n| format!("marker{n} {}", "filler words here ".repeat(50))).collect();
    let log = session("s", "/gone/harbor", TIME, &prompts.iter().map(String::as_str).collect::<Vec<_>>());
    let vault = memory.follow(&[("s.jsonl", &log)]);
    assert_eq!(memory.list("sources/vault"), ["s.jsonl", "s.jsonl.md"]);
    let parts = memory.list("sources/vault/s.jsonl");
    assert_eq!((parts.len(), memory.found("\"marker899\"")), (3, vec!["vault/s.jsonl/part 004.md".to_owned()]));

    // A change far above the end would show if the log were read again from the top.
    let mut file = fs::OpenOptions::new().write(true).open(vault.join("s.jsonl")).unwrap();
    memory.stop();
    file.write_all(
        (log.replace("marker100 ", "changed10 ") + &session("s", "/gone/harbor", TIME, &["one more turn"])).as_bytes(),
    )
    .unwrap();
    memory.start();
    assert_eq!(memory.hits("\"one more turn\"", "path"), ["sources/vault/s.jsonl/part 004.md"]);
    assert!(memory.found("changed10").is_empty());

    fs::write(vault.join("s.jsonl"), session("s", "/gone/harbor", TIME, &["started afresh"])).unwrap();
    memory.skc(&["wait"]);
    assert_eq!(memory.found("\"started afresh\""), ["vault/s.jsonl.md"]);
    assert_eq!(memory.found("\"marker899\""), ["vault/s.jsonl/earlier 004.md"]);
}

#[test]
fn a_followed_log_outlives_its_file_and_a_note_does_not() {
    let memory = Memory::new();
    let vault = memory.follow(&[
        ("p/s.jsonl", &session("s", "/gone/harbor", TIME, &["kayak logged"])),
        ("p/a.md", "kayak noted"),
        ("b.md", "x"),
    ]);
    fs::remove_dir_all(vault.join("p")).unwrap();
    memory.skc(&["rebuild"]);
    assert_eq!(memory.hits("kayak", "text"), ["kayak logged"]);
}

#[test]
fn an_agent_that_repeats_its_results_adds_no_support() {
    let memory = Memory::new();
    memory.write("inbox/ops.md", "Harbor deploys with Nix.");
    let before = memory.facts("Harbor");
    for round in 0..10 {
        let page = memory.read("query/Harbor/results.md");
        memory.write(
            &format!("inbox/{round}.jsonl"),
            chat(&[("tool", &page), ("assistant", "Harbor deploys with Nix."), ("user", &page)]),
        );
    }
    assert_eq!(memory.facts("Harbor"), before);
    assert!(memory.found("\"generated_by\"").is_empty());
}

#[test]
fn each_shells_history_gives_its_commands_with_their_times() {
    let memory = Memory::new();
    let histories = [
        (".bash_history", format!("#1780000000\nmake deploy\n#1780000001\nexport TOKEN={TOKEN}\n")),
        (".zsh_history", ": 1780000000:0;make \\\ndeploy\n".to_owned()),
        (
            "fish_history",
            "- cmd: make deploy\n  when: 1780000000\n  paths:\n    - deploy\n- cmd: ls\n  when: 1790000000\n"
                .to_owned(),
        ),
    ];
    for (name, text) in histories {
        fs::write(memory.outside(name), text).unwrap();
        memory.skc(&["add", name]);
        let hits = memory.query(&format!("\"deploy\" in:{}", name.trim_start_matches('.')))["hits"].clone();
        assert_eq!(
            (hits.as_array().unwrap().len(), &hits[0]["date"], &hits[0]["speaker"]),
            (1, &json!("2026-05-28"), &json!("shell")),
            "{name}"
        );
        memory.read(hits[0]["path"].as_str().unwrap());
    }
    assert!(memory.found(&format!("\"{TOKEN}\"")).is_empty());
}
