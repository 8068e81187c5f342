//! Finds what may be a name. Whether it is an entity's is decided later, from all its uses.

use std::ops::Range;

use super::{
    clauses::ReadClauses,
    lexicon::{Class, Form, Word, is_ordinary},
    tokens::{Kind, Token, spell},
};
use crate::{
    extract::digest::Standing,
    formats::{dates, periods},
    model::{FoundName, NameKind},
};

/// These words stand between the parts of a person's name.
pub(crate) const PARTICLES: [&str; 16] =
    ["de", "du", "da", "di", "del", "della", "dos", "van", "von", "der", "den", "ter", "la", "le", "al", "bin"];

const MOST_WORDS: usize = 6;
const LONGEST: usize = 120;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub tokens: Range<usize>,
    pub spelling: String,
    pub standing: Standing,
    /// It is spelled as any word of the language could be, so that it needs evidence from elsewhere.
    pub is_ordinary: bool,
}

/// In order, and none inside another.
pub(crate) fn in_sentence(tokens: &[Token]) -> Vec<Name> {
    let words = || tokens.iter().filter(|token| token.kind == Kind::Word);
    let is_lower = |token: &Token| token.has_content() && !token.is_capitalised();
    // Capitals say nothing in a title, or in a language that gives them to every noun.
    let is_title = words().count() > 3
        && !words().any(is_lower)
        && !words().any(|token| token.is(Class::Auxiliary) && !token.is_capitalised());
    let is_english = 2 * words().filter(|token| token.is_capitalised() || is_ordinary(&token.lower)).count()
        >= words().count()
        && words().any(|token| !token.is_capitalised() && token.text.len() > 1 && is_ordinary(&token.lower));
    let (mut names, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        // In `50 MB` the capitals are a unit's.
        let is_unit = at > 0 && tokens[at - 1].kind == Kind::Number && is_short_acronym(&tokens[at]);
        let found = starting_at(tokens, at).filter(|name| !is_unit || name.tokens.len() > 1);
        at = found.as_ref().map_or(at + 1, |name| name.tokens.end);
        names.extend(found.filter(|name| name.standing == Standing::Linked || is_english || words().count() < 4).map(
            |name| {
                let is_unproven = name.standing == Standing::Proper && (is_title || !is_english);
                Name { standing: if is_unproven { Standing::Passing } else { name.standing }, ..name }
            },
        ));
    }
    names
}

fn is_short_acronym(token: &Token) -> bool {
    token.kind == Kind::Word && token.text.len() <= 3 && token.text.ends_with(|c: char| c.is_ascii_uppercase())
}

/// `Postgres, Redis and Nix`, as one range for each name.
pub(crate) fn listed(tokens: &[Token], range: Range<usize>, names: &[Name]) -> Option<Vec<Range<usize>>> {
    let inside: Vec<Range<usize>> =
        names.iter().map(|name| name.tokens.clone()).filter(|name| range.contains(&name.start)).collect();
    let is_between = |at: usize| {
        tokens[at].is_any(&[",", "and", "&"]) || inside.iter().any(|name| name.contains(&at) && name.end <= range.end)
    };
    let are_apart = inside.windows(2).all(|pair| pair[0].end < pair[1].start);
    // `Lisbon, Portugal` is one place.
    let is_list = inside.len() > 2
        || tokens[range.clone()]
            .iter()
            .any(|token| token.is_any(&["and", "&"]) || matches!(token.kind, Kind::Link { .. }));
    (inside.len() > 1 && is_list && are_apart && range.clone().all(is_between)).then_some(inside)
}

