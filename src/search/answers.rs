//! Chooses the sentences that answer a question from its hits, and judges whether any does.
//!
//! Each sentence has signals, whose weighted sum is its score. "Not known" is one more choice, with a score of zero.
//! `scripts/bench/answers.py --fit` writes the weights.

use std::{ops::Range, sync::LazyLock};

use anyhow::Result;

use super::{
    SemanticModel,
    cues::{Manner, QUESTION_MARKS, Wanted},
    signals::signals,
};
use crate::{
    formats::{prose::is_list_item, terms},
    inference::Vector,
    model::{AnswerLine, Hit, Voice, speakers},
};

/// Sentences are taken from this many hits, and this many of them are embedded.
const READ_HITS: usize = 8;
const MOST_SENTENCES: usize = 24;
/// A hit that is this many points behind the best has a `lag` of 1.
const LAG_POINTS: f32 = 5.0;
/// The first choice of sentences, before any is embedded, goes by their words less this much of their lag.
const LAG_COST: f32 = 0.3;
/// A sentence of this many words loses nothing for its length.
const FULL_WORDS: usize = 6;
/// The answer is known if the sentences together are at least this likely to hold it.
const LEAST_CHANCE: f32 = 0.5;
const ALL_ABSENT: f32 = 0.99;

signals! {
    /// It is 1 for every sentence, so its weight sets how readily anything is taken for an answer.
    bias,
    /// The likeness of its vector to the question's.
    meaning,
    /// The same for its whole passage.
    passage_meaning,
    /// The share of the question that it holds, with its subject resolved and words of like meaning counted in part.
    words,
    /// The same for its passage and the neighbours of that.
    passage_words,
    /// How far its hit is behind the best.
    lag,
    /// The reader has found a statement in it.
    stated,
    /// It is a question itself.
    asks,
    /// The question wants a time, a number or a name, and it has one.
    has_wanted,
    /// The question wants one of those, and it has none.
    lacks_wanted,
    /// A later sentence has taken its place.
    outdated,
    /// It has taken the place of a sentence that was found.
    corrects,
    /// The share of the question that no passage of the store holds.
    absent,
    /// The question has a name or a number that its passage lacks.
    lacks_name,
    /// The question names another speaker, or its `I` is another person's.
    other_speaker,
    /// An assistant said it.
    assistant,
    /// How long it is, from -1 for one word to 0 for six.
    length,
}

static WEIGHTS: LazyLock<Signals> =
    LazyLock::new(|| toml::from_str(include_str!("answer_weights.toml")).expect("the weights are tested"));

/// The sentences of the hits, best first, and whether they are likely to answer the question.
pub(crate) struct Answers {
    pub lines: Vec<AnswerLine>,
    pub is_known: bool,
}

struct Candidate<'a> {
    hit: usize,
    text: &'a str,
    signals: Signals,
}

pub(crate) fn choose(question: &str, hits: &[Hit], model: Option<&SemanticModel>) -> Result<Answers> {
    let hits = &hits[..hits.len().min(READ_HITS)];
    let mut candidates: Vec<Candidate> = (0..hits.len()).flat_map(|hit| candidates_of(question, hits, hit)).collect();
    let first_score = |candidate: &Candidate| {
        let Signals { words, lag, stated, corrects, .. } = candidate.signals;
        words + corrects + f32::from(hits[candidate.hit].layout.measures.is_reply) + LAG_COST * (stated - lag)
    };
    candidates.sort_by(|one, other| first_score(other).total_cmp(&first_score(one)));
    candidates.truncate(MOST_SENTENCES);

    if let Some(SemanticModel { embedder, .. }) = model {
        let asked = embedder.query(question)?;
        for candidate in &mut candidates {
            let vector = embedder.passage(candidate.text)?;
            let cosine = Vector::dot(&asked.components, &vector.components) * asked.scale * vector.scale;
            candidate.signals.meaning = (cosine - embedder.floor) / (1.0 - embedder.floor);
        }
    }
    // `make that 5` answers as well as the sentence that it corrects, and a reply as well as the complaint.
    for Candidate { hit, signals, .. } in &mut candidates {
        if signals.corrects > 0.0 || hits[*hit].layout.measures.is_reply {
            signals.meaning = signals.meaning.max(signals.passage_meaning);
            signals.words = signals.words.max(signals.passage_words);
        }
    }
    let line = |Candidate { hit, text, signals }| AnswerLine {
        hit,
        text: text.to_owned(),
        is_outdated: signals.outdated > 0.0,
        explanation: signals.explain(&WEIGHTS),
    };
    let mut lines: Vec<AnswerLine> = candidates.into_iter().map(line).collect();
    lines.sort_by(|one, other| other.explanation.score.total_cmp(&one.explanation.score));
    lines.sort_by_key(|line| hits[line.hit].layout.measures.is_set_aside);
    let odds: f32 = lines.iter().map(|line| line.explanation.score.exp()).sum();
    // The weights were fitted on stores that have some words of any question. In another, search alone must judge.
    let has_no_word = hits.first().is_some_and(|hit| hit.layout.measures.absent > ALL_ABSENT);
    Ok(Answers { lines, is_known: has_no_word || odds / (1.0 + odds) >= LEAST_CHANCE })
}

