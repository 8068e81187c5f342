//! Reads a query. Any text is a valid query, because whatever is not a filter or a phrase is taken as plain words.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
};

use jiff::civil::Date;
use regex::Regex;

use super::{cues, filter::Filter};
use crate::{
    formats::periods,
    inference::Vector,
    model::{DocPath, EventId, Hash, Lines, Passage, Period},
};

const DEFAULT_LIMIT: usize = 10;
const HIGHEST_LIMIT: usize = 1000;

/// Matches one part of a query: a filter, a quoted phrase or a plain word.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let filter = r#"((?i-u:in|project|by|tag|since|until|limit)):(?:"([^"]+)"|([^\s:]\S*))"#;
    Regex::new(&format!(r#"{filter}|\(?["“]([^"“”\s][^"“”]*)["”]\S*|\S+"#)).expect("a constant pattern")
});

// These are the capture groups of `PART`.
const FILTER_KEY: usize = 1;
const QUOTED_VALUE: usize = 2;
const BARE_VALUE: usize = 3;
const PHRASE: usize = 4;

#[derive(Debug)]
pub struct Query {
    /// The words and phrases, without the filters.
    pub text: String,
    /// Remarks on filters that could not be read.
    pub notes: Vec<String>,
    /// The quoted phrases, which every hit must hold.
    pub(super) phrases: Vec<String>,
    pub(super) filter: Filter,
    pub limit: usize,
    /// The hashes of the texts of passages that are not wanted.
    pub(super) left_out: Vec<u32>,
    /// The documents that are not wanted.
    pub left_out_documents: Vec<EventId>,
    /// The places of the facts that answer it. Their passages are candidates, whatever their words.
    pub keyed: Vec<(DocPath, Lines)>,
    /// The days that the text speaks of. They are preferred, not required.
    pub(super) period: Option<Period>,
    /// The first search leaves the text's vector here. A query is searched again when some of its hits are left out.
    pub(super) vector: OnceLock<Vector>,
}

impl Query {
    /// Past this length, a text is a document and not a query.
    pub const MAX_BYTES: usize = 16 << 10;

    pub fn parse(input: &str, today: Date) -> Self {
        let mut query = Self {
            text: String::new(),
            notes: Vec::new(),
            phrases: Vec::new(),
            filter: Filter::default(),
            left_out: Vec::new(),
            left_out_documents: Vec::new(),
            limit: DEFAULT_LIMIT,
            keyed: Vec::new(),
            period: None,
            vector: OnceLock::new(),
        };
        let mut words = Vec::new();
        for part in PART.captures_iter(input) {
            if let Some(key) = part.get(FILTER_KEY)
                && let Some(value) = part.get(QUOTED_VALUE).or(part.get(BARE_VALUE))
            {
                if let Err(expected) = query.set_filter(&key.as_str().to_lowercase(), value.as_str(), today) {
                    query.notes.push(format!("The filter {} was ignored: it takes {expected}.", &part[0]));
                }
                continue;
            }
            if let Some(phrase) = part.get(PHRASE) {
                query.phrases.push(phrase.as_str().to_owned());
            }
            words.push(part.get_match().as_str());
        }
        query.text = words.join(" ");
        query.period = periods::named_in(&query.text, today);
        query
    }

    /// Whether a filter or a phrase rules some passages out.
    pub fn is_narrowed(&self) -> bool {
        !self.filter.is_empty() || !self.phrases.is_empty()
    }

    pub fn has_project_filter(&self) -> bool {
        !self.filter.documents.projects.is_empty()
    }

    pub fn has_phrase(&self) -> bool {
        !self.phrases.is_empty()
    }

    /// Whether it is worded as a question, and leaves the number of hits to skc.
    pub fn is_open_question(&self) -> bool {
        self.limit == DEFAULT_LIMIT && cues::is_question(&self.text)
    }

    pub fn asks_for_list(&self) -> bool {
        cues::asks_for_list(&self.text)
    }

    /// The period, if the query asks for nothing but what happened in it.
    pub fn bare_period(&self) -> Option<Period> {
        self.period.filter(|_| !self.is_narrowed() && cues::asks_only_what_happened(&self.text))
    }

    /// Takes the phrases for plain words, and returns them.
    pub fn loosen_phrases(&mut self) -> Vec<String> {
        std::mem::take(&mut self.phrases)
    }

    /// The names that `by:` gives.
    pub fn speakers(&self) -> &[String] {
        &self.filter.speakers
    }

    /// Lets `by:` also admit the speakers with these `names`, and these lines of notes.
    pub fn widen_speakers(&mut self, names: Vec<String>, speeches: BTreeMap<DocPath, Vec<Lines>>) {
        self.filter.speakers.extend(names);
        self.filter.speeches = speeches;
    }

    /// Rules out this passage and its copies.
    pub fn leave_out(&mut self, passage: &Passage) {
        self.left_out.push(Hash::of(&passage.text).as_u32());
    }

    /// The sources that `in:` names.
    pub fn places(&self) -> impl Iterator<Item = &str> {
        self.filter.documents.places.iter().filter_map(|place| place.split('/').next())
    }

    /// If the value can't be read, the error says what kind of value the filter takes.
    fn set_filter(&mut self, key: &str, value: &str, today: Date) -> Result<(), String> {
        let period = || periods::parse(value, today).ok_or("a date such as 2026-03-14, 2026-03 or yesterday");
        match key {
            _ if self.filter.documents.add(key, value) => {}
            "by" => self.filter.speakers.push(value.to_owned()),
            "since" => self.filter.since = Some(period()?.first),
            "until" => self.filter.until = Some(period()?.last),
            // The only other key that `PART` matches is `limit`.
            _ => {
                let limit = value.parse().ok().filter(|limit| (1..=HIGHEST_LIMIT).contains(limit));
                self.limit = limit.ok_or(format!("a number from 1 to {HIGHEST_LIMIT}"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Query {
        Query::parse(text, jiff::civil::date(2026, 6, 10))
    }

    #[test]
    fn odd_text_is_plain() {
        for text in [
            "why won't pool::acquire return?",
            "do NOT touch -prod",
            "a 5\" or 7\" screen",
            "tag::name in: http://x",
            "\"open",
        ] {
            let query = parse(text);
            assert_eq!(query.text, text);
            assert!(query.phrases.is_empty() && query.notes.is_empty() && query.filter.is_empty(), "{query:?}");
        }
    }

    #[test]
    fn filters_and_phrases_are_taken_out() {
        let query = parse("by:\"Imani Roux\" the “job queue” LIMIT:3 since:never \"in:quotes\"");
        assert_eq!(query.text, "the “job queue” \"in:quotes\"");
        assert_eq!(query.phrases, ["job queue", "in:quotes"]);
        assert_eq!((&query.filter.speakers[..], query.limit), (&["Imani Roux".to_owned()][..], 3));
        assert!(query.notes[0].contains("since:never"));
    }
}
