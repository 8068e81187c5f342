//! What follows a verb: its object, what that takes the place of, and when.

use std::ops::Range;

use super::{
    lexicon::{Class, Form},
    names::Name,
    tokens::{Kind, Token},
};
use crate::formats::dates;

/// A longer object is an argument, and is better quoted whole.
const MOST_TOKENS: usize = 22;

pub(crate) struct Complement {
    pub object: Range<usize>,
    pub replaces: Option<Range<usize>>,
    pub time: Option<Range<usize>>,
    pub is_change: bool,
    /// Where the clause ends.
    pub end: usize,
}

/// The complement that starts at `start`, if it can stand without the sentences around it.
pub(crate) fn read(tokens: &[Token], start: usize) -> Option<Complement> {
    let mut complement = read_value(tokens, start)?;
    let Range { start, end } = complement.object;
    let time = (start + 1..end).find(|&at| {
        time_at(tokens, at) == Some(end)
            && (!tokens[at - 1].word.is_closed() || at > start + 1 && tokens[at - 1].is_any(&["about", "around"]))
    });
    if let Some(at) = time {
        (complement.object.end, complement.time) =
            (at - usize::from(tokens[at - 1].is_any(&[",", "about", "around"])), Some(at..end));
    }
    // `I ran yesterday` has a time and no object.
    let is_only_time = time_at(tokens, start).is_some()
        && tokens[start..end].iter().take(3).any(|token| token.is_any(&["yesterday", "today", "last", "ago", "this"]));
    (!is_only_time).then_some(complement)
}

/// Like [`read`], where a date may be the object itself.
pub(crate) fn read_value(tokens: &[Token], start: usize) -> Option<Complement> {
    let end = clause_end(tokens, start);
    let mut complement = Complement { object: start..end, replaces: None, time: None, is_change: false, end };
    let pair_at = |at: usize, first: &str, second: &str| {
        tokens[at].is_any(&[first]) && at + 2 < end && tokens[at + 1].is_any(&[second])
    };
    if let Some(at) = (start..end)
        .find(|&at| pair_at(at, "instead", "of") || pair_at(at, "rather", "than") || pair_at(at, ",", "not"))
    {
        let old = at + 2 + usize::from(tokens[at + 2].is(Class::Preposition) && at + 3 < end);
        let old_end =
            (old + 1..end).find(|&at| time_at(tokens, at) == Some(end) || tokens[at].is(Class::Change)).unwrap_or(end);
        (complement.object.end, complement.replaces, complement.is_change) = (at, Some(old..old_end), true);
    }
    while let Some(last) = tokens.get(complement.object.clone())?.last() {
        let is_filler = last.is(Class::Change)
            || last.is_any(&["'"]) && !last.is_attached
            || last.is_any(&[",", "too", "though", "again", "instead", "recently", "lately", "currently"]);
        if !is_filler {
            break;
        }
        complement.is_change |= last.is(Class::Change) || last.lower == "instead";
        complement.object.end -= 1;
    }
    // A name after a comma is whoever is being spoken to.
    if let [.., before, comma, name] = &tokens[complement.object.clone()]
        && comma.is_any(&[","])
        && name.is_capitalised()
        && before.kind == Kind::Word
        && !before.is_capitalised()
    {
        complement.object.end -= 2;
    }
    let introduces = end + 1 == tokens.len() && tokens[end].is_any(&[":"]);
    (stands_alone(&tokens[complement.object.clone()]) && !introduces).then_some(complement)
}

fn stands_alone(object: &[Token]) -> bool {
    let (Some(first), Some(last)) = (object.first(), object.last()) else { return false };
    let count = |marks: &[&str]| object.iter().filter(|token| token.is_any(marks)).count();
    let points_elsewhere = |token: &Token| {
        token.is_any(&["this", "these", "those", "here", "following", "above", "below", "former", "latter"])
    };
    let is_quoted = first.is_any(&["\"", "“", "'", "$", "€", "£", "~", "/", "."]);
    object.len() <= MOST_TOKENS
        && object.iter().any(Token::has_content)
        && (first.kind != Kind::Mark || is_quoted)
        && !(first.is(Class::Pronoun) || first.is(Class::Auxiliary) || first.is(Class::Conjunction))
        && !(last.is(Class::Determiner)
            || last.is(Class::Conjunction)
            || last.is(Class::Auxiliary)
            || last.is_any(&["to", "of", "as", "like"]))
        && !object.iter().take(4).any(points_elsewhere)
        && !object.iter().take(4).any(|token| token.is_any(&["it", "them", "one", "ones"]))
        && count(&["("]) == count(&[")"])
        && count(&["\"", "“", "”"]).is_multiple_of(2)
        && count(&["[", "]", "|", "="]) == 0
}

