//! What compiled knowledge adds to a search: keys to passages, signals, and the corrections of hits.

use super::{Index, Query, lexical::Lexical};
use crate::{
    formats::periods,
    knowledge::{Knowledge, Successor},
    model::{Correction, DocPath, Lines, Period},
    store::Catalog,
};

/// A correction by the next turn is looked for among this many passages.
const REACH: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Compiled<'a> {
    pub knowledge: &'a Knowledge,
    /// What the knowledge was compiled from, and what the index has now.
    pub compiled_from: &'a Catalog,
    pub catalog: &'a Catalog,
}

/// What the statements of one passage say of a query.
#[derive(Clone, Copy, Default)]
pub(super) struct Stated {
    /// The share of the query that its best statement has, with its subject resolved.
    pub share: f32,
    /// One of them tells of the days that the query names, as `yesterday` does on the day after.
    pub tells_of_period: bool,
}

impl Compiled<'_> {
    /// The allowed slots of the passages that the query's facts cite.
    pub(super) fn keyed_slots(self, index: &Index, query: &Query, allowed: &[bool]) -> Vec<usize> {
        query
            .keyed
            .iter()
            .filter_map(|(path, lines)| self.slot_at(index, path, *lines))
            .filter(|slot| allowed[*slot])
            .collect()
    }

    pub(super) fn stated(self, index: &Index, lexical: &Lexical, period: Option<Period>, slot: usize) -> Stated {
        let mut stated = Stated::default();
        let matters = self.knowledge.matters_in(&index.entry_at(slot).path, index.rows[slot].traits.lines);
        for (_, matter) in matters.filter(|(_, matter)| !matter.is_doubtful) {
            stated.share = stated.share.max(lexical.share(|term| f32::from(term.is_among(&matter.terms))));
            let told = period.and_then(|_| periods::named_in(&matter.quote.text, matter.quote.date));
            stated.tells_of_period |= period.zip(told).is_some_and(|(asked, told)| asked.overlaps(told));
        }
        stated
    }

    /// The corrections of a passage that bear on the query, each with the slot of the passage that makes it.
    pub(super) fn corrections(
        self,
        index: &Index,
        lexical: &Lexical,
        period: Option<Period>,
        slot: usize,
    ) -> Vec<(Correction, Option<usize>)> {
        let successors = self.knowledge.successors_of(&index.entry_at(slot).path, index.rows[slot].traits.lines);
        let is_current = |successor: &Successor| self.is_current(&successor.origin.path);
        let bears_on_query = |successor: &Successor| {
            successor
                .earlier
                .is_none_or(|earlier| lexical.weight_of(&earlier.text) + lexical.weight_of(&successor.quote.text) > 0.0)
        };
        let with_slot = |Successor { earlier, origin, quote, is_sure }: Successor| {
            let correction = Correction {
                earlier: earlier.map(|earlier| earlier.text.to_string()),
                text: quote.text.to_string(),
                path: origin.mount_path.clone(),
                lines: quote.lines,
                date: quote.when().stated(),
                sure: is_sure,
                is_after_period: period
                    .zip(quote.when().stated())
                    .is_some_and(|(period, when)| when.date > period.last),
            };
            (correction, self.slot_at(index, &origin.path, quote.lines))
        };
        let mut corrections: Vec<_> =
            successors.into_iter().filter(is_current).filter(bears_on_query).map(with_slot).collect();
        corrections.extend(self.correction_by_next_turn(index, slot).filter(|_| corrections.is_empty()));
        corrections
    }

    /// `actually make that 5` names no subject, so it corrects whatever number its speaker gave last.
    fn correction_by_next_turn(self, index: &Index, slot: usize) -> Option<(Correction, Option<usize>)> {
        let traits = index.rows[slot].traits;
        let is_next_of_speaker = |other: &usize| {
            let other_traits = index.rows[*other].traits;
            *other > slot && other_traits.speaker == traits.speaker && !other_traits.continues
        };
        let next = index.neighbours(slot, REACH).map(|neighbour| neighbour.slot).find(is_next_of_speaker)?;
        if !traits.manner.has_number || !index.rows[next].traits.manner.corrects_number {
            return None;
        }
        let passage = index.keywords.passage(next).ok()?;
        let withdrawn = self.knowledge.withdrawn_from(&index.entry_at(slot).path);
        if withdrawn.iter().any(|wrong| (passage.lines.0..=passage.lines.1).contains(&wrong.quote.lines.0)) {
            return None;
        }
        let correction = Correction {
            earlier: None,
            path: self.catalog.mount_path(&index.entry_at(slot).path),
            lines: passage.lines,
            date: passage.when().stated(),
            text: passage.text,
            sure: true,
            is_after_period: false,
        };
        Some((correction, Some(next)))
    }

    fn is_current(self, path: &DocPath) -> bool {
        self.compiled_from.agrees_on(self.catalog, path)
    }

    fn slot_at(self, index: &Index, path: &DocPath, Lines(line, _): Lines) -> Option<usize> {
        let mut slots = index.entry(self.catalog.version(path).filter(|_| self.is_current(path))?.event)?.slots.clone();
        let end = slots.end;
        while !slots.is_empty() {
            let middle = slots.start + slots.len() / 2;
            if index.rows[middle].traits.lines.1 < line {
                slots.start = middle + 1;
            } else {
                slots.end = middle;
            }
        }
        (slots.start < end).then_some(slots.start)
    }
}
