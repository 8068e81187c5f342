//! Chooses the lead, which is the sentence at the top of an entity's page.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{
    extract::Shape,
    formats::inert,
    knowledge::{Cited, Entity, Fact, Use},
    model::FactStatus,
    pages::{builder::PageBuilder, common::fact_lines::quote_of},
};

/// If this many candidates are all in doubt, the page has no lead.
const MAX_CANDIDATES: usize = 50;

/// The lead is what the entity is said to be. Failing that, it is the first of these that is not in doubt: a lead that an
/// LLM wrote, the `opening` of its own note, a person's latest entry in a list of attendees, or its foremost lasting fact.
/// An event or a passing mention says nothing of what a thing is, and is never the lead.
pub(super) fn choose_lead<'k>(entity: &'k Entity, uses: &[Use<'k>], opening: &[Cited<'k>]) -> Option<Cited<'k>> {
    let current = || entity.facts.iter().filter(|fact| fact.status == FactStatus::Current && !fact.is_foreign());
    // A decision or a summary is listed under "Now", where it does the work of a lead.
    if entity.kind.as_deref() == Some("decision") || current().any(is_summary) {
        return None;
    }
    if let Some(definition) = current().find(|fact| is_definition(entity, fact) && fact.later.is_none()) {
        return Some(quote_of(definition));
    }

    let written_by_llm = uses
        .iter()
        .filter_map(|&(origin, usage)| Some(Cited { origin, quote: usage.lead.as_ref()? }))
        .filter(|cited| !cited.quote.voice.is_foreign());
    let stated = by_weight(current().filter(|fact| !fact.is_event() && fact.later.is_none()).rev()).map(quote_of);
    // The latest list of attendees may give a person's role, which a passing mention does not.
    let listed =
        uses.iter().flat_map(|&(origin, usage)| usage.meetings.iter().map(move |quote| Cited { origin, quote }));
    let listed = listed.max_by_key(|cited| cited.quote.when()).filter(|cited| !cited.quote.text.contains(':'));
    let candidates = written_by_llm.chain(opening.iter().copied()).chain(listed).chain(stated);
    candidates.take(MAX_CANDIDATES).find(|cited| !is_in_doubt(entity, cited))
}

/// Orders facts for the lead. What describes the entity comes first, then what has one value, and then its relations.
/// Among equals, the first is that whose words recur most in the others. What is only around the entity is left out.
fn by_weight<'k>(facts: impl Iterator<Item = &'k Fact>) -> impl Iterator<Item = &'k Fact> {
    let mut facts: Vec<&Fact> = facts.filter(|fact| !fact.claim().is_of_surroundings() && !is_relation(fact)).collect();
    let mut uses: FxHashMap<u32, usize> = FxHashMap::default();
    for term in facts.iter().flat_map(|fact| &fact.claim().terms) {
        *uses.entry(*term).or_default() += 1;
    }
    facts.sort_by_cached_key(|fact| {
        let claim = fact.claim();
        let recurrence: usize = claim.terms.iter().map(|term| uses[term] - 1).sum();
        let is_place_or_role = claim.slot.is_some() && (claim.shape == Shape::Verb || claim.object_name.is_some());
        Reverse((claim.kind.is_some(), is_place_or_role, recurrence, claim.slot.is_some(), claim.object_name.is_some()))
    });
    facts.into_iter()
}

/// `sister: Elin` comes from a sentence that tells of Elin, and only her page knows whether the rest of it still holds.
fn is_relation(fact: &Fact) -> bool {
    let claim = fact.claim();
    claim.shape == Shape::Attribute && claim.object_name.is_some() && claim.matter.is_none() && claim.slot.is_none()
}

/// The lead as a block quote.
pub(super) fn lead_paragraph(page: &PageBuilder, lead: Cited) -> String {
    if lead.quote.model().is_some() {
        return format!("> {}", inert::at_line_start(&page.quote(lead)));
    }
    format!(
        "> {} {}",
        inert::at_line_start(&page.words_in(lead.origin, &lead.quote.text)),
        page.source(lead.origin, lead.quote)
    )
}

fn is_summary(fact: &Fact) -> bool {
    matches!(&*fact.claim().predicate, "decision" | "description" | "summary")
}

/// Whether the fact gives the entity its type, as "Harbor is a service" does.
fn is_definition(entity: &Entity, fact: &Fact) -> bool {
    let claim = fact.claim();
    claim.shape == Shape::Verb && claim.kind.is_some() && claim.kind.as_deref() == entity.kind.as_deref()
}

/// Whether the sentence states a fact that is superseded or disputed.
fn is_in_doubt(entity: &Entity, sentence: &Cited) -> bool {
    entity
        .facts
        .iter()
        .filter(|fact| fact.status != FactStatus::Current)
        .flat_map(|fact| &fact.evidence)
        .any(|evidence| evidence.claim.quote.text == sentence.quote.text)
}
