//! A model that is loaded when it is wanted, and unloaded when it has not been used for a while.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;

use crate::model::Hash;

const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Holds at most one model. The lock is held while a model loads, so two callers never both load it.
pub(crate) struct OnDemand<T> {
    slot: Mutex<Option<Loaded<T>>>,
}

struct Loaded<T> {
    identity: Hash,
    model: Arc<T>,
    last_used: Instant,
}

impl<T> Default for OnDemand<T> {
    fn default() -> Self {
        Self { slot: Mutex::new(None) }
    }
}

impl<T> OnDemand<T> {
    /// Returns the model with this identity, and calls `load` if that is not the one in memory.
    pub(crate) fn get(&self, identity: Hash, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = self.slot.lock();
        // Any other model is let go here, before the wanted one takes up memory.
        let wanted = slot.take().filter(|loaded| loaded.identity == identity);
        let model = match wanted {
            Some(loaded) => loaded.model,
            None => Arc::new(load()?),
        };
        *slot = Some(Loaded { identity, model: model.clone(), last_used: Instant::now() });
        Ok(model)
    }

    /// Returns whether it unloaded the model. It never waits for the lock.
    pub(crate) fn unload_if_idle(&self) -> bool {
        let Some(mut slot) = self.slot.try_lock() else { return false };
        let idle = slot.take_if(|loaded| loaded.last_used.elapsed() > IDLE_TIMEOUT);
        // The lock is released before the model is freed, so that no caller waits for that.
        drop(slot);
        idle.is_some()
    }

    /// A model that is still loading counts as loaded.
    pub(crate) fn is_loaded(&self) -> bool {
        self.slot.try_lock().is_none_or(|slot| slot.is_some())
    }
}
