//! Checks that the parts of a clause make a fact that means something alone, and finds where its object ends.

use std::ops::Range;

use super::{
    clauses::Clause,
    lexicon::{Class, Form},
    names::Name,
    tokens::{Kind, Token},
};

/// An object is completed by at most this many more tokens.
const LONGEST_COMPLETION: usize = 10;

/// Whether the parts of a clause, read one after the other, say what the sentence says. In a scribe's fragments the reader
/// finds parts that do not.
pub(crate) fn is_well_formed(tokens: &[Token], clause: &Clause, object: &Range<usize>) -> bool {
    let verb = &tokens[clause.verb.clone()];
    let is_verb = |word: &Token| {
        let is_unknown_verb = word.kind == Kind::Word && ["s", "ed", "ing"].iter().any(|end| word.lower.ends_with(end));
        word.word.is_verb() || word.is(Class::Auxiliary) || word.is_any(&[":", "'s", "="]) || is_unknown_verb
    };
    let is_tagged =
        |at: &usize| [&clause.subject, &clause.time, &clause.old].into_iter().flatten().any(|part| part.contains(at));
    let skipped = (clause.verb.end..object.start).filter(|at| !is_tagged(at) && tokens[*at].has_content()).count();
    // In `Ivo, has three parts`, Ivo is only speaking.
    let is_speakers_label = clause.subject.as_ref().is_some_and(|subject| {
        subject.end + 1 == clause.verb.start
            && tokens[subject.end].is_any(&[",", "-"])
            && !tokens[subject.clone()].iter().any(|token| token.is_any(&[","]))
    });
    // In `had to tell Ivo, who had bought a kite`, what stands before the verb is not its object.
    let is_misplaced = clause.subject.is_none() && object.start < clause.verb.start;
    let has_value = has_figure(&tokens[object.clone()]);
    let is_terse_value = has_value && verb.iter().all(|word| word.has_content());
    let is_definition = clause.subject.is_none() && verb[0].is(Class::Determiner);
    let lacks_main_verb =
        verb.iter().all(|word| word.is_any(&["will", "would", "can", "could", "should", "may", "might"]));
    (verb.iter().any(is_verb) || is_terse_value || is_definition)
        && skipped <= 1
        && !is_speakers_label
        && !is_misplaced
        && !lacks_main_verb
        && (has_value || !points_elsewhere(&tokens[object.clone()]))
}

pub(crate) fn has_figure(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is_time() || token.kind == Kind::Number || token.is(Class::Number))
}

/// `them for strength` needs the sentence before it.
fn points_elsewhere(object: &[Token]) -> bool {
    let mut words = object.iter().skip_while(|word| word.is(Class::Preposition));
    words.next().is_some_and(|first| first.is_any(&["it", "them"]))
}

/// The reader may stop an object short, as in `had {a mentor} in dance`. This takes it to the end of its phrase.
/// A name or a figure is left as it is, since later statements are compared with it.
pub(crate) fn completed(tokens: &[Token], clause: &Clause, object: Range<usize>, names: &[Name]) -> Range<usize> {
    let ends_with_name = names.iter().any(|name| name.tokens.end == object.end);
    if ends_with_name || has_figure(&tokens[object.clone()]) || object.start < clause.verb.end {
        return object;
    }
    let ends_phrase = |at: &usize| {
        let token = &tokens[*at];
        let starts_clause = token.is(Class::Conjunction)
            || token.is(Class::Auxiliary)
            || token.is(Class::Hedge)
            || token.is_any(&["i", "we", "you", "he", "she", "they", "which", "who", "that", "instead", "rather"]);
        let is_other_part = [&clause.time, &clause.old].into_iter().flatten().any(|part| part.contains(at));
        starts_clause || is_other_part || matches!(token.kind, Kind::Mark | Kind::Url | Kind::Tag)
    };
    let Some(next) = tokens.get(object.end).filter(|_| object.end < clause.extent.end) else { return object };
    let goes_on = next.is(Class::Preposition) || (next.has_content() && !next.word.has_form(Form::Third));
    let end = (object.end..clause.extent.end).find(ends_phrase).unwrap_or(clause.extent.end);
    let last_word = (object.end..end).rfind(|&at| tokens[at].has_content());
    match last_word {
        Some(last) if goes_on && last - object.end < LONGEST_COMPLETION => object.start..last + 1,
        _ => object,
    }
}

/// Takes punctuation, and words such as `now` and `which`, off the end of an object.
pub(crate) fn trim_marks(tokens: &[Token], object: &mut Range<usize>) {
    let is_loose = |last: &Token| {
        last.is_any(&[".", ",", ";", "!", "-", "(", "and", "which", "that", "who", "the", "to", "of"])
            || last.is(Class::Change)
    };
    while object.len() > 1 && is_loose(&tokens[object.end - 1]) {
        object.end -= 1;
    }
}
