//! Finds the facts and items that the user means by an id, an entity or a note, for `skc pin` and `skc feedback`.

use std::path::Path;

use anyhow::{Result, bail};

use crate::{
    error::Error,
    knowledge::{Fact, Item, Knowledge, Origin},
    model::{FactId, NameKey, UserText},
    store::Catalog,
};

/// An entity or a note may stand for no more facts and items than this.
const MOST_TARGETS: usize = 50;
/// An id that is given without its `f-` needs this many digits, or it could be a word.
const FEWEST_BARE_DIGITS: usize = 6;

pub(crate) struct Target {
    pub id: FactId,
    /// The entity that it is a fact of. It is empty for an item.
    pub subject: UserText,
}

/// `text` is the start of an id, the name or the page of an entity, or the path of a note in the tree.
pub(crate) fn find(knowledge: &Knowledge, catalog: &Catalog, text: &str) -> Result<Vec<Target>> {
    let is_surely_id = text.starts_with("f-") && text.len() > 2;
    let named = if is_surely_id { None } else { knowledge.entity(NameKey::of(text)) };
    let may_be_id = named.is_none() && (is_surely_id || text.len() >= FEWEST_BARE_DIGITS);
    let has_the_id = |id: FactId| may_be_id && id.starts_with(text);
    let page_stem = text.strip_prefix("wiki/").and_then(|name| name.strip_suffix(".md"));
    let note = catalog.document_at(Path::new(text));
    let is_in_note = |origin: &Origin| note.as_ref() == Some(&origin.path);

    // What is not the user's own is chosen only by its id, and never with the rest of its entity or its note.
    let mut found = Vec::new();
    for entity in knowledge.entities() {
        let is_entity_meant = named.is_some_and(|named| named.key == entity.key) || page_stem == Some(&entity.stem);
        let is_meant = |fact: &&Fact| {
            let is_included = is_entity_meant || fact.evidence.iter().any(|evidence| is_in_note(&evidence.origin));
            has_the_id(fact.id) || (is_included && fact.until.is_none() && !fact.is_foreign())
        };
        let facts = entity.facts.iter().filter(is_meant);
        found.extend(facts.map(|fact| Target { id: fact.id, subject: entity.name.as_str().into() }));
    }
    let is_meant = |item: &&Item| has_the_id(item.mark.id) || (item.is_own() && is_in_note(&item.origin));
    let items = knowledge.items().iter().filter(is_meant);
    found.extend(items.map(|item| Target { id: item.mark.id, subject: UserText::default() }));
    if found.is_empty()
        && let Some((_, wrong)) = knowledge.withdrawn().find(|(_, wrong)| has_the_id(wrong.id))
    {
        found.push(Target { id: wrong.id, subject: wrong.subject.to_string().into() });
    }

    match &found[..] {
        [] => bail!(Error::invalid(
            format!("no fact, decision, lesson or task of your own is known as {text}"),
            "give an id from facts/, decisions.md, lessons.md or tasks.md, an entity, or a note"
        )),
        [first, second, ..] if has_the_id(first.id) => {
            bail!(Error::invalid(format!("{text} could be {} or {}", first.id, second.id), "give more of the id"))
        }
        _ if found.len() > MOST_TARGETS => {
            bail!(Error::invalid(
                format!("{text} stands for {} items", found.len()),
                "give the id of the one that you mean"
            ))
        }
        _ => Ok(found),
    }
}
