//! Turns a document's digest into what is shared with other devices.

use std::collections::BTreeMap;

use super::{contents::Knowledge, document::Document};
use crate::{
    extract::{Claim, Shape, value_of},
    model::{DocPath, Lines, NameKey, Precision, SharedDocument, SharedFact, Voice, When},
};

impl Knowledge {
    /// Returns a document as it is shared, or `None` if it has nothing to share.
    ///
    /// Unless `text` is given, the only text that goes along is the quotes of its facts. An alias goes along if
    /// `is_entity_shared` holds of its entity.
    pub fn shared(
        &self,
        path: &DocPath,
        text: Option<String>,
        is_entity_shared: impl Fn(NameKey) -> bool,
    ) -> Option<SharedDocument> {
        let Document { origin, digest, .. } = self.documents.get(path)?;
        let mut facts = Vec::new();
        let mut aliases = Vec::new();
        for usage in &digest.names {
            let Some(entity) = self.entity_in(path, usage.key) else { continue };
            // Other devices do not get a split, so its facts go under the new name.
            let new_name = self.aliases.split_name(path, usage.key);
            let claims = usage.claims.iter().filter(|claim| !self.forgotten.contains(&claim.id));
            for claim in claims {
                let slot = claim.slot.filter(|_| entity.has_lasting_labels || !claim.is_label);
                let ended = self.succession.end_of(path, claim).map(|when| (when.date, when.precision));
                let mut fact = SharedFact { slot, ended, ..shared_fact(new_name.unwrap_or(&usage.spelling), claim) };
                if let Some(object) = claim.object_name.and_then(|name| self.aliases.split_name(path, name)) {
                    fact.object = object.into();
                    fact.value = value_of(object);
                    fact.object_name = Some(NameKey::of(object));
                }
                facts.push(fact);
            }
            if new_name.is_some() {
                continue;
            }
            // The other device may not get the document that declares an alias, so each that uses it says what it means.
            let meant = self
                .aliases
                .root_name(path, usage.key)
                .filter(|_| !usage.claims.is_empty() && self.aliases.root(usage.key) == usage.key);
            if let Some(name) =
                usage.alias_of.as_deref().filter(|_| !usage.is_first_name || !usage.claims.is_empty()).or(meant)
                && !origin.voice.is_foreign()
                && is_entity_shared(entity.key)
            {
                aliases.push((usage.spelling.to_string(), name.to_string()));
            }
        }

        let (text, mut other_voices) = match text {
            Some(text) => (text, digest.other_voices.to_vec()),
            None => {
                let text = lay_out_quotes(&mut facts);
                (text, facts.iter().filter_map(|fact| Some((fact.lines, fact.voice?))).collect())
            }
        };
        if text.is_empty() && aliases.is_empty() {
            return None;
        }
        other_voices.sort_unstable();
        other_voices.dedup();
        Some(SharedDocument {
            project: origin.project.clone(),
            foreign: origin.voice.is_foreign(),
            voice: unless_user(origin.voice),
            other_voices,
            date: digest.last,
            text,
            facts,
            aliases,
        })
    }
}

fn shared_fact(subject: &str, claim: &Claim) -> SharedFact {
    SharedFact {
        subject: subject.into(),
        predicate: claim.predicate.to_string(),
        object: claim.object.to_string(),
        value: claim.value.to_string(),
        quote: claim.quote.text.to_string(),
        lines: claim.quote.lines,
        date: claim.quote.date,
        dated: claim.quote.is_dated(),
        date_precision: claim.quote.when().stated().and_then(unless_day),
        when_precision: claim.when.and_then(unless_day),
        ended: None,
        attribute: claim.shape == Shape::Attribute,
        negated: claim.negated,
        change: claim.is_change,
        object_name: claim.object_name,
        slot: claim.slot,
        replaces: claim.replaces.as_deref().map(Into::into),
        kind: claim.kind.as_deref().map(Into::into),
        when: claim.when.map(|when| when.date),
        by: claim.quote.by.as_deref().map(Into::into),
        model: claim.quote.model().map(Into::into),
        voice: unless_user(claim.quote.voice),
    }
}

fn unless_day(when: When) -> Option<Precision> {
    (when.precision != Precision::Day).then_some(when.precision)
}

/// The user's voice is the default in a shared document, so it is left out.
fn unless_user(voice: Voice) -> Option<Voice> {
    (voice != Voice::User).then_some(voice)
}

/// Returns a text that has only the facts' quotes, in their order, and points each fact's lines into that text. Quotes
/// that were on one line stay on one line.
fn lay_out_quotes(facts: &mut [SharedFact]) -> String {
    let mut facts_by_lines: BTreeMap<Lines, Vec<&mut SharedFact>> = BTreeMap::new();
    for fact in facts {
        facts_by_lines.entry(fact.lines).or_default().push(fact);
    }

    let mut text = String::new();
    let mut first_line = 1;
    for group in facts_by_lines.into_values() {
        let mut quotes: Vec<&str> = group.iter().map(|fact| fact.quote.as_str()).collect();
        quotes.sort_unstable();
        quotes.dedup();
        let paragraph = quotes.join(" ");
        let last_line = first_line + paragraph.matches('\n').count() as u32;
        for fact in group {
            fact.lines = Lines(first_line, last_line);
        }
        text.push_str(&paragraph);
        text.push_str("\n\n");
        first_line = last_line + 2;
    }
    text
}
