//! Asks git for the commits of a folder, and for who has changed each of its files.

use std::{collections::HashMap, fs, io, path::Path, time::SystemTime};

use jiff::civil::Date;
use serde_json::json;

use super::{
    command::{IDLE_TIMEOUT, git},
    identity::identity_in,
};
use crate::model::Identity;

const MOST_COMMITS: usize = 20_000;
/// git keeps one of these files while a merge, a cherry-pick or a rebase is under way.
const MERGE_STATE_FILES: [&str; 4] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "SQUASH_MSG"];
/// The status that git gives a file which was renamed and not changed.
const EXACT_RENAME: &str = "R100";

pub(super) struct History {
    /// The keys are paths within the folder that git was asked about.
    pub files: HashMap<String, TrackedFile>,
    /// The current branch, oldest first, as JSON Lines in which each commit is its author's turn.
    pub commits: String,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TrackedFile {
    /// The day of its last commit, unless it has changed since.
    pub committed: Option<Date>,
    /// Someone other than the user has committed to it.
    pub is_by_others: bool,
}

/// What a log of changed files says.
struct ChangeLog {
    /// Each file is under its latest name.
    files: HashMap<String, TrackedFile>,
    commit_count: usize,
}

/// A commit counts as the user's if it has one of `user`'s names or addresses, or one that git would commit with in
/// `folder`.
pub(super) fn read(folder: &Path, git_dir: &Path, user: &Identity, with_commits: bool) -> io::Result<History> {
    let mut user = user.clone();
    user.names.extend(identity_in(folder, IDLE_TIMEOUT)?.names);
    let commits = if with_commits { commits(folder, &user)? } else { String::new() };
    let files = tracked_files(folder, git_dir, &user)?;
    Ok(History { files, commits })
}

/// Runs `git log`. A repository with no commit yet has an empty log.
fn log(folder: &Path, options: &[&str], paths: &[&str]) -> io::Result<String> {
    let max_count = format!("--max-count={MOST_COMMITS}");
    let arguments = [&["log", "-z", "--ignore-missing", &max_count], options, &["HEAD", "--"], paths].concat();
    git(folder, &arguments, IDLE_TIMEOUT)
}

fn commits(folder: &Path, user: &Identity) -> io::Result<String> {
    let log = log(folder, &["--no-merges", "--reverse", "--abbrev=10", "--format=%h%n%an%n%ae%n%aI%n%B"], &[])?;
    Ok(log.split('\0').filter_map(|commit| commit_as_turn(commit, user)).collect())
}

/// Turns one entry of the log into a line of JSON.
fn commit_as_turn(commit: &str, user: &Identity) -> Option<String> {
    let fields: Vec<&str> = commit.splitn(5, '\n').collect();
    let [id, name, address, time, message] = fields[..] else { return None };
    let text = message.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join("\n");
    let is_own = user.is(name) || user.is(address);
    let turn = json!({"id": id, "speaker": name, "time": time, "text": text.trim(), "is_own": is_own});
    Some(format!("{turn}\n"))
}

/// Whether a line of a message is bookkeeping, such as `Signed-off-by: Ana`.
fn is_trailer(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") || key == "Change-Id")
}

fn tracked_files(folder: &Path, git_dir: &Path, user: &Identity) -> io::Result<HashMap<String, TrackedFile>> {
    // `-c` lists what a merge itself has changed. No path starts with a slash, so a slash starts a commit's header.
    // Only exact renames are sought, which needs no file's content.
    let options = ["-c", "--name-status", "--find-renames=100%", "--relative", "--format=/%as%n%an%n%ae%n%p"];
    let log = log(folder, &options, &["."])?;
    let is_shallow = git_dir.join("shallow").exists();
    let ChangeLog { mut files, commit_count } = parse_change_log(&log, user, is_shallow);

    if let Some(paths) = files_of_unknown_authors(folder, git_dir, commit_count)? {
        for path in paths.split('\0') {
            files.entry(path.to_owned()).or_default().is_by_others = true;
        }
    }

    // Asking git what is changed could run a filter, so a file that is newer than the index is taken to be changed.
    let index_mtime = fs::metadata(git_dir.join("index")).and_then(|index| index.modified()).ok();
    for (path, file) in &mut files {
        let mtime = mtime_of(&folder.join(path));
        if mtime.is_none() || mtime > index_mtime {
            file.committed = None;
        }
    }
    Ok(files)
}

fn mtime_of(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// Lists the files whose authors the log does not tell, with a NUL after each. Any file may be older than a log that
/// was cut short, and the files that come with an unfinished merge are not in the log yet.
fn files_of_unknown_authors(folder: &Path, git_dir: &Path, commit_count: usize) -> io::Result<Option<String>> {
    let arguments: &[&str] = if commit_count >= MOST_COMMITS {
        &["ls-files", "-z"]
    } else if MERGE_STATE_FILES.iter().any(|name| git_dir.join(name).exists()) {
        &["diff-index", "-z", "--cached", "--name-only", "--relative", "HEAD"]
    } else {
        return Ok(None);
    };
    git(folder, arguments, IDLE_TIMEOUT).map(Some)
}

/// Reads a log that has the newest commit first. After each commit's header come a status and a path for each file
/// that it changed, or a status and two paths for a rename.
fn parse_change_log(log: &str, user: &Identity, is_shallow: bool) -> ChangeLog {
    let mut files: HashMap<String, TrackedFile> = HashMap::new();
    let mut latest_names: HashMap<&str, &str> = HashMap::new();
    let mut commit = TrackedFile::default();
    let mut commit_count = 0;
    let mut entries = log.split('\0').map(|entry| entry.trim_start_matches('\n')).filter(|entry| !entry.is_empty());
    while let Some(entry) = entries.next() {
        if let Some(header) = entry.strip_prefix('/') {
            commit = parse_commit_header(header, user, is_shallow);
            commit_count += 1;
            continue;
        }
        let Some(path) = entries.next() else { break };
        // A rename changes neither who wrote a file nor when.
        if entry == EXACT_RENAME {
            let new_path = entries.next().unwrap_or(path);
            let latest_name = latest_names.remove(new_path).unwrap_or(new_path);
            latest_names.insert(path, latest_name);
            continue;
        }
        let latest_name = latest_names.get(path).copied().unwrap_or(path);
        let file = files.entry(latest_name.to_owned()).or_insert(commit);
        file.is_by_others |= commit.is_by_others;
    }
    ChangeLog { files, commit_count }
}

/// Returns what a commit says of each file that it changed. The header's lines are the day, the author's name, the
/// author's address and the parents.
fn parse_commit_header(header: &str, user: &Identity, is_shallow: bool) -> TrackedFile {
    let mut lines = header.lines();
    let committed = lines.next().and_then(|day| day.parse().ok());
    let name_and_address: Vec<&str> = lines.by_ref().take(2).collect();
    let has_parent = lines.next().is_some_and(|parents| !parents.is_empty());
    // The first commit of a shallow clone stands for all that came before it, whoever wrote that.
    let is_own = name_and_address.iter().any(|name| user.is(name)) && (has_parent || !is_shallow);
    TrackedFile { committed, is_by_others: !is_own }
}
