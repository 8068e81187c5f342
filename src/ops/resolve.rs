//! Settles a dispute, or opens a settled one again.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{
    common::recording,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::Error,
    knowledge::{Conflict, Entity, Fact, Knowledge},
    model::{ConflictId, FactId, UserDecision, UserText},
    store::Catalog,
};

/// An error lists at most so many sides to choose from.
const MOST_CHOICES: usize = 5;

#[derive(Serialize, Deserialize)]
pub(crate) struct Resolve {
    /// The start of the id of a conflict or of a disputed fact, or the path of a conflict's page.
    pub id: String,
    pub ruling: Ruling,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Ruling {
    /// This fact is right, by its id or its value. It may be left out if the id that was given is a fact's.
    Keep(Option<String>),
    KeepAll,
    Undo,
}

impl Operation for Resolve {
    /// One for each conflict, since a fact can be in several.
    type Reply = Vec<UserDecision>;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, pages, ingest, compiler, .. }: &Engine) -> Result<Vec<UserDecision>> {
        let id = self.id.rsplit('/').next().unwrap_or_default().trim_end_matches(".md");
        let current = pages.knowledge();
        let today = store.clock.today();
        let decisions = match &self.ruling {
            Ruling::Undo => vec![reopen(&current.catalog, id, today)?],
            Ruling::KeepAll => settle(&current.knowledge, id, None, today)?,
            Ruling::Keep(fact) => settle(&current.knowledge, id, Some(fact.as_deref().unwrap_or(id)), today)?,
        };
        recording::decide(ingest, compiler, decisions.clone())?;
        Ok(decisions)
    }
}

/// With no `winner`, all sides hold.
fn settle(knowledge: &Knowledge, id: &str, winner: Option<&str>, on: Date) -> Result<Vec<UserDecision>> {
    let mut decisions = Vec::new();
    for (entity, conflict) in open_conflicts(knowledge, id)? {
        let sides: Vec<&Fact> = conflict.sides.iter().map(|&side| &entity.facts[side]).collect();
        let winner = winner.map(|winner| find_side(entity, &sides, winner)).transpose()?;
        let (kept, dropped): (Vec<&Fact>, Vec<&Fact>) =
            sides.iter().partition(|fact| winner.is_none_or(|id| id == fact.id));
        decisions.push(UserDecision::Resolve {
            subject: entity.name.as_str().into(),
            conflict: conflict.id,
            kept: kept.into_iter().flat_map(Fact::ids).collect(),
            dropped: dropped.into_iter().flat_map(Fact::ids).collect(),
            on,
        });
    }
    Ok(decisions)
}

/// The one conflict that `id` names, or the conflicts of the one fact that it names.
fn open_conflicts<'k>(knowledge: &'k Knowledge, id: &str) -> Result<Vec<(&'k Entity, &'k Conflict)>> {
    let has_digits = !matches!(id, "" | "c-" | "f-");
    let mut matching_ids = BTreeSet::new();
    let mut found = Vec::new();
    for (entity, conflict) in knowledge.conflicts() {
        let facts = conflict.sides.iter().map(|&side| entity.facts[side].id);
        let mut ids: Vec<String> = facts.filter(|fact| fact.starts_with(id)).map(|fact| fact.to_string()).collect();
        if conflict.id.starts_with(id) {
            ids.push(conflict.id.to_string());
        }
        if has_digits && !ids.is_empty() {
            matching_ids.extend(ids);
            found.push((&**entity, conflict));
        }
    }
    match &Vec::from_iter(matching_ids)[..] {
        [] => bail!(Error::invalid(
            format!("no open conflict or disputed fact has the id {id}"),
            "`skc ls conflicts` lists them"
        )),
        [_] => Ok(found),
        [first, second, ..] => {
            bail!(Error::invalid(format!("{id} could be {first} or {second}"), "give more of the id"))
        }
    }
}

/// `wanted` is the start of the fact's id, or its object.
fn find_side(entity: &Entity, sides: &[&Fact], wanted: &str) -> Result<FactId> {
    let may_be_id = wanted.starts_with("f-") || wanted.len() > 3;
    let is_meant =
        |fact: &&&Fact| (may_be_id && fact.id.starts_with(wanted)) || fact.claim().object.eq_ignore_ascii_case(wanted);
    if let [only] = sides.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        return Ok(only.id);
    }
    let choice =
        |fact: &&Fact| format!("`skc resolve {:.14}` for \"{} {}\"", fact.id, fact.phrase(), fact.claim().object);
    let choices: Vec<String> = sides.iter().take(MOST_CHOICES).map(choice).collect();
    bail!(Error::invalid(
        format!("say which fact about {} is right", entity.name),
        format!("{}; or add --all if they all are", choices.join(", "))
    ))
}

/// The decision that takes back every ruling on the conflict that `id` names.
fn reopen(catalog: &Catalog, id: &str, on: Date) -> Result<UserDecision> {
    let rulings = catalog.decisions.iter().filter_map(|decision| match decision {
        UserDecision::Resolve { subject, conflict, kept, dropped, .. } => {
            Some((subject, *conflict, [&kept[..], dropped].concat()))
        }
        _ => None,
    });
    let rulings: Vec<(&UserText, ConflictId, Vec<FactId>)> = rulings.collect();
    let has_digits = id.len() > "c-".len();
    let latest = rulings.iter().rfind(|(_, conflict, facts)| {
        has_digits && (conflict.starts_with(id) || facts.iter().any(|fact| fact.starts_with(id)))
    });
    let Some(&(subject, conflict, _)) = latest else {
        bail!(Error::invalid(
            format!("nothing was resolved about {id}"),
            "`skc why wiki/<Entity>.md` lists your decisions"
        ));
    };
    // A ruling from another device comes one pair of facts at a time, so the facts of all rulings are gathered.
    let on_this_conflict = rulings.iter().filter(|(_, own, _)| *own == conflict);
    let facts: BTreeSet<FactId> = on_this_conflict.flat_map(|(.., facts)| facts).copied().collect();
    Ok(UserDecision::Resolve {
        subject: subject.clone(),
        conflict,
        kept: Vec::new(),
        dropped: facts.into_iter().collect(),
        on,
    })
}
