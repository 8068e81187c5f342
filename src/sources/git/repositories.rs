//! Keeps git's answers about each repository.
//!
//! git is asked on a thread of its own, so a slow git holds up only the files of its repository.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{
    answer::{Answer, Question},
    worktree::{Worktree, worktree_of},
};
use crate::model::{Authorship, Identity, Source};

/// Most answers come within this time, and are worth waiting for.
const ANSWER_WAIT: Duration = Duration::from_millis(150);

pub(crate) struct Repositories {
    state: Mutex<State>,
    answered: Condvar,
    /// It is called with each folder about which there is a new answer, to ask for a rescan.
    on_answer: Box<dyn Fn(PathBuf) + Send + Sync>,
}

/// Both maps are keyed by the folder of the [`Question`].
#[derive(Default)]
struct State {
    answers: HashMap<PathBuf, Arc<Answer>>,
    /// When git was asked each question that it has yet to answer.
    pending: HashMap<PathBuf, Instant>,
}

impl State {
    fn answer_to(&self, question: &Question) -> Option<Arc<Answer>> {
        self.answers.get(&question.folder).filter(|answer| answer.satisfies(question)).cloned()
    }
}

pub(crate) enum Lookup {
    NoRepository,
    /// git has yet to answer. The folder is scanned again when it has.
    Pending,
    Answered(Arc<Answer>),
}

impl Repositories {
    pub(crate) fn new(on_answer: impl Fn(PathBuf) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), answered: Condvar::new(), on_answer: Box::new(on_answer) })
    }

    /// Returns what git says of the repository that `folder` of `source` is in. `user` is who the user says they are.
    pub(crate) fn look_up(self: &Arc<Self>, source: &Source, folder: &Path, user: &Identity) -> Lookup {
        let Some(question) = question_about(source, folder, user) else { return Lookup::NoRepository };
        let mut state = self.state.lock();
        if let Some(answer) = state.answer_to(&question) {
            return Lookup::Answered(answer);
        }
        let deadline = self.ask(&mut state, question.clone()) + ANSWER_WAIT;
        self.answered.wait_while_until(&mut state, |state| state.pending.contains_key(&question.folder), deadline);
        state.answer_to(&question).map_or(Lookup::Pending, Lookup::Answered)
    }

    /// Returns who wrote a file according to git's last answer, if there is one. git is not asked.
    pub(crate) fn last_authorship(&self, file: &Path) -> Option<Authorship> {
        let state = self.state.lock();
        if state.answers.is_empty() {
            return None;
        }
        let answer = file.ancestors().find_map(|folder| state.answers.get(folder))?;
        if answer.failure().is_some() {
            return None;
        }
        Some(answer.authorship(file))
    }

    /// Asks again about each repository that has a new commit, and drops those that are no longer followed.
    pub(crate) fn refresh(self: &Arc<Self>, user: &Identity, is_followed: impl Fn(&Path) -> bool) {
        let mut state = self.state.lock();
        state.answers.retain(|folder, answer| is_followed(folder) && answer.question.git_dir.exists());
        let outdated = state.answers.values().filter(|answer| !answer.is_current(user));
        let questions: Vec<Question> = outdated.map(|answer| answer.question.clone()).collect();
        for question in questions {
            self.ask(&mut state, Question { user: user.clone(), ..question });
        }
    }

    /// Drops every answer, since git's settings may have changed.
    pub(crate) fn clear(&self) {
        self.state.lock().answers.clear();
    }

    /// Returns the folders that git has yet to answer about.
    pub(crate) fn pending(&self) -> BTreeSet<PathBuf> {
        self.state.lock().pending.keys().cloned().collect()
    }

    /// Returns the folders about which git has failed, each with the reason.
    pub(crate) fn failures(&self) -> Vec<(PathBuf, String)> {
        let mut failures = Vec::new();
        for (folder, answer) in &self.state.lock().answers {
            if let Some(failure) = answer.failure() {
                failures.push((folder.clone(), failure.to_owned()));
            }
        }
        failures
    }

    /// Asks git, unless it is being asked about that folder already. Returns when it was asked.
    fn ask(self: &Arc<Self>, state: &mut State, question: Question) -> Instant {
        if let Some(&asked_at) = state.pending.get(&question.folder) {
            return asked_at;
        }
        let folder = question.folder.clone();
        let repositories = self.clone();
        thread::Builder::new()
            .name("git-history".into())
            .spawn(move || repositories.publish(Answer::from_git(question)))
            .expect("failed to spawn thread");
        let asked_at = Instant::now();
        state.pending.insert(folder, asked_at);
        asked_at
    }

    fn publish(&self, answer: Answer) {
        let folder = answer.question.folder.clone();
        let mut state = self.state.lock();
        state.answers.insert(folder.clone(), Arc::new(answer));
        // The rescan is asked for under the lock, so that at no moment does the folder's work look done.
        (self.on_answer)(folder.clone());
        state.pending.remove(&folder);
        self.answered.notify_all();
    }
}

/// Returns what to ask git about `folder` of `source`, or `None` if it is in no repository that counts.
fn question_about(source: &Source, folder: &Path, user: &Identity) -> Option<Question> {
    // A repository around the store is not about the notes in a built-in source.
    let ceiling = if source.name.is_built_in() { source.root.parent() } else { None };
    let Worktree { top, git_dir } = worktree_of(folder, ceiling)?;
    if source.url.is_some() {
        return None;
    }
    let folder = if top.starts_with(&source.root) { top } else { &source.root };
    Some(Question {
        folder: folder.to_owned(),
        git_dir,
        user: user.clone(),
        with_commits: top == source.root && source.only.is_none() && !source.name.is_built_in(),
    })
}
