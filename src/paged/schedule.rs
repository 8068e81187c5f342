//! Says when changes are worth a checkpoint. Without one nothing is lost, but the start after a crash has more to do.

use std::time::{Duration, Instant};

/// This many changes are saved as soon as things are quiet.
pub(super) const MANY_CHANGES: usize = 256;
/// A few are saved after this long.
const PATIENCE: Duration = Duration::from_secs(600);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Saving takes no more than one part in this many of the time.
const REST_FACTOR: u32 = 10;

pub(super) struct Schedule {
    pub changes: usize,
    /// Many changes are saved after this long even if things are never quiet.
    patience_when_busy: Duration,
    last_save: Instant,
    /// How long the last one took.
    cost: Duration,
}

impl Schedule {
    pub(super) fn new(patience_when_busy: Duration) -> Self {
        Self { changes: 0, patience_when_busy, last_save: Instant::now(), cost: Duration::ZERO }
    }

    pub(super) fn is_due(&self, is_quiet: bool, has_loaded_much: bool) -> bool {
        let waited = self.last_save.elapsed();
        let is_pressing = self.changes >= MANY_CHANGES || has_loaded_much;
        match is_quiet {
            true => (is_pressing && waited >= self.cost) || (self.changes > 0 && waited >= PATIENCE),
            false => is_pressing && waited >= self.patience_when_busy.max(self.cost * REST_FACTOR),
        }
    }

    /// A save that has failed counts too, so that a full disk is not tried again at once.
    pub(super) fn note_save(&mut self, started: Instant, has_worked: bool) {
        self.last_save = Instant::now();
        self.cost = if has_worked { started.elapsed() } else { PAUSE_AFTER_FAILURE };
        self.changes = if has_worked { 0 } else { self.changes };
    }
}
