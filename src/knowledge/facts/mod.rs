//! Works out which of an entity's facts are current, which are superseded and which are disputed.
//!
//! `merge` joins statements into facts, and `groups` finds the facts that may clash. Within each group, `supersession`
//! ends the facts that a change or a ruling has replaced, and `disputes` reports the clashes that remain.

mod disputes;
mod fact;
mod groups;
mod merge;
mod rulings;
mod supersession;

pub(crate) use disputes::Conflict;
use disputes::Disputes;
pub(crate) use fact::{Evidence, Fact};
pub(super) use merge::Statement;
pub(super) use rulings::Rulings;

use super::{aliases::Aliases, replaced_ids::ReplacedIds, succession::Succession};
use crate::{
    extract::Mark,
    model::{DocPath, FactStatus, NameKey},
};

/// Returns the facts about `subject`, by date, and the conflicts among them. `statements` must be in order of path.
pub(super) fn settle(
    subject: NameKey,
    statements: Vec<Statement>,
    marks: &[(&DocPath, &Mark)],
    aliases: &Aliases,
    succession: &Succession,
    replaced_ids: &ReplacedIds,
    rulings: &Rulings,
) -> (Vec<Fact>, Vec<Conflict>) {
    let mut facts = merge::merge(subject, statements, aliases);
    facts.retain(|fact| !rulings.is_forgotten(fact));

    for fact in facts.iter_mut().filter(|fact| !rulings.has_ruled_on(fact)) {
        supersession::apply_succession(fact, succession);
    }
    supersession::apply_replacements(&mut facts, marks, replaced_ids);

    let groups = groups::group(&facts);
    let end_dates = supersession::end_dates(subject, &facts, &groups, replaced_ids, rulings);
    let disputes = Disputes::find(subject, &facts, &groups, &end_dates, rulings);

    for (index, fact) in facts.iter_mut().enumerate() {
        fact.until = end_dates[index];
        fact.conflict = disputes.first_conflict_of(index).map(|conflict| conflict.id);
        fact.status = if fact.until.is_some() {
            FactStatus::Superseded
        } else if disputes.is_disputed[index] {
            FactStatus::Disputed
        } else {
            FactStatus::Current
        };
    }
    (facts, disputes.conflicts)
}
