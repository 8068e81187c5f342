//! Keeps track of skc's own folders, which a scan must never enter.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

/// The store and this daemon's mount points. Clones share the set of mount points.
#[derive(Clone)]
pub(crate) struct OwnFolders {
    pub(super) store: PathBuf,
    /// A mount point is known here before the kernel lists it.
    mounts: Arc<Mutex<HashSet<PathBuf>>>,
}

impl OwnFolders {
    pub(crate) fn new(store: &Path) -> Self {
        Self { store: store.to_owned(), mounts: Arc::default() }
    }

    pub(crate) fn add_mount(&self, point: &Path) {
        self.mounts.lock().insert(point.to_owned());
    }

    pub(crate) fn remove_mount(&self, point: &Path) {
        self.mounts.lock().remove(point);
    }

    pub(super) fn has_mount(&self, point: &Path) -> bool {
        self.mounts.lock().contains(point)
    }
}
