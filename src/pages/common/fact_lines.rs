//! Writes a fact as a line of a list.

use super::provenance::imported_label;
use crate::{
    extract::Shape,
    formats::inert,
    knowledge::{Cited, Entity, Fact},
    model::FactStatus,
    pages::{
        builder::PageBuilder,
        markdown::{by_model, project_prefix, shorten},
    },
};

const OBJECT_BYTES: usize = 520;

/// A fact with its subject, source and date, as in `- Harbor deploys with Nix (ops.md:4), 2026-06-02`.
pub(crate) fn fact_line(page: &PageBuilder, entity: &Entity, fact: &Fact) -> String {
    let Cited { origin, quote } = quote_of(fact);
    let claim = fact.claim();
    let project = project_prefix(fact.project());
    let subject = page.entity_link(&entity.name, entity.key);
    let phrase = inert::inline(&fact.phrase());
    let colon = if claim.shape == Shape::Attribute && !claim.negated { ":" } else { "" };
    let object = object_of(page, fact);
    let disputed = if fact.status == FactStatus::Disputed { " (disputed)" } else { "" };
    let model = by_model(quote.model());
    let source = page.source(origin, quote);
    let date = fact.since.after(", ");
    let imported = imported_label(origin);
    format!("- {project}{subject} {phrase}{colon} {object}{disputed}{model} {source}{date}{imported}")
}

/// The quote that a page cites for a fact.
pub(crate) fn quote_of(fact: &Fact) -> Cited<'_> {
    Cited { origin: &fact.evidence[0].origin, quote: &fact.claim().quote }
}

/// The object of a fact, as a link if it names an entity. An alias is replaced with the entity's own name.
pub(crate) fn object_of(page: &PageBuilder, fact: &Fact) -> String {
    let claim = fact.claim();
    let text = shorten(&claim.object, OBJECT_BYTES);
    if let Some(name) = claim.object_name
        && let Some((entity_key, entity_name, _)) =
            page.view.page_of(page.view.meaning_in(&fact.evidence[0].origin, name))
    {
        let label = if entity_key == name { &text } else { entity_name };
        return page.entity_link(label, entity_key);
    }
    inert::inline(&text)
}
