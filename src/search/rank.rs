//! Turns a query into its hits, in order, and judges how good they are.

use std::{collections::HashMap, panic, sync::Arc, thread};

use anyhow::Result;

use super::{
    Entry, Index, Query, SemanticModel, candidates, excerpt, lexical::Lexical, measure::measure, scored::Scored,
    semantic::Semantic, signals::Signals,
};
use crate::model::{Explanation, HitLayout, Match, Passage};

/// A note's passage gives up this many points, times the square root of the number of that note's passages above it, so
/// that one note can't fill the page. The cost grows to twice that with the share of the note that is listed, since the
/// rest of a short note is seldom news.
const REPEAT_COST: f32 = 2.0;
/// The match is good if one of the first `JUDGED_HITS` has this much evidence.
const GOOD_EVIDENCE: f32 = 0.8;
const JUDGED_HITS: usize = 5;
/// A passage that shares less than this of the query's words, and is at least this alike, is taken for a translation.
const TRANSLATION_MOST_RELATED: f32 = 0.1;
const TRANSLATION_LEAST_MEANING: f32 = 0.5;
/// A query with only filters takes this many passages for each hit, since several passages may be of one turn.
const BROWSING_OVERSAMPLING: usize = 4;

pub struct Ranking {
    pub found: Vec<RankedHit>,
    pub quality: Match,
    pub notes: Vec<String>,
}

pub struct RankedHit {
    pub entry: Arc<Entry>,
    pub passage: Passage,
    pub(super) slot: usize,
    pub(super) score: f32,
    pub layout: HitLayout,
    pub explanation: Option<Explanation>,
}

/// What the search by words and the search by meaning give together.
struct Retrieved<'a> {
    /// The slots of the candidates, sorted and once each.
    slots: Vec<usize>,
    lexical: Lexical,
    semantic: Semantic<'a>,
}

struct Ranked {
    slot: usize,
    signals: Signals,
    score: f32,
}

/// Finds the hits of a query. Without a `model`, it goes by keywords alone.
pub fn search(index: &Index, query: &Query, model: Option<&SemanticModel>, explain: bool) -> Result<Ranking> {
    let mut allowed = query.filter.allowed_slots(index);
    if !query.left_out.is_empty() {
        for (is_allowed, row) in allowed.iter_mut().zip(index.rows.iter()) {
            *is_allowed &= !query.left_out.contains(&row.traits.text_hash);
        }
    }
    if !query.left_out_documents.is_empty() {
        for entry in index.entries().filter(|entry| query.left_out_documents.contains(&entry.path)) {
            allowed[entry.slots.clone()].fill(false);
        }
    }
    let Retrieved { slots, lexical, semantic } = retrieve(index, query, model, &allowed)?;

    // A query that has filters and no words lists the newest passages that pass them.
    let is_browsing = query.text.is_empty() && !query.filter.is_empty();
    let ranked = if is_browsing {
        let newest = candidates::newest(index, &allowed, BROWSING_OVERSAMPLING * query.limit);
        newest.into_iter().map(|slot| Ranked { slot, signals: Signals::default(), score: 0.0 }).collect()
    } else {
        let signals = measure(index, query, &lexical, &semantic, &slots);
        rank(index, &slots, &signals)
    };
    let hits = one_for_each_turn(index, ranked, query.limit);

    let quality = if hits.is_empty() {
        Match::None
    } else if is_browsing || hits.iter().take(JUDGED_HITS).any(|hit| evidence(&lexical, hit) >= GOOD_EVIDENCE) {
        Match::Good
    } else {
        Match::Weak
    };

    let mut found = Vec::with_capacity(hits.len());
    for Ranked { slot, signals, score } in hits {
        let passage = index.keywords.passage(slot)?;
        let layout = excerpt::layout(index, &lexical, slot, &passage)?;
        let explanation = explain.then(|| signals.explain());
        found.push(RankedHit { entry: index.entry_at(slot).clone(), passage, slot, score, layout, explanation });
    }

    let mut notes = Vec::new();
    if !query.filter.is_empty() && !allowed.contains(&true) {
        notes.push("No passage passes the filters.".to_owned());
    }
    Ok(Ranking { found, quality, notes })
}

