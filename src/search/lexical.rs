//! What the words of a query say about every passage. This needs no vector, so it runs while the query is embedded.

use std::mem;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{
    Index, Query, SemanticModel,
    analysis::TITLE_PREFIX,
    cues,
    query_terms::{distinct_terms, distinctive_terms},
};
use crate::formats::terms::{self, Kind};

/// BM25's saturation and length normalisation, at their usual values.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// In a long query, only this many of the rarest terms count.
const MOST_TERMS: usize = 32;
/// A word that this many passages hold needs no others to stand in for it, and those would be slow to look up.
const COMMON_WORD_PASSAGES: usize = 20_000;
/// A related word earns at most this share of a match, so that it never passes for the term itself.
const MOST_RELATED_SHARE: f32 = 0.9;

pub(super) struct Lexical {
    pub terms: Vec<Term>,
    /// The sum of the terms' weights. It is never zero.
    pub total_weight: f32,
    /// The BM25 score of each slot.
    pub bm25: Vec<f32>,
    /// For each slot, the weight of the terms that it holds, plus part of the weight of each term for which it holds
    /// only a related word.
    pub matched_weight: Vec<f32>,
    /// The BM25 score of each sitting.
    pub sitting_bm25: Vec<f32>,
    /// For each slot, the terms that are in its document's title.
    pub title_matches: FxHashMap<usize, TitleMatch>,
    /// For each term or related word, the index of the term and what it adds to the weight of a sentence that holds it.
    excerpt_weights: FxHashMap<String, (usize, f32)>,
}

/// The terms of the query that are in a title.
#[derive(Clone, Copy, Default)]
pub(super) struct TitleMatch {
    /// The sum of their weights.
    pub weight: f32,
    /// How many of them are whole words.
    pub words: u8,
}

/// A term of the query.
pub(super) struct Term {
    pub text: String,
    pub kind: Kind,
    hash: u32,
    /// The query writes it as a name or a number, for which no other word can stand in.
    pub is_distinctive: bool,
    /// It names the period of the query, or asks for a fix. A passage may answer without having it.
    pub is_of_period: bool,
    pub is_of_fix: bool,
    /// Some passage holds the term itself.
    pub is_anywhere: bool,
    /// Its inverse document frequency.
    pub weight: f32,
    /// How well each slot matches, in 255ths: in full if it holds the term itself, and less if it holds a related word.
    /// This is empty if no slot matches.
    credits: Vec<u8>,
}

impl Term {
    /// How well a slot matches, from 0 to 1.
    pub(crate) fn credit(&self, slot: usize) -> f32 {
        self.credits.get(slot).map_or(0.0, |&credit| f32::from(credit) / 255.0)
    }

    /// Whether it is among the sorted hashes of a statement's terms.
    pub(crate) fn is_among(&self, hashes: &[u32]) -> bool {
        hashes.binary_search(&self.hash).is_ok()
    }

    /// Whether a slot holds the term itself.
    pub(crate) fn is_in(&self, slot: usize) -> bool {
        self.credits.get(slot) == Some(&u8::MAX)
    }
}

/// A passage that holds a term.
#[derive(Clone, Copy)]
struct Posting {
    slot: u32,
    frequency: u32,
}

impl Lexical {
    pub(crate) fn new(index: &Index, query: &Query, model: Option<&SemanticModel>) -> Result<Self> {
        let live = index.live.to_vec();
        let terms = rarest_terms(index, &live, query)?;
        let mut lexical = Self {
            total_weight: terms.iter().map(|(term, _)| term.weight).sum::<f32>().max(f32::MIN_POSITIVE),
            terms: Vec::new(),
            bm25: vec![0.0; index.rows.len()],
            matched_weight: vec![0.0; index.rows.len()],
            sitting_bm25: vec![0.0; index.sittings.len()],
            title_matches: FxHashMap::default(),
            excerpt_weights: FxHashMap::default(),
        };
        for (mut term, postings) in terms {
            lexical.add_bm25(index, &term, &postings);
            let text = term.text.clone();
            lexical.add_credit(&mut term, &text, &postings, 1.0);
            if let Some(model) = model
                && term.kind == Kind::Word
                && postings.len() < COMMON_WORD_PASSAGES
            {
                for (related, likeness) in model.related(&text) {
                    let postings = live_postings(index, &live, related)?;
                    // A common word is a poor stand-in for a rare one.
                    let rarity = (idf(index.passage_count(), postings.len()) / term.weight).min(1.0);
                    lexical.add_credit(&mut term, related, &postings, (likeness * rarity).min(MOST_RELATED_SHARE));
                }
            }
            for label in cues::labels_for(&text) {
                lexical.add_credit(&mut term, label, &live_postings(index, &live, label)?, MOST_RELATED_SHARE);
            }
            lexical.add_title_matches(index, &term)?;
            lexical.terms.push(term);
        }
        Ok(lexical)
    }

    /// The share of the query's weight that is matched, given how well each term is, from 0 to 1.
    pub(crate) fn share(&self, credit: impl Fn(&Term) -> f32) -> f32 {
        self.terms.iter().map(|term| term.weight * credit(term)).sum::<f32>() / self.total_weight
    }

    /// The weight of the terms and related words that a text holds.
    pub(crate) fn weight_of(&self, text: &str) -> f32 {
        self.weigh_and_visit(text, |_, _| {})
    }

