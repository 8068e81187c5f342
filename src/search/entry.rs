//! What the index keeps about each document and each passage.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::analysis::Traits;
use crate::{
    formats::terms::{self, Kind},
    model::{DocPath, EventId, Metadata, speakers},
};

/// A live document.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub path: DocPath,
    pub event: EventId,
    pub metadata: Metadata,
    /// The length of its text under `sources/`.
    pub size: u64,
    pub warnings: Vec<String>,
    pub(super) speakers: Vec<String>,
    /// The number of words in its title.
    pub(super) title_words: u8,
    /// The slots of its passages.
    pub(super) slots: Range<usize>,
}

impl Entry {
    pub fn passage_count(&self) -> usize {
        self.slots.len()
    }

    /// The words of its speakers' names. A role, such as "assistant", is not a name.
    pub(super) fn speaker_terms(&self) -> Vec<String> {
        let mut words = Vec::new();
        for name in self.speakers.iter().filter(|name| !speakers::is_role(name)) {
            terms::each(name, |term, kind| {
                if kind == Kind::Word {
                    words.push(term.to_owned());
                }
            });
        }
        words
    }
}

/// A passage, without its text.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Row {
    /// Its key in `Index::documents`.
    pub document: u32,
    /// An index into `Index::sittings`.
    pub sitting: u32,
    /// Whether it is among the first passages of the first two speakers of its sitting.
    pub is_opening: bool,
    pub traits: Traits,
}
