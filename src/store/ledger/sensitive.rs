//! Takes purged words out of the user's decisions, and out of where a source was. The type of each field says what becomes of it.
//!
//! A new field does not compile until it is listed here, and a plain `String` can't be listed. So no event can hold words
//! that a purge does not look at.

use jiff::civil::Date;

use crate::model::{
    ConflictId, FactId, ForgetId, Hash, Identity, Sharing, Source, SourceName, Traces, UserDecision, UserText,
};

/// Stands for a path, an address or a name that had purged words in it.
const PLACEHOLDER: &str = "/dev/null/purged";

/// Tells whether a text has anything purged in it.
pub(super) type IsPurged<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purged {
    /// What is left still makes sense.
    Keep,
    /// It is about something that is purged, so its whole event must be deleted.
    DeleteEvent,
}

pub(super) trait Sensitive {
    fn purge(&mut self, is_purged: IsPurged) -> Purged;
}

impl Sensitive for UserDecision {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        let fields: Vec<&mut dyn Sensitive> = match self {
            Self::Alias { name, alias } | Self::Unalias { name, alias } => vec![name, alias],
            Self::Hide { name, hidden } => vec![name, hidden],
            Self::Retype { name, kind } => vec![name, kind],
            Self::Split { name, new_name, paths } => vec![name, new_name, paths],
            Self::Unsplit { name, new_name } => vec![name, new_name],
            Self::Resolve { subject, conflict, kept, dropped, on } => vec![subject, conflict, kept, dropped, on],
            Self::Pin { subject, id, pinned } => vec![subject, id, pinned],
            Self::Feedback { subject, id, useful, on, stated_in } => vec![subject, id, useful, on, stated_in],
            Self::Me { identity } => vec![identity],
            Self::Forget { id, label, traces, shared, purged } => vec![id, label, traces, shared, purged],
            Self::Share { source, sharing } => vec![source, sharing],
        };
        fields.into_iter().map(|field| field.purge(is_purged)).fold(Purged::Keep, Ord::max)
    }
}

/// Its event stays, because history has to know which source its documents were in.
impl Sensitive for Source {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        let Self { name: _, device: _, is_reference: _, is_own: _, root, only, url, repository, project } = self;
        if is_purged(&root.to_string_lossy()) {
            *root = PLACEHOLDER.into();
        }
        for text in [only, url, repository, project].into_iter().flatten().filter(|text| is_purged(text)) {
            *text = PLACEHOLDER.into();
        }
        Purged::Keep
    }
}

impl Sensitive for UserText {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        if is_purged(self) { Purged::DeleteEvent } else { Purged::Keep }
    }
}

/// An event can do without an optional text.
impl Sensitive for Option<UserText> {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        self.take_if(|text| is_purged(text));
        Purged::Keep
    }
}

/// An event can do without some of a list, but not without all of it.
impl Sensitive for Vec<UserText> {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        self.retain(|text| !is_purged(text));
        if self.is_empty() { Purged::DeleteEvent } else { Purged::Keep }
    }
}

impl Sensitive for Identity {
    fn purge(&mut self, is_purged: IsPurged) -> Purged {
        self.names.retain(|name| !is_purged(name));
        Purged::Keep
    }
}

macro_rules! holds_no_text {
    ($($field:ty),*) => {
        $(impl Sensitive for $field {
            fn purge(&mut self, _: IsPurged) -> Purged {
                Purged::Keep
            }
        })*
    };
}

// These are hashes, dates and flags. The name of a source stays, because the source can't be followed without it.
holds_no_text!(bool, Date, FactId, Vec<FactId>, ConflictId, ForgetId, Vec<Hash>, Traces, SourceName, Option<Sharing>);
