//! A fact or an item, as a note may state or replace one.

use anyhow::{Result, bail};

use super::note::NoteKind;
use crate::{
    error::Error,
    extract::MarkKind,
    knowledge::{Entity, Fact, Item, Knowledge},
    model::FactId,
};

#[derive(Clone, Copy)]
pub(super) enum Statement<'k> {
    Fact(&'k Entity, &'k Fact),
    Item(&'k Item),
}

impl<'k> Statement<'k> {
    /// The one whose id starts with `prefix`.
    pub(super) fn find(knowledge: &'k Knowledge, prefix: &str) -> Result<Self> {
        let lower = prefix.trim().to_lowercase();
        let has_digits = !matches!(&*lower, "" | "f-");
        let facts =
            knowledge.entities().flat_map(|entity| entity.facts.iter().map(move |fact| Self::Fact(entity, fact)));
        let all = facts.chain(knowledge.items().iter().map(Self::Item));
        let mut found = all.filter(|statement| has_digits && statement.id().starts_with(&lower));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => bail!(Error::invalid(
                format!("{prefix} could be {} or {}", first.id(), second.id()),
                "nothing was written; give more of the id"
            )),
            (None, _) => bail!(Error::invalid(
                format!("no fact, rule, decision, lesson or task has the id {prefix:?}"),
                "nothing was written; take an id from facts/, decisions.md, lessons.md or tasks.md"
            )),
        }
    }

    pub(super) fn id(self) -> FactId {
        match self {
            Self::Fact(_, fact) => fact.id,
            Self::Item(item) => item.mark.id,
        }
    }

    pub(super) fn project(self, knowledge: &'k Knowledge) -> Option<&'k str> {
        match self {
            Self::Fact(_, fact) => fact.project(),
            Self::Item(item) => Some(knowledge.project(item.project?)?.name),
        }
    }

    /// The kind that passes to a note which replaces it. A task passes on none, since that note may report it done.
    pub(super) fn lasting_kind(self) -> Option<NoteKind> {
        let Self::Item(item) = self else { return None };
        match item.mark.kind {
            MarkKind::Preference => Some(NoteKind::Rule),
            MarkKind::Lesson => Some(NoteKind::Lesson),
            MarkKind::Decision => Some(NoteKind::Decision),
            _ => None,
        }
    }
}
