//! Builds the digest of a document that another device has shared.

use std::sync::Arc;

use super::{
    digest::{Claim, Digest, LlmWording, Quote, Shape, Standing},
    prose::search_terms::terms_of,
    usages::Usages,
};
use crate::model::{FactId, NameKey, Precision, SharedDocument, SharedFact, Voice, When, speakers};

/// Another device's facts are taken as it compiled them, since their quotes alone may not say what they are about.
pub(super) fn digest(title: String, shared: SharedDocument) -> Digest {
    let document_voice = voice_of(&shared);
    let mut usages = Usages::default();
    usages.date = shared.date;
    for (alias, name) in &shared.aliases {
        usages.alias(alias, name);
    }
    for fact in shared.facts {
        // A fact is trusted no more than its document is.
        let voice = document_voice.max(fact.voice.unwrap_or(Voice::User));
        let subject = NameKey::of(&fact.subject);
        // Only the user states facts about the user.
        if voice != Voice::User && subject == NameKey::of(speakers::USER) {
            continue;
        }
        let usage = usages.note(&fact.subject, Standing::Party);
        usage.claims.push(Arc::new(to_claim(fact, subject, voice, shared.project.as_deref())));
    }
    Digest {
        voice: document_voice,
        other_voices: shared.other_voices,
        title,
        project: shared.project,
        names: usages.finish(),
        last: shared.date,
        ..Digest::default()
    }
}

/// A document that is flagged as foreign is foreign, whatever voice it gives.
fn voice_of(shared: &SharedDocument) -> Voice {
    let voice = shared.voice.unwrap_or(Voice::User);
    if shared.foreign && !voice.is_foreign() { Voice::Foreign } else { voice }
}

fn to_claim(fact: SharedFact, subject: NameKey, voice: Voice, project: Option<&str>) -> Claim {
    let quote = Quote {
        text: fact.quote.into(),
        lines: fact.lines,
        date: fact.date,
        precision: if fact.dated { fact.date_precision.unwrap_or(Precision::Day) } else { Precision::Saved },
        states_fact: true,
        by: fact.by.map(Into::into),
        voice,
        turn: None,
        names: [subject].into_iter().chain(fact.object_name).collect(),
        llm_wording: fact.model.map(|model| Box::new(LlmWording { model, sentence: None })),
    };
    Claim {
        id: FactId::of(subject, &fact.predicate, &fact.value, fact.negated, project),
        terms: terms_of(&fact.predicate, &fact.object),
        predicate: fact.predicate.into(),
        object: fact.object.into(),
        value: fact.value.into(),
        object_name: fact.object_name,
        shape: if fact.attribute { Shape::Attribute } else { Shape::Verb },
        is_label: false,
        matter: None,
        ended: fact.ended.map(|(date, precision)| When { date, precision }),
        negated: fact.negated,
        is_change: fact.change && quote.llm_wording.is_none(),
        slot: fact.slot,
        replaces: fact.replaces.map(Into::into),
        kind: fact.kind.map(Into::into),
        when: fact.when.map(|date| When { date, precision: fact.when_precision.unwrap_or(Precision::Day) }),
        quote: Arc::new(quote),
    }
}
