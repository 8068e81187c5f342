//! The gate between an LLM and memory. A model may choose and rearrange a passage's words, and may add none.

use rustc_hash::FxHashSet;

use super::{
    clauses,
    digest::Standing,
    lexicon::Class,
    lookup::terms_of,
    names,
    tokens::{self, Kind, Token, spell},
};
use crate::{
    formats::{
        prose::{self, Role},
        terms,
    },
    model::{AssertedFact, Assertions, Written},
};

/// The subject of what a speaker says of themselves.
pub(super) const SPEAKER: &str = "I";
const LONGEST: usize = 400;
const MOST: usize = 8;
const NEGATIONS: [&str; 9] = ["not", "no", "never", "without", "neither", "nor", "nobody", "none", "cannot"];

/// What `passage` supports of a model's reply. Each quote grows to its whole sentence.
pub fn accept(passage: &str, mut reply: Assertions) -> Assertions {
    let sentences = asserted_sentences(passage);
    reply.facts.retain_mut(|fact| sentence_of(&sentences, &mut fact.quote) && supports_fact(fact));
    reply.leads.retain_mut(|lead| supports(&sentences, lead) && defined_name(&lead.sentence).is_some());
    reply.summary.retain_mut(|written| supports(&sentences, written));
    reply.questions.retain_mut(|written| {
        let known =
            if sentence_of(&sentences, &mut written.quote) { terms_of(&written.quote, "") } else { Default::default() };
        let asked = terms_of("", &written.sentence);
        is_line(&written.sentence)
            && written.sentence.ends_with('?')
            && asked.len() >= 2
            && asked.iter().all(|term| known.contains(term))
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

/// Whether a sentence of an answer rests on `passage`. Its quote then grows to a whole sentence.
pub fn accept_sentence(passage: &str, written: &mut Written) -> bool {
    supports(&asserted_sentences(passage), written)
}

/// The sentences that their author states: no question, condition, wish, task, quotation or code.
fn asserted_sentences(passage: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for block in prose::blocks(passage, 0).iter().filter(|block| !block.is_quoted && block.role == Role::Text) {
        for line in tokens::lines(&tokens::tokenise(passage, block), true) {
            let is_framed = |token: &Token| {
                token.is(Class::Reporting) && !token.word.is(Class::Common)
                    || token.is_any(&["would", "could", "should", "might", "may", "will", "\"", "“"])
            };
            let stated = tokens::sentences(&line)
                .filter(|sentence| clauses::is_assertion(sentence) && !sentence.iter().any(is_framed));
            found
                .extend(stated.filter_map(|sentence| passage.get(sentence[0].range.start..sentence.last()?.range.end)));
        }
    }
    found.retain(|sentence| sentence.len() <= 2 * LONGEST);
    found
}

fn sentence_of(sentences: &[&str], quote: &mut String) -> bool {
    let wanted = quote.trim().trim_end_matches('.');
    let found = sentences.iter().find(|sentence| wanted.contains(' ') && sentence.contains(wanted));
    found.map(|sentence| *quote = (*sentence).to_owned()).is_some()
}

/// Its words that mean something are the quote's, in the quote's order, and it denies what the quote does.
fn supports(sentences: &[&str], written: &mut Written) -> bool {
    if !is_line(&written.sentence) || !sentence_of(sentences, &mut written.quote) {
        return false;
    }
    let (own, quoted) = (meaningful(&written.sentence), meaningful(&written.quote));
    let mut rest = quoted.iter();
    own.len() >= 2
        && own.iter().all(|word| rest.any(|other| other == word))
        && negations(&written.sentence) == negations(&written.quote)
}

/// The subject, the predicate's words and the object stand in the quote in that order, with no other name or clause
/// between the last two.
fn supports_fact(fact: &mut AssertedFact) -> bool {
    let parts = [&mut fact.subject, &mut fact.predicate, &mut fact.object];
    parts.into_iter().for_each(|part| *part = part.trim().trim_end_matches('.').to_owned());
    fact.predicate = fact.predicate.to_lowercase().replace('_', " ");
    let is_phrase = (1..=5).contains(&fact.predicate.split_whitespace().count())
        && fact.predicate.chars().all(|c| c.is_alphabetic() || c == ' ');
    if !is_phrase
        || !is_line(&fact.object)
        || negations(&fact.quote) > 0
        || !(fact.subject == SPEAKER || is_name(&fact.subject))
    {
        return false;
    }
    with_tokens(&fact.quote, |tokens| {
        let after = |start: usize, part: &str| {
            let length = with_tokens(part, |own| own.len()).max(1);
            (start..(tokens.len() + 1).saturating_sub(length))
                .find(|&at| spell(&tokens[at..at + length]) == part)
                .map(|at| at..at + length)
        };
        let Some(subject) = after(0, &fact.subject) else { return false };
        let Some(object) = after(subject.end, &fact.object) else { return false };
        let mut between = &tokens[subject.end..object.start];
        // `Harbor, which Imani built, stores` goes on after its aside.
        if let Some(comma) =
            between.iter().rposition(|token| token.is_any(&[",", ")"])).filter(|_| between[0].is_any(&[",", "("]))
        {
            between = &between[comma + 1..];
        }
        let is_whole = |part: &std::ops::Range<usize>| {
            [part.start.wrapping_sub(1), part.end]
                .iter()
                .all(|&at| tokens.get(at).is_none_or(|next| !next.is_capitalised() || next.word.is_closed()))
        };
        let is_other = |token: &Token| {
            token.is_capitalised()
                || token.is(Class::Conjunction)
                || token.is_any(&[","])
                || token.is_any(&[";", "'s", "he", "she", "they", "we", "it"])
                || matches!(token.kind, Kind::Link { .. })
        };
        let mut rest = between.iter();
        is_whole(&subject)
            && is_whole(&object)
            && tokens[object].iter().any(Token::has_content)
            && !between.iter().any(is_other)
            && fact.predicate.split_whitespace().all(|word| rest.any(|token| token.lower == word))
            && !rest.any(Token::has_content)
            && between
                .iter()
                .filter(|token| token.word.is_verb() || token.is_any(&["is", "are", "was", "has"]))
                .take(1)
                .any(|verb| fact.predicate.split(' ').any(|word| verb.lower == word))
    })
}

pub(super) fn is_name(text: &str) -> bool {
    with_tokens(text, |tokens| {
        names::in_sentence(tokens).first().is_some_and(|name| name.tokens.len() == tokens.len() && !name.is_ordinary)
    })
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

fn meaningful(text: &str) -> Vec<u32> {
    let mut words = Vec::new();
    terms::each(text, |term, kind| words.extend((kind == terms::Kind::Word).then(|| terms::hash(term))));
    words
}

fn negations(text: &str) -> usize {
    with_tokens(text, |tokens| tokens.iter().filter(|token| token.is_any(&NEGATIONS)).count())
}

fn is_line(text: &str) -> bool {
    (1..=LONGEST).contains(&text.len()) && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSAGE: &str = "After the audit, Imani Roux quietly took charge of billing. Harbor, which Tomas built, keeps invoices in Postgres. \
    Relay does not use Redis. Should Atlas use Kafka? I think Ben owns Quill. Ana hired Lena and Omar fired Kim.";

    fn accepts(quote: &str, subject: &str, predicate: &str, object: &str) -> bool {
        let facts = vec![AssertedFact {
            quote: quote.into(),
            subject: subject.into(),
            predicate: predicate.into(),
            object: object.into(),
        }];
        accept(PASSAGE, Assertions { facts, ..Assertions::default() }).count() == 1
    }

    #[test]
    fn a_fact_must_be_what_its_sentence_says() {
        assert!(accepts("took charge of billing", "Imani Roux", "took charge of", "billing"));
        assert!(accepts("Harbor, which", "Harbor", "keeps invoices in", "Postgres"));
        for (quote, subject, predicate, object) in [
            ("Imani Roux leads billing", "Imani Roux", "leads", "billing"),
            ("took charge of billing", "Imani Roux", "resigned from", "billing"),
            ("took charge of billing", "Imani Roux", "took", "billing"),
            ("took charge of billing", "Imani Roux", "took charge of", "sales"),
            ("took charge of billing", "billing", "took charge of", "Imani Roux"),
            ("Harbor, which", "Tomas", "keeps invoices in", "Postgres"),
            ("use Redis", "Relay", "use", "Redis"),
            ("Atlas use Kafka", "Atlas", "use", "Kafka"),
            ("Ben owns Quill", "Ben", "owns", "Quill"),
            ("Ana hired Lena", "Ana", "fired", "Kim"),
        ] {
            assert!(!accepts(quote, subject, predicate, object), "{subject} {predicate} {object}");
        }
    }

    #[test]
    fn a_sentence_may_drop_words_but_not_add_swap_or_deny_them() {
        let accepts = |quote: &str, sentence: &str| {
            accept_sentence(PASSAGE, &mut Written { quote: quote.into(), sentence: sentence.into() })
        };
        assert!(accepts("took charge", "Imani Roux took charge of billing."));
        assert!(!accepts("took charge", "Imani Roux took charge of billing in 2020."));
        assert!(!accepts("Ana hired", "Lena hired Ana."));
        assert!(!accepts("use Redis", "Relay uses Redis."));
    }
}
