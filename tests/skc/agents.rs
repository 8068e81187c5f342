//! MCP, HTTP, `skc integrate` and the walk-throughs.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use crate::{
    harness::{Memory, binary, succeeded, write},
    servers::{Http, Mcp},
};

const MCP_SDK: &str = "mcp==2.4.1";

#[test]
fn the_official_mcp_client_drives_several_servers_at_once() {
    let (memory, environment) = (Memory::mounted(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("mcp"));
    succeeded(Command::new("python3").args(["-m", "venv"]).arg(&environment).output().unwrap());
    succeeded(Command::new(environment.join("bin/pip")).args(["install", "--quiet", MCP_SDK]).output().unwrap());
    memory.write("scratch/a.md", "draft");
    std::os::unix::fs::symlink(memory.store().join("ledger.db"), memory.path("inbox/link.md")).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mcp_client.py");
    succeeded(memory.command(environment.join("bin/python")).arg(script).arg(binary()).output().unwrap());
    assert_eq!(memory.list("inbox/remembered"), ["heron", "otter", "walrus"]);
}

#[test]
fn curl_reads_searches_and_remembers_with_a_token_and_nothing_else() {
    let memory = Memory::mounted();
    let [writer, reader] = [&["token", "create", "builder"][..], &["token", "create", "guest", "--read-only"]]
        .map(|arguments| memory.skc(arguments).trim().to_owned());
    let server = Http::start(&memory);
    let curl = |token: &str, path: &str, more: &[&str]| server.curl(token, path, more);
    assert_eq!(
        curl(&writer, "remember", &["--json", r#"{"text": "Relay listens on 7001.", "project": "relay"}"#]).0,
        "200"
    );
    let results: Value = serde_json::from_str(&curl(&reader, "search?q=Relay+port+project:relay", &[]).1).unwrap();
    assert!(results["hits"][0]["origin"].as_str().unwrap().starts_with("inbox/remembered/builder/"));
    assert_eq!(memory.facts("Relay")[0]["evidence"][0]["by"], "builder");
    memory.skc(&["stop"]);
    assert!(curl(&reader, "read?path=wiki/Relay.md", &[]).1.contains("7001"), "it outlives the daemon");
    assert!(
        curl(&reader, "list?path=projects", &[]).1.contains("relay.md")
            && curl(&reader, "brief?project=relay", &[]).1.contains("# relay")
    );

    write(&memory.outside("large"), vec![b'x'; 2 << 20]);
    let refused: [(&str, &str, &[&str], &str); 8] = [
        ("", "list", &[], "401"),
        (&writer[..writer.len() - 1], "read?path=MEMORY.md", &[], "401"),
        (&reader, "remember", &["-d", "x"], "403"),
        (&writer, "read?path=../tokens.json", &[], "400"),
        (&writer, "read?path=tokens.json", &[], "404"),
        (&writer, "remember", &[], "405"),
        (&writer, "stop", &["-d", "{}"], "404"),
        (&writer, "remember", &["--data-binary", "@large"], "413"),
    ];
    for (token, path, more, status) in refused {
        let (found, body) = curl(token, path, more);
        assert!(found == status && body.contains("hint"), "{path}: {found} {body}");
    }
    memory.skc(&["token", "revoke", "builder"]);
    assert_eq!(curl(&writer, "list", &[]).0, "401");
    assert!(!fs::read_to_string(memory.store().join("tokens.json")).unwrap().contains(&reader[4..]));
}

fn without_reader() -> Memory {
    let memory = Memory::without_runtime();
    write(&memory.store().join("config.toml"), "[reader]\nenabled = false\n");
    memory
}

#[test]
fn remembering_over_mcp_goes_by_the_working_folder() {
    let mut memory = without_reader();
    memory.shell("git init -q harbor; mkdir ana");
    memory.set("HOME", memory.outside("ana").display());
    let call = |folder: &str, options: &[&str], name: &str, arguments: Value| {
        Mcp::start(&memory, folder, options).call(name, arguments)
    };
    let rule = call("harbor", &[], "remember", json!({"text": "Indent with tabs.", "kind": "rule"}));
    assert!(rule.contains("Project: harbor") && rule.contains("projects/harbor.md"), "{rule}");
    let id = rule.split(' ').find(|word| word.starts_with("f-")).unwrap();
    assert!(call("harbor", &[], "remember", json!({"text": "Use spaces.", "replaces": id})).contains("Replaced: rule"));
    assert!(call("harbor", &[], "remember", json!({"text": "x", "kind": "wish"})).contains("the kinds are"));

    // A project has the name of the home folder.
    memory.skc(&["remember", "--project", "ana", "Rule: indent deeply."]);
    for (folder, options, arguments) in [
        ("harbor", &[][..], json!({"text": "Be brief.", "all_projects": true})),
        ("harbor", &["--all-projects"], json!({"text": "Be kind."})),
        ("ana", &[], json!({"text": "Be quick."})),
    ] {
        assert!(call(folder, options, "remember", arguments).contains("Project: none"));
    }
    assert!(call("harbor", &[], "search", json!({"query": "indent"})).contains("come last"));
    assert!(!call("harbor", &[], "search", json!({"query": "indent", "all_projects": true})).contains("come last"));
}

#[test]
fn remembering_over_http_takes_a_kind_and_what_it_replaces() {
    let memory = without_reader();
    let token = memory.skc(&["token", "create", "builder"]);
    let server = Http::start(&memory);
    let post = |query: &str, option: &str, body: &str| -> Value {
        serde_json::from_str(&server.curl(&token, &format!("remember{query}"), &[option, body]).1).unwrap()
    };
    let first = post("?kind=decision", "-d", "Queues go in Kafka.");
    assert!(first["path"].as_str().unwrap().starts_with("inbox/remembered/builder/"));
    let body = json!({"text": "Polling suffices.", "kind": "decision", "replaces": first["compiled"][0]["id"]});
    let second = post("", "--json", &body.to_string());
    assert_eq!(second["compiled"][0]["pages"], json!(["decisions.md", "MEMORY.md"]));
    assert_eq!(second["replaced"]["status"], "superseded");
    for query in ["?kind=wish", "?replaces=f-000000000000"] {
        assert!(post(query, "-d", "x")["hint"].is_string());
    }
    assert_eq!(fs::read_dir(memory.store().join("inbox/remembered/builder")).unwrap().count(), 2);
}

#[test]
fn integrate_writes_only_when_asked_and_keeps_what_is_there() {
    let mut memory = Memory::mounted();
    let home = memory.outside("home");
    for (variable, folder) in [("HOME", ""), ("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")] {
        memory.set(variable, home.join(folder).display());
    }
    let theirs = json!({"hooks": [{"type": "command", "command": "notify-send done"}]});
    write(&home.join(".claude/settings.json"), json!({"model": "x", "hooks": {"Stop": [theirs]}}).to_string());
    write(&home.join(".claude/CLAUDE.md"), "Be brief.");
    write(
        &home.join(".codex/config.toml"),
        "# mine\nmodel = \"x\"\n\n[sandbox_workspace_write]\nwritable_roots = [\"/data\"]\n",
    );
    let files = || memory.shell("find home .cursor -type f 2>/dev/null | sort | xargs -d '\\n' cat || true");
    let (agents, before) = (["claude", "codex", "cursor"], files());
    assert!(
        agents.iter().all(|agent| memory.skc(&["integrate", agent]).contains("my memory/MEMORY.md"))
            && files() == before
    );
    let write_all = || agents.map(|agent| memory.skc(&["integrate", agent, "--write"]));
    write_all();
    let once = files();
    write_all();
    assert_eq!(files(), once);
    let settings: Value = serde_json::from_slice(&fs::read(home.join(".claude/settings.json")).unwrap()).unwrap();
    assert_eq!((&settings["model"], &settings["hooks"]["Stop"][0]), (&json!("x"), &theirs));
    let start = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    assert!(memory.shell(&format!("{start} <<<'{{\"hook_event_name\": \"SessionStart\"}}'")).contains("# Memory"));
    let config: toml::Table = fs::read_to_string(home.join(".codex/config.toml")).unwrap().parse().unwrap();
    assert_eq!(config["sandbox_workspace_write"]["writable_roots"].as_array().unwrap().len(), 3);
    assert!(
        once.contains("# mine\nmodel")
            && once.contains("Be brief.\n\n<!-- skc")
            && config["mcp_servers"]["skc"]["args"].is_array()
    );

    write(&home.join(".cursor/mcp.json"), "{ not json");
    assert!(memory.refusal(&["integrate", "cursor", "--write"]).contains("nothing was written"));
}

#[test]
fn the_walk_throughs_run() {
    let memory = Memory::unmounted();
    let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let endings = [
        ("shell-agent", "listens on 7002: current"),
        ("claude-code", "## Decisions\n- We decided to keep invoices in Postgres."),
        ("obsidian", "12 March\tsuperseded"),
        ("container", "> The nightly build takes 40 minutes."),
    ];
    for (name, wanted) in endings {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("mount-examples").join(name);
        let output = succeeded(memory.command(script).env("PATH", &path).output().unwrap());
        assert!(output.contains(wanted), "{name}: {output}");
    }
}
