//! A model that is loaded when it is wanted, and unloaded when it has not been for a while.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;

use crate::model::Hash;

const IDLE: Duration = Duration::from_secs(60);

pub(crate) struct OnDemand<T>(Mutex<Option<(Hash, Arc<T>, Instant)>>);

impl<T> Default for OnDemand<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> OnDemand<T> {
    pub(crate) fn get(&self, identity: Hash, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = self.0.lock();
        let model = slot
            .take()
            .filter(|(own, ..)| *own == identity)
            .map_or_else(|| load().map(Arc::new), |(_, model, _)| Ok(model))?;
        *slot = Some((identity, model.clone(), Instant::now()));
        Ok(model)
    }

    /// Tells whether it has unloaded the model.
    pub(crate) fn unload_if_idle(&self) -> bool {
        self.0.try_lock().and_then(|mut slot| slot.take_if(|(.., used)| used.elapsed() > IDLE)).is_some()
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.0.try_lock().is_none_or(|slot| slot.is_some())
    }
}