/// Searches by words and by meaning. With a model, the words are looked up on another thread while this one embeds.
fn retrieve<'a>(
    index: &'a Index,
    query: &Query,
    model: Option<&SemanticModel>,
    allowed: &[bool],
) -> Result<Retrieved<'a>> {
    let search_by_words = || -> Result<_> {
        let lexical = Lexical::new(index, query, model)?;
        Ok((candidates::by_words(index, query, &lexical, allowed)?, lexical))
    };
    let search_by_meaning = || -> Result<_> {
        let semantic = Semantic::new(index, query, model)?;
        Ok((candidates::by_meaning(index, query, &semantic, allowed), semantic))
    };
    let (by_words, by_meaning) = thread::scope(|scope| {
        let words_thread = model.is_some().then(|| scope.spawn(search_by_words));
        let by_meaning = search_by_meaning();
        let by_words = match words_thread {
            Some(thread) => thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
            None => search_by_words(),
        };
        (by_words, by_meaning)
    });
    let (mut slots, lexical) = by_words?;
    let (slots_by_meaning, semantic) = by_meaning?;
    slots.extend(slots_by_meaning);
    slots.sort_unstable();
    slots.dedup();
    Ok(Retrieved { slots, lexical, semantic })
}

/// Orders `slots` by the scores of their `signals`, less the cost of repeating a note.
fn rank(index: &Index, slots: &[usize], signals: &[Signals]) -> Vec<Ranked> {
    // Each score goes with its position in `slots` and `signals`, so that sorting does not move the signals.
    let mut scores: Vec<(f32, usize)> = signals.iter().map(Signals::score).zip(0..).collect();
    let scored = |&(score, position): &(f32, usize)| Scored { score, slot: slots[position] };
    let best_first = |a: &(f32, usize), b: &(f32, usize)| index.best_first(scored(a), scored(b));
    scores.sort_by(best_first);

    let mut passages_above: HashMap<u32, f32> = HashMap::new();
    for (score, position) in &mut scores {
        let slot = slots[*position];
        let row = &index.rows[slot];
        if row.traits.speaker.is_none() {
            let above = passages_above.entry(row.document).or_default();
            let share_listed = *above / index.entry_at(slot).passage_count() as f32;
            *score -= REPEAT_COST * above.sqrt() * (1.0 + share_listed);
            *above += 1.0;
        }
    }
    scores.sort_by(best_first);

    let ranked = |(score, position): (f32, usize)| Ranked { slot: slots[position], signals: signals[position], score };
    scores.into_iter().map(ranked).collect()
}

/// The first `limit` of `ranked`, leaving out any passage whose turn is already listed.
fn one_for_each_turn(index: &Index, ranked: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let mut hits: Vec<Ranked> = Vec::new();
    for candidate in ranked {
        if hits.len() < limit && !hits.iter().any(|hit| index.is_same_turn(hit.slot, candidate.slot)) {
            hits.push(candidate);
        }
    }
    hits
}

/// How sure it is that a hit is about the query. Unlike its score, this owes nothing to the other candidates.
fn evidence(lexical: &Lexical, Ranked { slot, signals, .. }: &Ranked) -> f32 {
    let has_every_word = !lexical.terms.is_empty() && lexical.terms.iter().all(|term| term.is_in(*slot));
    // In another language, a passage can mean the same and share no word.
    let is_translation = signals.related < TRANSLATION_MOST_RELATED && signals.meaning >= TRANSLATION_LEAST_MEANING;
    if has_every_word || is_translation { 1.0 } else { signals.meaning + signals.context.max(0.0) + signals.related }
}