/// Adds the names that the reader has found, where the rules have found none. Gives the kind of each that has one.
pub(crate) fn add_read(
    names: &mut Vec<Name>,
    tokens: &[Token],
    read: &[(Range<usize>, Option<NameKind>)],
) -> Vec<(String, NameKind)> {
    let mut kinds = Vec::new();
    for (range, kind) in read {
        let spelling = spell(&tokens[range.clone()]);
        let is_plain = tokens[range.clone()].iter().all(|token| token.has_content() && token.kind != Kind::Url);
        match names.iter().position(|name| name.tokens.start < range.end && range.start < name.tokens.end) {
            Some(at) if names[at].tokens == *range => {
                names[at].is_ordinary = false;
                kinds.extend(kind.map(|kind| (names[at].spelling.clone(), kind)));
            }
            None if is_plain && can_name(&spelling) => {
                kinds.extend(kind.map(|kind| (spelling.clone(), kind)));
                names.push(Name { tokens: range.clone(), spelling, standing: Standing::Passing, is_ordinary: false });
            }
            _ => {}
        }
    }
    names.sort_by_key(|name| name.tokens.start);
    kinds
}

/// `Leftover bread` and `Quiz night` have their capital only because they start a sentence, unless the reader says otherwise.
pub(crate) fn doubt_first_word(names: &mut [Name], tokens: &[Token], read: &ReadClauses) {
    let subject = read.clauses.first().and_then(|clause| clause.subject.clone());
    let opens_longer_subject =
        subject.is_some_and(|subject| subject.start == 0 && subject.end > 1) && tokens[1].has_content();
    let is_tagged = read.names.iter().any(|(range, _)| range.start == 0);
    if let Some(first) = names.first_mut().filter(|name| name.tokens == (0..1) && name.standing == Standing::Passing) {
        first.is_ordinary |= opens_longer_subject && !is_tagged && !is_identifier(&first.spelling);
    }
}

/// Adds `dad` and the like as people. `her dad` is no name.
pub(crate) fn add_relatives(names: &mut Vec<Name>, tokens: &[Token]) -> Vec<(String, NameKind)> {
    let is_bare =
        |at: usize| tokens[..at].last().is_none_or(|word| !word.is(Class::Determiner) && !word.is_any(&["'s"]));
    let relatives = (0..tokens.len()).filter(|&at| is_relative(tokens[at].text) && is_bare(at));
    let tagged: Vec<_> = relatives.map(|at| (at..at + 1, Some(NameKind::Person))).collect();
    add_read(names, tokens, &tagged)
}

