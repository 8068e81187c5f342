//! Documents that wait for a slow model, and how that is going.

use std::{collections::BTreeSet, time::Duration};

use parking_lot::{Condvar, Mutex};

use crate::model::DocPath;

#[derive(Default)]
pub(super) struct Chores {
    state: Mutex<State>,
    signal: Condvar,
}

#[derive(Default)]
struct State {
    waiting: BTreeSet<DocPath>,
    /// Small changes, which go first.
    recent: BTreeSet<DocPath>,
    in_hand: usize,
    failure: Option<String>,
    is_woken: bool,
    stopped: bool,
}

impl Chores {
    pub fn add(&self, paths: impl IntoIterator<Item = DocPath>, is_recent: bool) {
        let mut state = self.state.lock();
        if is_recent { &mut state.recent } else { &mut state.waiting }.extend(paths);
        self.signal.notify_all();
    }

    /// Does one after another until it is stopped. After a failure it pauses, longer each time, and tries that one last.
    pub fn work(&self, mut chore: impl FnMut(&DocPath) -> anyhow::Result<()>) {
        let (mut state, mut failures, mut after) = (self.state.lock(), 0, DocPath::least());
        loop {
            self.signal
                .wait_while(&mut state, |state| !state.stopped && state.waiting.is_empty() && state.recent.is_empty());
            if state.stopped {
                return;
            }
            let next =
                state.waiting.range(after.clone()..).find(|path| **path != after).or(state.waiting.first()).cloned();
            let Some(path) = state.recent.pop_first().or(next) else { continue };
            state.waiting.remove(&path);
            (state.in_hand, state.is_woken) = (state.in_hand + 1, false);
            let outcome = parking_lot::MutexGuard::unlocked(&mut state, || super::guarded(|| chore(&path)));
            state.in_hand -= 1;
            state.failure = outcome.as_ref().err().map(|error| match error.downcast_ref() {
                Some(crate::model::Advice { error, hint }) => format!("{error}; {hint}"),
                None => format!("{error:#}"),
            });
            failures = if outcome.is_ok() { 0 } else { failures + 1 };
            if failures > 0 {
                state.waiting.insert(path.clone());
                self.signal.wait_while_for(
                    &mut state,
                    |state| !state.stopped && !state.is_woken,
                    Duration::from_secs(1 << failures.min(8)),
                );
            }
            after = path;
        }
    }

    /// None count while it is failing, since nobody should wait for them.
    pub fn pending(&self) -> usize {
        let state = self.state.lock();
        if state.failure.is_some() { 0 } else { state.waiting.len() + state.recent.len() + state.in_hand }
    }

    pub fn failure(&self) -> Option<String> {
        let state = self.state.lock();
        Some(format!(
            "{} ({} unread)",
            state.failure.as_ref()?,
            crate::pages::count(state.waiting.len() + state.recent.len() + state.in_hand, "document")
        ))
    }

    /// Ends a pause, since the cause of the failure may be gone.
    pub fn retry(&self) {
        let mut state = self.state.lock();
        (state.is_woken, state.failure) = (true, None);
        self.signal.notify_all();
    }

    pub fn is_stopped(&self) -> bool {
        self.state.lock().stopped
    }

    pub fn stop(&self) {
        self.state.lock().stopped = true;
        self.signal.notify_all();
    }
}
