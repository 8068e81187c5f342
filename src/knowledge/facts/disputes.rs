//! Finds the facts that clash although neither has superseded the other.

use serde::{Deserialize, Serialize};

use super::{
    fact::Fact,
    groups::{GroupKey, Groups, Topic, nearest},
    rulings::Rulings,
};
use crate::model::{ConflictId, NameKey, When};

/// Facts of one entity that can't all hold.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub id: ConflictId,
    /// Indexes into the entity's facts, in ascending order.
    pub sides: Vec<usize>,
}

/// The conflicts of one entity, and what they mean for each of its facts.
pub(super) struct Disputes {
    pub conflicts: Vec<Conflict>,
    /// Whether each fact is in doubt. A side of a conflict need not be, if only foreign facts contradict it.
    pub is_disputed: Vec<bool>,
    /// For each fact, the index of the first conflict that it is a side of.
    first_conflict: Vec<Option<usize>>,
}

impl Disputes {
    /// `end_dates` tells, for each of `facts`, when it was superseded.
    pub(super) fn find(
        subject: NameKey,
        facts: &[Fact],
        groups: &Groups,
        end_dates: &[Option<When>],
        rulings: &Rulings,
    ) -> Self {
        let mut disputes = Self {
            conflicts: Vec::new(),
            is_disputed: vec![false; facts.len()],
            first_conflict: vec![None; facts.len()],
        };
        for (key, group) in groups {
            let sides = clashing_facts(group, facts, end_dates, rulings);
            if !sides.is_empty() && !disputes.covers(&sides) {
                disputes.add(Conflict { id: conflict_id(subject, key), sides }, facts, rulings);
            }
        }
        disputes
    }

    pub(super) fn first_conflict_of(&self, fact_index: usize) -> Option<&Conflict> {
        self.first_conflict[fact_index].map(|index| &self.conflicts[index])
    }

    /// Whether the conflict that the first of `sides` is already in has all the others too.
    fn covers(&self, sides: &[usize]) -> bool {
        let Some(known) = self.first_conflict_of(sides[0]) else { return false };
        sides.iter().all(|side| known.sides.binary_search(side).is_ok())
    }

    fn add(&mut self, conflict: Conflict, facts: &[Fact], rulings: &Rulings) {
        // What is foreign is shown beside the user's own fact, and does not unsettle it.
        let trusted: Vec<usize> = conflict.sides.iter().copied().filter(|&side| !facts[side].is_foreign()).collect();
        for &side in &conflict.sides {
            let others = if facts[side].is_foreign() { &conflict.sides } else { &trusted };
            let position = others.partition_point(|&other| other < side);
            if nearest(others, position).any(|&other| rulings.are_rivals(&facts[side], &facts[other])) {
                self.is_disputed[side] = true;
            }
            self.first_conflict[side].get_or_insert(self.conflicts.len());
        }
        self.conflicts.push(conflict);
    }
}

/// The members of `group` that have a rival in it, in ascending order. A fact takes no part if it is superseded, or if
/// an LLM chose it.
fn clashing_facts(group: &[usize], facts: &[Fact], end_dates: &[Option<When>], rulings: &Rulings) -> Vec<usize> {
    let takes_part = |&index: &usize| end_dates[index].is_none() && facts[index].claim().quote.model().is_none();
    let live: Vec<usize> = group.iter().copied().filter(takes_part).collect();
    let mut sides = Vec::new();
    for (position, &index) in live.iter().enumerate() {
        if nearest(&live, position).any(|&other| rulings.are_rivals(&facts[index], &facts[other])) {
            sides.push(index);
        }
    }
    sides.sort_unstable();
    sides
}

fn conflict_id(subject: NameKey, key: &GroupKey) -> ConflictId {
    let topic = match key.topic {
        Topic::Slot(slot) => slot,
        Topic::Value(value) => NameKey::of(value),
    };
    ConflictId::of(subject, topic, key.project)
}
