//! Holds what git said about one folder, and tells when that is out of date.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use jiff::{Timestamp, civil::Date};

use super::{
    history::{self, History, TrackedFile},
    worktree::head_log,
};
use crate::model::{Authorship, Identity};

/// A checkout that is under way is given this long to finish.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(5);
const CHECKOUT_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// After a failure, git is asked again once this much time has passed.
const RETRY_AFTER: Duration = Duration::from_secs(300);

pub(crate) struct Answer {
    pub(super) question: Question,
    asked_at: Timestamp,
    head: Option<HeadState>,
    /// When the lock that git holds during a checkout was taken, if one was left behind.
    abandoned_lock: Option<SystemTime>,
    /// The history, or the first line of git's error.
    history: Result<History, String>,
}

/// What is asked of git.
#[derive(Clone)]
pub(super) struct Question {
    /// The top of a worktree, or the root of a source that is a part of one.
    pub folder: PathBuf,
    pub git_dir: PathBuf,
    pub user: Identity,
    /// Whether the messages of the commits are wanted too.
    pub with_commits: bool,
}

/// The size and the mtime of a file that changes whenever `HEAD` moves.
#[derive(PartialEq)]
struct HeadState {
    bytes: u64,
    modified: SystemTime,
}

impl Answer {
    /// Runs git, which may take long.
    pub(super) fn from_git(question: Question) -> Self {
        wait_for_checkout(&question.git_dir);
        let asked_at = Timestamp::now();
        let head = head_state(&question.git_dir);
        let abandoned_lock = index_lock_time(&question.git_dir);
        let history = history::read(&question.folder, &question.git_dir, &question.user, question.with_commits)
            .map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned());
        Self { question, asked_at, head, abandoned_lock, history }
    }

    /// If git has failed, nobody can say that the user wrote the file, so it counts as written by others.
    pub(crate) fn authorship(&self, file: &Path) -> Authorship {
        let is_by_others = self.history.is_err() || self.tracked(file).is_some_and(|tracked| tracked.is_by_others);
        if is_by_others { Authorship::Others } else { Authorship::Own }
    }

    /// Returns the day of the last commit to a file, which says more than its mtime since a checkout gives all files
    /// the same one. It is `None` for a file that has changed since that commit, or since git was asked.
    pub(crate) fn date(&self, file: &Path, mtime: Timestamp) -> Option<Date> {
        if mtime >= self.asked_at {
            return None;
        }
        self.tracked(file)?.committed
    }

    /// Returns the commits as JSON Lines, or why git could not list them.
    pub(crate) fn commits(&self) -> Result<&str, &str> {
        match &self.history {
            Ok(history) => Ok(&history.commits),
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn failure(&self) -> Option<&str> {
        self.commits().err()
    }

    /// Whether this answer will do for `question`, so that git need not be asked.
    pub(super) fn satisfies(&self, question: &Question) -> bool {
        let lock = index_lock_time(&question.git_dir);
        let is_checking_out = lock.is_some() && lock != self.abandoned_lock;
        let lacks_commits = question.with_commits && !self.question.with_commits;
        self.is_current(&question.user) && !is_checking_out && !lacks_commits
    }

    pub(super) fn is_current(&self, user: &Identity) -> bool {
        let is_retry_due = self.history.is_err() && self.asked_at + RETRY_AFTER < Timestamp::now();
        !is_retry_due && self.question.user == *user && self.head == head_state(&self.question.git_dir)
    }

    fn tracked(&self, file: &Path) -> Option<&TrackedFile> {
        let history = self.history.as_ref().ok()?;
        let relative = file.strip_prefix(&self.question.folder).ok()?;
        history.files.get(relative.to_str()?)
    }
}

fn wait_for_checkout(git_dir: &Path) {
    let is_recent = |lock: SystemTime| lock.elapsed().is_ok_and(|age| age < LONGEST_CHECKOUT);
    let started = Instant::now();
    while index_lock_time(git_dir).is_some_and(is_recent) && started.elapsed() < LONGEST_CHECKOUT {
        thread::sleep(CHECKOUT_POLL_INTERVAL);
    }
}

fn head_state(git_dir: &Path) -> Option<HeadState> {
    let metadata = head_log(git_dir).or_else(|| fs::metadata(git_dir.join("index")).ok())?;
    Some(HeadState { bytes: metadata.len(), modified: metadata.modified().ok()? })
}

/// Returns when git locked its index, if it is locked.
fn index_lock_time(git_dir: &Path) -> Option<SystemTime> {
    fs::metadata(git_dir.join("index.lock")).and_then(|lock| lock.modified()).ok()
}
