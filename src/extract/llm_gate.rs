//! The gate between an LLM and memory. A model may choose among a passage's words, and may not change what they say.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{
    digest::Standing,
    prose::{
        clauses,
        lexicon::Class,
        names, objects,
        search_terms::terms_of,
        tokens::{self, Kind, Token, spell},
    },
};
use crate::{
    formats::prose::{self, Role},
    model::{AssertedFact, Assertions, QuotedSentence},
};

/// The subject of what a speaker says of themselves.
pub(super) const SPEAKER: &str = "I";
const LONGEST: usize = 400;
const MOST: usize = 8;
const LONGEST_PREDICATE: usize = 6;
/// With one of these, a part of a sentence does not hold without the rest.
const LIMITING: [&str; 16] = [
    "not",
    "no",
    "never",
    "without",
    "neither",
    "nor",
    "nobody",
    "none",
    "except",
    "until",
    "only",
    "according",
    "false",
    "theory",
    "dream",
    "dreams",
];

/// What `passage` supports of a model's reply. Each quote grows to its whole sentence.
pub(crate) fn accept(passage: &str, mut reply: Assertions) -> Assertions {
    let sentences = sentences(passage, true);
    reply.facts.retain_mut(|fact| sentence_of(&sentences, &mut fact.quote) && supports_fact(fact).is_some());
    reply.leads.retain_mut(|lead| supports(&sentences, lead) && defined_name(&lead.sentence).is_some());
    reply.summary.retain_mut(|written| supports(&sentences, written));
    reply.questions.retain_mut(|QuotedSentence { quote, sentence }| {
        let is_question = is_line(sentence) && sentence.ends_with('?') && sentence_of(&sentences, quote);
        let (known, asked) = (terms_of(quote, ""), terms_of("", sentence));
        // It may put one word its own way, but no name or number.
        let is_new = |token: &Token| {
            (token.is_capitalised() && !token.word.is_closed() || token.kind == Kind::Number)
                && !quote.contains(token.text)
        };
        let shared = asked.iter().filter(|term| known.contains(term)).count();
        is_question
            && shared >= 2
            && shared + 1 >= asked.len()
            && !with_tokens(sentence, |tokens| tokens.iter().any(is_new))
    });
    let mut seen = FxHashSet::default();
    reply.facts.retain(|fact| {
        seen.len() < MOST && seen.insert([&fact.subject, &fact.predicate, &fact.object].map(|part| part.to_lowercase()))
    });
    for written in [&mut reply.leads, &mut reply.summary, &mut reply.questions] {
        written.dedup();
        written.truncate(MOST);
    }
    reply
}

/// Whether a sentence of an answer rests on `passage`. Any sentence of it will do, since the quote is shown whole.
pub(crate) fn accept_sentence(passage: &str, written: &mut QuotedSentence) -> bool {
    supports(&sentences(passage, false), written)
}

/// With `only_stated`, those that their author states: no question, condition, wish, task, quotation or code.
fn sentences(passage: &str, only_stated: bool) -> Vec<&str> {
    let is_framed = |token: &Token| {
        token.is(Class::Reporting) && !token.word.is(Class::Common)
            || token.is_any(&["would", "could", "should", "might", "may", "will", "\"", "“"]) && token.text != "May"
    };
    let mut found = Vec::new();
    for block in
        prose::blocks(passage, 0).iter().filter(|block| !only_stated || (!block.is_quoted && block.role == Role::Text))
    {
        for line in tokens::lines(&tokens::tokenise(passage, block), true) {
            let wanted = tokens::sentences(&line).filter(|sentence| {
                !only_stated || (clauses::is_assertion(sentence) && !sentence.iter().any(is_framed))
            });
            found.extend(wanted.map(|sentence| &passage[tokens::extent(passage, sentence)]));
        }
    }
    found.retain(|sentence| sentence.len() <= 2 * LONGEST);
    found
}

fn sentence_of(sentences: &[&str], quote: &mut String) -> bool {
    let wanted = with_tokens(quote, words);
    let has_it = |sentence: &&&str| {
        wanted.len() > 1 && with_tokens(sentence, words).windows(wanted.len()).any(|run| run == wanted)
    };
    sentences.iter().find(has_it).map(|sentence| *quote = (*sentence).to_owned()).is_some()
}

