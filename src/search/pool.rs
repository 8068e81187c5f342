//! Chooses the candidates that are worth measuring.

use std::collections::HashSet;

use anyhow::Result;

use super::{Index, Query, lexical::Lexical, semantic::Semantic};
use crate::formats::terms::{self, Kind};

/// How many each way of searching puts forward, at the least.
const DEPTH: usize = 48;
/// With no word in common, a passage must be this alike to be a candidate. Unrelated sentences seldom are.
const LEAST_LIKENESS: f32 = 0.2;
/// So many of the best turns bring the turns around them.
const WITH_NEIGHBOURS: usize = 16;

/// Those that words put forward. This needs no vector, so it runs while the query is embedded.
pub(super) fn by_words(index: &Index, query: &Query, lexical: &Lexical, allowed: &[bool]) -> Result<Vec<usize>> {
    if !query.phrases.is_empty() {
        return with_phrases(index, query, lexical, allowed, 2 * depth(query));
    }
    let (in_period, mut pool) = (in_period(index, query, allowed), Vec::new());
    for allowed in [allowed].into_iter().chain(in_period.as_deref()) {
        // Quicker than a filter, whose branch could not be predicted.
        let scores = lexical.related.iter().zip(&lexical.bm25).zip(allowed).map(|((&related, bm25), &allowed)| {
            std::hint::select_unpredictable(allowed & (related > 0.0), related + bm25 / 2.0, f32::NEG_INFINITY)
        });
        let best = index.best(scores.zip(0..), depth(query));
        pool.extend(with_neighbours(index, &best, allowed));
    }
    // "What happened yesterday" has nothing else to go by.
    pool.extend(in_period.iter().flat_map(|allowed| newest(index, allowed, query.limit)));
    Ok(pool)
}

/// Those that the vector puts forward.
pub(super) fn by_meaning(index: &Index, query: &Query, semantic: &Semantic, allowed: &[bool]) -> Vec<usize> {
    let mut pool = Vec::new();
    let in_period = in_period(index, query, allowed);
    let scopes = [(allowed, LEAST_LIKENESS)].into_iter().chain(in_period.as_deref().map(|allowed| (allowed, f32::MIN)));
    for (allowed, least) in scopes.filter(|_| query.phrases.is_empty()) {
        let nearest = semantic.nearest(depth(query), allowed).into_iter().filter(|&(likeness, _)| likeness >= least);
        pool.extend(with_neighbours(index, &index.best(nearest, depth(query)), allowed));
    }
    pool
}

fn depth(query: &Query) -> usize {
    DEPTH.max(query.limit + query.limit / 2)
}

fn in_period(index: &Index, query: &Query, allowed: &[bool]) -> Option<Vec<bool>> {
    let period = query.period?;
    Some(index.rows.iter().zip(allowed).map(|(row, &allowed)| allowed && period.contains(row.traits.date)).collect())
}

fn with_neighbours(index: &Index, best: &[usize], allowed: &[bool]) -> impl Iterator<Item = usize> {
    let turns = best.iter().take(WITH_NEIGHBOURS).filter(|&&slot| index.rows[slot].traits.speaker.is_some());
    let around = turns.flat_map(|&slot| index.neighbours(slot, 4)).map(|(other, _)| other);
    around.filter(|&other| allowed[other]).chain(best.iter().copied())
}

pub(super) fn newest(index: &Index, allowed: &[bool], count: usize) -> Vec<usize> {
    let day = |slot: usize| {
        let date = index.rows[slot].traits.date;
        f32::from(date.year()) * 400.0 + f32::from(date.day_of_year())
    };
    index.best((0..allowed.len()).filter(|&slot| allowed[slot]).map(|slot| (day(slot), slot)), count)
}

/// The index tells which passages have every word of the phrases. Their order is checked on the text, best first.
fn with_phrases(index: &Index, query: &Query, lexical: &Lexical, allowed: &[bool], count: usize) -> Result<Vec<usize>> {
    let (mut words, mut allowed) = (HashSet::new(), allowed.to_vec());
    for phrase in &query.phrases {
        terms::each(phrase, |term, kind| {
            words.extend(matches!(kind, Kind::Word | Kind::Stop).then(|| term.to_owned()))
        });
    }
    for word in words {
        let mut narrowed = vec![false; allowed.len()];
        index.keywords.postings(&word, |slot, _| narrowed[slot] = allowed[slot])?;
        allowed = narrowed;
    }
    let holders = (0..allowed.len()).filter(|&slot| allowed[slot]).map(|slot| (lexical.bm25[slot], slot));
    let mut pool = Vec::new();
    for slot in index.best(holders, allowed.len()) {
        let passage = index.keywords.passage(slot)?;
        let texts = || [&passage.text, &index.entry_at(slot).metadata.title].into_iter().chain(&passage.headings);
        if query.phrases.iter().all(|phrase| texts().any(|text| terms::contains_phrase(text, phrase))) {
            pool.push(slot);
        }
        if pool.len() == count {
            break;
        }
    }
    Ok(pool)
}
