//! A worker whose jobs are documents for a slow model. A document waits only once, and one that fails is tried again later.

use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    engine::{
        panics::catch_panic,
        worker::{Backoff, Priority, Scheduling, Threads, Worker},
    },
    error::Error,
    model::DocPath,
    pages,
};

const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(256);

pub(super) struct DocumentQueue {
    worker: Worker<DocPath>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The documents that are waiting. The worker's queue may also hold stale copies of others, which are passed over.
    waiting: FxHashMap<DocPath, Priority>,
    in_hand: usize,
    /// Why the last document failed, if it did.
    failure: Option<String>,
}

impl DocumentQueue {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { worker: Worker::new(name), state: Mutex::default() }
    }

    pub(crate) fn threads(&self) -> &Threads {
        self.worker.threads()
    }

    pub(crate) fn add(&self, path: DocPath, priority: Priority) {
        self.add_locked(&mut self.state.lock(), path, priority);
    }

    fn add_locked(&self, state: &mut State, path: DocPath, priority: Priority) {
        let is_waiting = state.waiting.get(&path).is_some_and(|own| *own == priority || *own == Priority::Urgent);
        if !is_waiting {
            state.waiting.insert(path.clone(), priority);
            self.worker.push(priority, path);
        }
    }

    /// Reads one document after another until it is stopped. One that fails goes to the end of the queue.
    pub(crate) fn run(&self, scheduling: Scheduling, mut read: impl FnMut(&DocPath) -> Result<()>) {
        self.worker.for_each_with_backoff(Backoff::new(FIRST_RETRY, LONGEST_RETRY), |path| {
            let Some(path) = self.worker.if_turn_of(scheduling, path).filter(|path| self.take(path)) else {
                return Ok(());
            };
            let outcome = catch_panic(|| read(&path));
            let mut state = self.state.lock();
            state.in_hand -= 1;
            state.failure = outcome.as_ref().err().map(describe);
            if outcome.is_err() {
                self.add_locked(&mut state, path, Priority::Bulk);
            }
            outcome
        });
    }

    /// False if the document is no longer waiting.
    fn take(&self, path: &DocPath) -> bool {
        let mut state = self.state.lock();
        let was_waiting = state.waiting.remove(path).is_some();
        state.in_hand += usize::from(was_waiting);
        was_waiting
    }

    /// How many documents are yet to be read. None count while the model is failing, since nobody should wait for them.
    pub(crate) fn pending(&self) -> usize {
        let state = self.state.lock();
        if state.failure.is_some() { 0 } else { state.waiting.len() + state.in_hand }
    }

    /// Why the model is failing, and how many documents are unread because of it.
    pub(crate) fn failure(&self) -> Option<String> {
        let state = self.state.lock();
        let unread = pages::count(state.waiting.len() + state.in_hand, "document");
        Some(format!("{} ({unread} unread)", state.failure.as_ref()?))
    }

    /// Ends the pause after a failure, because its cause may be gone.
    pub(crate) fn retry_now(&self) {
        self.state.lock().failure = None;
        self.threads().retry_now();
    }
}

fn describe(error: &anyhow::Error) -> String {
    error.downcast_ref::<Error>().map_or_else(|| format!("{error:#}"), Error::with_hint)
}
