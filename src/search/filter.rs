//! Which passages a query may return at all.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::{Index, analysis::Traits};
use crate::{
    formats::terms::contains_phrase,
    model::{DocPath, Lines, When},
    store::DocumentFilter,
};

/// Filters of different kinds must all hold. Of several speakers, one is enough.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Filter {
    pub documents: DocumentFilter,
    pub speakers: Vec<String>,
    /// The lines of notes in which one of `speakers` speaks. They are in order.
    pub speeches: BTreeMap<DocPath, Vec<Lines>>,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Filter {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Says of each slot whether its passage is live and passes the filters.
    pub(crate) fn allowed_slots(&self, index: &Index) -> Vec<bool> {
        if self.is_empty() {
            return index.live.to_vec();
        }
        if self.documents == DocumentFilter::default() && self.speakers.is_empty() {
            return index
                .live
                .iter()
                .zip(index.rows.iter())
                .map(|(&live, row)| live && self.admits_date(row.traits))
                .collect();
        }
        let mut allowed = vec![false; index.rows.len()];
        let is_wanted = |name: &String| self.speakers.iter().any(|wanted| contains_phrase(name, wanted));
        for entry in index.entries_within(&self.documents) {
            // `by:` admits the whole of a document by that author, and otherwise only the turns of that speaker.
            let is_author_wanted = self.speakers.is_empty() || entry.metadata.authors.iter().any(is_wanted);
            let is_speaker_wanted: Vec<bool> = entry.speakers.iter().map(is_wanted).collect();
            let speeches = self.speeches.get(&entry.path).map_or(&[][..], Vec::as_slice);
            for slot in entry.slots.clone() {
                let traits = index.rows[slot].traits;
                let is_by_wanted =
                    is_author_wanted || traits.speaker.is_some_and(|speaker| is_speaker_wanted[usize::from(speaker)]);
                let next_speech = speeches.get(speeches.partition_point(|speech| speech.1 < traits.lines.0));
                let has_speech = next_speech.is_some_and(|speech| speech.0 <= traits.lines.1);
                allowed[slot] = (is_by_wanted || has_speech) && self.admits_date(traits);
            }
        }
        allowed
    }

    /// A passage that is dated only by its month may be from any day of it.
    fn admits_date(&self, Traits { date, precision, .. }: Traits) -> bool {
        self.since.is_none_or(|since| When { date, precision }.period().last >= since)
            && self.until.is_none_or(|until| date <= until)
    }
}
