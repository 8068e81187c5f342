//! Takes in what an LLM said of a passage, beside what the rules found there.

use std::sync::Arc;

use super::Walker;
use crate::{
    extract::{
        digest::{LlmWording, Quote, Shape, Standing},
        llm_gate,
        prose::{
            names::Name,
            slots,
            statement::{Object, Statement, Subject},
        },
    },
    formats::inert,
    model::{Lines, LlmReading, NameKey, Passage, speakers},
};

impl Walker<'_> {
    pub(super) fn take_in(&mut self, passage: &Passage, LlmReading { model, accepted, .. }: &LlmReading) {
        // The gate may have become stricter since the reading was recorded.
        let accepted = llm_gate::accept(&passage.text, accepted.clone());
        let by = passage.speaker.as_deref().filter(|name| !speakers::is_role(name) && !self.user.is(name));
        let quoted = |text: &str, sentence: Option<&str>, names: &[&str]| {
            let lines = |text: &str| text.matches('\n').count() as u32;
            let first = passage.lines.0 + lines(&passage.text[..passage.text.find(text)?]);
            let own_lines = Lines(first, first + lines(text));
            let doubts = self
                .other_voices
                .iter()
                .chain(&self.doubted_lines)
                .filter(|(lines, _)| lines.0 <= own_lines.1 && first <= lines.1);
            Some(Arc::new(Quote {
                voice: doubts.map(|(_, voice)| *voice).max().unwrap_or(self.document_voice),
                text: if passage.speaker.is_some() { inert::within_quote(text).into() } else { text.into() },
                lines: own_lines,
                date: passage.date,
                precision: passage.precision,
                states_fact: true,
                by: by.map(Into::into),
                turn: passage.key,
                names: names.iter().map(|name| NameKey::of(name)).collect(),
                llm_wording: Some(Box::new(LlmWording {
                    model: model.clone(),
                    sentence: sentence.filter(|sentence| *sentence != text).map(str::to_owned),
                })),
            }))
        };
        self.usages.date = passage.date;
        for fact in &accepted.facts {
            let subject = if fact.subject == llm_gate::SPEAKER { by.unwrap_or(speakers::USER) } else { &fact.subject };
            let Some(quote) = quoted(&fact.quote, None, &[subject, &fact.object]) else { continue };
            let is_known = self.usages.claims(subject).any(|claim| {
                claim.quote.lines == quote.lines
                    && (claim.object.contains(&fact.object) || fact.object.contains(&*claim.object))
            });
            if is_known {
                continue;
            }
            let name = llm_gate::is_name(&fact.object).then(|| Name {
                tokens: 0..0,
                spelling: fact.object.clone(),
                standing: Standing::Passing,
                is_ordinary: true,
            });
            let denied = llm_gate::denied_predicate(&fact.predicate);
            let negated = denied.is_some();
            let statement = Statement::new(
                Subject::Topic,
                denied.unwrap_or_else(|| fact.predicate.clone()),
                Object { name, ..Object::text(&fact.object) },
                Shape::Verb,
            );
            // It marks no change, so it can be superseded but never supersedes.
            let slot = slots::of(&statement.predicate, &[&fact.object]).map(str::to_owned);
            self.usages.claim(subject, Standing::Party, Statement { slot, negated, ..statement }, &quote, false);
        }
        for lead in &accepted.leads {
            let Some(name) = llm_gate::defined_name(&lead.sentence) else { continue };
            self.usages.note(&name, Standing::Passing).lead = quoted(&lead.quote, Some(&lead.sentence), &[]);
        }
        let summary =
            accepted.summary.iter().filter_map(|written| quoted(&written.quote, Some(&written.sentence), &[]));
        self.days.entry(passage.date).or_default().extend(summary);
        let answered =
            |text: &str, question: &str| Some([quoted(text, Some(question), &[])?, quoted(text, None, &[])?]);
        self.answers
            .extend(accepted.questions.iter().filter_map(|written| answered(&written.quote, &written.sentence)));
    }
}
