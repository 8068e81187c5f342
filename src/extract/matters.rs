//! Describes a statement by what it is about, so that a later one in other words can be matched with it.

use std::{ops::Range, sync::Arc};

use super::{
    digest::{Matter, Quote, Terms, Value},
    prose::{
        clauses::Clause,
        guards,
        lexicon::{Class, Form},
        names::Name,
        tokens::{Kind, Token},
    },
};
use crate::{formats::terms, model::ClauseKind};

/// These verbs say nothing of what a statement is about.
const LIGHT_VERBS: [&str; 14] =
    ["go", "get", "use", "make", "take", "give", "keep", "need", "want", "put", "let", "decide", "agree", "choose"];
/// Units of time, money and size, in the singular.
const MEASURES: [&str; 22] = [
    "m", "sec", "second", "min", "minute", "hour", "day", "week", "month", "year", "percent", "dollar", "euro",
    "pound", "kb", "mb", "gb", "mg", "kg", "cm", "km", "mile",
];
/// The unit of a number is looked for among this many words after it, as in `16 dispatch workers`.
const UNIT_REACH: usize = 2;
const LONGEST_SUBJECT: usize = 4;
/// This many tokens after the last part of a clause still belong to it.
const TAIL_TOKENS: usize = 4;

impl Matter {
    /// Describes a labelled line by its words alone. What comes before a verb in the third person is its subject.
    pub(super) fn of_labelled(words: &[Token], kind: ClauseKind, quote: Arc<Quote>) -> Self {
        let is_verb = |word: &Token| word.word.has_form(Form::Third) || word.is(Class::Auxiliary);
        let verb = words.iter().take(LONGEST_SUBJECT + 1).position(is_verb).filter(|_| kind != ClauseKind::Task);
        Self { subject_terms: hashed(&words[..verb.unwrap_or_default()]), ..Self::of_words(words, kind, quote) }
    }

    fn of_words(words: &[Token], kind: ClauseKind, quote: Arc<Quote>) -> Self {
        Self {
            quote,
            moment: None,
            guessed_day: None,
            kind,
            is_past: false,
            is_change: guards::has_change_cue(words),
            negated: words.iter().any(|token| token.is_any(&["not", "never", "no"])),
            is_doubtful: false,
            filed_under: None,
            named_subject: None,
            terms: hashed(words.iter().filter(|token| !is_figure(token))),
            subject_terms: Terms::default(),
            name_terms: hashed(words.iter().skip(1).filter(|word| word.is_capitalised())),
            value_terms: hashed(words),
            old_terms: Terms::default(),
            value: value_of(words),
            is_of_meeting: false,
            gives_role: false,
            name_count: 0,
            vector: None,
            has_supplied_subject: false,
        }
    }

    pub(super) fn of_clause(sentence: &[Token], names: &[Name], clause: &Clause, quote: Arc<Quote>) -> Self {
        let part = |range: &Option<Range<usize>>| range.clone().map_or(&[][..], |range| &sentence[range]);
        let is_old = |at: &usize| clause.old.as_ref().is_some_and(|old| old.contains(at));
        // A reason, a joke or a question may follow its last part.
        let parts = [&clause.subject, &clause.object, &clause.time].into_iter().flatten().chain([&clause.verb]);
        let start = parts.clone().map(|part| part.start).min().unwrap_or_default().max(clause.extent.start);
        let last = parts.map(|part| part.end).max().unwrap_or_default();
        let end = (last..clause.extent.end).take(TAIL_TOKENS).find(|&at| sentence[at].kind == Kind::Mark);
        let end = end.unwrap_or(clause.extent.end.min(last + TAIL_TOKENS));
        let own_words = (start..end).filter(|at| !is_old(at)).map(|at| &sentence[at]);
        let value = if clause.object.is_some() { part(&clause.object) } else { part(&clause.time) };
        Self {
            is_change: clause.is_change(sentence),
            is_past: clause.is_past(sentence),
            negated: clause.negated,
            terms: hashed(own_words.chain(part(&clause.subject)).filter(|token| !is_figure(token))),
            subject_terms: hashed(part(&clause.subject)),
            name_terms: hashed(names.iter().flat_map(|name| &sentence[name.tokens.clone()])),
            old_terms: hashed(part(&clause.old)),
            gives_role: gives_role(&sentence[clause.verb.clone()], [part(&clause.subject), part(&clause.object)]),
            name_count: names.len().try_into().unwrap_or(u8::MAX),
            vector: clause.vector.clone(),
            ..Self::of_words(value, clause.kind, quote)
        }
    }

