//! Tells quickly that a text has none of some phrases. Finding a phrase by its hash takes many times as long.

use std::cmp::Reverse;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{fingerprints::keyed_sentences, tombstones::plain_words};

/// So many of a phrase's words are looked for, the longest first.
const MOST_WORDS: usize = 4;
/// The Kelvin sign is the one character outside ASCII whose lower case is inside it.
const KELVIN: char = '\u{212a}';

/// The phrases that a [`Sieve`] is to let through, as their words in lower case. They are never kept.
#[derive(Clone, Default)]
pub(crate) struct Wordings(FxHashSet<String>);

impl Wordings {
    pub(crate) fn add_phrase(&mut self, text: &str) {
        self.0.insert(plain_words(text));
    }

    pub(crate) fn add_sentences(&mut self, text: &str) {
        self.0.extend(keyed_sentences(text).map(|(_, words)| words));
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

pub(crate) struct Sieve {
    finder: AhoCorasick,
    /// For each word, the other words of each phrase in which it is the longest. Words are given by their numbers in `finder`.
    phrases_led_by: FxHashMap<usize, Vec<Vec<usize>>>,
    /// Some phrase has no word of ASCII alone. Other letters have too many spellings to be looked for.
    passes_other_scripts: bool,
}

impl Sieve {
    pub(crate) fn new(wordings: &Wordings) -> Result<Self> {
        let mut all_words: Vec<&str> = Vec::new();
        let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
        let mut phrases_led_by: FxHashMap<usize, Vec<Vec<usize>>> = FxHashMap::default();
        let mut passes_other_scripts = false;
        for phrase in wordings.0.iter().filter(|phrase| !phrase.is_empty()) {
            let mut words: Vec<&str> = phrase.split(' ').filter(|word| word.is_ascii()).collect();
            words.sort_unstable_by_key(|word| Reverse(word.len()));
            let mut wanted = words.into_iter().take(MOST_WORDS).map(|word| {
                *numbers.entry(word).or_insert_with(|| {
                    all_words.push(word);
                    all_words.len() - 1
                })
            });
            match wanted.next() {
                Some(longest) => phrases_led_by.entry(longest).or_default().push(wanted.collect()),
                None => passes_other_scripts = true,
            }
        }
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(all_words)?;
        Ok(Self { finder, phrases_led_by, passes_other_scripts })
    }

    /// If this is false, the text has none of the phrases, however they are set.
    pub(crate) fn passes(&self, text: &str) -> bool {
        if !text.is_ascii() && (self.passes_other_scripts || text.contains(KELVIN)) {
            return true;
        }
        let found: FxHashSet<usize> =
            self.finder.find_overlapping_iter(text).map(|word| word.pattern().as_usize()).collect();
        let mut phrases = found.iter().filter_map(|word| self.phrases_led_by.get(word)).flatten();
        phrases.any(|others| others.iter().all(|word| found.contains(word)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::Reach,
        privacy::{Tombstones, tombstone},
    };

    #[test]
    fn it_passes_every_text_in_which_a_tombstone_is_found() {
        let words =
            ["Kelvin", "\u{212a}elvin", "kelvin", "crème", "CRE\u{300}ME", "C++", "c", "大阪", "Straße", "7001", "is"];
        let gaps = [" ", "\n", "**", ", ", "", "]] [["];
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |count| -> String {
            (0..count).flat_map(|_| [random.choice(words).unwrap(), random.choice(gaps).unwrap()]).collect()
        };
        let (mut found, mut held_back) = (0, 0);
        for round in 0..3000 {
            let (phrase, text) = (text(1 + round % 2), text(4));
            let mut wordings = Wordings::default();
            wordings.add_phrase(&phrase);
            let passes = Sieve::new(&wordings).unwrap().passes(&text);
            let is_in = !Tombstones::of(&[tombstone(&phrase, Reach::Words).unwrap()]).found_in(&text).is_empty();
            assert!(passes || !is_in, "{phrase:?} in {text:?}");
            found += usize::from(is_in);
            held_back += usize::from(!passes);
        }
        assert!(found > 300 && held_back > 300, "{found} {held_back}");
    }
}
