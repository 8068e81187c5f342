//! The paths on disk that are waiting for the writer, and the barrier that lets a reader wait for them.
//!
//! Each change gets the next number. The writer says up to which number it has published, and a reader waits for the number
//! of the last change before it came.

use std::{
    collections::BTreeSet,
    mem,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::writer_messages::Command;
use crate::engine::worker::{Priority, Worker};

/// An editor's save takes several steps. The writer lets them finish, unless a reader is waiting.
const QUIET: Duration = Duration::from_millis(100);
/// Once a file has been written and closed, only the last steps of a save can follow.
const QUIET_AFTER_CLOSE: Duration = Duration::from_millis(15);
/// A file that never goes quiet is read this often.
const LONGEST_DELAY: Duration = Duration::from_millis(600);

/// Where something may have changed.
#[derive(Default)]
pub(super) struct Changes {
    pub paths: BTreeSet<PathBuf>,
    pub everything: bool,
    /// The number of the last of these changes.
    pub last: u64,
}

pub(super) struct ChangedPaths {
    writer: Arc<Worker<Command>>,
    state: Mutex<State>,
    progressed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Changes,
    /// When the first of the waiting changes was noted, and when the last has had its quiet.
    noted: Option<(Instant, Instant)>,
    /// The highest number that somebody is waiting for.
    wanted: u64,
    published: u64,
    is_writer_failing: bool,
}

impl State {
    /// When the writer should take the waiting changes. `None` if there are none.
    fn due(&self) -> Option<Instant> {
        let (first, quiet) = self.noted?;
        let is_wanted = self.wanted > self.published;
        Some(if is_wanted { first } else { quiet.min(first + LONGEST_DELAY) })
    }

    /// Counts a change that needs this much quiet, and tells whether the changes are due sooner than before.
    fn count_change(&mut self, quiet: Duration) -> bool {
        let now = Instant::now();
        let before = self.noted;
        self.waiting.last += 1;
        self.noted = Some((before.map_or(now, |(first, _)| first), now + quiet));
        before.is_none_or(|(_, due)| now + quiet < due)
    }
}

impl ChangedPaths {
    pub(crate) fn new(writer: Arc<Worker<Command>>) -> Self {
        Self { writer, state: Mutex::default(), progressed: Condvar::new() }
    }

    pub(crate) fn add(&self, path: PathBuf) {
        self.add_with_quiet(path, QUIET);
    }

    /// Notes a file that was written and closed.
    pub(crate) fn add_closed(&self, path: PathBuf) {
        self.add_with_quiet(path, QUIET_AFTER_CLOSE);
    }

    fn add_with_quiet(&self, path: PathBuf, quiet: Duration) {
        let mut state = self.state.lock();
        state.waiting.paths.insert(path);
        if state.count_change(quiet) {
            self.wake_writer();
        }
    }

    pub(crate) fn add_everything(&self) {
        let mut state = self.state.lock();
        state.waiting.everything = true;
        state.count_change(QUIET);
        state.wanted = state.waiting.last;
        self.wake_writer();
    }

    pub(crate) fn pending(&self) -> usize {
        let state = self.state.lock();
        let is_behind = state.published < state.waiting.last;
        state.waiting.paths.len().max(usize::from(is_behind))
    }

    /// Waits for the changes that were noted so far, and tells whether they were published in time.
    pub(crate) fn flush(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        let last = state.waiting.last;
        if state.published < last {
            state.wanted = last;
            self.wake_writer();
            let is_pending = |state: &mut State| state.published < last && !state.is_writer_failing;
            self.progressed.wait_while_for(&mut state, is_pending, patience);
        }
        state.published >= last
    }

    pub(crate) fn due(&self) -> Option<Instant> {
        self.state.lock().due()
    }

    pub(crate) fn take_if_due(&self) -> Option<Changes> {
        let mut state = self.state.lock();
        if state.due()? > Instant::now() {
            return None;
        }
        state.noted = None;
        let none = Changes { last: state.waiting.last, ..Changes::default() };
        Some(mem::replace(&mut state.waiting, none))
    }

    pub(crate) fn set_published(&self, number: u64) {
        let mut state = self.state.lock();
        state.published = number;
        state.is_writer_failing = false;
        self.progressed.notify_all();
    }

    /// Lets readers go at once, until something is published again.
    pub(crate) fn set_writer_failing(&self) {
        self.state.lock().is_writer_failing = true;
        self.progressed.notify_all();
    }

    fn wake_writer(&self) {
        self.writer.push(Priority::Urgent, Command::Wake);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_makes_changes_due_and_passes_only_once_they_are_published() {
        let changed = ChangedPaths::new(Arc::new(Worker::new("writer")));
        changed.add("a.md".into());
        changed.add("a.md".into());
        assert!(!changed.flush(Duration::ZERO));

        let changes = changed.take_if_due().unwrap();
        assert_eq!((changes.paths.len(), changed.pending()), (1, 1));
        changed.set_published(changes.last);
        assert!(changed.flush(Duration::ZERO));

        changed.add("b.md".into());
        changed.set_writer_failing();
        assert!(!changed.flush(Duration::MAX), "nobody waits for a writer that is failing");
    }
}
