//! Joins the statements that say the same thing into one fact.

use rustc_hash::FxHashMap;

use super::fact::{Evidence, Fact};
use crate::{
    extract::value_of,
    knowledge::{aliases::Aliases, repeated_turns::SeenTurns},
    model::{FactId, FactStatus, NameKey},
};

/// A claim about an entity, under one of the entity's names.
pub(in crate::knowledge) struct Statement {
    /// The name that the document uses, which may be an alias.
    pub name: NameKey,
    pub evidence: Evidence,
}

/// Returns one fact for each thing that is said about `subject`, however often it is said, in order of date.
pub(super) fn merge(subject: NameKey, statements: Vec<Statement>, aliases: &Aliases) -> Vec<Fact> {
    let mut facts: Vec<Fact> = Vec::new();
    let mut index_by_id = FxHashMap::default();
    let mut seen_turns = SeenTurns::default();
    for Statement { name, evidence } in statements {
        let claim = &evidence.claim;
        let alias_value =
            claim.object_name.and_then(|object| aliases.root_name(&evidence.origin.path, object)).map(value_of);
        // A claim's id is made from the names as they are spelled, so it is made again if either is an alias.
        let id = if name == subject && alias_value.is_none() {
            claim.id
        } else {
            let value = alias_value.as_deref().unwrap_or(&claim.value);
            FactId::of(subject, &claim.predicate, value, claim.negated, evidence.origin.project.as_deref())
        };
        let index = *index_by_id.entry(id).or_insert_with(|| {
            facts.push(Fact {
                id,
                status: FactStatus::Current,
                since: claim.since(),
                until: None,
                conflict: None,
                later: None,
                evidence: Vec::with_capacity(1),
                alias_value: alias_value.map(Into::into),
            });
            facts.len() - 1
        });
        if !seen_turns.is_copy(id, &claim.quote, &evidence.origin.path) {
            facts[index].evidence.push(evidence);
        }
    }

    for fact in &mut facts {
        fact.evidence
            .sort_by_key(|evidence| (evidence.rank(), !evidence.claim.since().is_stated(), evidence.claim.since()));
        fact.since = fact.claim().since();
    }
    facts.sort_by_key(|fact| fact.since);
    facts.shrink_to_fit();
    facts
}
