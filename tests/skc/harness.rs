//! A store and a mount of one test's own.

use std::{
    collections::BTreeMap,
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::OnceLock,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

/// Lets a copy of the tests run from a place that a normal user can reach.
pub const BINARY_OVERRIDE: &str = "SKC_TEST_BINARY";
const NOW: &str = "2026-06-10T12:00:00Z";

pub struct Memory {
    folder: TempDir,
    pub environment: Vec<(&'static str, String)>,
}

pub fn binary() -> PathBuf {
    env::var_os(BINARY_OVERRIDE).map_or_else(|| env!("CARGO_BIN_EXE_skc").into(), PathBuf::from)
}

/// A cache in which `skc setup` has run. It is kept between runs.
pub fn shared_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        let mut memory = Memory::unmounted();
        memory.set("XDG_CACHE_HOME", cache.display());
        memory.set("SKC_OFFLINE", "");
        memory.skc(&["setup"]);
        cache
    })
}

impl Memory {
    /// With no model, so search is by keywords.
    pub fn unmounted() -> Self {
        let mut memory = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        memory.set("SKC_STORE", memory.store().display());
        memory.set("XDG_CACHE_HOME", memory.outside("cache").display());
        memory.set("SKC_OFFLINE", 1);
        memory.set("SKC_NOW", NOW);
        // Whoever runs the tests is not the user of their stores.
        memory.set("GIT_CONFIG_GLOBAL", memory.outside("gitconfig").display());
        memory
    }

    pub fn mounted() -> Self {
        let memory = Self::unmounted();
        memory.mount();
        memory
    }

    pub fn with_embedder() -> Self {
        let mut memory = Self::unmounted();
        memory.set("XDG_CACHE_HOME", shared_cache().display());
        memory.mount();
        memory.skc(&["wait"]);
        memory
    }

    pub fn set(&mut self, name: &'static str, value: impl ToString) {
        self.environment.push((name, value.to_string()));
    }

    pub fn mount(&self) {
        self.skc(&["mount", self.path("").to_str().unwrap()]);
    }

    /// A path beside the mount and the store.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(path)
    }

    pub fn store(&self) -> PathBuf {
        self.outside("store")
    }

    /// A path in the mount.
    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("my memory").join(path)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment.iter().cloned()).env_remove("ORT_DYLIB_PATH").current_dir(self.folder.path());
        command
    }

    pub fn try_skc(&self, arguments: &[&str]) -> Output {
        self.command(binary()).args(arguments).output().unwrap()
    }

    pub fn skc(&self, arguments: &[&str]) -> String {
        succeeded(self.try_skc(arguments))
    }

    pub fn skc_with_input(&self, arguments: &[&str], input: &str) -> String {
        let mut child = self
            .command(binary())
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        succeeded(child.wait_with_output().unwrap())
    }

    /// Starts the daemon again at another time, mounted.
    pub fn travel_to(&mut self, now: &str) {
        self.skc(&["stop"]);
        self.set("SKC_NOW", now);
        self.mount();
    }

    /// The message of a command that must fail with a hint.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.try_skc(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains("\nhint: "), "{arguments:?}: {message}");
        message
    }

    /// Runs a script from beside the mount, which is `$M`.
    pub fn shell(&self, script: &str) -> String {
        let mut bash = self.command("bash");
        bash.args(["-euo", "pipefail", "-c", script])
            .env("M", self.outside("my memory"))
            .env("HOME", self.folder.path());
        for role in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        succeeded(bash.output().unwrap())
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        write(&self.path(path), bytes);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(path))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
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

    /// Every compiled page by its path, read through the mount once all is compiled.
    pub fn pages(&self) -> BTreeMap<String, String> {
        self.skc(&["wait"]);
        let (root, mut pages) = (self.path(""), BTreeMap::new());
        let walk = ignore::WalkBuilder::new(&root)
            .standard_filters(false)
            .filter_entry(|entry| {
                entry.depth() != 1
                    || !["inbox", "scratch", "sources", "README.md", "status.md", "status.json"]
                        .iter()
                        .any(|name| entry.file_name() == *name)
            })
            .build();
        for file in walk.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
            pages.insert(path.to_owned(), self.read(path));
        }
        pages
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

    pub fn pid(&self) -> i32 {
        self.status()["pid"].as_i64().unwrap() as i32
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.try_skc(&["stop"]);
        // The mount of a daemon that was killed is still there.
        self.try_skc(&["unmount", self.path("").to_str().unwrap()]);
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

pub fn signal(pid: i32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), signal).unwrap();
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
