//! Decides what sort of thing an entity is, such as a person or a service.

use std::cmp::Reverse;

use crate::{
    extract::Standing,
    knowledge::{facts::Fact, origin::Use},
    model::{FactStatus, Lines, speakers},
};

pub(super) const PERSON: &str = "person";
/// The subject of one of these predicates is taken for a person.
pub(super) const PERSONAL_PREDICATES: [&str; 6] =
    ["works at", "works for", "is married to", "was born in", "reports to", "leads"];

pub(super) fn kind_of(uses: &[Use], facts: &[Fact]) -> Option<String> {
    let is_speaker = uses.iter().any(|(_, usage)| usage.standing == Standing::Speaker);
    let has_own_note = || uses.iter().any(|(_, usage)| usage.home.is_some() && *usage.spelling != *speakers::USER);
    let has_attended = uses.iter().any(|(_, usage)| !usage.meetings.is_empty());
    if has_attended || (is_speaker && !has_own_note()) {
        return Some(PERSON.into());
    }

    let kind = match (best_stated_kind(uses, facts), recognised_kind(uses)) {
        // The models know only a few kinds, so what a note says that its own subject is comes first.
        (Some(stated), _) if stated.is_field || stated.is_in_own_note => stated.kind,
        (_, Some(recognised)) => recognised,
        (Some(stated), None) => stated.kind,
        (None, None) if facts.iter().any(is_personal) => PERSON,
        (None, None) => return None,
    };
    Some(kind.to_owned())
}

/// A kind that a fact states. The greatest is the best: a `type` field, then what the entity's own note says, then what
/// is said most often, then what is said on the earliest line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StatedKind<'a> {
    is_field: bool,
    is_in_own_note: bool,
    times_stated: usize,
    lines: Reverse<Lines>,
    kind: &'a str,
}

fn best_stated_kind<'a>(uses: &[Use], facts: &'a [Fact]) -> Option<StatedKind<'a>> {
    let stated_kind = |fact: &'a Fact| {
        let claim = fact.claim();
        let kind = claim.kind.as_deref()?;
        let path = &fact.evidence[0].origin.path;
        Some(StatedKind {
            is_field: matches!(&*claim.predicate, "type" | "decision"),
            is_in_own_note: uses.iter().any(|(origin, usage)| usage.home.is_some() && origin.path == *path),
            times_stated: fact.evidence.len(),
            lines: Reverse(claim.quote.lines),
            kind,
        })
    };
    facts.iter().filter(|fact| fact.status != FactStatus::Superseded).filter_map(stated_kind).max()
}

/// The kind that the models gave most often.
fn recognised_kind(uses: &[Use]) -> Option<&'static str> {
    let mut kinds: Vec<_> = uses.iter().filter_map(|(_, usage)| usage.kind).collect();
    kinds.sort();
    let commonest = kinds.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
    Some(commonest[0].as_str())
}

fn is_personal(fact: &Fact) -> bool {
    PERSONAL_PREDICATES.contains(&&*fact.claim().predicate)
}
