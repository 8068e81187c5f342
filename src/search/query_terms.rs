//! Chooses the terms of a query that are worth looking up.

use std::collections::HashSet;

use jiff::{ToSpan, civil::Date};

use crate::{
    extract::is_ordinary,
    formats::{
        dates, periods,
        terms::{self, Kind},
    },
};

/// A query with more words than this is read as a sentence.
const MOST_KEYWORDS: usize = 3;

/// The terms of `text` that count, once each and in order. Stop words count only in a query that has nothing else.
pub(super) fn distinct_terms(text: &str) -> Vec<(String, Kind)> {
    let mut all = Vec::new();
    terms::each(text, |term, kind| all.push((term.to_owned(), kind)));
    // `how many` asks for a number, and not for the word "many".
    if let [(how, _), (many, _), _, ..] = &all[..]
        && how == "how"
        && matches!(many.as_str(), "mani" | "much")
    {
        all.remove(1);
    }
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

/// The terms of the words that a question writes as names or numbers. Dates are none, since they are matched as dates.
pub(super) fn distinctive_terms(text: &str) -> HashSet<String> {
    let mut found = HashSet::new();
    let words: Vec<&str> =
        text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
    // In a title, capitals say nothing.
    let has_lower_case = words.iter().any(|word| word.starts_with(char::is_lowercase));
    let has_date = periods::named_in(text, Date::ZERO.saturating_add(2000.years())).is_some();
    for (position, word) in words.into_iter().enumerate() {
        let lower = word.to_lowercase();
        let is_name = position > 0 && has_lower_case && word.starts_with(char::is_uppercase) && !is_ordinary(&lower);
        let is_number = word.contains(|c: char| c.is_ascii_digit()) && !has_date;
        if (is_name || is_number) && dates::month_number(&lower).is_none() {
            terms::each(word.trim_end_matches("'s").trim_end_matches("’s"), |term, kind| {
                if kind == Kind::Word {
                    found.insert(term.to_owned());
                }
            });
        }
    }
    found
}