    /// Describes a line such as `Rent: 1,450`, whose colon is the token at this index.
    pub(super) fn of_field(line: &[Token], colon: usize, quote: Arc<Quote>) -> Self {
        Self {
            is_change: guards::has_change_cue(line),
            terms: hashed(line.iter().filter(|token| !is_figure(token))),
            subject_terms: hashed(&line[..colon]),
            ..Self::of_words(&line[colon + 1..], ClauseKind::Fact, quote)
        }
    }

    /// Adds the words that a pronoun or a heading has supplied as its subject.
    pub(super) fn add_subject(&mut self, words: &str, is_name: bool) {
        self.has_supplied_subject = true;
        let mut added = Vec::new();
        push_terms(words, &mut added);
        if is_name {
            self.name_terms = sorted([&self.name_terms[..], &added].concat());
        }
        self.terms = sorted([&self.terms[..], &added].concat());
        self.subject_terms = sorted([&self.subject_terms[..], &added].concat());
    }
}

/// `sides` are the subject and the object.
fn gives_role(verb: &[Token], sides: [&[Token]; 2]) -> bool {
    let is_definite = |side: &&[Token]| side.first().is_some_and(|word| word.is_any(&["the", "our", "my"]));
    let is_copula = verb.iter().all(|word| word.is_any(&["is", "'s", "now"]));
    let takes_over = verb.windows(2).any(|pair| pair[0].word.base == "take" && pair[1].is_any(&["over"]));
    takes_over || (is_copula && sides.iter().any(is_definite))
}

fn value_of(words: &[Token]) -> Value {
    if words.iter().any(Token::is_time) {
        return Value::Time;
    }
    let numbers: Vec<usize> = (0..words.len()).filter(|&at| is_number(&words[at])).collect();
    if numbers.is_empty() {
        return Value::Other;
    }
    let after = numbers.into_iter().flat_map(|at| words[at + 1..].iter().take(UNIT_REACH));
    let units: Vec<&Token> = after.filter(|token| !is_figure(token)).collect();
    let is_measure = units
        .iter()
        .find(|unit| unit.has_content())
        .is_some_and(|unit| MEASURES.contains(&unit.lower.trim_end_matches('s')));
    Value::Quantity { units: hashed(units), is_measure }
}

fn is_number(token: &Token) -> bool {
    token.kind == Kind::Number || token.is(Class::Number)
}

fn is_figure(token: &Token) -> bool {
    is_number(token) || token.is_time()
}

fn hashed<'t>(tokens: impl IntoIterator<Item = &'t Token<'t>>) -> Terms {
    let mut hashes = Vec::new();
    for token in tokens.into_iter().filter(|token| (token.has_content() || token.is_time()) && token.kind != Kind::Url)
    {
        // `sent` must meet `send`.
        let word = if token.word.is_verb() { token.word.base } else { token.text };
        if !LIGHT_VERBS.contains(&word) {
            push_terms(word, &mut hashes);
        }
    }
    sorted(hashes)
}

fn push_terms(text: &str, hashes: &mut Vec<u32>) {
    terms::each(text, |term, kind| {
        if kind == terms::Kind::Word {
            hashes.push(terms::hash(term));
        }
    });
}

fn sorted(mut hashes: Vec<u32>) -> Terms {
    hashes.sort_unstable();
    hashes.dedup();
    hashes.into()
}
