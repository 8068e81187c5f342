//! One immutable state of the index.
//!
//! Each passage has a *slot*, and a document's passages have consecutive ones. Slots are handed out in order and
//! mean nothing outside one snapshot. A slot is *live* until its document is removed.
//!
//! A *sitting* is a run of passages that are read as a whole: a note, or one day of a conversation.

use std::{
    cmp::Ordering,
    sync::{
        Arc,
        atomic::{self, AtomicU64},
    },
};

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    analysis::{Summary, Traits},
    column::Column,
    entry::{Entry, Row},
    keywords::Keywords,
    scored::Scored,
    vectors::Vectors,
};
use crate::{
    model::{DocPath, EventId, Hash, Passage},
    paged::{PagedMap, Resident},
    store::{DocumentFilter, Facets},
};

/// A sitting's opening ends when the speaker has changed this many times, or after this many passages.
const OPENING_SPEAKER_CHANGES: usize = 2;
const OPENING_PASSAGES: usize = 10;
/// [`Index::best`] prunes its candidates whenever it holds this many times the number wanted.
const PRUNING_FACTOR: usize = 4;
/// This many removed rows are never worth compacting, however small the index is.
const TOLERATED_GAPS: usize = 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Index {
    /// The row of each slot.
    pub(super) rows: Column<Row>,
    /// Whether each slot is live. This is kept apart from the rows because every query scans it.
    pub(super) live: Column<bool>,
    /// The length in words of each sitting.
    pub(super) sittings: Column<u32>,
    pub(super) live_sittings: usize,
    /// The words of speakers' names, with the number of conversations that each is in.
    pub(super) speaker_terms: Resident<FxHashMap<String, u32>>,
    /// The embedder that made the vectors.
    pub(super) model: Option<Hash>,
    /// The live documents, numbered in the order in which they came. A query reads them from all over, so leaves are small.
    pub(super) documents: PagedMap<u32, Arc<Entry>, 2048>,
    pub(super) next_document: u32,
    /// The facets of each document by its number. They are empty once it is removed.
    pub(super) facets: Column<Facets>,
    /// It changes whenever slots or documents are numbered anew, or the vectors are dropped.
    pub(super) numbering: u64,
    /// In the index of a scope, whether each number is that of one of its documents. No other document can be seen.
    #[serde(skip)]
    pub(super) members: Option<Column<bool>>,
    /// The number of each live document.
    pub(super) by_event: PagedMap<EventId, u32, 2048>,
    /// The documents that have a warning, or are only a link.
    pub(super) notable: PagedMap<DocPath, EventId>,
    pub(super) keywords: Keywords,
    pub(super) vectors: Vectors,
    pub(super) live_passages: usize,
    /// The number of live passages that have a vector.
    pub(super) embedded_passages: usize,
    /// The number of words in all live passages.
    pub(super) live_words: u64,
}

impl Index {
    pub fn entry(&self, event: EventId) -> Option<&Arc<Entry>> {
        self.documents.get(self.by_event.get(&event).filter(|&&document| self.is_member(document))?)
    }

    fn is_member(&self, document: u32) -> bool {
        self.members.as_ref().is_none_or(|members| members[document as usize])
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.documents.iter().filter(|&(&document, _)| self.is_member(document)).map(|(_, entry)| entry)
    }

    /// The documents that `filter` admits.
    pub(crate) fn entries_within(&self, filter: &DocumentFilter) -> impl Iterator<Item = &Arc<Entry>> {
        let may_pass = filter.test_of_facets();
        let numbers = self
            .facets
            .iter()
            .zip(0..)
            .filter(move |(facets, document)| may_pass(**facets) && self.is_member(*document));
        let entries = numbers.filter_map(|(_, document)| self.documents.get(&document));
        entries.filter(|entry| filter.admits(&entry.path, &entry.metadata))
    }

