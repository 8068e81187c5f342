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

/// In order of slot.
pub(super) fn gather(
    index: &Index,
    query: &Query,
    lexical: &Lexical,
    semantic: &Semantic,
    allowed: &[bool],
) -> Result<Vec<usize>> {
    let depth = DEPTH.max(query.limit + query.limit / 2);
    if !query.phrases.is_empty() {
        return with_phrases(index, query, lexical, allowed, 2 * depth);
    }
    let in_period = query.period.map(|period| {
        index
            .rows
            .iter()
            .zip(allowed)
            .map(|(row, &allowed)| allowed && period.contains(row.traits.date))
            .collect::<Vec<_>>()
    });
    let mut pool = Vec::new();
    for (allowed, least_likeness) in
        [(allowed, LEAST_LIKENESS)].into_iter().chain(in_period.as_deref().map(|allowed| (allowed, f32::MIN)))
    {
        let sharing_words =
            lexical.related.iter().enumerate().filter(|&(slot, &related)| related > 0.0 && allowed[slot]);
        let by_words =
            index.best(sharing_words.map(|(slot, related)| (related + lexical.bm25[slot] / 2.0, slot)), depth);
        let by_meaning = index.best(
            semantic.nearest(depth, allowed).into_iter().filter(|&(likeness, _)| likeness >= least_likeness),
            depth,
        );
        for best in [by_words, by_meaning] {
            let turns = best.iter().take(WITH_NEIGHBOURS).filter(|&&slot| index.rows[slot].traits.speaker.is_some());
            let around = turns.flat_map(|&slot| index.neighbours(slot, 4)).map(|(other, _)| other);
            pool.extend(around.filter(|&other| allowed[other]).chain(best.iter().copied()));
        }
    }
    // "What happened yesterday" has nothing else to go by.
    pool.extend(in_period.iter().flat_map(|allowed| newest(index, allowed, query.limit)));
    pool.sort_unstable();
    pool.dedup();
    Ok(pool)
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
    pool.sort_unstable();
    Ok(pool)
}
