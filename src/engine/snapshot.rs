//! The files, the index and the state of the sources, as a reader sees them at one moment.

use std::{mem, path::Path, sync::Arc, time::SystemTime};

use imbl::{HashMap, OrdMap};
use parking_lot::Mutex;

use crate::{
    model::{DocPath, Source, SourceName},
    search::{Index, SemanticModel},
    store::{Catalog, Layout},
};

/// Holds the latest snapshot that the writer has published.
pub(crate) struct Snapshots(Mutex<Arc<Snapshot>>);

impl Snapshots {
    pub(super) fn new(layout: &Layout) -> Self {
        Self(Mutex::new(Arc::new(Snapshot::empty(layout))))
    }

    pub(crate) fn latest(&self) -> Arc<Snapshot> {
        self.0.lock().clone()
    }

    pub(super) fn publish(&self, snapshot: Snapshot) {
        let old = mem::replace(&mut *self.0.lock(), Arc::new(snapshot));
        // Freeing it takes time, so that is done after the lock is released.
        drop(old);
    }
}

#[derive(Clone)]
pub(crate) struct Snapshot {
    /// It rises with each snapshot.
    pub generation: u64,
    pub catalog: Catalog,
    pub index: Index,
    pub embedder: EmbedderState,
    /// The sources and folders that can't be read, each with the reason.
    pub offline: OrdMap<DocPath, String>,
    /// The sources that are polled because they can't be watched, each with the reason.
    pub unwatched: OrdMap<SourceName, String>,
    /// How many files are known to have changed, and are yet to be read.
    pub backlog: usize,
    /// How many documents of the catalog the index lacks, as after an upgrade. They are counted in `backlog`.
    pub unindexed: usize,
    /// How many followed sources are yet to be compared with the disk. Each counts as one file in `backlog`.
    pub uncompared: usize,
    /// How many of those files each source has that the barrier does not wait for.
    pub backlog_by_source: OrdMap<SourceName, usize>,
    /// How many images are yet to be read in the background. They are not counted in `backlog`.
    pub background_images: usize,
    /// Why nothing can be recorded, if that is so.
    pub failure: Option<String>,
    /// How often history has been rewritten since the start.
    pub purges: u64,
    /// Whether the bytes of a purge are being taken off the disk.
    pub is_purging: bool,
    /// Why the bytes of a purge are still on the disk, if they are.
    pub purge_failure: Option<String>,
    /// In a scope, the folder that its writer knows as `inbox/`.
    pub own_part: Option<DocPath>,
    built_in_sources: Arc<[Source; 2]>,
    opened: SystemTime,
    /// When something in each folder last changed. The key `None` stands for `sources/` itself.
    folder_times: HashMap<Option<DocPath>, SystemTime>,
}

#[derive(Clone)]
pub(crate) enum EmbedderState {
    Loading,
    Downloading,
    On(Arc<SemanticModel>),
    /// With the reason and its cure.
    Off(String),
}

impl Snapshot {
    fn empty(layout: &Layout) -> Self {
        let inbox = Source::new(SourceName::inbox(), layout.inbox());
        let hooks = Source::new(SourceName::hooks(), layout.hooks());
        Self {
            generation: 0,
            catalog: Catalog::default(),
            index: Index::default(),
            embedder: EmbedderState::Loading,
            offline: OrdMap::new(),
            unwatched: OrdMap::new(),
            backlog: 0,
            unindexed: 0,
            uncompared: 0,
            backlog_by_source: OrdMap::new(),
            background_images: 0,
            failure: None,
            purges: 0,
            is_purging: false,
            purge_failure: None,
            own_part: None,
            built_in_sources: Arc::new([inbox, hooks]),
            opened: SystemTime::now(),
            folder_times: HashMap::new(),
        }
    }

    /// The inbox and the hooks, and then the followed sources.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.built_in_sources.iter().chain(self.catalog.sources.values())
    }

    /// The sources that users are shown. The hooks are left out until one has been run.
    pub(crate) fn listed_sources(&self) -> impl Iterator<Item = &Source> {
        let has_files = |source: &Source| self.catalog.counts(&source.name.root()).records > 0;
        self.sources().filter(move |source| source.name != SourceName::hooks() || has_files(source))
    }

    pub(crate) fn source(&self, name: &str) -> Option<&Source> {
        let built_in = self.built_in_sources.iter().find(|source| source.name.as_str() == name);
        built_in.or_else(|| self.catalog.sources.get(name))
    }

    /// Where a person goes to edit a document.
    pub(crate) fn origin(&self, path: &DocPath) -> String {
        let path = &self.as_written(path);
        self.source(path.source()).map_or_else(|| path.to_string(), |source| source.origin(path))
    }

    /// The path of a document as its writer knows it. That differs only for a scoped writer's own.
    pub(crate) fn as_written(&self, path: &DocPath) -> DocPath {
        let below_own_part =
            self.own_part.as_ref().and_then(|part| path.as_str().strip_prefix(part.as_str())?.strip_prefix('/'));
        below_own_part.map_or_else(|| path.clone(), |below| SourceName::inbox().root().join(below))
    }

    /// The document or folder at a path of the disk, if a source holds it.
    pub(crate) fn locate(&self, on_disk: &Path) -> Option<DocPath> {
        let source = self.sources().find(|source| on_disk.starts_with(source.location()))?;
        let relative = on_disk.strip_prefix(&source.root).ok()?;
        Some(relative.iter().fold(source.name.root(), |path, name| path.join(&name.to_string_lossy())))
    }

    /// When something in a folder last changed. `None` stands for `sources/` itself.
    pub(crate) fn folder_time(&self, folder: Option<&DocPath>) -> SystemTime {
        self.folder_times.get(&folder.cloned()).copied().unwrap_or(self.opened)
    }

    pub(super) fn touch_folders_above(&mut self, path: &DocPath, now: SystemTime) {
        let mut folder = path.parent();
        loop {
            let was_touched = self.folder_times.insert(folder.clone(), now) == Some(now);
            match folder {
                Some(inner) if !was_touched => folder = inner.parent(),
                _ => return,
            }
        }
    }

    /// `None` while search is by keywords only.
    pub(crate) fn semantic_model(&self) -> Option<&Arc<SemanticModel>> {
        match &self.embedder {
            EmbedderState::On(model) => Some(model),
            _ => None,
        }
    }

    /// How many passages the embedder has yet to reach. None count while it is off.
    pub(crate) fn vectors_pending(&self) -> usize {
        if self.semantic_model().is_some() { self.index.vectors_missing() } else { 0 }
    }
}
