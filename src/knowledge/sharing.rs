//! Between a document's digest and what other devices are told of it.

use std::collections::BTreeMap;

use super::Knowledge;
use crate::{
    extract::{Claim, Shape},
    model::{DocPath, Lines, NameKey, SharedDocument, SharedFact, Voice},
};

impl Knowledge {
    /// The facts of a document, with only their quotes for text unless `text` is given. An alias goes along if `is_told`
    /// holds of its entity.
    pub fn shared(
        &self,
        path: &DocPath,
        text: Option<String>,
        is_told: impl Fn(NameKey) -> bool,
    ) -> Option<SharedDocument> {
        let (origin, digest) = self.documents.get(path)?;
        let entities = || digest.names.iter().filter_map(|usage| Some((usage, self.entity(usage.key)?)));
        let claims = entities().flat_map(|(usage, _)| usage.claims.iter().map(move |claim| (usage, claim)));
        let fact = |subject: &str, claim: &Claim| SharedFact {
            subject: subject.into(),
            predicate: claim.predicate.to_string(),
            object: claim.object.to_string(),
            value: claim.value.to_string(),
            quote: claim.quote.text.to_string(),
            lines: claim.quote.lines,
            date: claim.quote.date,
            dated: claim.quote.is_dated,
            attribute: claim.shape == Shape::Attribute,
            negated: claim.negated,
            change: claim.is_change,
            object_name: claim.object_name,
            slot: claim.slot,
            replaces: claim.replaces.as_deref().map(Into::into),
            kind: claim.kind.as_deref().map(Into::into),
            when: claim.when,
            by: claim.quote.by.as_deref().map(Into::into),
            model: claim.quote.model().map(Into::into),
            voice: Some(claim.quote.voice).filter(|voice| *voice != Voice::User),
        };
        let mut facts: Vec<SharedFact> = claims
            .filter(|(_, claim)| !self.forgotten.contains(&claim.id))
            .map(|(usage, claim)| fact(&usage.spelling, claim))
            .collect();
        let aliases = entities()
            .filter(|(usage, entity)| usage.alias_of.is_some() && !origin.voice.is_foreign() && is_told(entity.key))
            .filter_map(|(usage, _)| Some((usage.spelling.to_string(), usage.alias_of.as_deref()?.to_owned())));
        let has_whole_text = text.is_some();
        let text = text.unwrap_or_else(|| quotes_alone(&mut facts));
        let mut other_voices: Vec<(Lines, Voice)> = if has_whole_text {
            digest.other_voices.to_vec()
        } else {
            facts.iter().filter_map(|fact| Some((fact.lines, fact.voice?))).collect()
        };
        other_voices.sort_unstable();
        other_voices.dedup();
        let shared = SharedDocument {
            project: origin.project.clone(),
            foreign: origin.voice.is_foreign(),
            voice: Some(origin.voice).filter(|voice| *voice != Voice::User),
            other_voices,
            date: digest.last,
            text,
            facts,
            aliases: aliases.collect(),
        };
        Some(shared).filter(|shared| !shared.text.is_empty() || !shared.aliases.is_empty())
    }
}

/// Lays out the quotes in their order, and moves the facts' lines there. Those of one line stay on one line.
fn quotes_alone(facts: &mut [SharedFact]) -> String {
    let mut by_place: BTreeMap<Lines, Vec<&mut SharedFact>> = BTreeMap::new();
    facts.iter_mut().for_each(|fact| by_place.entry(fact.lines).or_default().push(fact));
    let (mut text, mut line) = (String::new(), 1);
    for same in by_place.into_values() {
        let mut quotes: Vec<&str> = same.iter().map(|fact| fact.quote.as_str()).collect();
        quotes.sort_unstable();
        quotes.dedup();
        let joined = quotes.join(" ");
        let last = line + joined.matches('\n').count() as u32;
        same.into_iter().for_each(|fact| fact.lines = Lines(line, last));
        text.extend([&joined, "\n\n"]);
        line = last + 2;
    }
    text
}