    /// The documents below `folder` that have a warning, or are only a link.
    pub fn notable_entries(&self, folder: &DocPath) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        self.notable.range(folder.descendants()).filter_map(|(_, event)| self.entry(*event))
    }

    /// About `count` passages from all over.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = Passage> {
        let slots = self.live_slots().step_by(self.live_passages.div_ceil(count).max(1));
        slots.filter_map(|slot| self.keywords.passage(slot).ok())
    }

    /// The documents that have a passage with no vector, oldest first.
    pub fn lacking_vectors(&self) -> Vec<EventId> {
        let slots = (self.vectors_missing() > 0).then(|| self.live_slots()).into_iter().flatten();
        let mut documents: Vec<u32> =
            slots.filter(|&slot| self.vectors.get(slot).is_none()).map(|slot| self.rows[slot].document).collect();
        documents.dedup();
        documents.iter().map(|document| self.documents[document].event).collect()
    }

    fn live_slots(&self) -> impl Iterator<Item = usize> {
        self.live.iter().zip(0..).filter(|(is_live, _)| **is_live).map(|(_, slot)| slot)
    }

    pub fn passage_count(&self) -> usize {
        self.live_passages
    }

    /// How many live passages have the term.
    pub fn passages_with(&self, term: &str) -> Result<usize> {
        let mut count = 0;
        self.keywords.postings(term, |slot, _| count += usize::from(self.live[slot]))?;
        Ok(count)
    }

    pub fn vectors_missing(&self) -> usize {
        self.live_passages - self.embedded_passages
    }

    /// The embedder that made the vectors.
    pub fn model(&self) -> Option<Hash> {
        self.model
    }

    pub fn passage(&self, entry: &Entry, ordinal: usize) -> Result<Passage> {
        self.keywords.passage(entry.slots.start + ordinal)
    }

    /// The ordinals of a document's passages that have no vector yet.
    pub fn unembedded(&self, entry: &Entry) -> impl Iterator<Item = usize> {
        let slots = entry.slots.clone().enumerate();
        slots.filter(|&(_, slot)| self.vectors.get(slot).is_none()).map(|(ordinal, _)| ordinal)
    }

    /// The document that a live slot belongs to.
    pub(super) fn entry_at(&self, slot: usize) -> &Arc<Entry> {
        &self.documents[&self.rows[slot].document]
    }

    pub(super) fn first_slot(&self, event: EventId) -> Option<usize> {
        self.entry(event).map(|entry| entry.slots.start)
    }

    /// Orders scored slots. Equal scores go by path and line, because the order of slots depends on when each document
    /// was added.
    pub(super) fn best_first(&self, a: Scored, b: Scored) -> Ordering {
        let path_and_line = |slot: usize| (&self.entry_at(slot).path, slot);
        b.score.total_cmp(&a.score).then_with(|| path_and_line(a.slot).cmp(&path_and_line(b.slot)))
    }

    /// The best `count` of some scored slots, in order. A score of minus infinity rules a slot out.
    pub(super) fn best(&self, candidates: impl Iterator<Item = Scored>, count: usize) -> Vec<usize> {
        let mut kept = Vec::new();
        let mut least_score = f32::MIN;
        for candidate in candidates {
            if candidate.score >= least_score {
                kept.push(candidate);
            }
            if kept.len() > PRUNING_FACTOR * count {
                let (_, first_dropped, _) = kept.select_nth_unstable_by(count, |&a, &b| self.best_first(a, b));
                least_score = first_dropped.score;
                kept.truncate(count);
            }
        }
        kept.sort_unstable_by(|&a, &b| self.best_first(a, b));
        kept.into_iter().take(count).map(|scored| scored.slot).collect()
    }

    /// Adds a document, and returns its first slot.
    pub(super) fn insert(&mut self, path: DocPath, event: EventId, summary: Summary) -> usize {
        let Summary { metadata, size, warnings, speakers, title_words, traits } = summary;
        self.push_entry(Entry { path, event, metadata, size, warnings, speakers, title_words, slots: 0..0 }, traits)
    }

    /// Gives `entry` the next free slots, and returns the first of them.
    fn push_entry(&mut self, mut entry: Entry, passages: impl IntoIterator<Item = Traits>) -> usize {
        let first_slot = self.rows.len();
        let document = self.next_document;
        self.next_document += 1;
        self.facets.push(Facets::of(&entry.path, &entry.metadata));
        self.push_rows(document, passages);
        entry.slots = first_slot..self.rows.len();
        self.count_in(&entry);
        self.by_event.insert(entry.event, document);
        if !entry.warnings.is_empty() || entry.metadata.link.is_some() {
            self.notable.insert(entry.path.clone(), entry.event);
        }
        self.documents.insert(document, Arc::new(entry));
        first_slot
    }

    /// Adds a row for each passage of a document. A sitting starts with the document, and wherever the date changes.
    fn push_rows(&mut self, document: u32, passages: impl IntoIterator<Item = Traits>) {
        let mut previous: Option<Traits> = None;
        let mut speaker_changes = 0;
        let mut position_in_sitting = 0;
        for traits in passages {
            if let Some(previous) = previous
                && previous.date == traits.date
            {
                speaker_changes += usize::from(previous.speaker != traits.speaker);
                position_in_sitting += 1;
            } else {
                self.sittings.push(0);
                speaker_changes = 0;
                position_in_sitting = 0;
            }
            let sitting = self.sittings.len() - 1;
            self.sittings[sitting] += u32::from(traits.words);
            let is_opening = speaker_changes < OPENING_SPEAKER_CHANGES && position_in_sitting < OPENING_PASSAGES;
            self.rows.push(Row { document, sitting: sitting as u32, is_opening, traits });
            self.live.push(false);
            previous = Some(traits);
        }
    }

    pub(super) fn remove(&mut self, event: EventId) {
        let Some(document) = self.by_event.remove(&event) else { return };
        let Some(entry) = self.documents.remove(&document) else { return };
        if self.notable.get(&entry.path) == Some(&event) {
            self.notable.remove(&entry.path);
        }
        self.facets[document as usize] = Facets::default();
        self.count_out(&entry);
    }

    fn starts_sitting(&self, entry: &Entry, slot: usize) -> bool {
        slot == entry.slots.start || self.rows[slot - 1].sitting != self.rows[slot].sitting
    }

    /// Makes a document's slots live, and adds them to the figures that ranking goes by.
    pub(super) fn count_in(&mut self, entry: &Entry) {
        for slot in entry.slots.clone() {
            self.live[slot] = true;
            self.live_sittings += usize::from(self.starts_sitting(entry, slot));
            self.live_words += u64::from(self.rows[slot].traits.words);
            self.embedded_passages += usize::from(self.vectors.get(slot).is_some());
        }
        self.live_passages += entry.slots.len();
        for term in entry.speaker_terms() {
            *self.speaker_terms.make_mut().entry(term).or_default() += 1;
        }
    }

    pub(super) fn count_out(&mut self, entry: &Entry) {
        for slot in entry.slots.clone() {
            self.live[slot] = false;
            self.live_sittings -= usize::from(self.starts_sitting(entry, slot));
            self.live_words -= u64::from(self.rows[slot].traits.words);
            self.embedded_passages -= usize::from(self.vectors.get(slot).is_some());
        }
        self.live_passages -= entry.slots.len();
        for term in entry.speaker_terms() {
            if let Some(conversations) = self.speaker_terms.make_mut().remove(&term)
                && conversations > 1
            {
                self.speaker_terms.make_mut().insert(term, conversations - 1);
            }
        }
    }

    pub(super) fn set_vector(&mut self, slot: usize, components: &[i8], scale: f32) {
        self.embedded_passages += usize::from(self.vectors.get(slot).is_none());
        self.vectors.set(slot, components, scale);
    }

    /// Chooses the embedder and drops every vector, so that the vectors of two models never mix.
    pub(super) fn set_model(&mut self, model: Hash) {
        self.model = Some(model);
        self.vectors = Vectors::default();
        self.embedded_passages = 0;
        self.renumber();
    }

    /// Tells each scope that what it knows of this index no longer holds.
    pub(super) fn renumber(&mut self) {
        static LAST: AtomicU64 = AtomicU64::new(0);
        self.numbering = LAST.fetch_add(1, atomic::Ordering::Relaxed) + 1;
    }

    /// Wipes all that the slots of removed documents still tell of their text.
    pub(super) fn blank_removed(&mut self) {
        let removed: Vec<usize> = (0..self.live.len()).filter(|&slot| !self.live[slot]).collect();
        for slot in removed {
            let traits = self.rows[slot].traits;
            if traits.text_hash != 0 {
                self.rows[slot].traits = Traits { text_hash: 0, turn: None, words: 0, date: Date::default(), ..traits };
            }
            if let Some(dimensions) = self.vectors.get(slot).map(|(components, _)| components.len()) {
                self.vectors.set(slot, &vec![0; dimensions], 0.0);
            }
        }
    }

    /// Whether removed documents take up enough room to be worth a copy.
    pub(super) fn is_sparse(&self) -> bool {
        self.rows.len() > self.live_passages + self.live_passages / 4 + TOLERATED_GAPS
    }

    /// The same documents in new slots, with no gaps. Its keywords must be attached afresh.
    pub(super) fn compacted(&self) -> Self {
        let mut compact = Self { model: self.model, ..Self::default() };
        compact.renumber();
        for entry in self.entries() {
            let passages = entry.slots.clone().map(|slot| self.rows[slot].traits);
            let first_slot = compact.push_entry(Entry::clone(entry), passages);
            for (new_slot, old_slot) in (first_slot..).zip(entry.slots.clone()) {
                if let Some((components, scale)) = self.vectors.get(old_slot) {
                    compact.set_vector(new_slot, components, scale);
                }
            }
        }
        compact
    }
}
