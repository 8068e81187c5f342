//! Keeps the trash and `scratch/` within their limits, and keeps purged text from coming back by way of the trash.

use super::purge_cleanup;
use crate::store::{ForgetFilter, Store};

/// Old entries are looked for once in so many ticks of the writer.
const EXPIRY_TICKS: u64 = 3600;

#[derive(Default)]
pub(super) struct TrashUpkeep {
    ticks: u64,
    /// The id of the latest entry at the last tick, and at the one before.
    latest_at_last_tick: i64,
    latest_two_ticks_ago: i64,
}

impl TrashUpkeep {
    pub(crate) fn tick(&mut self, store: &Store, purged: &ForgetFilter) {
        store.trash.make_room(0);
        if self.ticks.is_multiple_of(EXPIRY_TICKS) {
            if let Err(error) = store.trash.expire() {
                tracing::warn!("emptying the trash: {error}");
            }
            if let Err(error) = store.trash.sweep_scratch() {
                tracing::warn!("sweeping scratch/: {error}");
            }
        }
        self.ticks += 1;

        // The user may delete a file that still has purged words. Each entry is looked at in two ticks, because it may
        // still have been half copied at the first.
        let latest = store.trash.latest();
        if latest != self.latest_two_ticks_ago
            && let Err(error) = purge_cleanup::clean_trash(store, purged, self.latest_two_ticks_ago)
        {
            tracing::warn!("purging the trash: {error:#}");
        }
        self.latest_two_ticks_ago = self.latest_at_last_tick;
        self.latest_at_last_tick = latest;
    }
}
