//! Postings and passage texts: tantivy's committed segments, and a short tail of what came since.
//!
//! The tail is scanned, not indexed. It is what keeps commits and `fsync` off the path from a write to its query.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result};
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use tantivy::{
    InvertedIndexReader, TantivyDocument, Term,
    schema::{Field, IndexRecordOption, Value},
    store::StoreReader,
};

use super::analysis::IndexedPassage;
use crate::{model::Passage, paged::Resident};

// tantivy numbers the fields in the order in which `keyword_writer.rs` adds them to the schema.
pub(super) const EVENT: Field = Field::from_field_id(0);
pub(super) const ORDINAL: Field = Field::from_field_id(1);
pub(super) const TERMS: Field = Field::from_field_id(2);
pub(super) const PASSAGE: Field = Field::from_field_id(3);

/// Stands for the slot of a passage that is still in a segment, but whose document was removed.
pub(super) const NO_SLOT: u32 = u32::MAX;

/// The slot of each passage of a segment, by tantivy's number for it. The key is the segment's id.
pub(super) type SlotsBySegment = BTreeMap<String, Resident<Vec<u32>>>;

/// A checkpoint saves only `slots`, and the rest is attached again from tantivy's own files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Keywords {
    pub slots: SlotsBySegment,
    #[serde(skip)]
    committed: Arc<Committed>,
    /// The documents that were added since the last commit, in order of slot.
    #[serde(skip)]
    tail: imbl::Vector<TailDocument>,
    #[serde(skip)]
    pub tail_passages: usize,
}

#[derive(Clone)]
struct TailDocument {
    first_slot: usize,
    passages: Arc<[IndexedPassage]>,
}

#[derive(Default)]
pub(super) struct Committed {
    pub segments: Vec<Segment>,
    /// Where the passage of each slot is stored, if it is committed.
    pub addresses: Vec<Option<Address>>,
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    /// An index into `Committed::segments`.
    pub segment: u16,
    /// tantivy's number for the passage in that segment.
    pub doc_id: u32,
}

pub(super) struct Segment {
    pub postings: Arc<InvertedIndexReader>,
    pub texts: StoreReader,
    /// The slot of each passage, by tantivy's number for it.
    pub slots: Resident<Vec<u32>>,
}

impl Keywords {
    pub(super) fn new(committed: Committed, slots: SlotsBySegment) -> Self {
        Self { slots, committed: Arc::new(committed), ..Self::default() }
    }

    /// Calls `visit` with each slot that holds `term`, and how often it does. Some of the slots may not be live.
    pub(crate) fn postings(&self, term: &str, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let key = Term::from_field_text(TERMS, term);
        for segment in &self.committed.segments {
            let Some(mut blocks) = segment.postings.read_block_postings(&key, IndexRecordOption::WithFreqs)? else {
                continue;
            };
            while !blocks.docs().is_empty() {
                for (&doc_id, &frequency) in blocks.docs().iter().zip(blocks.freqs()) {
                    let slot = segment.slots[doc_id as usize];
                    if slot != NO_SLOT {
                        visit(slot as usize, frequency);
                    }
                }
                blocks.advance();
            }
        }

        // The needle has no closing space, because matches can't overlap and two terms in a row share one space.
        let needle = format!(" {term}");
        let finder = Finder::new(&needle);
        for document in &self.tail {
            for (slot, passage) in (document.first_slot..).zip(document.passages.iter()) {
                let terms = passage.terms.as_bytes();
                let frequency = finder.find_iter(terms).filter(|at| terms[at + needle.len()] == b' ').count();
                if frequency > 0 {
                    visit(slot, frequency as u32);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn passage(&self, slot: usize) -> Result<Passage> {
        if let Some(&Some(Address { segment, doc_id })) = self.committed.addresses.get(slot) {
            let stored: TantivyDocument = self.committed.segments[usize::from(segment)].texts.get(doc_id)?;
            let bytes = stored.get_first(PASSAGE).and_then(|value| value.as_bytes());
            return Ok(postcard::from_bytes(bytes.context("a passage has no text")?)?);
        }
        let document = self.tail.iter().rev().find(|document| document.first_slot <= slot);
        let indexed = document.and_then(|document| document.passages.get(slot - document.first_slot));
        Ok(indexed.context("a passage is missing from the index")?.passage.clone())
    }

    /// Adds a document's passages to the tail.
    pub(crate) fn append(&mut self, first_slot: usize, passages: Vec<IndexedPassage>) {
        if !passages.is_empty() {
            self.tail_passages += passages.len();
            self.tail.push_back(TailDocument { first_slot, passages: passages.into() });
        }
    }

    pub(crate) fn is_committed(&self, slot: usize) -> bool {
        self.committed.addresses.get(slot).is_some_and(Option::is_some)
    }
}
