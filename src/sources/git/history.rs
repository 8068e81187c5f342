//! Asks git for the commits of a folder, and for who has changed each of its files.

use std::{collections::HashMap, fs, io, path::Path};

use jiff::civil::Date;

use super::{PATIENCE, git, identity_in};
use crate::model::Identity;

const MOST_COMMITS: usize = 20_000;

pub(super) struct History {
    /// By their paths within the folder that git was asked about.
    pub files: HashMap<String, Tracked>,
    /// The current branch, oldest first, as JSON Lines in which each commit is its author's turn.
    pub commits: String,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tracked {
    /// The day of its last commit, unless it has changed since.
    pub committed: Option<Date>,
    /// Someone other than the user has committed to it.
    pub is_by_others: bool,
}

/// A commit is the user's if it has a name or an address of `user`'s, or those that git would commit with in `folder`.
pub(super) fn ask(folder: &Path, git_dir: &Path, user: &Identity, with_commits: bool) -> io::Result<History> {
    let mut user = user.clone();
    user.names.extend(identity_in(folder, PATIENCE)?.names);
    let commits = if with_commits { commits(folder, &user)? } else { String::new() };
    Ok(History { files: files(folder, git_dir, &user)?, commits })
}

/// A repository with no commit yet has an empty log.
fn log(folder: &Path, options: &[&str], paths: &[&str]) -> io::Result<String> {
    let most = format!("--max-count={MOST_COMMITS}");
    git(folder, &[&["log", "-z", "--ignore-missing", &most], options, &["HEAD", "--"], paths].concat(), PATIENCE)
}

fn commits(folder: &Path, user: &Identity) -> io::Result<String> {
    let log = log(folder, &["--no-merges", "--reverse", "--abbrev=10", "--format=%h%n%an%n%ae%n%aI%n%B"], &[])?;
    let is_trailer = |line: &&str| {
        line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") || key == "Change-Id")
    };
    let line = |commit: &str| {
        let [id, name, address, time, message] = commit.splitn(5, '\n').collect::<Vec<_>>().try_into().ok()?;
        let text = message.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join("\n");
        let is_own = user.is(name) || user.is(address);
        let turn = serde_json::json!({"id": id, "speaker": name, "time": time, "text": text.trim(), "is_own": is_own});
        Some(format!("{turn}\n"))
    };
    Ok(log.split('\0').filter_map(line).collect())
}

/// What a log, newest first, tells of each file under its latest name, and how many commits it has. The first commit of a
/// shallow clone stands for all that came before it.
fn read_changes(log: &str, user: &Identity, is_shallow: bool) -> (HashMap<String, Tracked>, usize) {
    let mut files: HashMap<String, Tracked> = HashMap::new();
    let mut latest_names: HashMap<&str, &str> = HashMap::new();
    let (mut commit, mut commits) = (Tracked::default(), 0);
    let mut entries = log.split('\0').map(|entry| entry.trim_start_matches('\n')).filter(|entry| !entry.is_empty());
    while let Some(entry) = entries.next() {
        if let Some(head) = entry.strip_prefix('/') {
            let mut lines = head.lines();
            let committed = lines.next().and_then(|day| day.parse().ok());
            let authors: Vec<&str> = lines.by_ref().take(2).collect();
            let has_parent = lines.next().is_some_and(|parents| !parents.is_empty());
            let is_own = authors.iter().any(|name| user.is(name)) && (has_parent || !is_shallow);
            commit = Tracked { committed, is_by_others: !is_own };
            commits += 1;
            continue;
        }
        let Some(path) = entries.next() else { break };
        // A rename changes neither who wrote a file nor when.
        if entry == "R100" {
            let new = entries.next().unwrap_or(path);
            let latest = latest_names.remove(new).unwrap_or(new);
            latest_names.insert(path, latest);
            continue;
        }
        let latest = latest_names.get(path).unwrap_or(&path);
        files.entry((*latest).to_owned()).or_insert(commit).is_by_others |= commit.is_by_others;
    }

    (files, commits)
}

fn files(folder: &Path, git_dir: &Path, user: &Identity) -> io::Result<HashMap<String, Tracked>> {
    // `-c` lists what a merge itself has changed. No path starts with a slash, so that marks a commit. Only exact renames
    // are sought, which needs no file's content.
    let options = ["-c", "--name-status", "--find-renames=100%", "--relative", "--format=/%as%n%an%n%ae%n%p"];
    let (mut files, commits) = read_changes(&log(folder, &options, &["."])?, user, git_dir.join("shallow").exists());

    // The authors of a file are not known if it is older than the log, or comes with a merge that is under way.
    let unknown: &[&str] = match commits {
        MOST_COMMITS.. => &["ls-files", "-z"],
        _ if ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "SQUASH_MSG"]
            .iter()
            .any(|mark| git_dir.join(mark).exists()) =>
        {
            &["diff-index", "-z", "--cached", "--name-only", "--relative", "HEAD"]
        }
        _ => &[],
    };
    if !unknown.is_empty() {
        for path in git(folder, unknown, PATIENCE)?.split('\0') {
            files.entry(path.to_owned()).or_default().is_by_others = true;
        }
    }

    // Asking git what is changed could run a filter. A file that is newer than the index is taken to be.
    let index = fs::metadata(git_dir.join("index")).and_then(|index| index.modified()).ok();
    for (path, file) in &mut files {
        let saved = fs::symlink_metadata(folder.join(path)).and_then(|found| found.modified()).ok();
        file.committed.take_if(|_| saved.is_none() || saved > index);
    }
    Ok(files)
}
