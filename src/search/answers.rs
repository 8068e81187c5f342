//! Chooses the sentences that answer a question from its hits, and judges whether any does.
//!
//! Each sentence has signals, whose weighted sum is its score. "Not known" is one more choice, with a score of zero.
//! `scripts/bench/answers.py --fit` writes the weights.

use std::{ops::Range, sync::LazyLock};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    SemanticModel,
    cues::{self, Manner, QUESTION_MARKS, Wanted},
    semantic,
};
use crate::{
    formats::{prose::is_list_item, terms},
    inference::{Answerer, Vector},
    model::{AnswerLine, Correction, Hit, Voice, signals, speakers},
};

/// Sentences are taken from this many hits, and the answerer reads this many of them.
const READ_HITS: usize = 10;
const MOST_SENTENCES: usize = 20;
/// A hit that is this many points behind the best has a `lag` of 1.
const LAG_POINTS: f32 = 5.0;
/// The first choice of sentences, before the answerer has read any, goes by their words less this much of their lag.
const LAG_COST: f32 = 0.3;
/// A sentence of this many words loses nothing for its length.
const FULL_WORDS: usize = 6;
/// The answer is known if the sentences together are at least this likely to hold it.
const LEAST_CHANCE: f32 = 0.5;
/// The answerer's log odds are divided by this, to bring them near the scale of the other signals.
const ODDS_SCALE: f32 = 5.0;
const CONTEXT_BYTES: usize = 90;
const ALL_ABSENT: f32 = 0.99;

signals! {
    /// It is 1 for every sentence, so its weight sets how readily anything is taken for an answer.
    bias,
    /// How sure the answerer is that it answers, from about -1 to 1.
    answers,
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
    /// It is `None` where the signals can't tell, and search alone must judge.
    pub is_known: Option<bool>,
}

struct Candidate<'a> {
    hit: usize,
    text: &'a str,
    /// What the answerer is told of its surroundings.
    context: String,
    signals: Signals,
}

pub(crate) fn choose(
    question: &str,
    hits: &[Hit],
    answerer: Option<&Answerer>,
    model: Option<&SemanticModel>,
) -> Result<Answers> {
    let hits = &hits[..hits.len().min(READ_HITS)];
    let mut candidates: Vec<Candidate> = (0..hits.len()).flat_map(|hit| candidates_of(question, hits, hit)).collect();
    let first_score = |candidate: &Candidate| {
        let Signals { words, lag, stated, corrects, .. } = candidate.signals;
        words + corrects + f32::from(hits[candidate.hit].layout.measures.is_reply) + LAG_COST * (stated - lag)
    };
    candidates.sort_by(|one, other| first_score(other).total_cmp(&first_score(one)));
    candidates.truncate(MOST_SENTENCES);

    if let Some(answerer) = answerer {
        // A sentence of the right day does not spell out its date.
        let undated = cues::without_date(question);
        candidates.par_iter_mut().try_for_each(|Candidate { hit, text, context, signals }| {
            let question = if hits[*hit].layout.measures.is_of_period { &undated } else { question };
            answerer.log_odds(question, context, text).map(|odds| signals.answers = odds / ODDS_SCALE)
        })?;
    }
    if let Some(SemanticModel { embedder, .. }) = model {
        let asked = embedder.query(question)?;
        candidates.par_iter_mut().try_for_each(|Candidate { text, signals, .. }| {
            let vector = embedder.passage(text)?;
            let cosine = Vector::dot(&asked.components, &vector.components) * asked.scale * vector.scale;
            signals.meaning = (cosine - embedder.floor) / (1.0 - embedder.floor);
            anyhow::Ok(())
        })?;
    }
    pass_to_corrections(&mut candidates, hits);
    // The reply that fixes a problem seldom repeats its words, so it is measured as the complaint is.
    for Candidate { signals, .. } in candidates.iter_mut().filter(|reply| hits[reply.hit].layout.measures.is_reply) {
        signals.answers = signals.answers.max(0.0);
        signals.meaning = signals.meaning.max(signals.passage_meaning);
        signals.words = signals.words.max(signals.passage_words);
    }
    let line = |Candidate { hit, text, signals, .. }| AnswerLine {
        hit,
        text: text.to_owned(),
        is_outdated: signals.outdated > 0.0,
        explanation: signals.explain(&WEIGHTS),
    };
    let mut lines: Vec<AnswerLine> = candidates.into_iter().map(line).collect();
    lines.sort_by(|one, other| other.explanation.score.total_cmp(&one.explanation.score));
    // Another project's sentences come last, unless the answer is only among those.
    let is_set_aside = |line: &AnswerLine| hits[line.hit].layout.measures.is_set_aside;
    if are_likely_to_answer(lines.iter().filter(|line| !is_set_aside(line))) || answerer.is_none() {
        lines.sort_by_key(is_set_aside);
    }
    // The weights were fitted with the answerer, on stores that have some words of any question.
    let measures = hits.first().map(|hit| hit.layout.measures);
    let can_tell =
        answerer.is_some() && measures.is_some_and(|first| first.absent < ALL_ABSENT && !first.asks_of_stranger);
    Ok(Answers { is_known: can_tell.then(|| are_likely_to_answer(lines.iter())), lines })
}

