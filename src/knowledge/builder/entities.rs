//! Stores an entity that was built again, and tells which inputs of pages that changes.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::{
    knowledge::{contents::Knowledge, entity::Entity, view::Input},
    model::{FactId, NameKey, When},
};

/// Puts `new` under `key`, or removes the entity there. The inputs that now differ are added to `changed`.
pub(super) fn replace(
    knowledge: &mut Knowledge,
    key: NameKey,
    new: Option<Arc<Entity>>,
    changed: &mut FxHashSet<Input>,
) {
    let old = match &new {
        Some(new) => knowledge.entities.insert(key, new.clone()),
        None => knowledge.entities.remove(&key),
    };
    let old = old.as_deref();
    let new = new.as_deref();
    if old.is_none() && new.is_none() {
        return;
    }
    update_indexes(knowledge, key, old, new);

    changed.insert(Input::Entity(key));
    // A decision stops standing when the fact that it states is superseded.
    if !supersessions(old).eq(supersessions(new)) {
        changed.insert(Input::Marks);
    }

    // An entity that has come, gone, or been renamed, hidden or shown differs in every respect.
    let versions = old.zip(new).filter(|(old, new)| old.name == new.name && old.is_hidden == new.is_hidden);
    if versions.is_none() {
        changed.extend(knowledge.aliases.group(key).map(Input::Name));
    }
    if versions.is_none_or(|(old, new)| !is_same_in_roster(old, new)) {
        changed.insert(Input::Roster);
    }
    let has_facts = old.into_iter().chain(new).any(|entity| !entity.facts.is_empty());
    if has_facts && versions.is_none_or(|(old, new)| old.facts != new.facts || old.conflicts != new.conflicts) {
        changed.insert(Input::Facts);
    }
}

fn update_indexes(knowledge: &mut Knowledge, key: NameKey, old: Option<&Entity>, new: Option<&Entity>) {
    if let Some(old) = old.filter(|old| !old.is_hidden) {
        knowledge.stems.remove(&old.stem);
        knowledge.fact_count -= old.facts.len();
        for conflict in &old.conflicts {
            knowledge.conflicts.remove(&conflict.id);
        }
    }
    if let Some(new) = new.filter(|new| !new.is_hidden) {
        knowledge.stems.insert(new.stem.clone(), key);
        knowledge.fact_count += new.facts.len();
        for conflict in &new.conflicts {
            knowledge.conflicts.insert(conflict.id, key);
        }
    }
}

/// The facts that can end an item, each with its last day: those that are superseded, and those that name the successor
/// of a decision record.
fn supersessions(entity: Option<&Entity>) -> impl Iterator<Item = (FactId, Option<When>)> {
    let facts = entity.into_iter().flat_map(|entity| &entity.facts);
    facts.filter(|fact| fact.until.is_some() || fact.is_succession()).map(|fact| (fact.id, fact.until))
}

/// Compares all that a page may read through [`Input::Roster`], apart from the name.
fn is_same_in_roster(old: &Entity, new: &Entity) -> bool {
    let old_conflicts = old.conflicts.iter().map(|conflict| conflict.id);
    let new_conflicts = new.conflicts.iter().map(|conflict| conflict.id);
    old.kind == new.kind
        && old.tags == new.tags
        && old.last == new.last
        && old.is_described == new.is_described
        && old.documents == new.documents
        && old.facts.len() == new.facts.len()
        && old_conflicts.eq(new_conflicts)
}
