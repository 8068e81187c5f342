//! Keeps git's answers about each repository. git is asked on a thread of its own, so a slow one holds up only the files
//! of its repository.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use jiff::{Timestamp, civil::Date};
use parking_lot::{Condvar, Mutex};

use super::{
    head_log,
    history::{self, History},
    worktree_of,
};
use crate::model::{Authorship, Identity, Source};

/// Most answers come within this, and are worth waiting for.
const MOMENT: Duration = Duration::from_millis(150);
/// A checkout that is under way is given this long to finish.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(300);

pub(crate) struct Repositories {
    state: Mutex<State>,
    answered: Condvar,
    /// Told of each folder about which there is a new answer.
    on_answer: Box<dyn Fn(PathBuf) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// By the folder that git was asked about: the top of a worktree, or a source that is a part of one.
    answers: HashMap<PathBuf, Arc<Answer>>,
    /// With when each was asked.
    asking: HashMap<PathBuf, Instant>,
}

pub(crate) enum Lookup {
    NoRepository,
    /// git has yet to answer. Its folder is looked at again when it has.
    Pending,
    Answered(Arc<Answer>),
}

/// What is asked of git.
#[derive(Clone)]
struct Question {
    folder: PathBuf,
    git_dir: PathBuf,
    user: Identity,
    with_commits: bool,
}

pub(crate) struct Answer {
    question: Question,
    asked: Timestamp,
    head: Option<(u64, SystemTime)>,
    /// When the lock that git holds during a checkout was taken, if one was left behind.
    lock: Option<SystemTime>,
    history: Result<History, String>,
}

impl Answer {
    /// Where git has failed, nobody can say that the user wrote the file.
    pub(crate) fn authorship(&self, file: &Path) -> Authorship {
        let is_by_others = self.history.is_err() || self.tracked(file).is_some_and(|tracked| tracked.is_by_others);
        if is_by_others { Authorship::Others } else { Authorship::Own }
    }

    /// The day of the last commit to a file, since a checkout gives them all the same mtime. `None` for a file that is
    /// not committed as it was `saved`.
    pub(crate) fn date(&self, file: &Path, saved: Timestamp) -> Option<Date> {
        self.tracked(file)?.committed.filter(|_| saved < self.asked)
    }

    pub(crate) fn commits(&self) -> Result<&str, &str> {
        self.history.as_ref().map(|history| history.commits.as_str()).map_err(String::as_str)
    }

    fn tracked(&self, file: &Path) -> Option<&history::Tracked> {
        self.history.as_ref().ok()?.files.get(file.strip_prefix(&self.question.folder).ok()?.to_str()?)
    }

    fn is_current(&self, user: &Identity) -> bool {
        let git_dir = &self.question.git_dir;
        let is_due = self.history.is_err() && self.asked + RETRY_AFTER < Timestamp::now();
        !is_due && self.question.user == *user && self.head == head_of(git_dir)
    }
}

fn head_of(git_dir: &Path) -> Option<(u64, SystemTime)> {
    let file = head_log(git_dir).or_else(|| fs::metadata(git_dir.join("index")).ok())?;
    Some((file.len(), file.modified().ok()?))
}

fn lock_of(git_dir: &Path) -> Option<SystemTime> {
    fs::metadata(git_dir.join("index.lock")).and_then(|lock| lock.modified()).ok()
}

