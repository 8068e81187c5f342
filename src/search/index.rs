//! One immutable state of the index.
//!
//! Each passage has a *slot*, and a document's passages have consecutive ones. Slots are handed out in order and
//! mean nothing outside one snapshot.

use std::{ops::Range, sync::Arc};

use anyhow::Result;

use super::{
    analysis::{Summary, Traits},
    column::Column,
    keywords::Keywords,
    vectors::Vectors,
};
use crate::model::{DocPath, EventId, Hash, Metadata, Passage};

#[derive(Clone, Default)]
pub struct Index {
    pub(super) rows: Column<Row>,
    /// `None` where a document was removed.
    pub(super) documents: Column<Option<Arc<Entry>>>,
    by_event: imbl::HashMap<EventId, u32>,
    pub(super) keywords: Keywords,
    pub(super) vectors: Vectors,
    passages: usize,
    embedded: usize,
    pub(super) words: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    /// An index into `documents`.
    pub document: u32,
    pub live: bool,
    pub traits: Traits,
}

/// A live document.
#[derive(Clone)]
pub struct Entry {
    pub path: DocPath,
    pub event: EventId,
    pub metadata: Metadata,
    /// The length of its text under `sources/`.
    pub size: u64,
    pub warnings: Vec<String>,
    pub(super) speakers: Vec<String>,
    pub(super) slots: Range<usize>,
}

impl Entry {
    pub fn passage_count(&self) -> usize {
        self.slots.len()
    }
}

impl Index {
    pub fn entry(&self, event: EventId) -> Option<&Arc<Entry>> {
        self.documents[*self.by_event.get(&event)? as usize].as_ref()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.documents.iter().flatten()
    }

    pub fn passage_count(&self) -> usize {
        self.passages
    }

    pub fn vectors_missing(&self) -> usize {
        self.passages - self.embedded
    }

    /// The embedder whose vectors these are.
    pub fn model(&self) -> Option<Hash> {
        self.vectors.model
    }

    pub fn passage(&self, entry: &Entry, ordinal: usize) -> Result<Passage> {
        self.keywords.passage(entry.slots.start + ordinal)
    }

    /// The ordinals of a document's passages that have no vector yet.
    pub fn unembedded(&self, entry: &Entry) -> impl Iterator<Item = usize> {
        entry
            .slots
            .clone()
            .enumerate()
            .filter(|&(_, slot)| self.vectors.get(slot).is_none())
            .map(|(ordinal, _)| ordinal)
    }

    pub(super) fn entry_at(&self, slot: usize) -> &Arc<Entry> {
        self.documents[self.rows[slot].document as usize].as_ref().expect("only live slots are asked about")
    }

    /// Gives the first slot.
    pub(super) fn insert(&mut self, path: DocPath, event: EventId, summary: Summary) -> usize {
        let Summary { metadata, size, warnings, speakers, traits } = summary;
        self.push(Entry { path, event, metadata, size, warnings, speakers, slots: 0..0 }, traits)
    }

    fn push(&mut self, mut entry: Entry, traits: impl IntoIterator<Item = Traits>) -> usize {
        let (first, document) = (self.rows.len(), self.documents.len() as u32);
        for traits in traits {
            self.rows.push(Row { document, live: true, traits });
            self.words += u64::from(traits.words);
        }
        entry.slots = first..self.rows.len();
        self.passages += entry.slots.len();
        self.by_event.insert(entry.event, document);
        self.documents.push(Some(Arc::new(entry)));
        first
    }

    pub(super) fn remove(&mut self, event: EventId) {
        let Some(entry) = self.by_event.remove(&event).and_then(|at| self.documents[at as usize].take()) else {
            return;
        };
        for slot in entry.slots.clone() {
            self.rows[slot].live = false;
            self.words -= u64::from(self.rows[slot].traits.words);
            self.embedded -= usize::from(self.vectors.get(slot).is_some());
        }
        self.passages -= entry.slots.len();
    }

    pub(super) fn set_vector(&mut self, slot: usize, components: &[i8], scale: f32) {
        self.embedded += usize::from(self.vectors.get(slot).is_none());
        self.vectors.set(slot, components, scale);
    }

    /// Vectors of two models never mix: choosing one drops them all.
    pub(super) fn set_model(&mut self, model: Hash) {
        (self.vectors, self.embedded) = (Vectors::of(Some(model)), 0);
    }

    /// Whether removed documents take up enough room to be worth a copy.
    pub(super) fn is_sparse(&self) -> bool {
        let (held, live) = (self.rows.len() + self.documents.len(), self.passages + self.by_event.len());
        held > live + live / 4 + 1024
    }

    /// The same documents in new slots, with no gaps. Its keywords must be attached afresh.
    pub(super) fn compacted(&self) -> Self {
        let mut compact = Self { vectors: Vectors::of(self.vectors.model), ..Self::default() };
        for entry in self.entries() {
            let first = compact.push(Entry::clone(entry), entry.slots.clone().map(|slot| self.rows[slot].traits));
            for (new, old) in (first..).zip(entry.slots.clone()) {
                if let Some((components, scale)) = self.vectors.get(old) {
                    compact.set_vector(new, components, scale);
                }
            }
        }
        compact
    }
}
