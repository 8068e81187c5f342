//! The digests on disk, by the event that each was made from. Without them a start only takes longer.

use std::{iter, mem};

use rustc_hash::FxHashSet;
use serde_json::json;

use crate::{
    code_version,
    engine::document_digests::DigestSettings,
    model::{EventId, Hash},
    store::{Catalog, Layout, Tables},
};

pub(super) struct SavedDigests {
    /// `None` if the file can't be opened.
    tables: Option<Tables>,
    added: Vec<(EventId, Vec<u8>)>,
    removed: Vec<EventId>,
}

impl SavedDigests {
    /// Starts empty if the digests on disk are damaged, or were made by other code or with other settings.
    pub(crate) fn open(layout: &Layout, settings: &DigestSettings, catalog: &Catalog) -> Self {
        let path = layout.digests();
        let version = Hash::of(json!([code_version::DIGEST, settings]).to_string());
        let opened = Tables::open(&path, version).or_else(|_| {
            Tables::remove(&path)?;
            Tables::open(&path, version)
        });
        let tables = opened.inspect_err(|error| tracing::warn!("opening the saved digests: {error:#}")).ok();

        let live: FxHashSet<EventId> = catalog.documents().map(|(_, version)| version.event).collect();
        let mut removed = tables.as_ref().and_then(|tables| tables.events().ok()).unwrap_or_default();
        removed.retain(|event| !live.contains(event));
        Self { tables, added: Vec::new(), removed }
    }

    pub(crate) fn get(&self, event: EventId) -> Option<Vec<u8>> {
        self.tables.as_ref()?.document(event)
    }

    pub(crate) fn add(&mut self, event: EventId, digest: Vec<u8>) {
        self.added.push((event, digest));
    }

    pub(crate) fn remove(&mut self, event: EventId) {
        self.removed.push(event);
    }

    /// How many digests are waiting to be saved.
    pub(crate) fn unsaved(&self) -> usize {
        self.added.len()
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub(crate) fn save(&mut self) {
        if self.is_saved() {
            return;
        }
        let mut removed = mem::take(&mut self.removed);
        removed.sort_unstable();
        let added = mem::take(&mut self.added).into_iter().filter(|(event, _)| removed.binary_search(event).is_err());
        if let Some(tables) = &mut self.tables {
            // A full disk is in the status already, and is not worth a line in the log each second.
            tables.save(&removed, added, iter::empty()).ok();
        }
    }

    /// Deletes the file, and drops what was not yet saved.
    pub(crate) fn delete(self, layout: &Layout) {
        drop(self);
        if let Err(error) = Tables::remove(&layout.digests()) {
            tracing::warn!("deleting the saved digests: {error:#}");
        }
    }
}