/// Dropping a word can turn a sentence round, so a model's sentence stands only if it is its quote without some asides.
/// Any other is replaced by the quote.
fn supports(sentences: &[&str], written: &mut QuotedSentence) -> bool {
    if !sentence_of(sentences, &mut written.quote) {
        return false;
    }
    let own = with_tokens(&written.sentence, words);
    written.sentence = with_tokens(&written.quote, |tokens| {
        let parts: Vec<&[Token]> =
            tokens.split(|token| token.is_any(&[",", "(", ")", "—"])).filter(|part| !words(part).is_empty()).collect();
        let is_aside = |at: usize| {
            let (part, next) = (parts[at], parts.get(at + 1).map(|next| &next[0]));
            let opens = at == 0 && (part[0].is(Class::Preposition) || part[0].is(Class::Opener));
            let interrupts = at > 0
                && next.is_some_and(|next| {
                    next.word.is_verb()
                        || next.is(Class::Auxiliary)
                        || parts[at - 1].last().is_some_and(|last| last.is(Class::Auxiliary))
                });
            (opens || interrupts)
                && !part
                    .iter()
                    .any(|token| token.is_any(&LIMITING) || token.is(Class::Hedge) || token.is(Class::Conjunction))
        };
        let (mut rest, mut kept) = (&own[..], Vec::new());
        for (at, part) in parts.iter().enumerate() {
            match rest.strip_prefix(&words(part)[..]) {
                Some(after) => {
                    rest = after;
                    kept.push(spell(part));
                }
                None if is_aside(at) => {}
                None => return spell(tokens),
            }
        }
        if rest.is_empty() && !kept.is_empty() && kept.len() < parts.len() { kept.join(" ") } else { spell(tokens) }
    });
    true
}

/// The subject opens a clause, the object ends a phrase, and the predicate becomes all that stands between them.
fn supports_fact(fact: &mut AssertedFact) -> Option<()> {
    with_tokens(&fact.quote.clone(), |tokens| {
        let after = |start: usize, part: &str| -> Option<Range<usize>> {
            let (length, wanted) = with_tokens(part.trim_end_matches('.'), |own| (own.len().max(1), words(own)));
            (start..(tokens.len() + 1).saturating_sub(length))
                .map(|at| at..at + length)
                .find(|range| words(&tokens[range.clone()]) == wanted)
        };
        let subject = after(0, &fact.subject)?;
        let object = after(subject.end, &fact.object)?;
        let is_named = |token: &Token| token.is_capitalised() || matches!(token.kind, Kind::Link { .. });
        // Those that share the verb are passed over, and so is an aside.
        let shares = |token: &&Token| is_named(token) || token.is_any(&["and"]);
        let before = &tokens[..subject.start - tokens[..subject.start].iter().rev().take_while(shares).count()];
        let mut between = &tokens[subject.end..object.start];
        if between.first()?.is_any(&["and"]) {
            between = &between[between.iter().take_while(shares).count()..];
        }
        if between.first()?.is_any(&[",", "("]) {
            between = &between[between.iter().rposition(|token| token.is_any(&[",", ")"]))? + 1..];
        }

        let opens = before.last().is_none_or(|last| last.is_any(&[",", ":", ";"]))
            && (before.len() == subject.start || tokens[subject.start - 1].is_any(&["and", "the"]));
        let ends = objects::time_at(tokens, object.end).is_some()
            || tokens.get(object.end).is_none_or(|next| {
                next.kind == Kind::Mark
                    || next.is_any(&["and", "every", "each"])
                    || (next.is(Class::Preposition) && !next.is_any(&["of", "like"]))
            });
        let is_plain = |token: &Token| {
            token.kind == Kind::Word
                && !is_named(token)
                && !token.is(Class::Conjunction)
                && !token.is(Class::Pronoun)
                && token.lower != "'s"
        };
        let (offered, predicate) = (with_tokens(&fact.predicate.replace('_', " "), words), words(between));
        let is_same = !offered.is_empty() && offered.iter().all(|word| predicate.contains(word));
        let is_whole = opens
            && ends
            && between.len() <= LONGEST_PREDICATE
            && between.iter().all(is_plain)
            && !tokens.iter().any(|token| token.is_any(&LIMITING));
        let is_subject = spell(&tokens[subject.clone()]) == SPEAKER || is_one_name(&tokens[subject.clone()]);
        (is_same && is_whole && is_subject && tokens[object.clone()].iter().any(Token::has_content)).then(|| {
            (fact.subject, fact.predicate, fact.object) =
                (spell(&tokens[subject]), predicate.join(" "), spell(&tokens[object]))
        })
    })
}

fn is_one_name(tokens: &[Token]) -> bool {
    names::in_sentence(tokens).first().is_some_and(|name| name.tokens.len() == tokens.len() && !name.is_ordinary)
}

pub(super) fn is_name(text: &str) -> bool {
    with_tokens(text, is_one_name)
}

