//! Chooses the terms of a query that are worth looking up.

use std::collections::HashSet;

use crate::formats::terms::{self, Kind};

/// A query with more words than this is read as a sentence.
const MOST_KEYWORDS: usize = 3;

/// The terms of `text` that count, once each and in order. Stop words count only in a query that has nothing else.
pub(super) fn distinct_terms(text: &str) -> Vec<(String, Kind)> {
    let mut all = Vec::new();
    terms::each(text, |term, kind| all.push((term.to_owned(), kind)));
    let has_only_stop_words = all.iter().all(|(_, kind)| *kind == Kind::Stop);

    // In a sentence, `heat-transfer` is two words that others spell without the hyphen. Alone, or as a flag such as
    // `--dry-run`, a hyphenated term is a name.
    let is_sentence = text.split_whitespace().count() > MOST_KEYWORDS;
    let lowercase = text.to_lowercase();
    let is_prose = |term: &str| {
        is_sentence && term.chars().all(|c| c.is_alphabetic() || c == '-') && !lowercase.contains(&format!("-{term}"))
    };

    let mut seen = HashSet::new();
    all.retain(|(term, kind)| {
        let counts = match kind {
            Kind::Stop => has_only_stop_words,
            Kind::Compound => !is_prose(term),
            Kind::Word | Kind::Fragment => true,
        };
        counts && seen.insert(term.clone())
    });
    all
}
