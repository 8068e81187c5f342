//! Hybrid ranking: a sum of standardised scores over a pool of candidates.

use std::{collections::HashSet, sync::Arc};

use anyhow::Result;

use super::{
    Entry, Index, Query,
    terms::{self, Kind},
};
use crate::{
    infer::Vector,
    model::{Match, Passage},
};

const POOL: usize = 100;
/// Unrelated sentences seldom come closer than this.
const RELATED: f32 = 0.25;

pub struct Ranking {
    pub found: Vec<Found>,
    pub quality: Match,
    pub notes: Vec<String>,
}

pub struct Found {
    pub entry: Arc<Entry>,
    pub passage: Passage,
}

/// Without `meaning`, the query's vector, this ranks by keywords alone.
pub fn search(index: &Index, query: &Query, meaning: Option<&Vector>) -> Result<Ranking> {
    let mut allowed = query.filter.apply(index);
    let mut notes = Vec::new();
    if !query.filter.is_empty() && !allowed.contains(&true) {
        notes.push("No passage passes the filters.".to_owned());
    }
    require_phrases(index, query, &mut allowed)?;
    let slots = index.rows.len();
    let (mut bm25, mut coverage, mut exact) = (vec![0.0_f32; slots], vec![0.0_f32; slots], vec![0.0_f32; slots]);
    let mut all = Vec::new();
    terms::each(&query.text, |term, kind| all.push((term.to_owned(), kind)));
    let has_words = all.iter().any(|(_, kind)| *kind != Kind::Stop);
    let mut seen = HashSet::new();
    all.retain(|(term, kind)| (*kind != Kind::Stop || !has_words) && seen.insert(term.clone()));
    let mean_words = (index.words as f32 / index.passage_count().max(1) as f32).max(1.0);
    let mut total = 0.0;
    for (term, kind) in &all {
        let mut postings = Vec::new();
        index.keywords.postings(term, |slot, frequency| {
            postings.extend(index.rows[slot].live.then_some((slot, frequency as f32)))
        })?;
        let idf = ((index.passage_count() as f32 + 1.0) / (postings.len() as f32 + 0.5)).ln();
        total += idf;
        for (slot, frequency) in postings {
            let length = f32::from(index.rows[slot].traits.words) / mean_words;
            bm25[slot] += idf * frequency * 2.2 / (frequency + 1.2 * (0.25 + 0.75 * length));
            coverage[slot] += idf;
            exact[slot] += if *kind == Kind::Compound { idf } else { 0.0 };
        }
    }
    let cosines = meaning.map_or_else(|| vec![f32::NAN; slots], |vector| index.vectors.cosines(vector, slots));
    let in_period = |slot: usize| query.period.is_some_and(|period| period.contains(index.rows[slot].traits.date));
    let browsing = query.text.is_empty() && !query.filter.is_empty();
    let matches = |slot: usize| {
        browsing || !query.phrases.is_empty() || bm25[slot] > 0.0 || cosines[slot] >= RELATED || in_period(slot)
    };
    let candidates: Vec<usize> = (0..slots).filter(|&slot| allowed[slot] && matches(slot)).collect();
    let scale = |scores: &[f32], floor: f32| {
        let mut top: Vec<f32> = candidates.iter().map(|&slot| scores[slot]).filter(|score| !score.is_nan()).collect();
        top.sort_by(|a, b| b.total_cmp(a));
        top.truncate(POOL);
        let mean = top.iter().sum::<f32>() / top.len().max(1) as f32;
        let variance = top.iter().map(|score| (score - mean).powi(2)).sum::<f32>() / top.len().max(1) as f32;
        (mean, variance.sqrt().max(floor))
    };
    let (by_keywords, by_meaning) = (scale(&bm25, 0.1 * total.max(1e-3)), scale(&cosines, 0.1));
    let score = |slot: usize| {
        let meaning = if cosines[slot].is_nan() { 0.0 } else { (cosines[slot] - by_meaning.0) / by_meaning.1 };
        (bm25[slot] - by_keywords.0) / by_keywords.1
            + meaning
            + 6.0 * exact[slot] / total.max(1e-3)
            + if in_period(slot) { 3.0 } else { 0.0 }
    };
    let mut scored: Vec<(f32, usize)> = candidates.iter().map(|&slot| (score(slot), slot)).collect();
    scored.sort_by(|a, b| {
        b.0.total_cmp(&a.0).then_with(|| (&index.entry_at(a.1).path, a.1).cmp(&(&index.entry_at(b.1).path, b.1)))
    });
    let (mut found, mut turns, mut quality) = (Vec::new(), HashSet::new(), Match::None);
    for (_, slot) in scored {
        if found.len() == query.limit {
            break;
        }
        let turn = (0..=slot).rev().find(|&slot| !index.rows[slot].traits.continues);
        let passage = index.keywords.passage(slot)?;
        if query.phrases.iter().all(|phrase| terms::contains_phrase(&passage.text, phrase)) && turns.insert(turn) {
            let good = browsing || coverage[slot] >= 0.6 * total || cosines[slot] >= 0.4;
            quality = quality.max(if good { Match::Good } else { Match::Weak });
            found.push(Found { entry: index.entry_at(slot).clone(), passage });
        }
    }
    Ok(Ranking { found, quality, notes })
}

/// Narrows `allowed` to the passages that have every word of every phrase. Their order is checked on the text.
fn require_phrases(index: &Index, query: &Query, allowed: &mut Vec<bool>) -> Result<()> {
    let mut words = HashSet::new();
    for phrase in &query.phrases {
        terms::each(phrase, |term, kind| {
            words.extend(matches!(kind, Kind::Word | Kind::Stop).then(|| term.to_owned()))
        });
    }
    for word in words {
        let mut narrowed = vec![false; allowed.len()];
        index.keywords.postings(&word, |slot, _| narrowed[slot] = allowed[slot])?;
        *allowed = narrowed;
    }
    Ok(())
}
