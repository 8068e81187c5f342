//! All that a reader can see, at one moment.

use std::{sync::Arc, time::SystemTime};

use imbl::{HashMap, OrdMap};

use crate::{
    model::{DocPath, Source, SourceName},
    search::{Index, Meaning},
    store::{Catalog, Layout},
};

#[derive(Clone)]
pub struct Snapshot {
    /// Rises with each snapshot.
    pub generation: u64,
    pub catalog: Catalog,
    pub index: Index,
    pub embedder: EmbedderState,
    /// Sources and folders that can't be read, with the reason.
    pub(super) offline: OrdMap<DocPath, String>,
    /// Sources that are polled because they can't be watched, with the reason.
    pub(super) unwatched: OrdMap<SourceName, String>,
    /// Files that were seen to have changed, and are yet to be read.
    pub(super) backlog: usize,
    pub(super) failure: Option<String>,
    /// Why the bytes of a purge are still on the disk, if they are.
    pub(super) purge_failure: Option<String>,
    /// Those of them that queries don't wait for, by source.
    pub(super) waiting: OrdMap<SourceName, usize>,
    built_in: Arc<[Source; 2]>,
    opened: SystemTime,
    /// When something in a folder last changed; `None` is the list of sources.
    folder_times: HashMap<Option<DocPath>, SystemTime>,
}

#[derive(Clone)]
pub enum EmbedderState {
    Loading,
    Downloading,
    On(Arc<Meaning>),
    Off(String),
}

impl Snapshot {
    pub(super) fn empty(layout: &Layout) -> Self {
        Self {
            generation: 0,
            catalog: Catalog::default(),
            index: Index::default(),
            embedder: EmbedderState::Loading,
            offline: OrdMap::new(),
            unwatched: OrdMap::new(),
            backlog: 0,
            failure: None,
            purge_failure: None,
            waiting: OrdMap::new(),
            built_in: Arc::new([
                Source::new(SourceName::inbox(), layout.inbox()),
                Source::new(SourceName::hooks(), layout.hooks()),
            ]),
            opened: SystemTime::now(),
            folder_times: HashMap::new(),
        }
    }

    /// The inbox and the hooks, then the followed sources.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.built_in.iter().chain(self.catalog.sources.values())
    }

    /// Without the hooks, until one has been run.
    pub fn listed_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources().filter(|source| {
            source.name != SourceName::hooks() || self.catalog.within(&source.name.root()).next().is_some()
        })
    }

    pub fn source(&self, name: &str) -> Option<&Source> {
        self.built_in.iter().find(|source| source.name.as_str() == name).or_else(|| self.catalog.sources.get(name))
    }

    pub fn origin(&self, path: &DocPath) -> String {
        self.source(path.source()).map_or_else(|| path.to_string(), |source| source.origin(path))
    }

    pub fn folder_time(&self, folder: Option<&DocPath>) -> SystemTime {
        self.folder_times.get(&folder.cloned()).copied().unwrap_or(self.opened)
    }

    pub(super) fn touch_folders_above(&mut self, path: &DocPath, now: SystemTime) {
        let mut folder = path.parent();
        while self.folder_times.insert(folder.clone(), now) != Some(now) {
            let Some(inner) = folder else { break };
            folder = inner.parent();
        }
    }

    pub(super) fn meaning(&self) -> Option<&Arc<Meaning>> {
        match &self.embedder {
            EmbedderState::On(meaning) => Some(meaning),
            _ => None,
        }
    }
}
