//! Chooses the sentences that stand for many.

use rustc_hash::FxHashMap;

use super::{
    digest::Quote,
    prose::lexicon::{Class, Word},
};

/// What is left of a word's weight once a chosen sentence has it.
const SAID: f32 = 0.15;

/// Up to `count` of `items`, best first: those with the words that recur most, and then those with other such words.
pub(crate) fn representative<T>(items: &[T], quote: impl Fn(&T) -> &Quote, count: usize) -> Vec<&T> {
    let (mut ids, mut weights) = (FxHashMap::<String, usize>::default(), Vec::<f32>::new());
    let mut candidates = Vec::with_capacity(items.len());
    for item in items {
        let (quote, mut words, mut prior) = (quote(item), Vec::new(), 1.0_f32);
        let text = quote.text.to_lowercase();
        for word in text
            .split_whitespace()
            .filter(|word| !word.contains("://"))
            .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
        {
            let known = Word::of(word);
            // Praise and thanks recur in any chat, and tell nothing.
            prior *= if matches!(word, "you" | "your")
                || known.is(Class::Feeling) && !known.is_verb() && !known.is_closed()
            {
                0.7
            } else {
                1.0
            };
            if word.len() > 2 && !known.is_closed() && !known.is(Class::Reporting) {
                let next = ids.len();
                words.push(*ids.entry(word[..word.floor_char_boundary(6)].to_owned()).or_insert(next));
            }
        }
        words.sort_unstable();
        words.dedup();
        weights.resize(ids.len(), 0.0);
        words.iter().for_each(|&word| weights[word] += 1.0);
        prior *= if quote.model().is_some() {
            2.5
        } else if quote.states_fact {
            1.6
        } else {
            1.0
        } * if quote.names.is_empty() { 1.0 } else { 1.15 };
        candidates.push((item, prior / (words.len() as f32 + 6.0).powf(0.75), words));
    }
    weights.iter_mut().for_each(|weight| *weight = weight.sqrt());
    let mut chosen: Vec<&T> = Vec::new();
    while chosen.len() < count {
        let score =
            |(_, factor, words): &(&T, f32, Vec<usize>)| factor * words.iter().map(|&word| weights[word]).sum::<f32>();
        // Of equals, the first.
        let Some((at, _)) = candidates.iter().map(score).enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let (item, _, words) = candidates.remove(at);
        words.iter().for_each(|&word| weights[word] *= SAID);
        candidates.retain(|(other, ..)| quote(other).text != quote(item).text);
        chosen.push(item);
    }
    chosen
}