fn clause_end(tokens: &[Token], start: usize) -> usize {
    let mut is_quoted = false;
    let ends = |&at: &usize| {
        let (token, next) = (&tokens[at], tokens.get(at + 1));
        is_quoted ^= token.is_any(&["\"", "“", "”"]);
        let is_stop = token.is_any(&[".", "!", "…", "。"]) && next.is_none_or(|next| next.kind == Kind::Mark);
        let is_aside = at > start
            && (token.is_any(&["(", "["]) && !token.is_attached
                || token.is_any(&[":", "because", "although", "whereas", "cause", "but"])
                || matches!(token.kind, Kind::Url | Kind::Tag));
        let goes_on = |next: &Token| {
            next.is(Class::Conjunction) && !next.is_any(&["and", "or"])
                || next.is(Class::Pronoun)
                || next.is(Class::Opener) && !next.is_any(&["and"])
                || next.word.has_form(Form::Gerund)
                    && !is_listing(tokens, at)
                    && !tokens[at.saturating_sub(2)].is(Class::Determiner)
                || next.is_any(&["as", "like", "especially", "e.g", "i.e"])
        };
        let is_emoji = token.kind == Kind::Mark && token.text.chars().any(|c| c >= '\u{2600}');
        !is_quoted
            && (is_stop
                || is_aside
                || is_emoji
                || parts_clauses(tokens, at)
                || (token.is_any(&[","]) && next.is_none_or(goes_on)))
    };
    (start..tokens.len()).find(ends).unwrap_or(tokens.len())
}

/// Whether the comma at `at` is between the items of a list that ends with `and`.
fn is_listing(tokens: &[Token], at: usize) -> bool {
    tokens[at + 1..].iter().take(5).skip(1).any(|token| token.is_any(&[",", "and"]))
}

/// Whether another clause starts after the token at `at`.
pub(crate) fn parts_clauses(tokens: &[Token], at: usize) -> bool {
    let token = &tokens[at];
    let is_dash = token.is_any(&["—", "--"])
        || (token.is_any(&["-", "–"]) && tokens.get(at + 1).is_none_or(|next| !next.is_attached));
    let mut after = tokens[at + 1..].iter().skip_while(|token| token.is(Class::Adverb));
    let is_finite = |token: &Token| {
        token.is(Class::Auxiliary) && !token.is_any(&["not", "being"])
            || !token.is_capitalised()
                && (token.word.has_form(Form::Past) && !token.word.has_form(Form::Base)
                    || token.word.has_form(Form::Third) && token.is(Class::Naming))
    };
    let starts_clause = match (after.next(), after.next(), after.next()) {
        (Some(first), ..) if first.is_any(&["i", "we", "it", "he", "she", "they", "that", "this", "there", "you"]) => {
            true
        }
        (Some(first), ..) if token.lower == "so" && first.word.has_form(Form::Gerund) => true,
        (Some(first), Some(second), _)
            if is_finite(first)
                || (first.word.is_verb() && !first.word.has_form(Form::Gerund) && second.is(Class::Determiner)) =>
        {
            token.lower != ","
        }
        (Some(first), Some(second), third) => {
            let is_subject =
                first.is_capitalised() || matches!(first.kind, Kind::Link { .. }) || first.is(Class::Determiner);
            is_subject
                && !second.is_any(&["were", "are", "have"])
                && (is_finite(second) || third.is_some_and(|third| third.is(Class::Auxiliary) && second.has_content()))
        }
        _ => false,
    };
    is_dash || token.is_any(&[";"]) || (starts_clause && token.is_any(&["and", "but", "so", ","]))
}

/// `Postgres, Redis and Nix`, as one range for each name.
pub(crate) fn listed_names(tokens: &[Token], range: Range<usize>, names: &[Name]) -> Option<Vec<Range<usize>>> {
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

/// The end of words such as `yesterday`, `last Friday`, `two weeks ago` or `on 3 May 2024`, if they start at `start`.
pub(crate) fn time_at(tokens: &[Token], start: usize) -> Option<usize> {
    let word = |at: usize| tokens.get(at).filter(|token| token.kind != Kind::Code).map_or("", |token| &*token.lower);
    let is_weekday = |at: usize| dates::weekday(word(at)).is_some();
    let is_unit = |at: usize| {
        matches!(
            word(at).trim_end_matches('s'),
            "day"
                | "night"
                | "week"
                | "weekend"
                | "month"
                | "year"
                | "morning"
                | "evening"
                | "summer"
                | "winter"
                | "spring"
                | "autumn"
        )
    };
    let is_month = |at: usize| dates::month_number(word(at)).is_some() && tokens[at].is_capitalised();
    let is_year = |at: usize| word(at).parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let is_day = |at: usize| word(at).trim_end_matches(char::is_alphabetic).parse().is_ok_and(|day: u8| day <= 31);
    let date_end = |at: usize| {
        let end = match () {
            () if word(at).len() >= 8 && dates::in_text(word(at)).is_some() => return Some(at + 1),
            () if is_day(at) && is_month(at + 1) || is_month(at) && is_day(at + 1) => at + 2,
            () if is_month(at) => at + 1,
            () => return None,
        };
        let year = end + usize::from(word(end) == ",");
        Some(if is_year(year) { year + 1 } else { end })
    };
    match word(start) {
        "yesterday" | "today" => Some(start + 1),
        "last" | "this" if is_unit(start + 1) || is_weekday(start + 1) || is_month(start + 1) => Some(start + 2),
        "on" if is_weekday(start + 1) => Some(start + 2),
        "in" | "since" if is_year(start + 1) => Some(start + 2),
        "on" | "in" | "since" => date_end(start + 1),
        "as" if word(start + 1) == "of" => date_end(start + 2),
        first if first == "a" || is_day(start) || tokens.get(start).is_some_and(|token| token.is(Class::Number)) => {
            let unit = (start + 1..start + 4).find(|&at| is_unit(at) && word(at + 1) == "ago")?;
            (start + 1..unit).all(|at| matches!(word(at), "few" | "couple" | "of")).then_some(unit + 2)
        }
        first => (start == 0 && first.len() == 10).then(|| date_end(start)).flatten(),
    }
}
