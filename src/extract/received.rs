//! The digest of a document that another device has shared.

use std::sync::Arc;

use super::{
    digest::{Claim, Digest, LlmWording, Quote, Shape, Standing},
    prose::search_terms::terms_of,
    usages::Usages,
};
use crate::model::{FactId, NameKey, SharedDocument, Voice, speakers};

/// Another device's facts are taken as it compiled them, since their quotes alone may not say what they are about.
pub(super) fn digest(title: String, shared: SharedDocument) -> Digest {
    let of_document = match shared.voice {
        Some(voice) if voice.is_foreign() || !shared.foreign => voice,
        _ if shared.foreign => Voice::Foreign,
        _ => Voice::User,
    };
    let mut usages = Usages::default();
    usages.date = shared.date;
    shared.aliases.iter().for_each(|(alias, name)| usages.alias(alias, name));
    for fact in shared.facts {
        let subject = NameKey::of(&fact.subject);
        let voice = of_document.max(fact.voice.unwrap_or(Voice::User));
        if voice != Voice::User && subject == NameKey::of(speakers::USER) {
            continue;
        }
        let quote = Quote {
            text: fact.quote.into(),
            lines: fact.lines,
            date: fact.date,
            is_dated: fact.dated,
            states_fact: true,
            by: fact.by.map(Into::into),
            voice,
            turn: None,
            names: [subject].into_iter().chain(fact.object_name).collect(),
            llm_wording: fact.model.map(|model| Box::new(LlmWording { model, sentence: None })),
        };
        let claim = Claim {
            id: FactId::of(subject, &fact.predicate, &fact.value, fact.negated, shared.project.as_deref()),
            terms: terms_of(&fact.predicate, &fact.object),
            predicate: fact.predicate.into(),
            object: fact.object.into(),
            value: fact.value.into(),
            object_name: fact.object_name,
            shape: if fact.attribute { Shape::Attribute } else { Shape::Verb },
            negated: fact.negated,
            is_change: fact.change && quote.llm_wording.is_none(),
            slot: fact.slot,
            replaces: fact.replaces.map(Into::into),
            kind: fact.kind.map(Into::into),
            when: fact.when,
            quote: Arc::new(quote),
        };
        usages.note(&fact.subject, Standing::Party).claims.push(Arc::new(claim));
    }
    Digest {
        voice: of_document,
        other_voices: shared.other_voices,
        title,
        project: shared.project,
        names: usages.finish(),
        last: shared.date,
        ..Digest::default()
    }
}
