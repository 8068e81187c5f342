//! Spells the verb phrase of a clause in the third person and without its denial, so that two ways to say one thing agree.

use super::{
    lexicon::{Class, Form, third_person},
    tokens::{Kind, Token},
};
use crate::model::ClauseKind;

/// The words for `be`, which give an attribute its value.
const COPULAS: [&str; 8] = ["is", "is on", "is at", "is called", "is named", "is set to", "is about", "is around"];

/// `is_plural` tells that the subject is `I`, `we` or `they`, whose verb lacks the `s` of the third person.
pub(crate) fn of(verb: &[Token], kind: ClauseKind, is_plural: bool) -> String {
    // `Ana's moved` has left out `has`, and `Ana's based` has left out `is`.
    let is_perfect = |word: &Token| word.is_any(&["have", "has"]) || (word.is_any(&["'s"]) && kind != ClauseKind::Fact);
    let is_dropped = |token: &&Token| {
        token.kind == Kind::Mark
            || token.is(Class::Adverb)
            || token.is(Class::Change)
            || token.is_any(&["not", "never", "no", "longer", "new", "a", "an", "the"])
    };
    let words: Vec<&Token> = verb.iter().filter(|token| !is_dropped(token)).collect();
    let (head, rest) = match words[..] {
        [] => return "is".to_owned(),
        [first, main, ref rest @ ..]
            if first.is_any(&["do", "does"]) && !main.word.is_closed()
                || first.is_any(&["do", "does"]) && main.is_any(&["have"]) =>
        {
            (third_person(&main.lower), rest)
        }
        [first, main, ref rest @ ..] if is_perfect(first) && is_simple_past(main) => (main.lower.to_string(), rest),
        [first, main, ref rest @ ..] if first.is_any(&["stopped", "quit"]) && main.word.has_form(Form::Gerund) => {
            (third_person(main.word.base), rest)
        }
        [first, ref rest @ ..] => (conjugated(first, is_plural), rest),
    };
    rest.iter().fold(head, |phrase, word| phrase + " " + &word.lower)
}

/// `is coming` gives `are coming`.
pub(crate) fn plural(predicate: &str) -> String {
    let (head, rest) = predicate.split_at(predicate.find(' ').unwrap_or(predicate.len()));
    let head = match head {
        "is" => "are",
        "was" => "were",
        "has" => "have",
        other => other,
    };
    format!("{head}{rest}")
}

pub(crate) fn is_copula(predicate: &str) -> bool {
    COPULAS.contains(&predicate)
}

/// Whether the predicate ends whatever tied its subject to its object.
pub(crate) fn is_leaving(predicate: &str) -> bool {
    matches!(predicate, "left" | "quit" | "resigned from" | "retired from")
}

fn conjugated(verb: &Token, is_plural: bool) -> String {
    match &*verb.lower {
        "am" | "are" | "'s" => "is".to_owned(),
        "were" => "was".to_owned(),
        "have" => "has".to_owned(),
        // People who drop the subject drop the auxiliary too.
        "been" => "has been".to_owned(),
        word if is_plural && verb.word.has_form(Form::Gerund) => format!("is {word}"),
        word if is_plural
            && !verb.word.is_closed()
            && !is_simple_past(verb)
            && !word.ends_with("ing")
            && !word.ends_with('s') =>
        {
            third_person(word)
        }
        word => word.to_owned(),
    }
}

pub(crate) fn is_simple_past(verb: &Token) -> bool {
    verb.word.has_form(Form::Past) || (!verb.word.is_verb() && verb.lower.ends_with("ed"))
}
