//! A scoped view is what a store with only its documents would show, whatever happens outside it.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::json;

use crate::{
    harness::{Memory, chat, write},
    servers::{Http, Mcp},
};

/// Only documents that are outside the scope have this word.
const MARK: &str = "Zebrafish";
const SENTENCES: [&str; 16] = [
    "Decision: Harbor deploys with Ansible.",
    "Harbor now deploys with Nix instead of Ansible.",
    "Rule: never deploy on Fridays.",
    "- [ ] Call Tomas",
    "- [x] Call Tomas",
    "Harbor launch date: 12 March",
    "Harbor launch date: 19 March",
    "Correction: Harbor launch date: 26 March",
    "Harbor (also Dock) uses Postgres.",
    "Dock deploys with Chef.",
    "Relay depends on Dock.",
    "We asked [[Imani Roux]] and Tomas about the invoices.",
    "I live in Berlin.",
    "I moved to Lisbon last week.",
    "The locker code is kept behind the blue sign.",
    "## Who owns the relay?\nTomas owns Relay.",
];
const MARKED: [&str; 4] = [
    "Harbor (also Zebrafish) is late.",
    "Zebrafish owns Relay.",
    "Rule: always ask Zebrafish.",
    "Harbor uses Zebrafish.",
];
const NAMES: [&str; 9] = [
    "vault/work/2026-01-05.md",
    "vault/work/Harbor.md",
    "vault/work/talk.jsonl",
    "vault/home/2026-02-01.md",
    "vault/home/talk.jsonl",
    "vault/workshop.md",
    "inbox/2026-03-01.md",
    "laptop/2026-04-01.md",
    "laptop/Relay.md",
];
const QUERIES: [&str; 6] = [
    "how does Harbor deploy",
    "when is the launch",
    "where does Tomas live",
    "Zebrafish locker",
    "invoices in:vault",
    "since:2026-01",
];

/// A store, and another device that shares its inbox with it.
struct Devices {
    desk: Memory,
    laptop: Memory,
    /// The mount of `desk` that is compared.
    mount: &'static str,
    token: String,
    options: Vec<&'static str>,
}

impl Devices {
    fn new() -> Self {
        let (desk, laptop) = (Memory::with_embedder(), Memory::unmounted());
        desk.shell("git init -q --bare remote.git; mkdir -p vault/work vault/home");
        write(&laptop.store().join("config.toml"), "[sync]\ndevice = \"laptop\"\n");
        laptop.skc(&["share", "inbox", "--with-text"]);
        desk.follow(&[("work/start.md", "---\nproject: acme\ntags: [shared]\n---\nHarbor is a service.")]);
        let token = desk.skc(&["token", "create", "whole"]);
        Self { desk, laptop, mount: "my memory", token, options: Vec::new() }
    }

    fn narrow(&mut self, filter: &'static str) {
        self.mount = "agent";
        self.options = vec!["--only", filter];
        self.token = self.desk.skc(&["token", "create", "agent", "--only", filter]);
        self.desk.skc(&["mount", "--only", filter, "agent"]);
    }

    fn set(&self, name: &str, text: Option<&str>) {
        let file = match name.split_once('/').unwrap() {
            ("laptop", name) => self.laptop.store().join("inbox").join(name),
            ("inbox", _) => self.desk.path(name),
            _ => self.desk.outside(name),
        };
        match text {
            Some(text) => write(&file, text),
            None => drop(fs::remove_file(file)),
        }
    }

    fn sync(&self) {
        let remote = self.desk.outside("remote.git");
        for device in [&self.laptop, &self.desk] {
            device.skc(&["wait", "--keywords"]);
            device.skc(&["sync", remote.to_str().unwrap()]);
        }
    }

