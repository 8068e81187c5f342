//! The helpers that both suites of tests share. Each suite has a `Memory` of its own, which this adds methods to.

// Neither suite uses all of them, and neither exports any.
#![allow(dead_code, unreachable_pub)]

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use super::Memory;

/// What the clock of each store says, until a test moves it.
pub const NOW: &str = "2026-06-10T12:00:00Z";

impl Memory {
    /// A path beside the mount and the store.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(path)
    }

    pub fn store(&self) -> PathBuf {
        self.outside("store")
    }

    pub fn skc(&self, arguments: &[&str]) -> String {
        succeeded(self.try_skc(arguments))
    }

    pub fn skc_with_input(&self, arguments: &[&str], input: &str) -> String {
        succeeded(self.run(arguments, input))
    }

    /// The message of a command that must fail with a hint.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.try_skc(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains("\nhint: "), "{arguments:?}: {message}");
        message
    }

    /// Runs a script in the test's folder. `$M/inbox` is the inbox.
    pub fn shell(&self, script: &str) -> String {
        let mut bash = self.command("bash");
        bash.args(["-euo", "pipefail", "-c", script])
            .env("M", self.path("").as_path().components().as_path())
            .env("HOME", self.folder.path());
        for role in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        succeeded(bash.output().unwrap())
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        write(&self.path(path), bytes);
    }

    pub fn query(&self, text: &str) -> Value {
        serde_json::from_str(&self.read(&format!("query/{text}/results.json"))).unwrap()
    }

    /// One field of each hit, in order.
    pub fn hits(&self, text: &str, field: &str) -> Vec<String> {
        self.query(text)["hits"].as_array().unwrap().iter().map(|hit| hit[field].as_str().unwrap().to_owned()).collect()
    }

    /// The hits' paths, without `sources/`.
    pub fn found(&self, text: &str) -> Vec<String> {
        self.hits(text, "path").iter().map(|path| path.strip_prefix("sources/").unwrap().to_owned()).collect()
    }

    /// The lines of `facts/<entity>.jsonl`, once all is compiled.
    pub fn facts(&self, entity: &str) -> Vec<Value> {
        self.skc(&["cat", &format!("facts/{entity}.jsonl")])
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Each object of an entity's facts with its status, in order.
    pub fn statuses(&self, entity: &str) -> Vec<String> {
        let spelled =
            |fact: &Value| format!("{}: {}", fact["object"].as_str().unwrap(), fact["status"].as_str().unwrap());
        let mut all: Vec<String> = self.facts(entity).iter().map(spelled).collect();
        all.sort();
        all
    }

    /// The files of the store that hold `text`, in any letter case: as they are, or once git or tantivy has unpacked them.
    pub fn files_with(&self, text: &str) -> Vec<String> {
        let (root, mut found) = (self.store(), Vec::new());
        let has =
            |bytes: &[u8]| memchr::memmem::find(&bytes.to_ascii_lowercase(), text.to_lowercase().as_bytes()).is_some();
        for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build().flatten() {
            let (path, name) = (entry.path(), entry.path().strip_prefix(&root).unwrap().display().to_string());
            let unpacked = match path {
                _ if path.ends_with("compiled/keywords") => keyword_index(path),
                _ if path.parent().is_some_and(|folder| folder.ends_with("remotes")) => decoded_repository(path),
                _ => fs::read(path).unwrap_or_default(),
            };
            found.extend(has(&unpacked).then_some(name));
        }
        found.sort();
        found
    }

    /// The text of every page that agents are told to obey or take for the user's.
    pub fn instructions(&self) -> String {
        let is_obeyed = |path: &str| {
            ["MEMORY.md", "lessons.md", "tasks.md", "facts/user.jsonl"].contains(&path)
                || ["skills/", "projects/"].iter().any(|folder| path.starts_with(folder))
        };
        self.pages()
            .into_iter()
            .filter(|(path, _)| is_obeyed(path))
            .map(|(path, text)| format!("{path}\n{text}\n"))
            .collect()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.skc(&["status", "--json"])).unwrap()
    }

    /// The reason given for the file whose origin ends so.
    pub fn problem(&self, origin: &str) -> Option<String> {
        let status = self.status();
        let problem = status["problems"]
            .as_array()
            .unwrap()
            .iter()
            .find(|problem| problem["origin"].as_str().unwrap().ends_with(origin));
        problem.map(|problem| problem["reason"].as_str().unwrap().to_owned())
    }

    /// Follows a new folder named `vault` with these files.
    pub fn follow(&self, files: &[(&str, &str)]) -> PathBuf {
        let vault = self.outside("vault");
        files.iter().for_each(|(path, text)| write(&vault.join(path), text));
        self.skc(&["add", vault.to_str().unwrap()]);
        vault
    }

    pub fn try_skc(&self, arguments: &[&str]) -> Output {
        self.run(arguments, "")
    }

    /// Every compiled page by its path, once all is compiled.
    pub fn pages(&self) -> BTreeMap<String, String> {
        self.skc(&["wait"]);
        let not_compiled = ["inbox", "scratch", "sources", "README.md", "status.md", "status.json"];
        let mut unvisited = self.list("");
        unvisited.retain(|name| !not_compiled.contains(&name.as_str()));
        let mut pages = BTreeMap::new();
        while let Some(path) = unvisited.pop() {
            if path.ends_with(".md") || path.ends_with(".jsonl") {
                pages.insert(path.clone(), self.read(&path));
            } else {
                unvisited.extend(self.list(&path).iter().map(|name| format!("{path}/{name}")));
            }
        }
        pages
    }
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn succeeded(output: Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{}\n{text}{}", output.status, String::from_utf8_lossy(&output.stderr));
    text
}

