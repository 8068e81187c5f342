//! Says when changes are worth a checkpoint. Without one nothing is lost, but the start after a crash has more to do.

use std::time::{Duration, Instant};

/// This many changes are saved as soon as things are quiet.
pub(super) const MANY_CHANGES: usize = 256;
/// After this many, the copy that a save hands back is scattered among all that it frees, and keeps those pages of memory in use.
/// So another save follows, whose copy is packed together.
const CHANGES_THAT_SCATTER: usize = 1000;
/// A few are saved after this long.
const PATIENCE: Duration = Duration::from_secs(600);
/// Many changes are saved after this long even if things are never quiet, and much that was loaded is freed after this long.
const PATIENCE_WHEN_BUSY: Duration = Duration::from_secs(20);
const PATIENCE_WITH_MEMORY: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Saving takes no more than one part in this many of the time.
const REST_FACTOR: u32 = 10;

/// What is going on beside a save.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Activity {
    Quiet,
    Busy,
    /// The changes read all over the value, so what a save frees would at once be loaded again.
    Importing,
}

impl Activity {
    pub(crate) fn quiet_if(is_quiet: bool) -> Self {
        if is_quiet { Self::Quiet } else { Self::Busy }
    }
}

pub(super) struct Schedule {
    pub changes: usize,
    last_save: Instant,
    /// How long the last one took.
    cost: Duration,
}

impl Schedule {
    pub(super) fn new() -> Self {
        Self { changes: 0, last_save: Instant::now(), cost: Duration::ZERO }
    }

    pub(super) fn is_due(&self, activity: Activity, has_loaded_much: bool) -> bool {
        let waited = self.last_save.elapsed();
        let is_pressing = self.changes >= MANY_CHANGES || has_loaded_much;
        let has_rested = |patience: Duration| waited >= patience.max(self.cost * REST_FACTOR);
        match activity {
            Activity::Quiet => (is_pressing && waited >= self.cost) || (self.changes > 0 && waited >= PATIENCE),
            Activity::Busy if has_loaded_much => has_rested(PATIENCE_WITH_MEMORY),
            Activity::Busy => is_pressing && has_rested(PATIENCE_WHEN_BUSY),
            Activity::Importing => is_pressing && has_rested(PATIENCE),
        }
    }

    /// A save that has failed counts too, so that a full disk is not tried again at once.
    pub(super) fn note_save(&mut self, started: Instant, has_worked: bool) {
        self.last_save = Instant::now();
        self.cost = if has_worked { started.elapsed() } else { PAUSE_AFTER_FAILURE };
        if has_worked {
            self.changes = if self.changes >= CHANGES_THAT_SCATTER { MANY_CHANGES } else { 0 };
        }
    }
}