    /// Like [`Self::weight_of`], and calls `visit` with each term, so that the text need not be split again.
    pub(crate) fn weigh_and_visit(&self, text: &str, mut visit: impl FnMut(&str, Kind)) -> f32 {
        let mut best = vec![0.0_f32; self.terms.len()];
        terms::each(text, |word, kind| {
            visit(word, kind);
            if let Some(&(term, weight)) = self.excerpt_weights.get(word) {
                best[term] = best[term].max(weight);
            }
        });
        best.iter().sum()
    }

    /// Adds one term's part to the BM25 score of each passage and each sitting that holds it.
    fn add_bm25(&mut self, index: &Index, term: &Term, postings: &[Posting]) {
        // A length in words, times one of these, is that length relative to the mean.
        let all_words = index.live_words.max(1) as f32;
        let passage_scale = index.passage_count() as f32 / all_words;
        let sitting_scale = index.live_sittings as f32 / all_words;

        // The rows are read in a loop of their own, so that the processor can overlap reads that are far apart.
        let rows = postings.iter().map(|posting| &index.rows[posting.slot as usize]);
        let sittings_and_lengths: Vec<_> = rows.map(|row| (row.sitting, row.traits.words)).collect();

        let mut sitting_frequencies = vec![0; self.sitting_bm25.len()];
        for (&Posting { slot, frequency }, &(sitting, words)) in postings.iter().zip(&sittings_and_lengths) {
            self.bm25[slot as usize] += term.weight * saturated(frequency, f32::from(words) * passage_scale);
            sitting_frequencies[sitting as usize] += frequency;
        }

        let matching_sittings = sitting_frequencies.iter().filter(|&&frequency| frequency > 0).count();
        let weight = idf(index.live_sittings, matching_sittings);
        for (sitting, _) in sittings_and_lengths {
            let sitting = sitting as usize;
            // Taking the frequency leaves zero, so a sitting with several matching passages is scored once.
            let frequency = mem::take(&mut sitting_frequencies[sitting]);
            let relative_length = index.sittings[sitting] as f32 * sitting_scale;
            self.sitting_bm25[sitting] += weight * saturated(frequency, relative_length);
        }
    }

    /// Lets the passages that hold `word` count as `share` of a match for `term`. Each passage keeps its best share.
    fn add_credit(&mut self, term: &mut Term, word: &str, postings: &[Posting], share: f32) {
        if postings.is_empty() {
            return;
        }
        let excerpt_weight = self.excerpt_weights.entry(word.to_owned()).or_default();
        if term.weight * share > excerpt_weight.1 {
            *excerpt_weight = (self.terms.len(), term.weight * share);
        }

        term.credits.resize(self.matched_weight.len(), 0);
        let credit = (share * 255.0) as u8;
        for posting in postings {
            let slot = posting.slot as usize;
            let gain = credit.saturating_sub(term.credits[slot]);
            self.matched_weight[slot] += term.weight * f32::from(gain) / 255.0;
            term.credits[slot] = term.credits[slot].max(credit);
        }
    }

    fn add_title_matches(&mut self, index: &Index, term: &Term) -> Result<()> {
        index.keywords.postings(&format!("{TITLE_PREFIX}{}", term.text), |slot, _| {
            let title = self.title_matches.entry(slot).or_default();
            title.weight += term.weight;
            title.words += u8::from(term.kind == Kind::Word);
        })
    }
}

/// The terms of the query with their postings, rarest first. Those that no passage holds come last.
fn rarest_terms(index: &Index, live: &[bool], query: &Query) -> Result<Vec<(Term, Vec<Posting>)>> {
    let distinctive = distinctive_terms(&query.text);
    let asks_for_fix = cues::is_question(&query.text) && cues::asks_for_fix(&query.text);
    let mut terms = Vec::new();
    for (text, kind) in distinct_terms(&query.text) {
        let postings = live_postings(index, live, &text)?;
        let weight = idf(index.passage_count(), postings.len());
        terms.push((
            Term {
                hash: terms::hash(&text),
                is_of_period: query.period.is_some() && cues::is_word_of_date(&text),
                is_of_fix: asks_for_fix && cues::is_word_of_fix(&text),
                is_distinctive: distinctive.contains(&text),
                is_anywhere: !postings.is_empty(),
                text,
                kind,
                weight,
                credits: Vec::new(),
            },
            postings,
        ));
    }
    terms.sort_by_key(|(_, postings)| if postings.is_empty() { usize::MAX } else { postings.len() });
    terms.truncate(MOST_TERMS);
    Ok(terms)
}

fn live_postings(index: &Index, live: &[bool], term: &str) -> Result<Vec<Posting>> {
    let mut postings = Vec::new();
    index.keywords.postings(term, |slot, frequency| postings.push(Posting { slot: slot as u32, frequency }))?;
    postings.retain(|posting| live[posting.slot as usize]);
    Ok(postings)
}

/// BM25's term frequency: each repeat adds less than the one before, and less in a longer text.
#[inline]
fn saturated(frequency: u32, relative_length: f32) -> f32 {
    frequency as f32 * (K1 + 1.0) / (frequency as f32 + K1 * (1.0 - B + B * relative_length))
}

/// The inverse document frequency of a term that is in `matching` of `total` texts.
fn idf(total: usize, matching: usize) -> f32 {
    ((total as f32 + 1.0) / (matching as f32 + 0.5)).ln()
}
