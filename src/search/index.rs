//! One immutable state of the index.
//!
//! Each passage has a *slot*, and a document's passages have consecutive ones. Slots are handed out in order and
//! mean nothing outside one snapshot.

use std::{cmp::Ordering, collections::HashMap, ops::Range, sync::Arc};

use anyhow::Result;

use super::{
    analysis::{Summary, Traits},
    column::Column,
    keywords::Keywords,
    vectors::Vectors,
};
use crate::{
    formats::terms::{self, Kind},
    model::{DocPath, EventId, Hash, Metadata, Passage, Period, speakers},
};

#[derive(Clone, Default)]
pub struct Index {
    pub(super) rows: Column<Row>,
    /// By slot. It is apart from the rows because every query scans it.
    pub(super) live: Column<bool>,
    /// The length in words of each *sitting*: a note, or one day of a conversation.
    pub(super) sittings: Column<u32>,
    pub(super) live_sittings: usize,
    /// The words of speakers' names, with the number of conversations that each is in.
    pub(super) speaker_terms: imbl::HashMap<String, u32>,
    /// The embedder that made the vectors.
    model: Option<Hash>,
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
    pub sitting: u32,
    /// Whether it is among the first words of the first two speakers of its sitting.
    pub opens: bool,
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
    pub(super) title_words: u8,
    pub(super) slots: Range<usize>,
}

impl Entry {
    pub fn passage_count(&self) -> usize {
        self.slots.len()
    }

