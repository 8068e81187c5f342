//! Groups the facts that may clash.
//!
//! Only facts with the same slot or the same value can clash, so each is compared within those groups alone.

use std::collections::{BTreeMap, BTreeSet};

use super::fact::{Fact, MOST_COMPARED};
use crate::model::NameKey;

/// The last facts of a group are the latest, so this many of them are compared with every other.
const LAST_COMPARED: usize = MOST_COMPARED / 4;

/// Each group holds indexes into the entity's facts, the earliest fact first.
pub(super) type Groups<'a> = BTreeMap<GroupKey<'a>, Vec<usize>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupKey<'a> {
    pub project: Option<&'a str>,
    pub topic: Topic<'a>,
}

/// What the facts of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic<'a> {
    /// They fill one slot, such as a launch date.
    Slot(NameKey),
    /// They state, deny or replace one value.
    Value(&'a str),
}

pub(super) fn group(facts: &[Fact]) -> Groups<'_> {
    let projects: BTreeSet<&str> = facts.iter().filter_map(Fact::project).collect();
    let mut groups = Groups::new();
    for (index, fact) in facts.iter().enumerate() {
        // A correction that names no project is meant for whichever has the mistake.
        let corrects_all_projects = fact.project().is_none() && fact.states_change();
        for topic in contested_topics(fact) {
            groups.entry(GroupKey { project: fact.project(), topic }).or_default().push(index);
            if corrects_all_projects {
                for &project in &projects {
                    groups.entry(GroupKey { project: Some(project), topic }).or_default().push(index);
                }
            }
        }
    }

    // A fact is grouped by the value that it states only if another fact denies or replaces that value.
    for (index, fact) in facts.iter().enumerate().filter(|(_, fact)| !fact.claim().negated) {
        let key = GroupKey { project: fact.project(), topic: Topic::Value(fact.value()) };
        if let Some(group) = groups.get_mut(&key) {
            group.push(index);
        }
    }

    groups.retain(|_, group| group.len() > 1);
    for group in groups.values_mut() {
        group.sort_by_key(|&index| {
            let fact = &facts[index];
            (fact.since, &fact.evidence[0].origin.path, fact.claim().quote.lines, index)
        });
        group.dedup();
    }
    groups
}

/// The slot that a fact fills, and the values that it replaces or denies.
fn contested_topics(fact: &Fact) -> impl Iterator<Item = Topic<'_>> {
    let replaced = fact.evidence.iter().filter_map(|evidence| evidence.claim.replaces.as_deref());
    let denied = fact.claim().negated.then(|| fact.value());
    let values = replaced.chain(denied).map(Topic::Value);
    fact.slot().map(Topic::Slot).into_iter().chain(values)
}

/// The members on either side of `position`, and the last ones. In a short list, that is all of them.
pub(super) fn nearest<T>(members: &[T], position: usize) -> impl Iterator<Item = &T> {
    let start = position.saturating_sub(MOST_COMPARED);
    let end = members.len().min(position + MOST_COMPARED);
    let tail_start = members.len().saturating_sub(LAST_COMPARED).max(end);
    members[start..end].iter().chain(&members[tail_start..])
}
