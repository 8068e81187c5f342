//! The decisions, lessons and tasks of all documents: each once, with whose it is and whether it still stands.

use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    copies::Copies,
    knowledge::{Knowledge, Origin},
    marks::{Mark, MarkKind},
    replacement,
};
use crate::model::{FactId, NameKey, Voice};

/// A passage that so many long turns repeat was pasted there by a tool.
const BOILERPLATE: usize = 4;
/// Where an item may be shown. This is the one place that turns a voice into that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Listing {
    /// It is the user's word, or the user has accepted it with a pin. Agents are to obey it.
    Own,
    /// A decision or a task in another person's name. It is in no brief.
    OfPerson,
    /// A repository's decision. It is in that project's brief alone, labelled.
    OfRepository,
    /// It may be the user's, and waits in `review.md`.
    ForReview,
    Unlisted,
}

impl Listing {
    fn of(mark: &Mark, origin: &Origin, is_pinned: bool) -> Self {
        match (mark.quote.voice, mark.kind) {
            (Voice::User, _) => Self::Own,
            _ if is_pinned => Self::Own,
            (Voice::Unsure, MarkKind::Milestone) => Self::Unlisted,
            (Voice::Unsure, _) => Self::ForReview,
            // The author of a note in the user's own folders may well be the user.
            (Voice::Person, MarkKind::Preference | MarkKind::Lesson) if origin.voice == Voice::Person => {
                Self::ForReview
            }
            (Voice::Person, MarkKind::Decision | MarkKind::Task) => Self::OfPerson,
            (Voice::Repository, MarkKind::Decision) => Self::OfRepository,
            _ => Self::Unlisted,
        }
    }
}

pub struct Item {
    pub listing: Listing,
    /// Its latest statement.
    pub origin: Arc<Origin>,
    pub mark: Arc<Mark>,
    /// The one that it says it is for, or else its document's, or else one that it names.
    pub project: Option<NameKey>,
    pub times: usize,
    pub last: Date,
    /// The day on which a later decision took its place, or a task was said to be done.
    pub replaced: Option<Date>,
}

impl Item {
    pub fn is_own(&self) -> bool {
        self.listing == Listing::Own
    }
    pub fn stands(&self) -> bool {
        !self.mark.is_closed && self.replaced.is_none()
    }
}

type Statement<'k> = (&'k Arc<Origin>, &'k Arc<Mark>);

/// The sentences that so many conversations open or close with that they say nothing of any one.
pub(super) fn boilerplate(knowledge: &Knowledge) -> FxHashSet<Box<str>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for talk in knowledge
        .talks
        .iter()
        .filter(|(_, path)| !path.is_history())
        .filter_map(|(_, path)| knowledge.documents[path].1.talk.as_ref())
    {
        talk.turns.iter().for_each(|turn| *counts.entry(&turn[0].text).or_default() += 1);
    }
    counts.into_iter().filter(|(_, count)| *count >= BOILERPLATE).map(|(text, _)| text.into()).collect()
}

/// Newest first.
pub(super) fn gather(knowledge: &Knowledge) -> Vec<Item> {
    let mut statements: FxHashMap<FactId, Vec<Statement>> = FxHashMap::default();
    let mut copies = Copies::default();
    for (origin, digest) in knowledge.marked.iter().map(|path| &knowledge.documents[path]) {
        for mark in digest.marks.iter().filter(|mark| !copies.is_copy(mark.id, &mark.quote, &origin.path)) {
            statements.entry(mark.id).or_default().push((origin, mark));
        }
    }
    let mut in_blocks: FxHashMap<&str, usize> = FxHashMap::default();
    for (_, digest) in knowledge.marked.iter().map(|path| &knowledge.documents[path]) {
        let mut texts: Vec<&str> =
            digest.marks.iter().filter(|mark| mark.is_in_block).map(|mark| &*mark.quote.text).collect();
        texts.sort_unstable();
        texts.dedup();
        texts.into_iter().for_each(|text| *in_blocks.entry(text).or_default() += 1);
    }
    let item = |mut same: Vec<Statement>| {
        same.retain(|(_, mark)| {
            !mark.is_in_block || in_blocks.get(&*mark.quote.text).is_none_or(|&documents| documents < BOILERPLATE)
        });
        // What others say with the same words neither renews the user's item nor closes it.
        let listing = |(origin, mark): &Statement| Listing::of(mark, origin, false) as u8;
        let best = same.iter().map(listing).min()?;
        same.retain(|statement| listing(statement) == best);
        // An mtime can't say that a ticked task was opened again.
        let (origin, mark) =
            *same.iter().max_by_key(|(_, mark)| (mark.quote.is_dated.then_some(mark.quote.date), mark.is_closed))?;
        let project_in =
            |names: &[NameKey]| names.iter().copied().find(|&name| knowledge.project_documents(name).next().is_some());
        let last = same.iter().map(|(_, mark)| mark.quote.date).max()?;
        let of_document = origin.project.as_deref().map(NameKey::of);
        let stated = || project_in(&mark.scopes).or(of_document).or_else(|| project_in(&mark.quote.names));
        Some(Item {
            listing: Listing::of(mark, origin, knowledge.attention.is_pinned(mark.id)),
            project: if mark.quote.voice == Voice::Repository { of_document } else { stated() },
            origin: origin.clone(),
            mark: mark.clone(),
            times: same.len(),
            last,
            replaced: None,
        })
    };
    let mut items: Vec<Item> = statements.into_values().filter_map(item).collect();
    items.sort_by(|a, b| {
        b.last.cmp(&a.last).then_with(|| {
            (&a.origin.path, a.mark.quote.lines, a.mark.id).cmp(&(&b.origin.path, b.mark.quote.lines, b.mark.id))
        })
    });

    let days = replacement::days(knowledge, &items);
    items.iter_mut().zip(days).for_each(|(item, day)| item.replaced = day);
    items
}