    fn speaker_terms(&self) -> Vec<String> {
        let mut all = Vec::new();
        for name in self.speakers.iter().filter(|name| !speakers::is_role(name)) {
            terms::each(name, |term, kind| all.extend((kind == Kind::Word).then(|| term.to_owned())));
        }
        all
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
        self.model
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

    /// The first passage of each turn of a period whose document and speaker are wanted, once each, by document.
    pub fn turns(&self, period: Period, is_wanted: impl Fn(&DocPath, &str) -> bool) -> Result<Vec<(&Entry, Passage)>> {
        let mut entries: Vec<&Entry> = self
            .entries()
            .map(Arc::as_ref)
            .filter(|entry| entry.speakers.iter().any(|name| is_wanted(&entry.path, name)))
            .collect();
        entries.sort_by_key(|entry| &entry.path);
        let (mut turns, mut seen) = (Vec::new(), HashMap::<u32, Vec<usize>>::new());
        for (entry, slot) in entries.into_iter().flat_map(|entry| entry.slots.clone().map(move |slot| (entry, slot))) {
            let Traits { date, speaker: Some(speaker), turn: Some(key), continues: false, .. } = self.rows[slot].traits
            else {
                continue;
            };
            if period.contains(date) && is_wanted(&entry.path, &entry.speakers[usize::from(speaker)]) {
                let alike = seen.entry(key.words).or_default();
                if !alike
                    .iter()
                    .take_while(|&&other| !entry.slots.contains(&other))
                    .any(|&other| self.is_same_turn(other, slot))
                {
                    alike.push(slot);
                    turns.push((entry, self.keywords.passage(slot)?));
                }
            }
        }
        Ok(turns)
    }

    pub(super) fn entry_at(&self, slot: usize) -> &Arc<Entry> {
        self.documents[self.rows[slot].document as usize].as_ref().expect("only live slots are asked about")
    }

    /// Whether two passages are of one turn, in one document or in two copies of a conversation.
    pub(super) fn is_same_turn(&self, a: usize, b: usize) -> bool {
        let (own, other) = (&self.rows[a], &self.rows[b]);
        let is_alike = own.traits.turn.zip(other.traits.turn).is_some_and(|(own, other)| own.is_same(other));
        is_alike
            && (own.document != other.document
                || (a.min(b) + 1..=a.max(b)).all(|slot| self.rows[slot].traits.continues))
    }

    /// The passages of its sitting around `slot`, nearest first on each side, up to `reach` each way.
    ///
    /// Each comes with how many times the speaker changes on the way there, from -2 to 2. So a burst of short messages
    /// counts as one turn does. In a note, they are the passage before and the one after.
    pub(super) fn neighbours(&self, slot: usize, reach: usize) -> impl Iterator<Item = (usize, i8)> {
        let own = self.rows[slot];
        let side = move |step: i8| {
            let reach = if own.traits.speaker.is_some() { reach } else { 1 };
            (1..=reach as isize).scan((own.traits.speaker, 0_i8), move |(speaker, run), distance| {
                let other =
                    slot.checked_add_signed(distance * isize::from(step)).filter(|&other| other < self.rows.len())?;
                let row = &self.rows[other];
                *run += step * i8::from(std::mem::replace(speaker, row.traits.speaker) != row.traits.speaker);
                (row.sitting == own.sitting && run.abs() <= 2).then_some((other, *run))
            })
        };
        side(-1).chain(side(1))
    }

    /// Orders scored slots. Equal scores go by path and line, never by slot, which tells of history.
    pub(super) fn best_first(&self, a: (f32, usize), b: (f32, usize)) -> Ordering {
        b.0.total_cmp(&a.0).then_with(|| (&self.entry_at(a.1).path, a.1).cmp(&(&self.entry_at(b.1).path, b.1)))
    }

    /// The best `count` of some scored slots, in order. A score of minus infinity rules a slot out.
    pub(super) fn best(&self, scored: impl Iterator<Item = (f32, usize)>, count: usize) -> Vec<usize> {
        let (mut kept, mut least) = (Vec::new(), f32::MIN);
        for candidate in scored {
            if candidate.0 >= least {
                kept.push(candidate);
            }
            if kept.len() > 4 * count {
                least = kept.select_nth_unstable_by(count, |&a, &b| self.best_first(a, b)).1.0;
                kept.truncate(count);
            }
        }
        kept.sort_unstable_by(|&a, &b| self.best_first(a, b));
        kept.into_iter().take(count).map(|(_, slot)| slot).collect()
    }

    /// Gives the first slot.
    pub(super) fn insert(&mut self, path: DocPath, event: EventId, summary: Summary) -> usize {
        let Summary { metadata, size, warnings, speakers, title_words, traits } = summary;
        self.push(Entry { path, event, metadata, size, warnings, speakers, title_words, slots: 0..0 }, traits)
    }

    fn push(&mut self, mut entry: Entry, traits: impl IntoIterator<Item = Traits>) -> usize {
        let (first, document) = (self.rows.len(), self.documents.len() as u32);
        let (mut previous, mut handovers, mut position) = (None::<Traits>, 0, 0);
        for traits in traits {
            if let Some(previous) = previous.filter(|previous| previous.date == traits.date) {
                handovers += usize::from(previous.speaker != traits.speaker);
                position += 1;
            } else {
                self.sittings.push(0);
                self.live_sittings += 1;
                (handovers, position) = (0, 0);
            }
            let sitting = self.sittings.len() - 1;
            self.sittings[sitting] += u32::from(traits.words);
            self.words += u64::from(traits.words);
            self.rows.push(Row { document, sitting: sitting as u32, opens: handovers < 2 && position < 10, traits });
            self.live.push(true);
            previous = Some(traits);
        }
        entry.speaker_terms().into_iter().for_each(|term| *self.speaker_terms.entry(term).or_default() += 1);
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
            self.live[slot] = false;
            self.live_sittings -=
                usize::from(slot == entry.slots.start || self.rows[slot - 1].sitting != self.rows[slot].sitting);
            self.words -= u64::from(self.rows[slot].traits.words);
            self.embedded -= usize::from(self.vectors.get(slot).is_some());
        }
        self.passages -= entry.slots.len();
        for term in entry.speaker_terms() {
            if let Some(conversations) = self.speaker_terms.remove(&term).filter(|&conversations| conversations > 1) {
                self.speaker_terms.insert(term, conversations - 1);
            }
        }
    }

    pub(super) fn set_vector(&mut self, slot: usize, components: &[i8], scale: f32) {
        self.embedded += usize::from(self.vectors.get(slot).is_none());
        self.vectors.set(slot, components, scale);
    }

    /// Vectors of two models never mix: choosing one drops them all.
    pub(super) fn set_model(&mut self, model: Hash) {
        (self.model, self.vectors, self.embedded) = (Some(model), Vectors::default(), 0);
    }

    /// Whether removed documents take up enough room to be worth a copy.
    pub(super) fn is_sparse(&self) -> bool {
        let (held, live) = (self.rows.len() + self.documents.len(), self.passages + self.by_event.len());
        held > live + live / 4 + 1024
    }

    /// The same documents in new slots, with no gaps. Its keywords must be attached afresh.
    pub(super) fn compacted(&self) -> Self {
        let mut compact = Self { model: self.model, ..Self::default() };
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
