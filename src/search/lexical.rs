//! What the words of a query say about every passage. This needs no vector, so it runs while the query is embedded.

use std::collections::HashSet;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Index, Query, SemanticModel, analysis::TITLE_MARK};
use crate::formats::terms::{self, Kind};

/// BM25's saturation and length normalisation, at their usual values.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Of a long query, only the rarest terms count.
const MOST_TERMS: usize = 32;
/// A word that so many passages hold needs no others to stand in for it, and those would be slow to look up.
const PLENTY: usize = 20_000;

pub(super) struct Lexical {
    pub terms: Vec<Term>,
    /// The sum of the terms' weights, and never zero.
    pub total: f32,
    /// By slot.
    pub bm25: Vec<f32>,
    /// By slot: the weight of the terms that it holds, and a part of the weight of those that it has a word like.
    pub related: Vec<f32>,
    /// BM25 by sitting.
    pub sittings: Vec<f32>,
    /// By slot: the weight and the number of the terms in its document's title.
    pub titles: FxHashMap<usize, (f32, u8)>,
    /// What each term that was looked up is worth in a sentence.
    pub worth: FxHashMap<String, f32>,
}

pub(super) struct Term {
    pub text: String,
    pub kind: Kind,
    /// Its inverse document frequency.
    pub weight: f32,
    /// By slot, in 255ths: whole for the term itself, and less for a related one. Empty if it is nowhere.
    credits: Vec<u8>,
}

impl Term {
    pub(crate) fn credit(&self, slot: usize) -> f32 {
        self.credits.get(slot).map_or(0.0, |&credit| f32::from(credit) / 255.0)
    }

    pub(crate) fn is_in(&self, slot: usize) -> bool {
        self.credits.get(slot) == Some(&u8::MAX)
    }
}

type Postings = Vec<(u32, u32)>;

impl Lexical {
    pub(crate) fn new(index: &Index, query: &Query, meaning: Option<&SemanticModel>) -> Result<Self> {
        let (mut found, live) = (Vec::new(), index.live.to_vec());
        for (text, kind) in distinct_terms(&query.text) {
            let postings = live_postings(index, &live, &text)?;

            found.push((
                Term { text, kind, weight: idf(index.passage_count(), postings.len()), credits: Vec::new() },
                postings,
            ));
        }
        found.sort_by_key(|(_, postings)| if postings.is_empty() { usize::MAX } else { postings.len() });
        found.truncate(MOST_TERMS);

        let mut lexical = Self {
            total: found.iter().map(|(term, _)| term.weight).sum::<f32>().max(f32::MIN_POSITIVE),
            terms: Vec::new(),
            bm25: vec![0.0; index.rows.len()],
            related: vec![0.0; index.rows.len()],
            sittings: vec![0.0; index.sittings.len()],
            titles: FxHashMap::default(),
            worth: FxHashMap::default(),
        };
        for (mut term, postings) in found {
            lexical.score(index, &term, &postings);
            let own = term.text.clone();
            lexical.credit(&mut term, &own, &postings, 1.0);
            let meaning = meaning.filter(|_| term.kind == Kind::Word && postings.len() < PLENTY);
            for (other, likeness) in meaning.into_iter().flat_map(|meaning| meaning.related(&own)) {
                let postings = live_postings(index, &live, other)?;
                // A common word is a poor stand-in for a rare one.
                let rarity = (idf(index.passage_count(), postings.len()) / term.weight).min(1.0);
                lexical.credit(&mut term, other, &postings, (likeness * rarity).min(0.9));
            }
            index.keywords.postings(&format!("{TITLE_MARK}{own}"), |slot, _| {
                let (weight, words) = lexical.titles.entry(slot).or_default();
                (*weight, *words) = (*weight + term.weight, *words + u8::from(term.kind == Kind::Word));
            })?;
            lexical.terms.push(term);
        }
        Ok(lexical)
    }

    fn score(&mut self, index: &Index, term: &Term, postings: &Postings) {
        let saturated = |frequency: u32, length: f32| {
            frequency as f32 * (K1 + 1.0) / (frequency as f32 + K1 * (1.0 - B + B * length))
        };
        let per_word = |units: usize| units as f32 / index.words.max(1) as f32;
        let (passage_scale, sitting_scale) = (per_word(index.passage_count()), per_word(index.live_sittings));
        // In a loop of their own, the reads of rows that are far apart overlap.
        let rows = postings.iter().map(|&(slot, _)| &index.rows[slot as usize]);
        let rows: Vec<_> = rows.map(|row| (row.sitting, row.traits.words)).collect();
        let mut by_sitting = vec![0; self.sittings.len()];
        for (&(slot, frequency), &(sitting, words)) in postings.iter().zip(&rows) {
            self.bm25[slot as usize] += term.weight * saturated(frequency, f32::from(words) * passage_scale);
            by_sitting[sitting as usize] += frequency;
        }
        let weight = idf(index.live_sittings, by_sitting.iter().filter(|&&frequency| frequency > 0).count());
        for sitting in rows.into_iter().map(|(sitting, _)| sitting as usize) {
            let frequency = std::mem::take(&mut by_sitting[sitting]);
            self.sittings[sitting] += weight * saturated(frequency, index.sittings[sitting] as f32 * sitting_scale);
        }
    }

    /// Lets the passages that hold `text` count as `share` of a match for `term`.
    fn credit(&mut self, term: &mut Term, text: &str, postings: &Postings, share: f32) {
        if postings.is_empty() {
            return;
        }
        let worth = self.worth.entry(text.to_owned()).or_default();
        *worth = worth.max(term.weight * share);
        term.credits.resize(self.related.len(), 0);
        let credit = (share * 255.0) as u8;
        for slot in postings.iter().map(|&(slot, _)| slot as usize) {
            self.related[slot] += term.weight * f32::from(credit.saturating_sub(term.credits[slot])) / 255.0;
            term.credits[slot] = term.credits[slot].max(credit);
        }
    }

    /// The share of the query's weight that `credit` grants.
    pub(crate) fn share(&self, credit: impl Fn(&Term) -> f32) -> f32 {
        self.terms.iter().map(|term| term.weight * credit(term)).sum::<f32>() / self.total
    }
}

/// Stop words count only in a query that has nothing else.
fn distinct_terms(text: &str) -> Vec<(String, Kind)> {
    let mut all = Vec::new();
    terms::each(text, |term, kind| all.push((term.to_owned(), kind)));
    let (has_more, mut seen) = (all.iter().any(|(_, kind)| *kind != Kind::Stop), HashSet::new());
    // In a sentence, `heat-transfer` is two words that others spell without the hyphen. Alone or as a flag, it is a name.
    let (is_sentence, text) = (text.split_whitespace().count() > 3, text.to_lowercase());
    let is_prose = |term: &str| {
        is_sentence && term.chars().all(|c| c.is_alphabetic() || c == '-') && !text.contains(&format!("-{term}"))
    };
    all.retain(|(term, kind)| {
        let counts = match kind {
            Kind::Stop => !has_more,
            Kind::Compound => !is_prose(term),
            Kind::Word | Kind::Fragment => true,
        };
        counts && seen.insert(term.clone())
    });
    all
}

fn live_postings(index: &Index, live: &[bool], term: &str) -> Result<Postings> {
    let mut postings = Vec::new();
    index.keywords.postings(term, |slot, frequency| postings.push((slot as u32, frequency)))?;
    postings.retain(|&(slot, _)| live[slot as usize]);
    Ok(postings)
}

fn idf(units: usize, holders: usize) -> f32 {
    ((units as f32 + 1.0) / (holders as f32 + 0.5)).ln()
}
