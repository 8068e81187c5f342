//! Writes the "Related" section of an entity's page: links to the entities closest to it, and a diagram of them.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    formats::inert,
    knowledge::{Cited, Entity, Use, View},
    model::NameKey,
    pages::{builder::PageBuilder, common::fact_lines::quote_of, markdown::shorten},
};

const SECTION_BYTES: usize = 2400;
const MAX_LINKED: usize = 12;
const MAX_DRAWN: usize = 6;
const DIAGRAM_LABEL_BYTES: usize = 40;
/// Only this many facts, this many mentions and this many links of each note are looked at.
const MAX_WEIGHED: usize = 300;

/// What another entity gains each time that it is the object of one of this entity's facts.
const OBJECT_WEIGHT: usize = 100;
/// What it gains each time that a sentence names them both.
const SAME_SENTENCE_WEIGHT: usize = 2;
/// What it gains each time that this entity's own note links to it.
const LINK_WEIGHT: usize = 1;

pub(super) fn write_related(page: &mut PageBuilder, entity: &Entity, uses: &[Use], mentions: &[Cited]) {
    let related = closest(page.view, entity, uses, mentions);
    if related.is_empty() {
        return;
    }
    let links: Vec<String> = related.iter().map(|other| link_with_relation(page, other)).collect();
    page.write_list("Related", [links.join(", "), diagram(entity, &related)], SECTION_BYTES, |_, text| text);
}

struct Related<'k> {
    key: NameKey,
    name: &'k str,
    /// The predicate of a fact that leads to it, if there is one.
    relation: Option<String>,
    weight: usize,
}

/// The entities that are most closely related to `entity`, the closest first.
fn closest<'k>(view: &View<'k>, entity: &Entity, uses: &[Use], mentions: &[Cited]) -> Vec<Related<'k>> {
    let mut by_name: BTreeMap<&str, Related> = BTreeMap::new();
    let mut add = |name: NameKey, weight: usize, relation: Option<String>| {
        if let Some((key, name, _)) = view.page_of(name)
            && key != entity.key
        {
            by_name.entry(name).or_insert(Related { key, name, relation, weight: 0 }).weight += weight;
        }
    };

    let facts = entity.facts.iter().rev().filter(|fact| fact.until.is_none()).take(MAX_WEIGHED);
    for fact in facts.clone() {
        if let Some(name) = fact.claim().object_name {
            add(view.meaning_in(&fact.evidence[0].origin, name), OBJECT_WEIGHT, Some(fact.phrase()));
        }
    }
    for Cited { origin, quote } in mentions.iter().take(MAX_WEIGHED).copied().chain(facts.map(quote_of)) {
        for &name in &quote.names {
            add(view.meaning_in(origin, name), SAME_SENTENCE_WEIGHT, None);
        }
    }
    for (origin, usage) in uses {
        for &name in usage.home.iter().flat_map(|home| &home.links).take(MAX_WEIGHED) {
            add(view.meaning_in(origin, name), LINK_WEIGHT, None);
        }
    }

    let mut related: Vec<Related> = by_name.into_values().collect();
    related.sort_by_key(|other| Reverse(other.weight));
    related.truncate(MAX_LINKED);
    related
}

fn link_with_relation(page: &PageBuilder, other: &Related) -> String {
    let link = page.entity_link(other.name, other.key);
    match &other.relation {
        Some(relation) => format!("{link} ({})", inert::inline(relation)),
        None => link,
    }
}

/// A Mermaid diagram with a line from the entity to each of the closest others.
fn diagram(entity: &Entity, related: &[Related]) -> String {
    let mut diagram = format!("\n```mermaid\ngraph LR\n  e[{}]\n", diagram_label(&entity.name));
    for (number, other) in related.iter().take(MAX_DRAWN).enumerate() {
        let edge = match &other.relation {
            Some(relation) => format!("-->|{}|", diagram_label(relation)),
            None => "---".to_owned(),
        };
        diagram += &format!("  e {edge} r{number}[{}]\n", diagram_label(other.name));
    }
    diagram + "```"
}

fn diagram_label(text: &str) -> String {
    let mut label = String::new();
    for c in shorten(&inert::plain(text), DIAGRAM_LABEL_BYTES).chars() {
        if c.is_alphanumeric() || " .,-+/'".contains(c) {
            label.push(c);
        } else {
            // Mermaid reads `#35;` as the character with that number, and nothing in it as markup.
            label += &format!("#{};", u32::from(c));
        }
    }
    format!("\"{label}\"")
}