fn are_likely_to_answer<'a>(lines: impl Iterator<Item = &'a AnswerLine>) -> bool {
    let odds: f32 = lines.map(|line| line.explanation.score.exp()).sum();
    odds / (1.0 + odds) >= LEAST_CHANCE
}

/// `make that 5` answers as well as the sentence that it corrects, though it may have no word of the question.
fn pass_to_corrections(candidates: &mut [Candidate], hits: &[Hit]) {
    let mut inherited = Vec::new();
    for Candidate { hit, text, signals, .. } in candidates.iter() {
        inherited.extend(corrections_of(&hits[*hit], text).map(|correction| (correction, *signals)));
    }
    for Candidate { text, signals, .. } in candidates {
        for (_, earlier) in inherited.iter().filter(|(correction, _)| terms::is_same_sentence(text, &correction.text)) {
            signals.answers = signals.answers.max(earlier.answers);
            signals.meaning = signals.meaning.max(earlier.meaning);
            signals.words = signals.words.max(earlier.words);
        }
    }
}

/// The later sentences that have surely taken the place of one sentence of a hit.
fn corrections_of<'a>(hit: &'a Hit, sentence: &str) -> impl Iterator<Item = &'a Correction> {
    let is_of_sentence = |correction: &&Correction| {
        correction.earlier.as_deref().is_none_or(|earlier| terms::is_same_sentence(sentence, earlier))
    };
    hit.corrections.iter().filter(|correction| correction.prevails()).filter(is_of_sentence)
}

/// The speaker or the heading of a sentence, and the sentence before it if that has words of the question.
fn context_of(hit: &Hit, number: usize) -> String {
    let label = match &hit.speaker {
        Some(speaker) if speaker == speakers::USER => "",
        Some(speaker) => speaker,
        None => hit.headings.last().unwrap_or(&hit.title),
    };
    let before = match number.checked_sub(1).map(|before| &hit.layout.sentences[before]) {
        Some((range, weight)) if *weight > 0.0 => &hit.text[range.clone()],
        Some(_) => "",
        None => hit.layout.before.as_ref().map_or("", |turn| &turn.text),
    };
    format!("{label} {}", &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..])
}

/// A sentence, and the items that follow it if it is the lead-in of a list.
fn with_its_list<'a>(text: &'a str, sentence: &Range<usize>) -> &'a str {
    let is_lead_in = text[sentence.clone()].trim_end().ends_with(':');
    let lines = text[sentence.end..].split_inclusive('\n').take_while(|_| is_lead_in);
    let list: usize = lines.take_while(|line| is_list_item(line) || line.trim().is_empty()).map(str::len).sum();
    text[sentence.start..sentence.end + list].trim()
}

/// The sentences of one hit, with all their signals. `answers` and `meaning` are only estimated so far.
fn candidates_of<'a>(question: &str, hits: &'a [Hit], index: usize) -> impl Iterator<Item = Candidate<'a>> {
    let hit = &hits[index];
    let wanted = Wanted::by(question);
    let measures = hit.layout.measures;
    // Until the user has said who they are, any speaker may be the one who asks.
    let knows_user = hits.iter().any(|hit| hit.voice == Voice::User);
    let asks_of_self = knows_user && Manner::of(question).personal > 0;
    let best_score = hits.iter().map(|hit| hit.layout.measures.score).fold(f32::MIN, f32::max);
    let sentences = hit.layout.sentences.iter().map(|(range, weight)| (with_its_list(&hit.text, range), *weight));
    let sentences = sentences.enumerate().filter(|(_, (text, _))| text.contains(char::is_alphanumeric));
    sentences.map(move |(number, (text, weight))| {
        let is_same = |other: &str| terms::is_same_sentence(text, other);
        let is_sure = |hit: &'a Hit| hit.corrections.iter().filter(|correction| correction.prevails());
        let voice = hit.layout.statements.iter().find(|(statement, _)| is_same(statement)).map(|(_, voice)| *voice);
        let is_anothers_i =
            asks_of_self && voice.unwrap_or(hit.voice) == Voice::Person && Manner::of(text).personal > 0;
        let words = (weight / measures.query_weight).min(1.0);
        let has_wanted = wanted.map(|wanted| wanted.is_in(text));
        let signals = Signals {
            bias: 1.0,
            answers: 2.0 * words - 1.0,
            meaning: semantic::estimate(words),
            passage_meaning: measures.meaning,
            words,
            passage_words: measures.related,
            lag: ((best_score - measures.score) / LAG_POINTS).min(2.0),
            stated: f32::from(voice.is_some()),
            asks: f32::from(text.ends_with(QUESTION_MARKS)),
            has_wanted: f32::from(has_wanted == Some(true)),
            lacks_wanted: f32::from(has_wanted == Some(false)),
            outdated: f32::from(corrections_of(hit, text).next().is_some()),
            corrects: f32::from(hits.iter().flat_map(is_sure).any(|correction| is_same(&correction.text))),
            absent: measures.absent,
            lacks_name: f32::from(measures.lacks_name),
            other_speaker: f32::from(measures.is_of_other_speaker || is_anothers_i),
            assistant: f32::from(hit.speaker.as_deref().is_some_and(speakers::is_assistant)),
            length: (text.split_whitespace().count().min(FULL_WORDS) as f32).ln() / (FULL_WORDS as f32).ln() - 1.0,
        };
        Candidate { hit: index, text, context: context_of(hit, number), signals }
    })
}
