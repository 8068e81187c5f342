//! Which passages a query may return at all.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::{Entry, Index, analysis::Traits};
use crate::{
    formats::terms::{comparable, contains_phrase},
    model::{DocPath, Lines, When},
};

/// Filters of different kinds must all hold. If a kind is repeated, one of its values is enough, except for tags,
/// which must all be there.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Filter {
    /// Sources, or folders within them.
    pub places: Vec<String>,
    pub projects: Vec<String>,
    pub speakers: Vec<String>,
    /// The lines of notes in which one of `speakers` speaks. They are in order.
    pub speeches: BTreeMap<DocPath, Vec<Lines>>,
    pub tags: Vec<String>,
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
        let mut allowed = vec![false; index.rows.len()];
        let is_wanted = |name: &String| self.speakers.iter().any(|wanted| contains_phrase(name, wanted));
        for entry in index.entries().filter(|entry| self.admits_document(entry)) {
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

    fn admits_document(&self, entry: &Entry) -> bool {
        let path = entry.path.as_str();
        let is_in_place = |place: &String| is_within(path, place);
        let has_project = |wanted: &String| entry.metadata.projects.iter().any(|project| is_within(project, wanted));
        let has_tag = |wanted: &String| entry.metadata.tags.iter().any(|tag| is_within(tag, wanted));
        (self.places.is_empty() || self.places.iter().any(is_in_place))
            && (self.projects.is_empty() || self.projects.iter().any(has_project))
            && self.tags.iter().all(has_tag)
    }

    /// A passage that is dated only by its month may be from any day of it.
    fn admits_date(&self, Traits { date, precision, .. }: Traits) -> bool {
        self.since.is_none_or(|since| When { date, precision }.period().last >= since)
            && self.until.is_none_or(|until| date <= until)
    }
}

/// Whether `name` is `outer`, or is nested in it as paths and tags are. `Work/ops` is within `work`, and `workshop` is
/// not.
fn is_within(name: &str, outer: &str) -> bool {
    if name.is_ascii() && outer.is_ascii() {
        has_path_prefix(name, outer)
    } else {
        has_path_prefix(&comparable(name), &comparable(outer))
    }
}

fn has_path_prefix(name: &str, prefix: &str) -> bool {
    let Some((start, rest)) = name.split_at_checked(prefix.len()) else { return false };
    start.eq_ignore_ascii_case(prefix) && (rest.is_empty() || rest.starts_with('/'))
}
