//! What a rule or the reader found in a sentence, before it is tied to a document.

use super::{
    lexicon::{Class, Form},
    names::Name,
    tokens::{Kind, Token, spell},
};
use crate::{extract::digest::Shape, formats::dates};

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub subject: Subject,
    pub predicate: String,
    pub object: Object,
    pub shape: Shape,
    pub negated: bool,
    pub is_change: bool,
    /// Set where the subject has one such value at a time.
    pub slot: Option<String>,
    pub replaces: Option<Object>,
    /// The words that say when.
    pub time: Option<String>,
    /// The index of its matter among those of the document.
    pub matter: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    /// With whether the sentence shows that this is a name.
    Named(Name, bool),
    /// `I`: the speaker, or the note's author.
    Speaker,
    /// What the note, the section or the bullet above is about.
    Topic,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub text: String,
    /// Set where it is a name and nothing more.
    pub name: Option<Name>,
    /// The noun at its head, if it starts with `a` or `the`.
    pub noun: Option<String>,
}

impl Statement {
    pub(crate) fn new(subject: Subject, predicate: String, object: Object, shape: Shape) -> Self {
        let slot = (shape == Shape::Attribute).then(|| predicate.clone());
        Self {
            subject,
            predicate,
            object,
            shape,
            negated: false,
            is_change: false,
            slot,
            replaces: None,
            time: None,
            matter: None,
        }
    }
}

impl Object {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), name: None, noun: None }
    }

    /// `tokens[range]`, of a sentence with these `names`.
    pub(crate) fn of(tokens: &[Token], range: std::ops::Range<usize>, names: &[Name]) -> Self {
        let start = range.start + usize::from(tokens[range.start].is_any(&["the"]));
        let name = names.iter().find(|name| name.tokens == (start..range.end)).cloned();
        Self { text: spell(&tokens[range.clone()]), name, noun: head_noun(&tokens[range]) }
    }

    /// Whether this value rules out any other. Two descriptions of a thing can both be right, and so can two addresses
    /// or two references such as `#14`.
    pub(crate) fn is_exclusive(&self) -> bool {
        /// A value with more words than this is a description.
        const MOST_WORDS: usize = 6;
        let is_address = self.text.contains("://") || self.text.starts_with('#');
        !is_address && self.text.split(' ').count() <= MOST_WORDS
    }

    /// The same for `12 March` and `March 12th`, or `The Nix` and `nix`.
    pub(crate) fn value(&self) -> String {
        value_of(self.name.as_ref().map_or(&self.text, |name| &name.spelling))
    }
}

pub(crate) fn value_of(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let lower: String = text.to_lowercase().nfc().collect();
    let words = lower
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| "\"'“”‘’,;()[]!".contains(c)).trim_end_matches('.'));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let words: Vec<&str> =
        words.iter().copied().filter(|word| words.len() == 1 || !matches!(*word, "a" | "an" | "the")).collect();
    let day =
        |word: &str| word.trim_end_matches(char::is_alphabetic).parse::<u8>().ok().filter(|day| (1..=31).contains(day));
    let month_and_day = match words[..] {
        [a, b] | [a, "of", b] => dates::month_number(b).zip(day(a)).or(dates::month_number(a).zip(day(b))),
        _ => None,
    };
    let is_date = || {
        words.len() <= 4
            && words.iter().all(|word| {
                !word.starts_with(char::is_alphabetic) || *word == "of" || dates::month_number(word).is_some()
            })
    };
    // The year comes last, so that a date without one is the start of the same date with one.
    match (
        month_and_day,
        is_date().then(|| dates::in_text(&lower).filter(|_| lower.len() <= 24 && !lower.contains(':'))).flatten(),
    ) {
        (Some((month, day)), _) => format!("{month}/{day}"),
        (_, Some(date)) => format!("{}/{} {}", date.month(), date.day(), date.year()),
        _ => words.join(" "),
    }
}

/// `book` in `a good book by Ana`.
fn head_noun(tokens: &[Token]) -> Option<String> {
    let rest = tokens.split_first().filter(|(first, _)| first.is_any(&["a", "an", "the"]))?.1;
    let ends = |(at, token): (usize, &Token)| {
        let is_participle = token.word.has_form(Form::Participle) && !token.word.has_form(Form::Base)
            || token.word.has_form(Form::Gerund);
        token.word.is_closed() && !token.is(Class::Adverb) && !token.is_any(&["very", "pretty"])
            || !matches!(token.kind, Kind::Word | Kind::Link { .. } | Kind::Number)
            || (at > 0
                && is_participle
                && rest.get(at + 1).is_some_and(|next| next.word.is_closed() || next.is_capitalised()))
    };
    let head = rest[..rest.iter().enumerate().position(ends).unwrap_or(rest.len())].last()?;
    let is_vague = [
        "thing", "kind", "sort", "type", "lot", "bit", "part", "way", "set", "one", "example", "form", "piece",
        "couple", "result", "variant", "version",
    ]
    .contains(&&*head.lower);
    (head.kind != Kind::Number && !is_vague && !head.word.is_closed()).then(|| head.lower.to_string())
}