    /// All that can be read through the mount, MCP and HTTP, by what was asked.
    fn everything(&self) -> BTreeMap<String, String> {
        let desk = &self.desk;
        let (mut mcp, http) = (Mcp::start(desk, "", &self.options), Http::start(desk));
        let root = desk.outside(self.mount);
        let mut seen = BTreeMap::new();
        desk.skc(&["wait"]);
        for query in QUERIES {
            for file in ["results.md", "results.json", "answer.md"] {
                let path = format!("query/{query}/{file}");
                seen.insert(path.clone(), fs::read_to_string(root.join(path)).unwrap());
            }
            seen.insert(format!("MCP {query}"), mcp.call("search", json!({"query": query})));
            seen.insert(
                format!("HTTP {query}"),
                http.curl(&self.token, "search", &["-G", "--data-urlencode", &format!("q={query}")]).1,
            );
        }
        for path in
            ["MEMORY.md", "wiki/Harbor.md", "wiki/Zebrafish.md", "sources/vault/workshop.md", "inbox/2026-03-01.md"]
        {
            seen.insert(format!("MCP {path}"), mcp.call("read", json!({"path": path})));
            seen.insert(format!("HTTP {path}"), http.curl(&self.token, &format!("read?path={path}"), &[]).1);
        }
        seen.insert("MCP wiki".into(), mcp.call("list", json!({"path": "wiki"})));
        seen.insert("HTTP brief".into(), http.curl(&self.token, "brief?project=acme", &[]).1);
        // A scoped writer has an inbox of its own, and each daemon has its own process id.
        read_files(&root, "", &mut seen);
        seen.retain(|path, _| !path.starts_with("inbox/") && path != "status.json");
        let own_folder = desk.outside("").display().to_string();
        seen.into_iter().map(|(asked, text)| (asked, text.replace(&own_folder, ""))).collect()
    }
}

fn read_files(root: &Path, folder: &str, seen: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}{}", entry.file_name().display());
        if entry.file_type().unwrap().is_dir() {
            read_files(root, &format!("{path}/"), seen);
        } else {
            seen.insert(path, fs::read_to_string(entry.path()).unwrap());
        }
    }
}

/// A new text for a file, and whether the filter admits it.
fn some_text(random: &mut fastrand::Rng, name: &str, filter: &str) -> (String, bool) {
    let is_chat = name.ends_with(".jsonl");
    let (project, tag) = (random.choice(["acme", "globex"]).unwrap(), random.choice(["shared", "diary"]).unwrap());
    let is_in = match filter {
        "in:vault/work" => name.starts_with("vault/work/"),
        _ => !is_chat && (filter.ends_with(project) || filter.ends_with(tag)),
    };
    let mut sentences: Vec<&str> = (0..random.usize(1..5)).map(|_| random.choice(SENTENCES).unwrap()).collect();
    sentences.extend(random.choice(MARKED).filter(|_| !is_in));
    let body = sentences.join("\n\n");
    if is_chat {
        return (chat(&[(if is_in { "Tomas" } else { MARK }, &body)]), is_in);
    }
    (format!("---\nproject: {project}\ntags: [{tag}]\n---\n{body}\n"), is_in)
}

fn compare(seed: u64, filter: &'static str) {
    let (mut whole, alone, mut random) = (Devices::new(), Devices::new(), fastrand::Rng::with_seed(seed));
    whole.narrow(filter);
    for round in 0..5 {
        for _ in 0..7 {
            let name = random.choice(NAMES).unwrap();
            let (text, is_in) = some_text(&mut random, name, filter);
            let text = Some(text.as_str()).filter(|_| random.u8(..5) > 0);
            whole.set(name, text);
            alone.set(name, text.filter(|_| is_in));
        }
        for devices in [&whole, &alone] {
            devices.sync();
            match round {
                1 => drop(devices.desk.skc(&["forget", "--text", "behind the blue sign"])),
                3 => drop(devices.desk.skc(&["forget", "--purge", "--yes", "--text", "Dock deploys with Chef"])),
                _ => {}
            }
        }
        if round == 2 {
            whole.desk.skc(&["stop"]);
            whole.desk.mount();
            whole.desk.skc(&["mount", "agent", "--only", filter]);
        }
        let (scoped, expected) = (whole.everything(), alone.everything());
        assert_eq!(scoped.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>(), "{filter}, round {round}");
        for (asked, text) in &scoped {
            assert_eq!(*text, expected[asked], "{asked}, with {filter} in round {round}");
        }
    }
    assert!(!whole.desk.found(MARK).is_empty(), "something was outside the scope");
}

#[test]
fn a_project_is_shown_as_a_store_of_its_own_would_show_it() {
    compare(1, "project:acme");
}

#[test]
fn so_is_a_folder() {
    compare(2, "in:vault/work");
}

#[test]
fn so_is_a_tag() {
    compare(3, "tag:shared");
}