/// The limit is there to end a failing test, not to time a passing one.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came true");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A conversation as JSON Lines.
pub fn chat(turns: &[(&str, &str)]) -> String {
    turns.iter().map(|(speaker, text)| format!("{}\n", serde_json::json!({"speaker": speaker, "text": text}))).collect()
}

pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A Claude Code log in which the user says each of `prompts`.
pub fn session(id: &str, folder: &str, time: &str, prompts: &[&str]) -> String {
    let line = |(number, text): (usize, &&str)| {
        let message = serde_json::json!({"role": "user", "content": text});
        format!(
            "{}\n",
            serde_json::json!({"type": "user", "uuid": format!("{id}-{number}"), "sessionId": id, "cwd": folder, "gitBranch": "main", "timestamp": time, "message": message})
        )
    };
    prompts.iter().enumerate().map(line).collect()
}

/// Every term and stored passage, deleted or not.
fn keyword_index(folder: &Path) -> Vec<u8> {
    use tantivy::schema::{Field, Value};
    let mut bytes = Vec::new();
    for segment in tantivy::Index::open_in_dir(folder).unwrap().reader().unwrap().searcher().segment_readers() {
        let (terms, passages) =
            (segment.inverted_index(Field::from_field_id(2)).unwrap(), segment.get_store_reader(0).unwrap());
        let mut terms = terms.terms().stream().unwrap();
        while terms.advance() {
            bytes.extend(terms.key().iter().chain(b" "));
        }
        for number in 0..segment.max_doc() {
            let passage: tantivy::TantivyDocument = passages.get(number).unwrap();
            bytes.extend(passage.get_first(Field::from_field_id(3)).unwrap().as_bytes().unwrap());
        }
    }
    bytes
}

/// Every object of a git repository, and each Automerge document among them with its whole history.
pub fn decoded_repository(folder: &Path) -> Vec<u8> {
    let output = Command::new("git")
        .arg("--git-dir")
        .arg(folder)
        .args(["cat-file", "--batch-all-objects", "--batch=%(objectsize)"])
        .output()
        .unwrap();
    let (mut rest, mut bytes) = (&output.stdout[..], output.stdout.clone());
    while let Some(start) = memchr::memchr(b'\n', rest) {
        let end = start + 1 + str::from_utf8(&rest[..start]).unwrap().parse::<usize>().unwrap();
        bytes.extend(
            automerge::AutoCommit::load(&rest[start + 1..end])
                .map(|mut document| document.save_nocompress())
                .unwrap_or_default(),
        );
        rest = &rest[end + 1..];
    }
    bytes
}

/// Each is within its size, has only links that open and no live markup of a source's, and each quote is at its lines.
pub fn check_pages(memory: &Memory) {
    for (path, text) in memory.pages() {
        if path.ends_with(".jsonl") {
            let facts = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
            for cited in facts.flat_map(|fact| fact["evidence"].as_array().unwrap().clone()) {
                let [first, last] = [0, 1].map(|end| cited["lines"][end].as_u64().unwrap() as usize);
                let source = memory.read(cited["path"].as_str().unwrap());
                assert!(
                    source.lines().collect::<Vec<_>>()[first - 1..last]
                        .join("\n")
                        .contains(cited["quote"].as_str().unwrap()),
                    "{cited}"
                );
            }
            continue;
        }
        assert!(text.len() <= 16_000 && text.split("---\n").nth(1).unwrap().contains("generated_by: skc\n"), "{path}");
        for event in Parser::new(text.splitn(3, "---\n").nth(2).unwrap()) {
            assert!(
                !matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })),
                "{text}"
            );
            if let Event::Start(Tag::Link { dest_url, .. }) = event {
                let target = percent_encoding::percent_decode_str(&dest_url).decode_utf8().unwrap();
                assert!(memory.exists(Path::new(&path).parent().unwrap().join(&*target)), "{target} in {path}");
            }
        }
    }
}

pub const TIME: &str = "2026-06-09T10:00:00Z";

/// A Codex rollout with one prompt. `source` says what started it.
pub fn rollout(id: &str, source: serde_json::Value, prompt: &str) -> String {
    let header = json!({"id": id, "cwd": "/gone/harbor", "source": source});
    let message = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]});
    let line = |kind, payload| format!("{}\n", json!({"timestamp": TIME, "type": kind, "payload": payload}));
    line("session_meta", header) + &line("response_item", message)
}

/// A Word file with these paragraphs, given as XML.
pub fn docx(paragraphs: &str) -> Vec<u8> {
    let body = format!(r#"<w:document xmlns:w="w"><w:body>{paragraphs}</w:body></w:document>"#);
    zipped(&[("word/document.xml", body.as_bytes())])
}
