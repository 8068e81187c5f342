//! Tells those who keep copies of sources and pages, as the kernel does for a mount, when their copies go out of date.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{knowledge::Knowledge, model::DocPath};

pub(crate) trait Observer: Send + Sync {
    /// These documents or sources have changed. This must not block.
    fn sources_changed(&self, _paths: &[DocPath]) {}

    /// This knowledge has been published. It is called on the compiler's thread.
    fn knowledge_changed(&self, _knowledge: &Knowledge) {}

    /// These compiled pages are out of date. This must not block.
    fn pages_changed(&self, _paths: &[Arc<str>]) {}

    /// Nothing more will be told of these pages, so no copy of them may be kept. This must not block.
    fn pages_dropped(&self, _paths: &[Arc<str>]) {}

    /// Returns once no copy from before those changes can be seen.
    fn settle(&self);
}

/// An observer is told for as long as it lives.
#[derive(Default)]
pub(crate) struct Observers(Mutex<Vec<Weak<dyn Observer>>>);

impl Observers {
    pub(crate) fn add(&self, observer: Weak<dyn Observer>) {
        self.0.lock().push(observer);
    }

    pub(super) fn all(&self) -> Vec<Arc<dyn Observer>> {
        let mut observers = self.0.lock();
        observers.retain(|observer| observer.strong_count() > 0);
        observers.iter().filter_map(Weak::upgrade).collect()
    }
}
