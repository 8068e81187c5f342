//! Which passages a query may return at all.

use jiff::civil::Date;

use super::{Entry, Index};
use crate::formats::terms::{comparable, contains_phrase};

/// Different filters must all hold. Of one that is repeated any may, except that every tag must be there.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Filter {
    /// Sources, or folders within them.
    pub places: Vec<String>,
    pub projects: Vec<String>,
    pub speakers: Vec<String>,
    pub tags: Vec<String>,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Filter {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// By slot: whether the passage is live and passes.
    pub(crate) fn apply(&self, index: &Index) -> Vec<bool> {
        if self.is_empty() {
            return index.live.to_vec();
        }
        let mut allowed = vec![false; index.rows.len()];
        let is_wanted = |name: &String| self.speakers.iter().any(|wanted| contains_phrase(name, wanted));
        for entry in index.entries().filter(|entry| self.admits(entry)) {
            let by_author = self.speakers.is_empty() || entry.metadata.authors.iter().any(is_wanted);
            let by_speaker: Vec<bool> = entry.speakers.iter().map(is_wanted).collect();
            for slot in entry.slots.clone() {
                let traits = index.rows[slot].traits;
                allowed[slot] = (by_author || traits.speaker.is_some_and(|speaker| by_speaker[usize::from(speaker)]))
                    && self.since.is_none_or(|since| traits.date >= since)
                    && self.until.is_none_or(|until| traits.date <= until);
            }
        }
        allowed
    }

    fn admits(&self, entry: &Entry) -> bool {
        let any = |wanted: &[String], holds: &dyn Fn(&str) -> bool| {
            wanted.is_empty() || wanted.iter().any(|value| holds(value))
        };
        let path = entry.path.as_str();
        any(&self.places, &|place| is_within(path, place))
            && any(&self.projects, &|project| entry.metadata.projects.iter().any(|own| is_within(own, project)))
            && self.tags.iter().all(|wanted| entry.metadata.tags.iter().any(|tag| is_within(tag, wanted)))
    }
}

/// Whether `name` is `outer`, or is nested in it as paths and tags are.
fn is_within(name: &str, outer: &str) -> bool {
    let nested = |name: &str, outer: &str| {
        name.split_at_checked(outer.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(outer) && (rest.is_empty() || rest.starts_with('/'))
        })
    };
    if name.is_ascii() && outer.is_ascii() {
        nested(name, outer)
    } else {
        nested(&comparable(name), &comparable(outer))
    }
}
