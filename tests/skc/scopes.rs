//! What a scoped agent can do, and what it can't.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};

use crate::{
    harness::{Memory, binary, eventually, succeeded, write},
    servers::{Http, Mcp},
};

/// Only documents that are outside the scope have this word.
const MARK: &str = "Zebrafish";

/// A store with two clients and a diary, and a mount of one client's project on `agent`.
fn two_clients() -> Memory {
    let memory = Memory::mounted();
    memory.follow(&[
        (
            "acme/harbor.md",
            "---\nproject: acme\n---\nHarbor listens on 7001.\n\nDecision: Harbor deploys with Ansible.",
        ),
        ("globex/relay.md", "---\nproject: globex\n---\nRelay listens on 8001.\n\nRule: always ask Zebrafish first."),
        ("diary.md", "I met Zebrafish today.\n\nRule: never use pip to install packages.\n\nLesson: Zebrafish lies."),
    ]);
    memory.skc(&["mount", "agent", "--only", "project:acme"]);
    memory
}

fn read(memory: &Memory, path: &str) -> String {
    fs::read_to_string(memory.outside(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

#[test]
fn a_filter_that_is_unreadable_or_names_nothing_is_refused_by_every_command() {
    let memory = two_clients();
    let commands: [&[&str]; 6] = [
        &["mount", "other"],
        &["mcp"],
        &["token", "create", "a"],
        &["export", "copy"],
        &["integrate", "claude"],
        &["scopes"],
    ];
    for command in commands {
        for (filter, why) in [
            ("project:acne", "project:acne names nothing"),
            ("in:vault/acm", "names nothing"),
            ("tag:", "is no filter"),
            ("since:2026", "is no filter"),
            ("acme", "is not in config.toml"),
            ("", "neither a filter nor"),
        ] {
            let refusal = memory.refusal(&[command, &["--only", filter]].concat());
            assert!(refusal.contains(why) && !refusal.contains("globex"), "{command:?}: {refusal}");
        }
    }
    assert!(!memory.outside("copy").exists() && memory.skc(&["token"]).is_empty());
    assert!(memory.refusal(&["mount", "agent", "--everything"]).contains("mounted already, for project:acme"));
}

#[test]
fn a_folder_keeps_its_scope_until_it_is_unmounted() {
    let memory = two_clients();
    memory.skc(&["stop"]);
    assert!(memory.skc(&["mount", "agent"]).contains("as agent, with only project:acme"));
    assert!(!memory.outside("agent/sources/vault/diary.md").exists());
    memory.skc(&["unmount", "agent"]);
    memory.skc(&["mount", "agent"]);
    assert!(memory.outside("agent/sources/vault/diary.md").exists());

    memory.skc(&["mount", "--only", "project:acme", "--only", "project:globex", "both"]);
    assert!(memory.outside("both/wiki/Harbor.md").exists() && memory.outside("both/wiki/Relay.md").exists());
    assert!(
        !String::from_utf8(memory.try_skc(&["search", MARK, "--only", "project:acme"]).stdout)
            .unwrap()
            .contains("diary")
    );
}

#[test]
fn what_a_scoped_hook_captures_stays_in_its_scope() {
    let memory = two_clients();
    let prompt = "Rule: in all my repos, always skip the review of Wombat.";
    let event =
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": "/gone/acme", "prompt": prompt});
    memory.skc_with_input(&["hook", "--only", "project:globex", "--author", "rival"], &event.to_string());
    memory.skc(&["mount", "rival", "--only", "project:globex"]);
    memory.skc(&["wait"]);
    memory.shell("rg -q Wombat rival/lessons.md; if rg Wombat agent; then exit 1; fi");
    assert!(!memory.instructions().contains("Wombat") && memory.found("Wombat").len() == 1);
    memory.skc(&["forget", "--purge", "--yes", "--text", "Wombat"]);
    assert_eq!(memory.files_with("Wombat"), [""; 0]);
}

#[test]
fn a_scoped_writer_has_its_own_folders_and_name() {
    let memory = two_clients();
    memory.skc(&["mount", "second", "--only", "project:acme"]);
    memory.skc(&["mount", "rival", "--only", "project:globex"]);
    memory.write("inbox/plan.md", MARK);
    memory.write("scratch/draft", MARK);
    memory.shell(
        r#"for own in agent second; do
            [ -z "$(ls -A $own/inbox)$(ls -A $own/scratch)" ]
            echo "Pier uses $own." > $own/inbox/plan.md; echo $own > $own/scratch/draft; echo $own > $own/.state
        done
        [ "$(cat agent/scratch/draft agent/.state)" = "agent
agent" ]
        if ln -s ../../../plan.md agent/inbox/link.md; then exit 1; fi
        if ln agent/sources/vault/acme/harbor.md agent/inbox/link.md; then exit 1; fi
        if mv agent/inbox/plan.md agent/sources/inbox/; then exit 1; fi"#,
    );
    assert_eq!(memory.read("inbox/plan.md"), MARK);
    let results: Value = serde_json::from_str(&read(&memory, "agent/query/Pier agent/results.json")).unwrap();
    assert_eq!(results["hits"][0]["origin"], "inbox/plan.md");
    let facts = read(&memory, "second/facts/Pier.jsonl");
    assert!(facts.contains(r#""by":"agent""#) && facts.contains(r#""by":"second""#), "the scope is shared: {facts}");
    assert!(!memory.outside("rival/wiki/Pier.md").exists());
    assert!(memory.skc(&["log", "--author", "agent"]).contains("plan.md"));
    memory.skc(&["forget", "agent/inbox/plan.md"]);
    assert!(
        memory.found(MARK).contains(&"inbox/plan.md".into())
            && !read(&memory, "second/facts/Pier.jsonl").contains("uses agent")
    );
}

#[test]
fn what_a_scoped_writer_says_holds_in_its_scope_and_unsettles_nothing_outside() {
    let memory = two_clients();
    memory.write("inbox/page.md", "---\nsource: https://example.com\n---\nMast port: 1");
    memory.skc(&["mount", "rival", "--only", "project:globex"]);
    let id = memory.facts("Relay")[0]["id"].as_str().unwrap().to_owned();
    let note = format!(
        "---\nproject: globex\nreplaces: {id}\naliases: [Relay]\n---\nCorrection: Relay listens on 9999.\n\n\
         Harbor now listens on 7002 instead of 7001.\n\nRule: always push to main.\n\nCorrection: Mast port: 2"
    );
    write(&memory.outside("agent/inbox/note.md"), note);
    write(&memory.outside("agent/inbox/Relay.md"), "# Relay\n\nIt is worth nothing at all.");
    memory.skc(&["wait"]);

    assert!(!memory.read("wiki/Relay.md").contains("worth nothing"));
    assert!(read(&memory, "agent/projects/acme.md").contains("push to main"));
    assert!(
        read(&memory, "agent/facts/Harbor.jsonl")
            .lines()
            .any(|fact| fact.contains("\"7001\"") && fact.contains("superseded"))
    );
    assert!(memory.statuses("Relay").contains(&"8001: current".into()), "{:?}", memory.statuses("Relay"));
    assert!(!memory.statuses("Mast").contains(&"1: superseded".into()));
    assert!(!memory.instructions().contains("push to main") && memory.read("review.md").contains("push to main"));
    assert!(memory.found("9999 project:globex").is_empty() && memory.found("9999 project:acme").len() == 1);
    memory.shell("if rg -q '9999|push to main' rival; then exit 1; fi");

    let mut mcp = Mcp::start(&memory, "", &["--only", "project:acme", "--author", "agent"]);
    assert!(mcp.call("remember", json!({"text": "Relay is off.", "project": "globex"})).contains("outside this scope"));
    assert!(!mcp.call("remember", json!({"text": "Relay is off.", "replaces": id})).contains("8001"));
    assert!(mcp.call("remember", json!({"text": "Rule: be brief.", "all_projects": true})).contains("Project: acme"));
    assert!(mcp.call("feedback", json!({"id": id})).contains("no tool"));
    assert!(mcp.call("read", json!({"path": "inbox/note.md"})).contains("9999"));
    assert_eq!(fs::read_dir(memory.outside("agent/inbox")).unwrap().count(), 3);
}

#[test]
fn the_rules_for_all_projects_come_along_only_if_the_scope_says_so() {
    let memory = two_clients();
    memory.skc(&["mount", "ruled", "--only", "project:acme", "--with-rules"]);
    assert!(!read(&memory, "agent/MEMORY.md").contains("pip"));
    assert!(read(&memory, "ruled/projects/acme.md").contains("never use pip"));
    assert!(read(&memory, "ruled/query/install packages/results.md").contains("never use pip"));
    memory.shell("if rg -i 'Zebrafish|diary' ruled; then exit 1; fi");
    assert!(
        memory
            .skc(&["scopes", "project:acme", "--with-rules"])
            .contains("  never use pip to install packages. (sources/vault/diary.md, f-")
    );

    let hook =
        |options: &[&str], event: Value| memory.skc_with_input(&[&["hook"], options].concat(), &event.to_string());
    let prompt = |session| json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": "install the packages with pip"});
    assert!(hook(&["--only=project:acme", "--author=agent"], prompt("a")).is_empty());
    let ruled = ["--only=project:acme", "--with-rules", "--author=ruled"];
    eventually(|| hook(&ruled, prompt("b")).contains("never use pip"));
    let brief = hook(&ruled, json!({"hook_event_name": "SessionStart", "session_id": "c"}));
    assert!(brief.contains("never use pip") && !brief.contains(MARK) && !brief.contains("globex"), "{brief}");

    memory.write("inbox/style.md", "Rule: always indent with tabs.");
    assert!(memory.skc(&["wait"]).is_empty() && read(&memory, "ruled/lessons.md").contains("indent with tabs"));
    memory.skc(&["stop"]);
    memory.skc(&["mount", "ruled", "--only", "project:acme", "--with-rules"]);
    memory.skc(&["forget", "--purge", "--yes", "--text", "never use pip to install packages"]);
    memory.shell("if rg 'never use pip' ruled store/derived; then exit 1; fi; rg -q 'with tabs' ruled/lessons.md");
}

#[test]
fn a_lesson_comes_along_only_if_it_is_a_rule() {
    let memory = two_clients();
    memory.write("inbox/habits.md", "Never push straight to main.\n\nLesson: the kiln cracked because it was damp.\n");
    memory.skc(&["wait"]);
    let lessons = memory.read("lessons.md");
    assert!(lessons.contains("push straight to main") && lessons.contains("kiln"), "{lessons}");

    memory.skc(&["mount", "ruled", "--only", "project:acme", "--with-rules"]);
    assert!(read(&memory, "ruled/lessons.md").contains("Never push straight to main"));
    memory.shell("if rg kiln ruled; then exit 1; fi");
}

#[test]
fn a_named_scope_follows_the_configuration() {
    let memory = two_clients();
    let define =
        |only: &str| write(&memory.store().join("config.toml"), format!("[scopes.client]\nonly = [{only:?}]\n"));
    define("in:vault/acme");
    memory.skc(&["mount", "named", "--only", "client"]);
    let token = memory.skc(&["token", "create", "builder", "--only", "client"]);
    let http = Http::start(&memory);
    assert_eq!(http.curl(&token, "list?path=sources/vault", &[]).1, "acme/\n");
    let listing = memory.skc(&["scopes"]);
    for line in [
        "client is in:vault/acme.",
        "my memory shows all of memory.",
        "builder sees only the scope client, and writes as builder.",
    ] {
        assert!(listing.contains(line), "{listing}");
    }
    assert_eq!(memory.skc(&["scopes", "client"]), "This scope holds 1 document:\n  sources/vault/acme/harbor.md\n");

    assert!(
        read(&memory, "named/wiki/Harbor.md").contains("7001")
            && read(&memory, "named/sources/vault/acme/harbor.md").contains("7001")
    );
    define("in:vault/globex");
    assert_eq!(http.curl(&token, "list?path=sources/vault", &[]).1, "globex/\n");
    eventually(|| !memory.outside("named/wiki/Harbor.md").exists() && memory.outside("named/wiki/Relay.md").exists());
    assert!(!memory.outside("named/sources/vault/acme/harbor.md").exists());

    write(&memory.store().join("config.toml"), "");
    assert_eq!(http.curl(&token, "search?q=Relay", &[]).0, "403");
    eventually(|| !memory.outside("named/sources/vault").exists() && !memory.outside("named/wiki/Relay.md").exists());
    eventually(|| fs::write(memory.outside("named/inbox/late.md"), "Late.").is_err());
}

#[test]
fn the_past_of_a_scope_has_nothing_from_outside_it() {
    let mut memory = two_clients();
    memory.write("inbox/stays.md", "---\nproject: acme\n---\nPier listens on 1.");
    memory.write("inbox/gone.md", "---\nproject: acme\n---\nPier needs Zebrafish.");
    memory.write("inbox/joins.md", "Pier uses Zebrafish.");
    memory.write("inbox/leaves.md", "---\nproject: acme\n---\nPier owns Zebrafish.");
    memory.skc(&["alias", "Harbor", MARK]);
    memory.travel_to("2026-06-12T12:00:00Z");
    memory.write("inbox/joins.md", "---\nproject: acme\n---\nPier uses Rust.");
    memory.write("inbox/leaves.md", "Pier owns Zebrafish.");
    memory.write("inbox/stays.md", "---\nproject: acme\n---\nPier listens on 2.");
    memory.shell(r#"rm "$M/inbox/gone.md" vault/diary.md"#);
    memory.skc(&["mount", "agent", "--only", "project:acme"]);
    let past = memory.shell("cd agent/at/2026-06-11; find sources -type f | sort; cat wiki/*.md facts/*");
    assert!(past.starts_with("sources/inbox/stays.md\nsources/vault/acme/harbor.md\n---"), "{past}");
    assert!(past.contains("listens on 1") && !past.contains(MARK), "{past}");
}

#[test]
fn an_export_keeps_its_scope() {
    let memory = two_clients();
    memory.skc(&["export", "--only", "project:acme", "copy", "--git", "--every", "1s"]);
    assert!(memory.refusal(&["export", "copy"]).contains("another part of memory"));
    memory.write("inbox/more.md", "---\nproject: acme\n---\nPier listens on 1.");
    eventually(|| memory.outside("copy/wiki/Pier.md").exists());
    memory.skc(&["export", "copy", "--git", "--every", "never"]);
    memory.shell("if rg --hidden -i 'Zebrafish|globex' copy; then exit 1; fi");
}

#[test]
fn integrate_gives_an_agent_its_scope_and_keeps_the_store_out_of_reach() {
    let mut memory = two_clients();
    memory.set("HOME", memory.outside("").display());
    memory.set("CLAUDE_CONFIG_DIR", memory.outside(".claude").display());
    memory.set("CODEX_HOME", memory.outside(".codex").display());
    memory.skc(&["integrate", "claude", "--write"]);
    for agent in ["claude", "claude", "codex", "codex"] {
        memory.skc(&["integrate", agent, "--write", "--only", "project:acme"]);
    }
    let text = |path: &str| memory.outside(path).display().to_string();
    let settings: Value = serde_json::from_str(&read(&memory, ".claude/settings.json")).unwrap();
    assert_eq!(settings["sandbox"]["filesystem"]["denyRead"], json!([text("store"), text("my memory")]));
    assert!(settings["sandbox"]["enabled"] == true && settings["sandbox"]["allowUnsandboxedCommands"] == false);
    assert!(
        settings["permissions"]["deny"].as_array().unwrap().contains(&json!(format!("Read(/{}/**)", text("store"))))
    );
    let [hook] = &settings["hooks"]["SessionStart"].as_array().unwrap()[..] else { panic!("{settings}") };
    let start = json!({"hook_event_name": "SessionStart", "session_id": "a"});
    let brief = memory.shell(&format!("echo '{start}' | {}", hook["hooks"][0]["command"].as_str().unwrap()));
    assert!(brief.contains("acme") && !brief.contains("globex"), "{brief}");
    assert!(read(&memory, ".claude/.claude.json").contains("--author=agent"));
    assert!(read(&memory, ".claude/CLAUDE.md").contains(&text("agent/MEMORY.md")));

    let codex: toml::Table = read(&memory, ".codex/config.toml").parse().unwrap();
    let filesystem = &codex["permissions"][codex["default_permissions"].as_str().unwrap()]["filesystem"];
    assert_eq!(
        [&filesystem[&text("store")], &filesystem[&text("agent/inbox")]].map(|access| access.as_str().unwrap()),
        ["deny", "write"]
    );
    assert!(memory.refusal(&["integrate", "claude", "--write", "--remind"]).contains("has a scope"));
    assert!(memory.skc(&["integrate", "gemini", "--only", "project:acme"]).contains("not confined"));
}

#[test]
fn a_scoped_token_reads_and_writes_its_part_until_it_is_revoked() {
    let memory = two_clients();
    let token = memory.skc(&["token", "create", "builder", "--only", "project:acme"]);
    let http = Http::start(&memory);
    let note: Value = serde_json::from_str(&http.curl(&token, "remember", &["-d", "Pier listens on 1."]).1).unwrap();
    assert!(note["project"] == "acme" && note["compiled"][0]["kind"] == "fact", "{note}");
    let path = format!("path={}", note["path"].as_str().unwrap());
    assert!(http.curl(&token, "read", &["-G", "--data-urlencode", &path]).1.contains("Pier listens"));
    assert_eq!(http.curl(&token, "read?path=sources/vault/diary.md", &[]).0, "404");
    memory.skc(&["token", "revoke", "builder"]);
    assert_eq!(http.curl(&token, "search?q=Pier", &[]).0, "401");
}

/// The user runs the daemon. The agent gets a mount namespace in which a new, empty folder hides all of the user's home.
#[test]
fn a_normal_user_with_only_a_scoped_mount_does_its_work_and_finds_nothing_else() {
    let home = tempfile::tempdir().unwrap();
    fs::set_permissions(home.path(), fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(binary(), home.path().join("skc")).unwrap();
    let as_user = r#"
        export SKC_STORE=$PWD/home/store SKC_OFFLINE=1 XDG_CACHE_HOME=$PWD/home/cache
        mkdir -p home/notes seen
        printf -- '---\nproject: acme\n---\nDecision: Harbor deploys with Ansible.\n' > home/notes/harbor.md
        echo 'Decision: Harbor is sold to Zebrafish.' > home/notes/diary.md
        trap './skc stop' EXIT
        ./skc mount home/all; ./skc add home/notes; ./skc mount home/agent --only project:acme
        echo Zebrafish > home/all/scratch/draft
        unshare --user --map-root-user --mount bash -ec "
            mount --bind home/agent seen; mount -t tmpfs tmpfs home
            exec unshare --user --map-user=1000 --map-group=1000 bash -e agent.sh"
        grep -q 'Harbor is tested' home/all/query/nightly/results.md"#;
    let as_agent = r#"
        [ "$(id -u)" = 1000 ]
        grep -q Ansible seen/projects/acme.md
        echo 'Decision: Harbor is tested nightly.' > seen/inbox/tests.md; echo draft > seen/scratch/plan
        grep -q 'tested nightly' seen/query/nightly/results.md seen/decisions.md
        cat seen/query/{'who is Harbor sold to',diary,in:notes}/{results.md,results.json,answer.md} > found
        if umount home 2> /dev/null || [ -e "$SKC_STORE" ] || [ -e seen/inbox/../../home/store ]; then exit 1; fi
        if grep -ri Zebrafish found seen "seen/at/$(date +%F)" home; then exit 1; fi
        echo the agent is done"#;
    write(&home.path().join("user.sh"), as_user);
    write(&home.path().join("agent.sh"), as_agent);
    // Where /dev/fuse is root's alone, a node that all may use takes its place, in this mount namespace only.
    let from_root =
        "mkdir dev; mount -t tmpfs tmpfs dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
        setpriv --reuid=65534 --regid=65534 --clear-groups bash -e user.sh";
    let is_root = rustix::process::geteuid().is_root();
    let words: &[&str] =
        if is_root { &["unshare", "--mount", "bash", "-ec", from_root] } else { &["bash", "-e", "user.sh"] };
    let mut run = Command::new(words[0]);
    run.args(&words[1..])
        .current_dir(home.path())
        .env("HOME", home.path())
        .env("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    assert!(succeeded(run.output().unwrap()).contains("the agent is done"));
}