/// Whether people use the word as a name for one of their family.
pub(crate) fn is_relative(word: &str) -> bool {
    ["mum", "mom", "mam", "dad", "gran", "grandma", "grandpa"].iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// Whether the name finder could add to what the rules see: some word has a capital that its place doesn't explain.
pub(crate) fn has_unknown(tokens: &[Token]) -> bool {
    let is_unknown = |(at, token): (usize, &Token)| {
        token.is_capitalised() && !token.word.is_closed() && (at > 0 || !is_ordinary(&token.lower))
    };
    // It knows English alone, and takes every German noun for a name.
    let lower = || tokens.iter().filter(|token| token.kind == Kind::Word && !token.is_capitalised());
    let is_english =
        lower().next().is_some() && 3 * lower().filter(|token| is_ordinary(&token.lower)).count() >= lower().count();
    is_english && tokens.iter().enumerate().any(is_unknown)
}

/// Takes the name finder's word over a capital letter's, though not over a link's. Gives the kind of each name it found.
pub(crate) fn revise(names: &mut Vec<Name>, tokens: &[Token], found: Vec<FoundName>) -> Vec<(String, NameKind)> {
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let mut kinds = Vec::new();
    let by_rules = names.clone();
    names
        .iter_mut()
        .filter(|name| name.standing == Standing::Proper)
        .for_each(|name| name.standing = Standing::Passing);
    for FoundName { mut words, kind } in found {
        let is_edge = |token: &Token| token.kind == Kind::Mark || token.is_any(&["the", "'s", "of", "and"]);
        words.start += tokens[words.clone()].iter().take_while(|token| is_edge(token)).count();
        words.end -= tokens[words.clone()].iter().rev().take_while(|token| is_edge(token)).count();
        let (run, spelling) = (&tokens[words.clone()], spell(&tokens[words.clone()]));
        let is_plain = run.iter().all(|token| matches!(token.kind, Kind::Word | Kind::Number | Kind::Mark));
        if !is_plain || spelling.len() < 2 || !spelling.contains(char::is_uppercase) || !can_name(&spelling) {
            continue;
        }
        // `Japanese` and `Nix` are both of no kind, and only one of them is a thing.
        let is_adjective = ["an", "ese", "ish", "ic", "ch", "ans"].iter().any(|ending| spelling.ends_with(ending));
        let is_proven = kind.is_some()
            || (!is_adjective
                && (run.len() > 1 || by_rules.iter().any(|name| name.tokens == words && !name.is_ordinary)));
        kinds.extend(kind.map(|kind| (spelling.clone(), kind)));
        names.retain(|name| !overlap(&name.tokens, &words));
        names.push(Name {
            tokens: words,
            spelling,
            standing: if is_proven { Standing::Proper } else { Standing::Passing },
            is_ordinary: false,
        });
    }
    names.sort_by_key(|name| name.tokens.start);
    kinds
}

fn starting_at(tokens: &[Token], start: usize) -> Option<Name> {
    let first = &tokens[start];
    let name = |end: usize, spelling: String, standing, is_ordinary| {
        (spelling.len() <= LONGEST).then_some(Name { tokens: start..end, spelling, standing, is_ordinary })
    };
    if let Kind::Link { target } = first.kind {
        return name(start + 1, target.to_owned(), Standing::Linked, false).filter(|_| can_name(target));
    }
    let is_part = |token: &Token| token.is_capitalised() && !token.word.is_closed() && token.text.chars().all(is_cased);
    if !is_part(first) {
        let is_identifier = first.kind == Kind::Word && is_identifier(first.text) && !first.word.is_closed();
        return name(start + 1, first.text.to_owned(), Standing::Passing, false).filter(|_| is_identifier);
    }
    let is_initial = start == 0 || matches!(tokens[start - 1].kind, Kind::Tag | Kind::Url | Kind::Link { .. }) || {
        let before = &tokens[start - 1];
        before.kind == Kind::Mark && !before.is_any(&[",", "&"])
    };
    let mut end = start + 1;
    loop {
        let joins = joining_tokens(&tokens[end - 1], &tokens[end..]);
        match tokens.get(end + joins) {
            Some(next) if is_part(next) && !next.is_attached => end += 1 + joins,
            _ => break,
        }
    }
    let run = &tokens[start..end];
    // "Ask Imani" and "Visited Lisbon" start with a word that is no part of the name.
    if is_initial && run.len() > 1 && (first.word.is_verb() || first.is(Class::Feeling)) {
        return None;
    }
    let is_plain = |token: &Token| is_ordinary(&token.lower) || token.text.len() == 1;
    let is_ordinary = run.iter().all(is_plain) && (run.len() == 1 || is_initial);
    let is_marked = run.len() > 1 || is_identifier(first.text) && !first.text.contains('-');
    let standing = if !is_ordinary && (!is_initial || is_marked) { Standing::Proper } else { Standing::Passing };
    // `ADRs` are several of `ADR`.
    let spelling = spell(run);
    let singular =
        spelling.strip_suffix('s').filter(|stem| stem.len() > 1 && stem.chars().all(|c| c.is_ascii_uppercase()));
    name(end, singular.unwrap_or(&spelling).to_owned(), standing, is_ordinary)
        .filter(|_| run.len() <= MOST_WORDS && !spelling.contains('/'))
}

/// How many of the tokens `after` a part of a name may lead to its next part: `van der`, `of the`, or an initial's stop.
fn joining_tokens(part: &Token, after: &[Token]) -> usize {
    let is_particle = |token: &&Token| !token.is_capitalised() && token.is_any(&PARTICLES);
    match after {
        [stop, ..] if part.text.len() == 1 && stop.is_any(&["."]) => 1,
        [of, the, last, ..] if of.is_any(&["of"]) && the.is_any(&["the"]) => {
            // `Lord of the Rings` is one name, and `Chair of the TSC` is two.
            if last.text.contains(char::is_lowercase) && last.text.ends_with('s') || is_ordinary(&last.lower) {
                2
            } else {
                0
            }
        }
        [of, ..] if of.is_any(&["of"]) => usize::from(is_ordinary(&part.lower)),
        _ => after.iter().take(2).take_while(is_particle).count(),
    }
}

/// Scripts with no capitals run on without spaces, so a Latin name at their start has no end.
fn is_cased(c: char) -> bool {
    !c.is_alphabetic() || c.is_lowercase() || c.is_uppercase()
}

/// `db-01`, `node.js`, `iPhone`, `C++`: no word is spelled so.
fn is_identifier(word: &str) -> bool {
    let has_hump = word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
    word.is_ascii()
        && !word.contains(['/', '@'])
        && (has_hump
            || word.contains(|c: char| c.is_ascii_digit() || "._+#".contains(c))
            || (word.contains('-') && !is_ordinary(word)))
}

/// Whether the spelling alone shows that a link's target is a name, and not a word that was linked in passing.
pub(crate) fn looks_proper(name: &str) -> bool {
    name.contains(char::is_uppercase)
        || !name.contains(char::is_lowercase)
        || (!name.contains(' ') && name.contains(|c: char| c.is_ascii_digit()) && name.contains('-'))
}

/// Whether a title or a link's target could name a thing. Dates, numbers, attachments and sentences can't.
pub(crate) fn can_name(text: &str) -> bool {
    const ATTACHMENTS: [&str; 9] = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".mp4", ".webp", ".excalidraw"];
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let is_numbering = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit()) && word.chars().filter(|c| c.is_alphabetic()).count() <= 1
    };
    let is_empty = |word: &&str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit() || "-_,.".contains(c));
        !word.contains(char::is_alphabetic) || (Word::of(word).is_closed() && word.len() > 1) || word == "untitled"
    };
    let is_clause = words.iter().any(|word| {
        let known = Word::of(word.split(['\'', '’']).next().unwrap_or(word));
        (known.is(Class::Auxiliary) && !matches!(*word, "will" | "may"))
            || matches!(*word, "i" | "we" | "you" | "my" | "how" | "what" | "why")
    });
    // `chapter 9`, `25 USD` and the keys `g t` count or measure something.
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit());
    let is_count = match words[..] {
        [_, second] if is_number(second) => text.starts_with(char::is_lowercase),
        [first, second] if is_number(first) => {
            matches!(second, "usd" | "eur" | "gbp" | "chf") || is_ordinary(second) && text == lower
        }
        [_, _, ..] => words.iter().all(|word| word.len() == 1),
        _ => false,
    };
    !is_count
        && (1..=MOST_WORDS).contains(&words.len())
        && text.len() <= LONGEST
        && !words.iter().all(|word| is_empty(word) || is_numbering(word) || periods::day(word).is_some())
        && !is_clause
        && !text.contains(['?', '{', '<', '$', '[', '\n'])
        && !lower.contains("://")
        && !ATTACHMENTS.iter().any(|extension| lower.ends_with(extension))
        && dates::in_text(text).is_none()
}

/// Whether it starts as an order does, like `Try yoga` or `Getting started`.
pub(crate) fn is_action(name: &str) -> bool {
    name.split_once(' ').is_some_and(|(first, _)| {
        let word = Word::of(&first.to_lowercase());
        (word.has_form(Form::Base) || word.has_form(Form::Gerund)) && !word.is(Class::Common)
    })
}

/// Whether a title or heading is one that any note could have, such as `README` or `Meeting notes 3`.
pub(crate) fn is_generic(title: &str) -> bool {
    let lower = title.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| Word::of(word).is(Class::Generic) || (word.len() == 1 && !title.contains(char::is_uppercase)))
}

/// How much a spelling counts when several differ in case. `relay.md` is about what its text calls `Relay`.
pub(crate) fn authority(spelling: &str, standing: Standing) -> (bool, Standing) {
    let has_capital = spelling.contains(char::is_uppercase) && standing > Standing::Passing;
    (has_capital && (standing >= Standing::Speaker || !is_ordinary(&spelling.to_lowercase())), standing)
}
