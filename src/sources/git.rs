//! What a git repository tells: its name, its commits, and when each file was last changed.
//!
//! The user's own `git` is run, with everything switched off by which a repository's settings could start a program,
//! write a file or reach the network.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use jiff::{Timestamp, civil::Date};
use parking_lot::Mutex;

use super::stamp;
use crate::model::{DocPath, Source, Stamp};
use crate::platform::skc_mounts;

const MOST_COMMITS: &str = "--max-count=20000";

/// Where the worktree at `folder` keeps its own state.
fn git_dir(folder: &Path) -> Option<PathBuf> {
    let entry = folder.join(".git");
    match fs::metadata(&entry).ok()? {
        found if found.is_dir() => Some(entry),
        found if found.is_file() => Some(folder.join(fs::read_to_string(entry).ok()?.strip_prefix("gitdir:")?.trim())),
        _ => None,
    }
}

/// The name of the repository that `folder` is in, which is that of its main worktree.
pub fn repository_at(folder: &Path) -> Option<String> {
    let home = dirs::home_dir();
    let (top, own) = folder
        .ancestors()
        .take_while(|above| Some(*above) != home.as_deref())
        .find_map(|above| Some((above, git_dir(above)?)))?;
    let common =
        fs::read_to_string(own.join("commondir")).ok().and_then(|common| own.join(common.trim()).canonicalize().ok());
    let main = common.as_deref().map_or(Some(top), |common| {
        if common.file_name()?.to_str()?.starts_with('.') { common.parent() } else { Some(common) }
    })?;
    Some(main.file_name()?.to_string_lossy().trim_end_matches(".git").to_owned())
}

/// The project of an agent's working folder, which may be on another machine or long gone.
pub fn project_at(folder: &str) -> Option<String> {
    let path = Path::new(folder);
    let may_look = path.is_absolute()
        && !path.components().any(|part| part.as_os_str() == "..")
        && !skc_mounts().iter().any(|mount| path.starts_with(mount));
    let by_name = || {
        let outer = ["/.claude/worktrees/", "/.worktrees/"]
            .iter()
            .fold(folder, |folder, inner| folder.split(inner).next().unwrap_or(folder));
        let names: Vec<&str> = outer.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
        let is_home = matches!(names[..], ["root"] | ["home" | "Users", _] | [_, "Users", _]);
        names.last().filter(|_| !is_home).map(|name| (*name).to_owned())
    };
    may_look.then(|| repository_at(path)).flatten().or_else(by_name)
}

/// Changes with each commit, checkout and reset. `None` if `root` is not the top of a worktree that has a commit.
pub fn history_stamp(root: &Path) -> Option<Option<Stamp>> {
    let own = git_dir(root)?;
    ["logs/HEAD", "reftable/tables.list"]
        .iter()
        .find_map(|file| fs::metadata(own.join(file)).ok())
        .map(|metadata| stamp(&metadata))
}

fn git(root: &Path, arguments: &[&str]) -> io::Result<String> {
    let settings = [
        "core.fsmonitor=false",
        "log.showSignature=false",
        "core.hooksPath=/dev/null",
        "protocol.allow=never",
        "i18n.logOutputEncoding=UTF-8",
    ];
    let mut command = Command::new("git");
    command
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(["--no-pager", "--no-optional-locks", "-C"])
        .arg(root)
        .args(arguments);
    // The daemon may have been started from a git hook, which names its own repository.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        command.env_remove(name);
    }
    let output = command
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| io::Error::other(format!("git can't be run: {error}")))?;
    let complaint = || {
        io::Error::other(format!(
            "git says: {}",
            String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default()
        ))
    };
    if output.status.success() { Ok(String::from_utf8_lossy(&output.stdout).into_owned()) } else { Err(complaint()) }
}

/// The current branch, oldest first, as a plain conversation in which each commit is its author's turn.
pub(super) fn commits(root: &Path) -> io::Result<String> {
    let log = git(
        root,
        &[
            "log",
            "-z",
            "--no-merges",
            "--reverse",
            MOST_COMMITS,
            "--abbrev=10",
            "--format=%h%n%an%n%aI%n%B",
            "HEAD",
            "--",
        ],
    )?;
    let line = |commit: &str| {
        let [id, speaker, time, message] = commit.splitn(4, '\n').collect::<Vec<_>>().try_into().ok()?;
        let is_trailer = |line: &&str| {
            line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") || key == "Change-Id")
        };
        let text = message.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join("\n");
        Some(format!("{}\n", serde_json::json!({"id": id, "speaker": speaker, "time": time, "text": text.trim()})))
    };
    Ok(log.split('\0').filter_map(line).collect())
}

/// The day of the last commit to each file, since a checkout gives them all the same mtime.
#[derive(Default)]
pub struct CommitDates(Mutex<HashMap<PathBuf, Arc<Dated>>>);

struct Dated {
    asked: Timestamp,
    /// Of the files that had no other change then.
    files: HashMap<String, Date>,
}

impl CommitDates {
    /// `None` for a file that is not committed as it was `saved`. One that is saved after git was asked goes by its mtime.
    pub(super) fn of(&self, source: &Source, path: &DocPath, saved: Timestamp) -> Option<Date> {
        let ask = || Arc::new(Dated { asked: Timestamp::now(), files: committed(&source.root).unwrap_or_default() });
        let dated =
            source.repository.as_ref().map(|_| self.0.lock().entry(source.root.clone()).or_insert_with(ask).clone())?;
        dated.files.get(path.relative()).copied().filter(|_| saved < dated.asked)
    }

    pub fn forget(&self, root: &Path) {
        self.0.lock().remove(root);
    }
}

fn committed(root: &Path) -> io::Result<HashMap<String, Date>> {
    let log = git(
        root,
        &["log", "-z", "--name-only", "--no-renames", "--relative", MOST_COMMITS, "--format=/%as", "HEAD", "--", "."],
    )?;
    let (mut files, mut date) = (HashMap::new(), None);
    for entry in log.split('\0').map(|entry| entry.trim_start_matches('\n')) {
        match entry.strip_prefix('/') {
            Some(day) => date = day.parse().ok(),
            None if files.contains_key(entry) => {}
            None => files.extend(date.map(|date| (entry.to_owned(), date))),
        }
    }
    // Asking git what is changed could run a filter. A file that is newer than the index is taken to be.
    let index = root
        .ancestors()
        .find_map(git_dir)
        .map_or(Ok(None), |own| fs::metadata(own.join("index")).and_then(|index| index.modified()).map(Some))?;
    files.retain(|path, _| {
        fs::symlink_metadata(root.join(path)).and_then(|file| file.modified()).is_ok_and(|saved| Some(saved) <= index)
    });
    Ok(files)
}
