//! Recent replies of the operations that are costly and are asked for again at once. One `rg` looks a file up nine times.
//!
//! Each is kept under a hash of all that it depends on, so none has to be told of a change.

use std::{
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    knowledge::Knowledge,
    model::{Clock, Hash, Results},
    pages::answer::LlmAnswer,
    store::Catalog,
};

pub(crate) struct Caches {
    pub results: Recent<Arc<Results>>,
    pub answers: Recent<(Arc<Results>, Option<Arc<LlmAnswer>>)>,
    /// The text of `gaps.md`.
    pub gaps: Recent<Arc<str>>,
    pub pasts: Recent<Arc<Past>>,
    /// How many passages there were when their language was last sampled, and whether many were not in English.
    pub language: Mutex<(usize, bool)>,
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            results: Recent::new(64),
            answers: Recent::new(1),
            gaps: Recent::new(1),
            pasts: Recent::new(3),
            language: Mutex::default(),
        }
    }
}

/// Memory as it was at some time.
pub(crate) struct Past {
    pub catalog: Catalog,
    pub knowledge: Knowledge,
    /// It stands still at that time.
    pub clock: Clock,
}

pub(crate) struct Recent<T>(Mutex<LruCache<Hash, (T, Instant)>>);

impl<T: Clone> Recent<T> {
    fn new(capacity: usize) -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(capacity).expect("a cache has room for something"))))
    }

    /// The value for these inputs, and its age.
    pub(crate) fn get(&self, inputs: &impl Serialize) -> Option<(T, Duration)> {
        let mut values = self.0.lock();
        let (value, stored) = values.get(&key(inputs))?;
        Some((value.clone(), stored.elapsed()))
    }

    pub(crate) fn put(&self, inputs: &impl Serialize, value: T) {
        self.0.lock().put(key(inputs), (value, Instant::now()));
    }

    /// Other callers wait while the value is computed, so that it is computed once.
    pub(crate) fn get_or_compute(&self, inputs: &impl Serialize, compute: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut values = self.0.lock();
        let (value, _) = values.try_get_or_insert(key(inputs), || anyhow::Ok((compute()?, Instant::now())))?;
        Ok(value.clone())
    }
}

fn key(inputs: &impl Serialize) -> Hash {
    Hash::of(postcard::to_stdvec(inputs).expect("the inputs are numbers and text"))
}
