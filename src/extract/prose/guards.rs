//! Quick checks on the words of a sentence, which hold whatever the reader or an LLM makes of it.

use super::{
    lexicon::{Class, Form, is_ordinary},
    tokens::{Kind, Token},
};
use crate::model::ClauseKind;

/// A sentence with at least this many words in lower case is English only if one in [`ENGLISH_SHARE`] of them is known.
const WORDS_THAT_SHOW_LANGUAGE: usize = 4;
const ENGLISH_SHARE: usize = 4;
/// A shorter question has no room for a statement too.
const SHORTEST_MIXED_QUESTION: usize = 9;

/// Whether a sentence could state something. Questions, conditions and templates can't.
pub(crate) fn is_assertion(tokens: &[Token]) -> bool {
    !is_task(tokens)
        && !tokens.iter().any(|token| token.is(Class::Hedge) || token.is_any(&["?", "？"]) || is_gap(token))
}

/// The reader knows only English, and running it costs far more than this check.
pub(super) fn is_worth_reading(sentence: &[Token]) -> bool {
    let words = || sentence.iter().filter(|token| token.kind == Kind::Word);
    let lower_words = || words().filter(|word| !word.is_capitalised());
    let known = lower_words().filter(|word| is_ordinary(&word.lower)).count();
    let is_english = if lower_words().count() < WORDS_THAT_SHOW_LANGUAGE {
        lower_words().all(|word| word.text.is_ascii()) || known > 0
    } else {
        ENGLISH_SHARE * known >= lower_words().count()
    };
    let content =
        sentence.iter().filter(|token| (token.has_content() || token.is_time()) && token.kind != Kind::Url).count();
    let has_pronoun = words().any(|word| word.is(Class::Pronoun));
    let is_question =
        sentence.last().is_some_and(|last| last.is_any(&["?"])) && sentence.len() < SHORTEST_MIXED_QUESTION;
    let opens_with_past = words().next().is_some_and(|word| word.word.has_form(Form::Past));
    let says_enough = content + usize::from(has_pronoun) >= 2 && (lower_words().next().is_some() || opens_with_past);
    says_enough && is_english && !is_question && !is_task(sentence) && !sentence.iter().any(is_gap)
}

/// A rule, a lesson or a task may have a condition. Nothing else holds after an `if` or a `maybe`, and only a
/// decision after `I think`.
pub(super) fn is_asserted(sentence: &[Token], kind: ClauseKind, verb_end: usize) -> bool {
    let may_have_condition = matches!(kind, ClauseKind::Rule | ClauseKind::Lesson | ClauseKind::Task);
    let is_hedge = |token: &Token| token.is(Class::Hedge) && !token.is_any(&["apparently", "lol"]);
    let is_opinion = |pair: &[Token]| pair[0].is_any(&["i"]) && pair[1].is_any(&["think", "guess", "believe"]);
    let is_guess = kind != ClauseKind::Decision && sentence[..verb_end].windows(2).any(is_opinion);
    may_have_condition || !(is_guess || sentence[..verb_end].iter().any(is_hedge))
}

/// Whether some word says outright that things are different from before.
pub(crate) fn has_change_cue(tokens: &[Token]) -> bool {
    let opens_correction = match tokens {
        [label, colon, ..] if colon.is_any(&[":"]) => label.is_any(&["correction", "update"]),
        [first, ..] => first.is_any(&["actually"]),
        [] => false,
    };
    let has_pair =
        |first: &str, second: &str| tokens.windows(2).any(|pair| pair[0].is_any(&[first]) && pair[1].is_any(&[second]));
    let has_word = tokens.iter().any(|token| token.is(Class::Change) || token.is_any(&["instead"]));
    opens_correction
        || has_pair("no", "longer")
        || has_pair("these", "days")
        || (has_word && !has_pair("for", "now") && !has_pair("right", "now"))
}

/// This is true of `goes for all my repos`, `in every project` and `everywhere`.
pub(super) fn speaks_of_all_projects(words: &[Token]) -> bool {
    let is_project = |token: &Token| {
        ["repo", "project", "codebase"].iter().any(|noun| token.lower.starts_with(noun))
            && !token.lower.starts_with("report")
    };
    (0..words.len()).any(|at| {
        let is_quantifier = words[at].is_any(&["all", "every", "any", "across"]);
        words[at].is_any(&["everywhere", "globally"])
            || (is_quantifier && words[at + 1..].iter().take(3).any(is_project))
    })
}

fn is_task(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| matches!(first.text, "TODO" | "LATER" | "DOING" | "NOW"))
}

/// A placeholder, markup or a masked secret stands where words should.
fn is_gap(token: &Token) -> bool {
    token.is_any(&["{", "<", "tbd", "tbc", "xxx"]) || token.text.starts_with("masked-")
}