impl Repositories {
    pub(crate) fn new(on_answer: impl Fn(PathBuf) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), answered: Condvar::new(), on_answer: Box::new(on_answer) })
    }

    /// What git says of the repository that `folder` of `source` is in. `user` is who the user has said that they are.
    pub(crate) fn look_up(self: &Arc<Self>, source: &Source, folder: &Path, user: &Identity) -> Lookup {
        let ceiling = source.root.parent().filter(|_| source.name.is_built_in());
        let Some((top, git_dir)) = worktree_of(folder, ceiling).filter(|_| source.url.is_none()) else {
            return Lookup::NoRepository;
        };
        let question = Question {
            folder: if top.starts_with(&source.root) { top } else { &source.root }.to_owned(),
            git_dir,
            user: user.clone(),
            with_commits: top == source.root && source.only.is_none() && !source.name.is_built_in(),
        };
        let is_usable = |answer: &&Arc<Answer>| {
            let is_checking_out = lock_of(&question.git_dir).is_some_and(|lock| Some(lock) != answer.lock);
            answer.is_current(user) && !is_checking_out && answer.question.with_commits >= question.with_commits
        };
        let mut state = self.state.lock();
        if let Some(answer) = state.answers.get(&question.folder).filter(is_usable) {
            return Lookup::Answered(answer.clone());
        }
        let deadline = self.ask(&mut state, question.clone()) + MOMENT;
        self.answered.wait_while_until(&mut state, |state| state.asking.contains_key(&question.folder), deadline);
        state.answers.get(&question.folder).filter(is_usable).cloned().map_or(Lookup::Pending, Lookup::Answered)
    }

    /// Who wrote a file by git's last answer, if there is one. git is not asked.
    pub(crate) fn last_authorship(&self, file: &Path) -> Option<Authorship> {
        let state = self.state.lock();
        if state.answers.is_empty() {
            return None;
        }
        let answer = file.ancestors().find_map(|folder| state.answers.get(folder))?;
        answer.history.is_ok().then(|| answer.authorship(file))
    }

    /// Asks again about each repository that has a new commit. One that is not `followed` is dropped.
    pub(crate) fn refresh(self: &Arc<Self>, user: &Identity, followed: impl Fn(&Path) -> bool) {
        let mut state = self.state.lock();
        state.answers.retain(|folder, answer| followed(folder) && answer.question.git_dir.exists());
        let outdated = state.answers.values().filter(|answer| !answer.is_current(user));
        for question in outdated.map(|answer| answer.question.clone()).collect::<Vec<_>>() {
            self.ask(&mut state, Question { user: user.clone(), ..question });
        }
    }

    /// Drops every answer, since git's settings may have changed.
    pub(crate) fn clear(&self) {
        self.state.lock().answers.clear();
    }

    /// The folders that git has yet to answer about.
    pub(crate) fn pending(&self) -> BTreeSet<PathBuf> {
        self.state.lock().asking.keys().cloned().collect()
    }

    /// The folders about which git has failed, each with why.
    pub(crate) fn failures(&self) -> Vec<(PathBuf, String)> {
        let failure =
            |(folder, answer): (&PathBuf, &Arc<Answer>)| Some((folder.clone(), answer.history.as_ref().err()?.clone()));
        self.state.lock().answers.iter().filter_map(failure).collect()
    }

    /// Gives when git was asked, which is earlier if it is being asked already.
    fn ask(self: &Arc<Self>, state: &mut State, question: Question) -> Instant {
        *state.asking.entry(question.folder.clone()).or_insert_with(|| {
            let repositories = self.clone();
            thread::spawn(move || repositories.answer(question));
            Instant::now()
        })
    }

    fn answer(&self, question: Question) {
        let is_recent = |lock: SystemTime| lock.elapsed().is_ok_and(|age| age < LONGEST_CHECKOUT);
        let started = Instant::now();
        while lock_of(&question.git_dir).is_some_and(is_recent) && started.elapsed() < LONGEST_CHECKOUT {
            thread::sleep(Duration::from_millis(50));
        }
        let (asked, head, lock) = (Timestamp::now(), head_of(&question.git_dir), lock_of(&question.git_dir));
        let history = history::ask(&question.folder, &question.git_dir, &question.user, question.with_commits);
        let history = history.map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned());

        let folder = question.folder.clone();
        let mut state = self.state.lock();
        state.answers.insert(folder.clone(), Arc::new(Answer { question, asked, head, lock, history }));
        // The folder is marked under the lock, so that at no moment does its work look done.
        (self.on_answer)(folder.clone());
        state.asking.remove(&folder);
        self.answered.notify_all();
    }
}
