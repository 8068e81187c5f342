//! Chooses a few sentences to represent many.
//!
//! A word weighs more the more sentences have it, and a sentence scores the weights of its words. Once a sentence is
//! chosen its words lose most of their weight, so the next one is about something else.

use rustc_hash::FxHashMap;

use super::{
    digest::Quote,
    prose::lexicon::{Class, Word},
};

/// What is left of a word's weight once a chosen sentence has it.
const COVERED_FACTOR: f32 = 0.15;
/// Praise and thanks recur in any chat and tell nothing, so each such word lowers a sentence's score.
const PLEASANTRY_FACTOR: f32 = 0.7;
/// A sentence scores more if an LLM chose it, if it states a fact, an event or a decision, or if it has a name in it.
const LLM_FACTOR: f32 = 4.0;
const FACT_FACTOR: f32 = 3.0;
const NAME_FACTOR: f32 = 1.15;
/// A score is divided by `(words + LENGTH_OFFSET) ^ LENGTH_EXPONENT`, so that length alone does not win.
const LENGTH_OFFSET: f32 = 6.0;
const LENGTH_EXPONENT: f32 = 0.75;
/// Words of fewer bytes than this are ignored.
const SHORTEST_WORD: usize = 3;
/// Words that share this many first bytes count as one, as `deploys` and `deployed` do.
const STEM_LENGTH: usize = 6;

/// Returns up to `count` of `items`, best first: those with the words that recur most, and then those with other such
/// words.
pub(crate) fn representative<T>(items: &[T], quote: impl Fn(&T) -> &Quote, count: usize) -> Vec<&T> {
    let mut vocabulary = Vocabulary::default();
    let mut candidates: Vec<_> = items.iter().map(|item| Candidate::new(item, quote(item), &mut vocabulary)).collect();
    let mut weights = vocabulary.into_weights();

    let mut chosen = Vec::new();
    while chosen.len() < count {
        let Some(index) = best_index(&candidates, &weights) else { break };
        let best = candidates.remove(index);
        for &word in &best.words {
            weights[word] *= COVERED_FACTOR;
        }
        candidates.retain(|other| quote(other.item).text != quote(best.item).text);
        chosen.push(best.item);
    }
    chosen
}

/// The index of the candidate with the highest score. The first wins a tie.
fn best_index<T>(candidates: &[Candidate<T>], weights: &[f32]) -> Option<usize> {
    let scores = candidates.iter().map(|candidate| candidate.score(weights));
    let (index, _) = scores.enumerate().rev().max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    Some(index)
}

struct Candidate<'a, T> {
    item: &'a T,
    /// The ids of its words, each once.
    words: Vec<usize>,
    /// The part of its score that does not depend on other sentences.
    factor: f32,
}

impl<'a, T> Candidate<'a, T> {
    /// Reads a sentence, and counts its words in `vocabulary`.
    fn new(item: &'a T, quote: &Quote, vocabulary: &mut Vocabulary) -> Self {
        let mut words = Vec::new();
        let mut prior = 1.0_f32;
        for text in words_outside_urls(&quote.text.to_lowercase()) {
            let word = Word::of(text);
            let is_pleasantry =
                matches!(text, "you" | "your") || (word.is(Class::Feeling) && !word.is_verb() && !word.is_closed());
            if is_pleasantry {
                prior *= PLEASANTRY_FACTOR;
            }
            if text.len() >= SHORTEST_WORD && !word.is_closed() && !word.is(Class::Reporting) {
                words.push(vocabulary.id_of(text));
            }
        }
        words.sort_unstable();
        words.dedup();
        vocabulary.count_sentence(&words);

        prior *= content_factor(quote);
        let factor = prior / (words.len() as f32 + LENGTH_OFFSET).powf(LENGTH_EXPONENT);
        Self { item, words, factor }
    }

    fn score(&self, weights: &[f32]) -> f32 {
        self.factor * self.words.iter().map(|&word| weights[word]).sum::<f32>()
    }
}

fn words_outside_urls(text: &str) -> impl Iterator<Item = &str> {
    let tokens = text.split_whitespace().filter(|token| !token.contains("://"));
    tokens.flat_map(|token| token.split(|c: char| !c.is_alphanumeric()))
}

fn content_factor(quote: &Quote) -> f32 {
    let factor = if quote.model().is_some() {
        LLM_FACTOR
    } else if quote.states_fact {
        FACT_FACTOR
    } else {
        1.0
    };
    if quote.names.is_empty() { factor } else { factor * NAME_FACTOR }
}

/// Numbers the words of all sentences, and counts the sentences that have each.
#[derive(Default)]
struct Vocabulary {
    ids: FxHashMap<String, usize>,
    sentence_counts: Vec<f32>,
}

impl Vocabulary {
    fn id_of(&mut self, word: &str) -> usize {
        let stem = &word[..word.floor_char_boundary(STEM_LENGTH)];
        let next_id = self.ids.len();
        *self.ids.entry(stem.to_owned()).or_insert(next_id)
    }

    fn count_sentence(&mut self, words: &[usize]) {
        self.sentence_counts.resize(self.ids.len(), 0.0);
        for &word in words {
            self.sentence_counts[word] += 1.0;
        }
    }

    /// Returns the weight of each word, by its id.
    fn into_weights(self) -> Vec<f32> {
        self.sentence_counts.into_iter().map(f32::sqrt).collect()
    }
}
