//! The user's rulings on names and disputes. Each is an event in the ledger, so it outlasts a rebuild.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Engine;
use crate::{
    compile::{Entity, Fact, Knowledge},
    model::{Advice, Decision, FactId, NameKey},
    privacy,
    store::Change,
};

const LONGEST_NAME: usize = 120;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    /// The fact with this id is right. It may be left out where the id that was given is a fact's.
    Keep(Option<String>),
    KeepAll,
    Undo,
}

impl Engine {
    /// Gives what was done, in a sentence.
    pub fn alias(&self, name: &str, alias: &str, remove: bool) -> Result<String> {
        let (edition, alias) = (self.edition(), alias.trim());
        let (knowledge, key) = (&edition.knowledge, NameKey::of(alias));
        let is_name = (1..=LONGEST_NAME).contains(&alias.len())
            && !alias.contains(char::is_control)
            && privacy::mask(alias).text == alias;
        ensure!(is_name, Advice::new("that can't be a name", format!("give one line of up to {LONGEST_NAME} bytes")));
        self.check_not_purged(alias)?;
        ensure!(
            NameKey::of(name) != key,
            Advice::new("those are the same name", "case and spacing never tell two names apart")
        );
        let known = knowledge.entity(NameKey::of(name));
        ensure!(
            known.is_some() || !knowledge.uses(NameKey::of(name)).is_empty(),
            Advice::new(format!("nothing is known of {name}"), "`skc ls wiki` lists the entities")
        );
        let name = known.filter(|entity| entity.key != key).map_or(name, |entity| &entity.name).to_owned();
        let decision = if remove {
            let are_one = known.zip(knowledge.entity(key)).is_some_and(|(a, b)| a.key == b.key);
            ensure!(
                are_one,
                Advice::new(format!("{alias} is not an alias of {name}"), "a page lists its aliases at its top")
            );
            Decision::Unalias { name, alias: alias.to_owned() }
        } else {
            Decision::Alias { name, alias: alias.to_owned() }
        };
        self.decide(decision)
    }

    /// `id` is a prefix of a conflict's or a fact's.
    pub fn resolve(&self, id: &str, ruling: &Ruling) -> Result<String> {
        let (edition, on) = (self.edition(), self.shared.clock.today());
        if matches!(ruling, Ruling::Undo) {
            let earlier = edition.catalog.decisions.iter().rev().find_map(|decision| match decision {
                Decision::Resolve { subject, conflict, kept, dropped, .. }
                    if id.len() > 2
                        && (conflict.starts_with(id)
                            || kept.iter().chain(dropped).any(|fact| fact.starts_with(id))) =>
                {
                    Some(Decision::Resolve {
                        subject: subject.clone(),
                        conflict: *conflict,
                        kept: Vec::new(),
                        dropped: ruled_on(&edition.catalog, *conflict),
                        on,
                    })
                }
                _ => None,
            });
            return self.decide(earlier.ok_or_else(|| {
                Advice::new(
                    format!("nothing was resolved about {id}"),
                    "`skc why wiki/<Entity>.md` lists your decisions",
                )
            })?);
        }
        let mut said = Vec::new();
        for (entity, conflict) in conflicts(&edition.knowledge, id)? {
            let sides = || conflict.sides.iter().map(|&side| &entity.facts[side]);
            let chosen = match ruling {
                Ruling::Keep(chosen) => Some(side(entity, sides().collect(), chosen.as_deref().unwrap_or(id))?),
                _ => None,
            };
            let ids = |is_kept: bool| {
                sides()
                    .filter(|fact| chosen.is_none_or(|chosen| chosen == fact.id) == is_kept)
                    .flat_map(Fact::ids)
                    .collect()
            };
            said.push(self.decide(Decision::Resolve {
                subject: entity.name.clone(),
                conflict: conflict.id,
                kept: ids(true),
                dropped: ids(false),
                on,
            })?);
        }
        Ok(said.join(" "))
    }

    pub(super) fn decide(&self, decision: Decision) -> Result<String> {
        let said = format!("Recorded: {decision}.");
        self.record(vec![Change::Decide(vec![decision])]).map(|()| said)
    }
}

/// All the facts that any ruling on a conflict has named. One from another device comes a pair at a time.
fn ruled_on(catalog: &crate::store::Catalog, id: crate::model::ConflictId) -> Vec<FactId> {
    let named = catalog.decisions.iter().filter_map(|decision| match decision {
        Decision::Resolve { conflict, kept, dropped, .. } if *conflict == id => Some(kept.iter().chain(dropped)),
        _ => None,
    });
    named.flatten().copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The one conflict that `id` names, or those of the one fact that it does.
fn conflicts<'k>(knowledge: &'k Knowledge, id: &str) -> Result<Vec<(&'k Entity, &'k crate::compile::Conflict)>> {
    let (mut named, mut found) = (Vec::new(), Vec::new());
    for (entity, conflict) in knowledge.conflicts().filter(|_| !matches!(id, "" | "c-" | "f-")) {
        let facts = conflict
            .sides
            .iter()
            .map(|&side| entity.facts[side].id)
            .filter(|fact| fact.starts_with(id))
            .map(|fact| fact.to_string());
        let before = named.len();
        named.extend(facts.chain(conflict.id.starts_with(id).then(|| conflict.id.to_string())));
        found.extend((named.len() > before).then_some((&**entity, conflict)));
    }
    named.sort();
    named.dedup();
    match &named[..] {
        [] => bail!(Advice::new(
            format!("no open conflict or disputed fact has the id {id}"),
            "`skc ls conflicts` lists them"
        )),
        [_] => Ok(found),
        [a, b, ..] => bail!(Advice::new(format!("{id} could be {a} or {b}"), "give more of the id")),
    }
}

/// `wanted` is a prefix of the fact's id, or its object.
fn side(entity: &Entity, sides: Vec<&Fact>, wanted: &str) -> Result<FactId> {
    let is_meant = |fact: &&&Fact| {
        (wanted.starts_with("f-") || wanted.len() > 3) && fact.id.starts_with(wanted)
            || fact.claim().object.eq_ignore_ascii_case(wanted)
    };
    if let [only] = sides.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        return Ok(only.id);
    }
    let choices: Vec<String> = sides
        .iter()
        .take(5)
        .map(|fact| format!("`skc resolve {:.14}` for \"{} {}\"", fact.id, fact.phrase(), fact.claim().object))
        .collect();
    bail!(Advice::new(
        format!("say which fact about {} is right", entity.name),
        format!("{}; or add --all if they all are", choices.join(", "))
    ))
}
