//! Notes for the writer, and the read-your-writes barrier.
//!
//! Each changed path is a numbered *mark*. The writer says up to which mark it has published, and a reader waits
//! for the last mark made before it came.

use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
    sync::mpsc::Sender,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use super::{EmbedderState, embedding::Embedded};
use crate::store::Change;

/// An editor's save is several steps. They are left to finish, unless a reader is waiting.
const QUIET: Duration = Duration::from_millis(100);
/// A file that never goes quiet is compiled this often.
const LONGEST_DELAY: Duration = Duration::from_millis(600);

pub(super) enum Command {
    /// What does not come from reading a file.
    Record(Vec<Change>, Sender<Result<()>>),
    Purge(super::purging::Purge, Sender<Result<()>>),
    Rebuild(Sender<Result<()>>),
    CheckRoots(Sender<Result<()>>),
    Embedder(EmbedderState),
    Vectors(Vec<Embedded>),
    Stop,
}

/// Paths on disk where something may have changed.
#[derive(Default)]
pub(super) struct Marks {
    pub paths: BTreeSet<PathBuf>,
    pub everything: bool,
    /// The number of the last.
    pub last: u64,
}

#[derive(Default)]
pub(super) struct Mailbox {
    state: Mutex<State>,
    for_writer: Condvar,
    for_readers: Condvar,
}

#[derive(Default)]
struct State {
    commands: VecDeque<Command>,
    marks: Marks,
    /// When the first and the last of the waiting marks were made.
    marked: Option<(Instant, Instant)>,
    wanted: u64,
    published: u64,
    failing: bool,
}

impl Mailbox {
    pub fn send(&self, command: Command) {
        self.state.lock().commands.push_back(command);
        self.for_writer.notify_one();
    }

    pub fn mark(&self, path: PathBuf) {
        self.add_mark(|state| state.marks.paths.extend([path]));
    }

    pub fn mark_everything(&self) {
        self.add_mark(|state| (state.marks.everything, state.wanted) = (true, state.marks.last));
        self.for_writer.notify_one();
    }

    fn add_mark(&self, add: impl FnOnce(&mut State)) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        state.marks.last += 1;
        add(&mut state);
        match &mut state.marked {
            Some((_, last)) => *last = now,
            None => {
                state.marked = Some((now, now));
                self.for_writer.notify_one();
            }
        }
    }

    /// How many marked paths are not yet in a snapshot or its backlog. While any is being looked at, at least one.
    pub fn pending(&self) -> usize {
        let state = self.state.lock();
        state.marks.paths.len().max(usize::from(state.published < state.marks.last))
    }

    /// Whether the marks made so far were published in time.
    pub fn flush(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        let last = state.marks.last;
        if state.published < last {
            state.wanted = last;
            self.for_writer.notify_one();
            self.for_readers.wait_while_for(&mut state, |state| state.published < last && !state.failing, patience);
        }
        state.published >= last
    }

    /// Waits until there is something for the writer to do, or until `deadline`. It takes marks only if it `can_scan`.
    pub fn receive(&self, deadline: Instant, can_scan: bool) -> (VecDeque<Command>, Option<Marks>) {
        let mut state = self.state.lock();
        loop {
            let now = Instant::now();
            let is_wanted = state.wanted > state.published;
            let due = state
                .marked
                .filter(|_| can_scan)
                .map(|(first, last)| if is_wanted { now } else { (last + QUIET).min(first + LONGEST_DELAY) });
            let marks = due.filter(|&due| due <= now).map(|_| {
                let last = state.marks.last;
                state.marked = None;
                std::mem::replace(&mut state.marks, Marks { last, ..Marks::default() })
            });
            if marks.is_some() || !state.commands.is_empty() || now >= deadline {
                return (std::mem::take(&mut state.commands), marks);
            }
            self.for_writer.wait_until(&mut state, due.map_or(deadline, |due| due.min(deadline)));
        }
    }

    pub fn set_published(&self, mark: u64) {
        let mut state = self.state.lock();
        (state.published, state.failing) = (mark, false);
        self.for_readers.notify_all();
    }

    /// Lets readers go at once, until something is published again.
    pub fn set_failing(&self) {
        self.state.lock().failing = true;
        self.for_readers.notify_all();
    }
}