/// A sentence, and the items that follow it if it is the lead-in of a list.
fn with_its_list<'a>(text: &'a str, sentence: &Range<usize>) -> &'a str {
    let is_lead_in = text[sentence.clone()].trim_end().ends_with(':');
    let lines = text[sentence.end..].split_inclusive('\n').take_while(|_| is_lead_in);
    let list: usize = lines.take_while(|line| is_list_item(line) || line.trim().is_empty()).map(str::len).sum();
    text[sentence.start..sentence.end + list].trim()
}

/// The sentences of one hit, with all their signals. `meaning` is only estimated so far.
fn candidates_of<'a>(question: &str, hits: &'a [Hit], index: usize) -> impl Iterator<Item = Candidate<'a>> {
    let hit = &hits[index];
    let wanted = Wanted::by(question);
    let measures = hit.layout.measures;
    // Until the user has said who they are, any speaker may be the one who asks.
    let knows_user = hits.iter().any(|hit| hit.voice == Voice::User);
    let asks_of_self = knows_user && Manner::of(question).personal > 0;
    let best_score = hits.iter().map(|hit| hit.layout.measures.score).fold(f32::MIN, f32::max);
    let sentences = hit.layout.sentences.iter().map(|(range, weight)| (with_its_list(&hit.text, range), *weight));
    sentences.filter(|(text, _)| text.contains(char::is_alphanumeric)).map(move |(text, weight)| {
        let is_same = |other: &str| terms::is_same_sentence(text, other);
        let is_sure = |hit: &'a Hit| hit.corrections.iter().filter(|correction| correction.prevails());
        let voice = hit.layout.statements.iter().find(|(statement, _)| is_same(statement)).map(|(_, voice)| *voice);
        let is_anothers_i =
            asks_of_self && voice.unwrap_or(hit.voice) == Voice::Person && Manner::of(text).personal > 0;
        let words = (weight / measures.query_weight).min(1.0);
        let has_wanted = wanted.map(|wanted| wanted.is_in(text));
        let signals = Signals {
            bias: 1.0,
            meaning: super::semantic::estimate(words),
            passage_meaning: measures.meaning,
            words,
            passage_words: measures.related,
            lag: ((best_score - measures.score) / LAG_POINTS).min(2.0),
            stated: f32::from(voice.is_some()),
            asks: f32::from(text.ends_with(QUESTION_MARKS)),
            has_wanted: f32::from(has_wanted == Some(true)),
            lacks_wanted: f32::from(has_wanted == Some(false)),
            outdated: f32::from(is_sure(hit).any(|correction| correction.earlier.as_deref().is_none_or(is_same))),
            corrects: f32::from(hits.iter().flat_map(is_sure).any(|correction| is_same(&correction.text))),
            absent: measures.absent,
            lacks_name: f32::from(measures.lacks_name),
            other_speaker: f32::from(measures.is_of_other_speaker || is_anothers_i),
            assistant: f32::from(hit.speaker.as_deref().is_some_and(speakers::is_assistant)),
            length: (text.split_whitespace().count().min(FULL_WORDS) as f32).ln() / (FULL_WORDS as f32).ln() - 1.0,
        };
        Candidate { hit: index, text, signals }
    })
}
