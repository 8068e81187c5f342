//! Tells what the subject of a clause refers to, as far as its own words show.

use std::ops::Range;

use super::{
    lexicon::{Class, is_ordinary},
    names::Name,
    tokens::{Kind, Token, spell},
};

/// A longer subject is a clause of its own, and names nothing.
const MOST_TOKENS: usize = 10;

#[derive(Clone)]
pub(crate) enum Referent {
    /// `I`, or the `my` of `my rent`.
    Speaker,
    /// `we` or `our`.
    Group,
    /// `she`, `his` and the like.
    Person,
    /// `it`, `they` and the like.
    Thing,
    Named(Name),
    /// `the rate limit` belongs to whatever the text is about.
    Context,
    /// `mum` or `staging`, which may be a name.
    BareWord(String),
    /// The clause has no subject.
    Dropped,
}

/// A subject such as `Harbor's launch date` has the referent Harbor and the attribute `launch date`.
#[derive(Clone)]
pub(crate) struct NounPhrase {
    pub referent: Referent,
    pub attribute: Option<String>,
    /// `sister` in `my sister Carla`.
    pub relation_to_speaker: Option<String>,
}

/// Returns `None` if the subject means nothing alone, as `that` and `everyone` don't.
pub(crate) fn of(sentence: &[Token], subject: Option<Range<usize>>, names: &[Name]) -> Option<NounPhrase> {
    let Some(range) = subject else { return Some(phrase(Referent::Dropped, &[])) };
    let range = without_apposition(sentence, range, names);
    let tokens = &sentence[range.clone()];
    let (first, rest) = tokens.split_first().filter(|_| tokens.len() <= MOST_TOKENS)?;
    let name = names.iter().find(|name| range.start <= name.tokens.start && name.tokens.end <= range.end);
    let after = |name: &Name| &sentence[name.tokens.end..range.end];
    let before = |name: &Name| &sentence[range.start..name.tokens.start];

    if let Some(referent) = pronoun(first) {
        return Some(match name {
            Some(name)
                if after(name).is_empty()
                    && before(name).len() > 1
                    && !before(name).iter().any(|token| token.is(Class::Preposition)) =>
            {
                let relation = attribute(&before(name)[1..]).filter(|_| matches!(referent, Referent::Speaker));
                NounPhrase { relation_to_speaker: relation, ..phrase(Referent::Named(name.clone()), &[]) }
            }
            // `Tomas and I` is not only the speaker, and `we` is not only its first word.
            _ if first.is(Class::Pronoun) && !first.is(Class::Determiner) => phrase(referent, &[]),
            _ => phrase(referent, rest),
        });
    }
    match name {
        Some(name) if is_only_article(before(name)) && !after(name).iter().any(|token| token.is_any(&["and", "&"])) => {
            Some(phrase(Referent::Named(name.clone()), after(name)))
        }
        Some(name)
            if after(name).is_empty() && before(name).last().is_some_and(|last| last.is_any(&["of", "for", "on"])) =>
        {
            Some(phrase(Referent::Named(name.clone()), &before(name)[..before(name).len() - 1]))
        }
        _ if !tokens.iter().any(Token::has_content) || (first.word.is_closed() && !opens_noun_phrase(first)) => None,
        _ if rest.is_empty() && matches!(first.kind, Kind::Word | Kind::Code) => {
            Some(phrase(Referent::BareWord(first.text.to_owned()), &[]))
        }
        _ => Some(phrase(Referent::Context, tokens)),
    }
}

/// `some tests` and `no server` name nothing in particular.
fn opens_noun_phrase(token: &Token) -> bool {
    token.is_any(&["the", "a", "an", "all", "each", "every", "both"])
}

fn phrase(referent: Referent, words: &[Token]) -> NounPhrase {
    NounPhrase { referent, attribute: attribute(words), relation_to_speaker: None }
}

fn pronoun(token: &Token) -> Option<Referent> {
    Some(match &*token.lower {
        _ if token.kind != Kind::Word || !token.word.is_closed() => return None,
        "i" | "my" | "me" => Referent::Speaker,
        "we" | "our" | "us" => Referent::Group,
        "he" | "she" | "his" | "her" => Referent::Person,
        "it" | "its" | "they" | "their" => Referent::Thing,
        _ => return None,
    })
}

/// The words of an attribute in lower case, without `the`, `'s` and `new`.
fn attribute(words: &[Token]) -> Option<String> {
    let is_filler =
        |token: &&Token| token.kind == Kind::Mark || token.is_any(&["the", "a", "an", "'s", "new", "current"]);
    let words = &words[words.iter().take_while(is_filler).count()..];
    let words = &words[..words.len() - words.iter().rev().take_while(is_filler).count()];
    let first = words.first()?;
    let text = spell(words);
    // Only the capital that starts a sentence is dropped.
    Some(if is_ordinary(&first.lower) { first.lower.to_string() + &text[first.text.len()..] } else { text })
}

/// `Tomas Berg, our designer,` is Tomas Berg.
fn without_apposition(sentence: &[Token], range: Range<usize>, names: &[Name]) -> Range<usize> {
    let opens_aside = |at: usize| at < range.end && sentence[at].is_any(&[",", "("]);
    let name = names.iter().find(|name| name.tokens.start == range.start && opens_aside(name.tokens.end));
    name.map_or(range.clone(), |name| name.tokens.clone())
}

fn is_only_article(tokens: &[Token]) -> bool {
    tokens.iter().all(|token| token.is_any(&["the"]))
}
