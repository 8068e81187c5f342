//! One decision, lesson or task, however many documents state it.

use std::sync::Arc;

use jiff::civil::Date;

use super::{origin::Origin, succession::Later};
use crate::{
    extract::{Mark, MarkKind},
    model::{NameKey, Voice, When},
};

/// Where an item may be shown. This is the one place that decides it from a voice.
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
    pub(super) fn of(mark: &Mark, origin: &Origin, is_pinned: bool) -> Self {
        match (mark.quote.voice, mark.kind) {
            (Voice::User | Voice::Person, _) if mark.assignee.is_some() && !is_pinned => Self::OfPerson,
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
    /// `origin` and `mark` are those of its latest statement.
    pub origin: Arc<Origin>,
    pub mark: Arc<Mark>,
    /// The project that it says it is for, or else its document's, or else one that it names.
    pub project: Option<NameKey>,
    /// How many times it is stated.
    pub times: usize,
    /// The last day on which it was stated.
    pub last: Date,
    /// The day on which a later decision took its place, or a task was said to be done.
    pub replaced: Option<When>,
    /// A note has taken its place by naming its id. `later` is then that note.
    pub is_replaced_by_id: bool,
    /// A later sentence that has, or may have, changed or closed it.
    pub later: Option<Later>,
}

impl Item {
    /// The last date that a source states for it, if any does.
    pub fn when(&self) -> When {
        self.mark.quote.when()
    }

    pub fn is_own(&self) -> bool {
        self.listing == Listing::Own
    }

    /// Whether it is neither closed nor replaced.
    pub fn stands(&self) -> bool {
        !self.mark.is_closed && self.replaced.is_none()
    }
}
