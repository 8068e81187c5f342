//! Judges how well a hit fits its query. Unlike a score, this owes nothing to the other candidates.

use super::{
    Index,
    lexical::{Lexical, Term},
    signals::Signals,
};
use crate::{extract::Matter, model::HitMeasures};

/// A hit with this much evidence is about the query.
const GOOD_EVIDENCE: f32 = 0.8;
/// A passage that shares less than this of the query's words, and is at least this alike, is taken for a translation.
const TRANSLATION_MOST_RELATED: f32 = 0.1;
const TRANSLATION_LEAST_MEANING: f32 = 0.5;
/// Where the store has none of the query's words, they can't tell for or against. A hit must then be this alike.
const LEAST_MEANING_ALONE: f32 = 0.3;
/// A name or a number may be this many passages away.
const REACH: usize = 4;

pub(super) fn measures(
    index: &Index,
    lexical: &Lexical,
    slot: usize,
    statements: &[&Matter],
    signals: &Signals,
    score: f32,
) -> HitMeasures {
    let is_speaker = |term: &str| index.speaker_terms.contains_key(term);
    let mut distinctive = lexical.terms.iter().filter(|term| term.is_distinctive && !is_speaker(&term.text));
    let names_speaker = lexical.terms.iter().any(|term| is_speaker(&term.text));
    let is_subject = |term: &Term| statements.iter().any(|matter| term.is_among(&matter.subject_terms));
    let is_about_speaker = lexical.terms.iter().any(|term| is_speaker(&term.text) && is_subject(term));
    HitMeasures {
        score,
        is_reply: false,
        is_set_aside: false,
        meaning: signals.meaning,
        related: related(lexical, slot, signals),
        query_weight: lexical.total_weight * needed_share(lexical, slot, signals),
        absent: lexical.share(|term| f32::from(!term.is_anywhere && !is_excused(term, signals))),
        lacks_name: distinctive
            .any(|term| !term.is_in(slot) && !index.neighbours(slot, REACH).any(|near| term.is_in(near.slot))),
        is_of_period: signals.date >= 1.0,
        asks_of_stranger: asks_of_stranger(lexical),
        is_of_other_speaker: names_speaker
            && index.rows[slot].traits.speaker.is_some()
            && signals.speaker == 0.0
            && !is_about_speaker,
    }
}

/// A passage of the right day does not spell out its date, and a complaint does not say "fixed".
fn is_excused(term: &Term, signals: &Signals) -> bool {
    term.is_of_fix || (term.is_of_period && signals.date >= 1.0)
}

/// The share of the query that a passage has, or must have to answer it.
fn needed_share(lexical: &Lexical, slot: usize, signals: &Signals) -> f32 {
    lexical.share(|term| f32::from(term.is_in(slot) || !is_excused(term, signals))).max(f32::EPSILON)
}

/// How much of what is needed the passage or its best statement has.
fn related(lexical: &Lexical, slot: usize, signals: &Signals) -> f32 {
    (signals.related.max(signals.statement) / needed_share(lexical, slot, signals)).min(1.0)
}

/// Whether the query has a name or a number that the store has nowhere. Nothing can then answer it.
fn asks_of_stranger(lexical: &Lexical) -> bool {
    lexical.terms.iter().any(|term| term.is_distinctive && !term.is_anywhere)
}

pub(super) fn is_good(lexical: &Lexical, slot: usize, signals: &Signals) -> bool {
    let has_every_word = lexical.terms.iter().any(|term| term.is_in(slot))
        && lexical.terms.iter().all(|term| term.is_in(slot) || is_excused(term, signals));
    // In another language, a passage can mean the same and share no word.
    let is_translation = signals.related < TRANSLATION_MOST_RELATED && signals.meaning >= TRANSLATION_LEAST_MEANING;
    let is_paraphrase = lexical.terms.iter().all(|term| !term.is_anywhere) && signals.meaning >= LEAST_MEANING_ALONE;
    let evidence = signals.meaning + signals.context.max(0.0) + related(lexical, slot, signals);
    has_every_word || is_translation || ((is_paraphrase || evidence >= GOOD_EVIDENCE) && !asks_of_stranger(lexical))
}
