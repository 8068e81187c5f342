//! Chooses the passages that are worth measuring for a query.
//!
//! Throughout, `allowed` says of each slot whether it is live and passes the query's filters.

use std::{collections::HashSet, hint, iter};

use anyhow::Result;

use super::{Index, Query, lexical::Lexical, scored::Scored, semantic::Semantic};
use crate::formats::terms::{self, Kind};

/// Each way of searching puts forward up to this many candidates, or more for a query with a high limit.
const LEAST_DEPTH: usize = 48;
/// With no word in common, a passage must be this alike to be a candidate. Unrelated sentences seldom are.
const LEAST_LIKENESS: f32 = 0.2;
/// The turns among this many of the best candidates bring the turns around them, up to `NEIGHBOUR_REACH` each way.
const WITH_NEIGHBOURS: usize = 16;
const NEIGHBOUR_REACH: usize = 4;
/// This is more than the days of any year, so a later date always gets a higher number.
const YEAR_STRIDE: f32 = 400.0;

/// The candidates that the query's words find. This needs no vector, so it runs while the query is embedded.
pub(super) fn by_words(index: &Index, query: &Query, lexical: &Lexical, allowed: &[bool]) -> Result<Vec<usize>> {
    if !query.phrases.is_empty() {
        return with_phrases(index, query, lexical, allowed, 2 * depth(query));
    }
    let in_period = allowed_in_period(index, query, allowed);
    let mut candidates = Vec::new();
    for allowed in iter::once(allowed).chain(in_period.as_deref()) {
        let best = best_by_words(index, lexical, allowed, depth(query));
        candidates.extend(with_neighbours(index, &best, allowed));
    }
    // A query such as "what happened yesterday" has nothing but its date to go by.
    if let Some(in_period) = &in_period {
        candidates.extend(newest(index, in_period, query.limit));
    }
    Ok(candidates)
}

/// The candidates that the query's vector finds. A query with a phrase has none, since they might not hold the phrase.
pub(super) fn by_meaning(index: &Index, query: &Query, semantic: &Semantic, allowed: &[bool]) -> Vec<usize> {
    let mut candidates = Vec::new();
    if !query.phrases.is_empty() {
        return candidates;
    }
    let mut add_nearest = |allowed: &[bool], least_likeness: f32| {
        let nearest = semantic.nearest(depth(query), allowed);
        let best = index.best(nearest.into_iter().filter(|near| near.score >= least_likeness), depth(query));
        candidates.extend(with_neighbours(index, &best, allowed));
    };
    add_nearest(allowed, LEAST_LIKENESS);
    // Within the days that the query names, the nearest passages are candidates however unlike it they are.
    if let Some(in_period) = allowed_in_period(index, query, allowed) {
        add_nearest(&in_period, f32::MIN);
    }
    candidates
}

/// The `count` allowed slots with the latest dates, newest first.
pub(super) fn newest(index: &Index, allowed: &[bool], count: usize) -> Vec<usize> {
    let scored_by_date = allowed_slots(allowed).map(|slot| {
        let date = index.rows[slot].traits.date;
        Scored { score: f32::from(date.year()) * YEAR_STRIDE + f32::from(date.day_of_year()), slot }
    });
    index.best(scored_by_date, count)
}

/// How many candidates each way of searching puts forward.
fn depth(query: &Query) -> usize {
    LEAST_DEPTH.max(query.limit + query.limit / 2)
}

fn allowed_slots(allowed: &[bool]) -> impl Iterator<Item = usize> {
    (0..allowed.len()).filter(|&slot| allowed[slot])
}

/// Narrows `allowed` to the days that the query names, if it names any.
fn allowed_in_period(index: &Index, query: &Query, allowed: &[bool]) -> Option<Vec<bool>> {
    let period = query.period?;
    Some(index.rows.iter().zip(allowed).map(|(row, &allowed)| allowed && period.contains(row.traits.date)).collect())
}

fn best_by_words(index: &Index, lexical: &Lexical, allowed: &[bool], count: usize) -> Vec<usize> {
    // Ruling a slot out by its score is quicker than a filter, whose branch the processor could not predict.
    let scores = lexical.matched_weight.iter().zip(&lexical.bm25).zip(allowed).map(|((&matched, bm25), &allowed)| {
        hint::select_unpredictable(allowed & (matched > 0.0), matched + bm25 / 2.0, f32::NEG_INFINITY)
    });
    index.best(scores.zip(0..).map(|(score, slot)| Scored { score, slot }), count)
}

/// The allowed turns around the first few of `best`, and then `best` itself.
fn with_neighbours(index: &Index, best: &[usize], allowed: &[bool]) -> impl Iterator<Item = usize> {
    let turns = best.iter().take(WITH_NEIGHBOURS).filter(|&&slot| index.rows[slot].traits.speaker.is_some());
    let around = turns.flat_map(|&slot| index.neighbours(slot, NEIGHBOUR_REACH)).map(|neighbour| neighbour.slot);
    around.filter(|&slot| allowed[slot]).chain(best.iter().copied())
}

/// The best `count` passages that hold every phrase of the query.
///
/// The index only tells which passages have all the words. Their order is checked on the text, best passage first.
fn with_phrases(index: &Index, query: &Query, lexical: &Lexical, allowed: &[bool], count: usize) -> Result<Vec<usize>> {
    let allowed = allowed_with_every_word(index, &query.phrases, allowed)?;
    let scored = allowed_slots(&allowed).map(|slot| Scored { score: lexical.bm25[slot], slot });
    let mut candidates = Vec::new();
    for slot in index.best(scored, allowed.len()) {
        let passage = index.keywords.passage(slot)?;
        let texts = || [&passage.text, &index.entry_at(slot).metadata.title].into_iter().chain(&passage.headings);
        if query.phrases.iter().all(|phrase| texts().any(|text| terms::contains_phrase(text, phrase))) {
            candidates.push(slot);
        }
        if candidates.len() == count {
            break;
        }
    }
    Ok(candidates)
}

/// Narrows `allowed` to the passages that hold every word of `phrases`.
fn allowed_with_every_word(index: &Index, phrases: &[String], allowed: &[bool]) -> Result<Vec<bool>> {
    let mut words = HashSet::new();
    for phrase in phrases {
        terms::each(phrase, |term, kind| {
            if matches!(kind, Kind::Word | Kind::Stop) {
                words.insert(term.to_owned());
            }
        });
    }
    let mut allowed = allowed.to_vec();
    for word in words {
        let mut narrowed = vec![false; allowed.len()];
        index.keywords.postings(&word, |slot, _| narrowed[slot] = allowed[slot])?;
        allowed = narrowed;
    }
    Ok(allowed)
}