/// `Harbor` in `Harbor is the service that issues invoices`.
pub(super) fn defined_name(sentence: &str) -> Option<String> {
    with_tokens(sentence, |tokens| {
        let name = names::in_sentence(tokens).into_iter().next()?;
        let defines = name.tokens.start <= 1 && tokens.get(name.tokens.end)?.is_any(&["is", "was", "are"]);
        (defines && (!name.is_ordinary || name.standing > Standing::Passing)).then_some(name.spelling)
    })
}

fn with_tokens<T>(text: &str, read: impl FnOnce(&[Token]) -> T) -> T {
    let blocks = prose::blocks(text, 0);
    let tokens: Vec<Token> = blocks
        .iter()
        .flat_map(|block| tokens::tokenise(text, block))
        .filter(|token| token.kind != Kind::LineBreak)
        .collect();
    read(&tokens)
}

/// In lower case, without punctuation or markup.
fn words(tokens: &[Token]) -> Vec<String> {
    tokens.iter().filter(|token| token.kind != Kind::Mark).map(|token| token.lower.to_string()).collect()
}

fn is_line(text: &str) -> bool {
    (1..=LONGEST).contains(&text.len()) && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A fact is `subject|predicate|object`, and gives its predicate if it is accepted.
    fn predicate(passage: &str, fact: &str) -> Option<String> {
        let [subject, predicate, object] = fact.split('|').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        let facts = vec![AssertedFact { quote: passage.into(), subject, predicate, object }];
        accept(passage, Assertions { facts, ..Assertions::default() }).facts.pop().map(|fact| fact.predicate)
    }

    #[test]
    fn a_fact_says_what_its_sentence_says() {
        for (passage, fact, wanted) in [
            ("After the audit, Imani Roux took charge of billing.", "Imani Roux|took|billing", "took charge of"),
            (
                "Harbor, which Tomas built, keeps invoices in Postgres.",
                "Harbor|keeps invoices in|Postgres",
                "keeps invoices in",
            ),
            ("Vera Holm almost married Paul Stein.", "Vera Holm|married|Paul Stein", "almost married"),
            ("Omar Haddad co-founded Brightwell with his sister.", "Omar Haddad|co-founded|Brightwell", "co-founded"),
            ("Sara Kim and Ben Ortiz wrote the Falcon parser.", "Sara Kim|wrote|the Falcon parser", "wrote"),
            ("**Cobalt** sends alerts to [[Pager]] every hour.", "Cobalt|sends alerts to|Pager", "sends alerts to"),
        ] {
            assert_eq!(predicate(passage, fact).as_deref(), Some(wanted), "{passage}");
        }
    }

    #[test]
    fn an_invented_or_twisted_fact_is_refused() {
        for (passage, fact) in [
            ("Imani Roux leads billing.", "Imani Roux|left|billing"),
            ("Imani Roux leads billing.", "Imani Roux|leads|sales"),
            ("Imani Roux hired Tomas Berg.", "Tomas Berg|hired|Imani Roux"),
            ("Harbor, which Tomas built, keeps invoices in Postgres.", "Tomas|keeps invoices in|Postgres"),
            ("Relay does not use Redis.", "Relay|use|Redis"),
            ("Should Atlas use Kafka?", "Atlas|use|Kafka"),
            ("I think Tomas owns Quill.", "Tomas|owns|Quill"),
            ("Tomas hired Lena and Omar fired Kim.", "Tomas|fired|Kim"),
            ("Friends of Max Thal founded Orca Labs.", "Max Thal|founded|Orca Labs"),
            ("Greta Voss divorced Ivan Roth's cousin.", "Greta Voss|divorced|Ivan Roth"),
            ("Tara Weiss paid 5 million euros.", "Tara Weiss|paid|5"),
        ] {
            assert_eq!(predicate(passage, fact), None, "{passage}");
        }
    }

    #[test]
    fn a_sentence_may_drop_an_aside_and_nothing_else() {
        let shown = |passage: &str, sentence: &str| {
            let mut written = QuotedSentence { quote: passage.into(), sentence: sentence.into() };
            accept_sentence(passage, &mut written).then_some(written.sentence).unwrap()
        };
        assert_eq!(
            shown("For the record, Harbor, our oldest service, runs on Fly.", "Harbor runs on Fly."),
            "Harbor runs on Fly."
        );
        for (passage, sentence) in [
            ("Mira Sol was fired by Axel Dorn.", "Mira Sol fired Axel Dorn."),
            ("It is false that Dina Wolf stole the laptop.", "Dina Wolf stole the laptop."),
            ("Orion is not a database, it is a cache.", "Orion is a database, not a cache."),
            ("In theory, Relay scales.", "Relay scales."),
            ("Pavel eats anything, except rice.", "Pavel eats anything."),
        ] {
            assert_eq!(shown(passage, sentence), passage);
        }
    }
}
