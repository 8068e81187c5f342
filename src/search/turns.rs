//! Reads the index as conversations: their turns, the copies of a turn, and the passages around one.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;

use super::{Entry, Index, analysis::Traits};
use crate::model::{DocPath, Passage, Period};

/// A passage is no longer a neighbour once the speaker has changed more often than this on the way to it.
pub(super) const MOST_SPEAKER_CHANGES: i8 = 2;

/// A passage near another, in the same sitting.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub slot: usize,
    /// How many times the speaker changes on the way to it. This is negative for an earlier passage, so -1 is the
    /// previous speaker and 1 is the next. A burst of short messages by one speaker thus counts as one turn does.
    pub speaker_changes: i8,
}

impl Index {
    /// The first passage of each turn in `period` whose document and speaker are wanted, in order of path.
    /// A turn that is in several copies of a conversation is listed once.
    pub fn turns(&self, period: Period, is_wanted: impl Fn(&DocPath, &str) -> bool) -> Result<Vec<(&Entry, Passage)>> {
        let mut entries: Vec<&Entry> = self
            .entries()
            .map(Arc::as_ref)
            .filter(|entry| entry.speakers.iter().any(|name| is_wanted(&entry.path, name)))
            .collect();
        entries.sort_by_key(|entry| &entry.path);

        let mut turns = Vec::new();
        // The slots of the turns that are listed, by the hash of their speaker and text.
        let mut listed: HashMap<u32, Vec<usize>> = HashMap::new();
        for entry in entries {
            for slot in entry.slots.clone() {
                let traits = self.rows[slot].traits;
                let Traits { date, speaker: Some(speaker), turn: Some(key), continues: false, .. } = traits else {
                    continue;
                };
                if !period.contains(date) || !is_wanted(&entry.path, &entry.speakers[usize::from(speaker)]) {
                    continue;
                }
                let alike = listed.entry(key.words).or_default();
                let mut in_earlier_documents = alike.iter().take_while(|&other| !entry.slots.contains(other));
                if !in_earlier_documents.any(|&other| self.is_same_turn(other, slot)) {
                    alike.push(slot);
                    turns.push((entry, self.keywords.passage(slot)?));
                }
            }
        }
        Ok(turns)
    }

    pub(super) fn speaker_at(&self, slot: usize) -> Option<&str> {
        Some(&self.entry_at(slot).speakers[usize::from(self.rows[slot].traits.speaker?)])
    }

    /// Whether two passages belong to one turn, in one document or in two copies of a conversation.
    pub(super) fn is_same_turn(&self, a: usize, b: usize) -> bool {
        let row_a = &self.rows[a];
        let row_b = &self.rows[b];
        let is_alike = row_a.traits.turn.zip(row_b.traits.turn).is_some_and(|(key_a, key_b)| key_a.is_same(key_b));
        if !is_alike {
            return false;
        }
        // Within one document, a speaker may say the same thing twice. It is one turn only if nothing starts between.
        row_a.document != row_b.document || (a.min(b) + 1..=a.max(b)).all(|slot| self.rows[slot].traits.continues)
    }

    /// The passages of its sitting around `slot`, up to `reach` each way: first the earlier ones and then the later
    /// ones, each starting with the nearest. In a note, they are only the passage before and the one after.
    pub(super) fn neighbours(&self, slot: usize, reach: usize) -> impl Iterator<Item = Neighbour> {
        let origin = self.rows[slot];
        let reach = if origin.traits.speaker.is_some() { reach } else { 1 };
        let walk = move |direction: i8| {
            let mut speaker = origin.traits.speaker;
            let mut speaker_changes = 0_i8;
            (1..=reach as isize).map_while(move |distance| {
                let other = self.slot_at_offset(slot, distance * isize::from(direction))?;
                let row = &self.rows[other];
                speaker_changes += direction * i8::from(speaker != row.traits.speaker);
                speaker = row.traits.speaker;
                let is_near = row.sitting == origin.sitting && speaker_changes.abs() <= MOST_SPEAKER_CHANGES;
                is_near.then_some(Neighbour { slot: other, speaker_changes })
            })
        };
        walk(-1).chain(walk(1))
    }

    /// The slot that is `offset` away from `slot`, unless that is beyond either end of the index.
    pub(super) fn slot_at_offset(&self, slot: usize, offset: isize) -> Option<usize> {
        slot.checked_add_signed(offset).filter(|&other| other < self.rows.len())
    }
}
