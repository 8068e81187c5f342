//! The gate between an LLM and memory. A model may choose among a passage's words, and may not change what they say.

use std::ops::Range;

use jiff::civil::date;
use rustc_hash::FxHashSet;

use super::{
    digest::Standing,
    prose::{
        guards,
        lexicon::{Class, third_person},
        names,
        search_terms::terms_of,
        tokens::{self, Kind, Token, spell},
    },
};
use crate::{
    formats::{
        periods,
        prose::{self, Role},
    },
    model::{AssertedFact, Assertions, QuotedSentence},
};

/// The subject of what a speaker says of themselves.
pub(super) const SPEAKER: &str = "I";
const LONGEST: usize = 400;
const MOST: usize = 8;
const LONGEST_PREDICATE: usize = 6;
/// As a subject, one of these may stand for an earlier name.
const PRONOUNS: [&str; 4] = ["he", "she", "it", "they"];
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
    reply.facts.retain_mut(|fact| supports_fact(&sentences, fact));
    reply.leads.retain_mut(|lead| supports(&sentences, lead) && defined_name(&lead.sentence).is_some());
    reply.summary.retain_mut(|written| supports(&sentences, written));
    reply.questions.retain_mut(|QuotedSentence { quote, sentence }| {
        let is_question = is_line(sentence) && sentence.ends_with('?') && sentence_of(&sentences, quote).is_some();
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
            let wanted = tokens::sentences(&line)
                .filter(|sentence| !only_stated || (guards::is_assertion(sentence) && !sentence.iter().any(is_framed)));
            found.extend(wanted.map(|sentence| &passage[tokens::extent(passage, sentence)]));
        }
    }
    found.retain(|sentence| sentence.len() <= 2 * LONGEST);
    found
}

/// Grows `quote` to the first sentence that has its words, and gives that sentence's index.
fn sentence_of(sentences: &[&str], quote: &mut String) -> Option<usize> {
    let wanted = with_tokens(quote, words);
    let has_it = |sentence: &&str| {
        wanted.len() > 1 && with_tokens(sentence, words).windows(wanted.len()).any(|run| run == wanted)
    };
    let index = sentences.iter().position(has_it)?;
    *quote = sentences[index].to_owned();
    Some(index)
}

/// Dropping a word can turn a sentence round, so a model's sentence stands only if it is its quote without some asides.
/// Any other is replaced by the quote.
fn supports(sentences: &[&str], written: &mut QuotedSentence) -> bool {
    if sentence_of(sentences, &mut written.quote).is_none() {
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

/// Whether one of the sentences states the fact. If so, the fact is rewritten in that sentence's words.
fn supports_fact(sentences: &[&str], fact: &mut AssertedFact) -> bool {
    let Some(index) = sentence_of(sentences, &mut fact.quote) else { return false };
    let stated = with_tokens(sentences[index], |tokens| {
        let named = named_subject(tokens, &fact.subject);
        let resolved = (0..tokens.len()).filter(|&at| is_pronoun(&tokens[at])).filter_map(|at| {
            let name = earlier_name(&sentences[..index], &tokens[..at], &fact.subject)?;
            Some((at..at + 1, name))
        });
        named.into_iter().chain(resolved).find_map(|(range, subject)| {
            let (predicate, object) = said_of(tokens, range, fact)?;
            Some(AssertedFact { quote: fact.quote.clone(), subject, predicate, object })
        })
    });
    let Some(stated) = stated else { return false };
    *fact = stated;
    true
}

/// Finds `subject` in a sentence as a name or as the speaker, and gives its place and its spelling.
fn named_subject(tokens: &[Token], subject: &str) -> Option<(Range<usize>, String)> {
    let range = find(tokens, 0, subject)?;
    let spelling = spell(&tokens[range.clone()]);
    (spelling == SPEAKER || is_one_name(&tokens[range.clone()])).then_some((range, spelling))
}

/// `IT` is no pronoun.
fn is_pronoun(token: &Token) -> bool {
    token.is(Class::Pronoun) && token.is_any(&PRONOUNS)
}

/// Gives the spelling of `name`, if it is a whole name in the words `before` a pronoun or in an `earlier` sentence.
fn earlier_name(earlier: &[&str], before: &[Token], name: &str) -> Option<String> {
    let wanted = with_tokens(name, words);
    let spelling_in = |tokens: &[Token]| {
        names::in_sentence(tokens).into_iter().find_map(|found| {
            // After `Ivan's cousin`, `he` is hardly Ivan.
            let is_owner = tokens.get(found.tokens.end).is_some_and(|next| next.is_any(&["'s"]));
            let own = &tokens[found.tokens];
            (!is_owner && words(own) == wanted && is_one_name(own)).then(|| spell(own))
        })
    };
    spelling_in(before).or_else(|| earlier.iter().find_map(|sentence| with_tokens(sentence, spelling_in)))
}

/// Finds the words of `part` in a sentence, from `start` on.
fn find(tokens: &[Token], start: usize, part: &str) -> Option<Range<usize>> {
    let width = |token: &Token| words_in(token).count();
    let (length, wanted) =
        with_tokens(part.trim_end_matches('.'), |own| (own.iter().map(width).sum::<usize>(), words(own)));
    (start..tokens.len()).find_map(|at| {
        let mut covered = 0;
        let last = tokens[at..].iter().position(|token| {
            covered += width(token);
            covered >= length
        })?;
        let range = at..at + last + 1;
        (words(&tokens[range.clone()]) == wanted).then_some(range)
    })
}

/// Gives the predicate and the object that a sentence has for `subject`, if they are the ones `offered`.
/// The subject opens a clause, the object ends a phrase, and the predicate becomes all that stands between them.
fn said_of(tokens: &[Token], subject: Range<usize>, offered: &AssertedFact) -> Option<(String, String)> {
    let object = find(tokens, subject.end, &offered.object)?;
    let predicate = predicate_between(tokens, &subject, object.start)?;
    let offered_words = with_tokens(&offered.predicate.replace('_', " "), words);
    let is_same = !offered_words.is_empty() && offered_words.iter().all(|word| predicate.contains(word));
    let predicate = predicate.join(" ");

    let limits = tokens.iter().filter(|token| token.is_any(&LIMITING)).count();
    let rest = &tokens[object.end..];
    let is_whole = if denied_predicate(&predicate).is_some() {
        // `Relay does not use Redis for sessions` denies nothing less, so no word of the clause may be left out.
        let fills_clause = subject.start == 0 && !tokens[subject.end].is_any(&["and"]) && ends_clause(rest);
        let offers_denial = offered_words.iter().any(|word| LIMITING.contains(&word.as_str()));
        limits == 1 && fills_clause && offers_denial
    } else {
        limits == 0 && opens_clause(&tokens[..subject.start]) && ends_phrase(rest)
    };
    let object = &tokens[object];
    (is_same && is_whole && object.iter().any(Token::has_content)).then(|| (predicate, spell(object)))
}

/// Gives the words from a subject to its object, if they are a plain verb phrase.
/// Those that share the verb are passed over, and so is an aside.
fn predicate_between(tokens: &[Token], subject: &Range<usize>, object_start: usize) -> Option<Vec<String>> {
    let mut between = &tokens[subject.end..object_start];
    if between.first()?.is_any(&["and"]) {
        between = &between[between.iter().take_while(|token| shares_verb(token)).count()..];
    }
    if between.first()?.is_any(&[",", "("]) {
        between = &between[between.iter().rposition(|token| token.is_any(&[",", ")"]))? + 1..];
    }
    let mut predicate = Vec::new();
    if is_short_for_is(&tokens[subject.start..]) {
        predicate.push("is".to_owned());
        between = between.get(1..)?;
    }
    let is_plain = |token: &Token| {
        token.kind == Kind::Word
            && !is_named(token)
            && !token.is(Class::Conjunction)
            && !token.is(Class::Pronoun)
            && token.lower != "'s"
    };
    predicate.extend(words(between));
    (predicate.len() <= LONGEST_PREDICATE && between.iter().all(is_plain)).then_some(predicate)
}

/// Whether a clause starts like `She's a nurse` or `He's not in Oslo`. In `She's left`, the verb may be `has`.
fn is_short_for_is(clause: &[Token]) -> bool {
    let [subject, verb, rest @ ..] = clause else { return false };
    let fits_is =
        |next: &Token| next.is(Class::Determiner) || next.is(Class::Preposition) || next.lower.ends_with("ing");
    let next = rest.iter().find(|token| !token.is_any(&["not"]));
    is_pronoun(subject) && verb.is_any(&["'s"]) && next.is_some_and(fits_is)
}

/// Gives what a predicate denies: `uses` for `does not use`, and `is hosted on` for `is no longer hosted on`.
/// It is `None` if there is no plain denial. `Does not always use` and `can not use` deny something else.
pub(super) fn denied_predicate(predicate: &str) -> Option<String> {
    with_tokens(predicate, |tokens| {
        if tokens.iter().any(|token| token.is(Class::Adverb)) {
            return None;
        }
        let all: Vec<&str> = predicate.split(' ').collect();
        let at = all.iter().position(|word| matches!(*word, "not" | "never" | "no"))?;
        let after = match &all[at..] {
            ["no", "longer", after @ ..] | ["not" | "never", after @ ..] => after,
            _ => return None,
        };
        let (verb, rest) = match (&all[..at], all[at], after) {
            (["am" | "is" | "are"], _, _) => ("is".to_owned(), after),
            (["was" | "were"], "not" | "never", _) => ("was".to_owned(), after),
            (["has" | "have"], "not" | "never", [_, ..]) => ("has".to_owned(), after),
            (["did"], "not", [_, ..]) => ("did".to_owned(), after),
            (["do" | "does"], "not", [verb, rest @ ..]) => (third_person(verb), rest),
            ([], "never", [verb, rest @ ..]) => ((*verb).to_owned(), rest),
            // In the past tense, `no longer lived in` would come out as `never lived in`.
            ([], "no", [verb, rest @ ..]) if verb.ends_with('s') => ((*verb).to_owned(), rest),
            _ => return None,
        };
        Some([&[verb.as_str()], rest].concat().join(" "))
    })
}

fn is_named(token: &Token) -> bool {
    token.is_capitalised() || matches!(token.kind, Kind::Link { .. })
}

/// Whether it may be part of a list of subjects, as in `Sara and Ben wrote`.
fn shares_verb(token: &Token) -> bool {
    is_named(token) || token.is_any(&["and"])
}

/// Whether a subject that comes after these words opens a clause.
fn opens_clause(before: &[Token]) -> bool {
    let sharing = before.iter().rev().take_while(|token| shares_verb(token)).count();
    let is_after_break = before[..before.len() - sharing].last().is_none_or(|last| last.is_any(&[",", ":", ";"]));
    is_after_break && (sharing == 0 || before[before.len() - 1].is_any(&["and", "the"]))
}

/// Whether an object that is followed by `rest` ends a phrase.
fn ends_phrase(rest: &[Token]) -> bool {
    let Some(next) = rest.first() else { return true };
    next.kind == Kind::Mark
        || next.is_any(&["and", "every", "each"])
        || (next.is(Class::Preposition) && !next.is_any(&["of", "like"]))
        || starts_with_time(rest)
}

/// Whether an object that is followed by `rest` ends its clause.
fn ends_clause(rest: &[Token]) -> bool {
    match rest {
        [next, ..] if next.is_any(&[";"]) => true,
        [comma, next, ..] if comma.is_any(&[","]) && next.is_any(&["but", "so"]) => true,
        _ => rest.iter().all(|token| token.is_any(&[".", "!", "anymore"])),
    }
}

/// Whether the words start with a time that has no preposition, such as `last week` or `two days ago`.
fn starts_with_time(tokens: &[Token]) -> bool {
    const LONGEST_TIME: usize = 5;
    let any_day = date(2000, 1, 1);
    let names_time = |words: &[Token]| periods::named_in(&spell(words), any_day).is_some();
    // A time that is still there without the first word starts later.
    (1..=tokens.len().min(LONGEST_TIME)).any(|end| names_time(&tokens[..end]) && !names_time(&tokens[1..end]))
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
    tokens.iter().filter(|token| token.kind != Kind::Mark).flat_map(words_in).map(str::to_owned).collect()
}

/// A link is one token, and may have several words.
fn words_in<'t>(token: &'t Token) -> impl Iterator<Item = &'t str> {
    token.lower.split(' ')
}

fn is_line(text: &str) -> bool {
    (1..=LONGEST).contains(&text.len()) && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers a fact, written as `subject|predicate|object`, and gives it in the same form if it is accepted.
    fn accepted(passage: &str, quote: &str, fact: &str) -> Option<String> {
        let [subject, predicate, object] = fact.split('|').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        let facts = vec![AssertedFact { quote: quote.into(), subject, predicate, object }];
        let kept = accept(passage, Assertions { facts, ..Assertions::default() });
        assert_eq!(accept(passage, kept.clone()), kept, "a recorded reading passes the gate again");
        kept.facts.first().map(|fact| format!("{}|{}|{}", fact.subject, fact.predicate, fact.object))
    }

    fn predicate(passage: &str, fact: &str) -> Option<String> {
        accepted(passage, passage, fact)?.split('|').nth(1).map(str::to_owned)
    }

    /// Offers a fact that quotes the part of `passage` between bars.
    fn resolved(passage: &str, fact: &str) -> Option<String> {
        accepted(&passage.replace('|', ""), passage.split('|').nth(1).unwrap(), fact)
    }

    #[test]
    fn a_pronoun_may_stand_for_an_earlier_name() {
        for (passage, fact) in [
            ("I met Imani Roux at the fair. |She leads billing.|", "Imani Roux|leads|billing"),
            ("We run Harbor. The team is small. |It keeps invoices in Postgres.|", "Harbor|keeps invoices in|Postgres"),
            ("Tomas called. |After the audit, he took charge of sales.|", "Tomas|took charge of|sales"),
            ("|Imani Roux joined the team, and she leads billing.|", "Imani Roux|leads|billing"),
            ("I met [[Imani Roux]] at the fair. |She's a nurse.|", "Imani Roux|is|a nurse"),
            ("We signed with Orca Labs. |They make sensors.|", "Orca Labs|make|sensors"),
            ("I met Imani Roux. |She doesn't eat meat.|", "Imani Roux|does not eat|meat"),
        ] {
            assert_eq!(resolved(passage, fact).as_deref(), Some(fact), "{passage}");
        }
    }

    #[test]
    fn a_pronoun_lets_nothing_unsupported_through() {
        for (passage, fact) in [
            ("I met Imani Roux. |She leads billing.|", "Vera Holm|leads|billing"),
            ("I met Imani Roux. |She leads billing.|", "Roux|leads|billing"),
            ("I met Imani Roux. |She leads billing.|", "I|leads|billing"),
            ("I met Imani Roux. |She leads billing.|", "She|leads|billing"),
            ("I met Imani Roux. |She leads billing.|", "Imani Roux|owns|billing"),
            ("I met Imani Roux in sales. |She leads billing.|", "Imani Roux|leads|sales"),
            ("|She leads billing.| I met Imani Roux.", "Imani Roux|leads|billing"),
            ("|She hired Imani Roux.|", "Imani Roux|hired|Imani Roux"),
            ("I met Imani Roux. |Tomas leads billing.|", "Imani Roux|leads|billing"),
            ("I met Imani Roux. |Her sister leads billing.|", "Imani Roux|leads|billing"),
            ("I met Imani Roux. |We lead billing.|", "Imani Roux|lead|billing"),
            ("I met Imani Roux. |She probably leads billing.|", "Imani Roux|leads|billing"),
            ("I met Imani Roux. |I think she leads billing.|", "Imani Roux|leads|billing"),
            ("I met Imani Roux. |She does not lead billing.|", "Imani Roux|lead|billing"),
            ("I met Imani Roux. |She's fired Tomas.|", "Imani Roux|is fired|Tomas"),
            ("I met Ivan Roth's cousin. |He leads billing.|", "Ivan Roth|leads|billing"),
            ("Suppose we hire Imani Roux. |She leads billing.|", "Imani Roux|leads|billing"),
            ("We run Harbor. |IT owns the laptops.|", "Harbor|owns|the laptops"),
            ("We run Harbor. |The team behind it uses Nix.|", "Harbor|uses|Nix"),
        ] {
            assert_eq!(resolved(passage, fact), None, "{passage} {fact}");
        }
    }

    #[test]
    fn a_denial_is_kept() {
        for (passage, fact, denied) in [
            ("Tomas doesn't use Redis.", "Tomas|doesn't use|Redis", "uses"),
            ("Tomas does not use Redis for sessions.", "Tomas|does not use|Redis for sessions", "uses"),
            ("Harbor is no longer hosted on Fly.", "Harbor|is no longer hosted on|Fly", "is hosted on"),
            ("Tomas no longer works at Orca Labs.", "Tomas|no longer works at|Orca Labs", "works at"),
            ("Tomas never visited Lisbon, but he likes Porto.", "Tomas|never visited|Lisbon", "visited"),
            ("Tomas did not sign the lease.", "Tomas|did not sign|the lease", "did sign"),
            ("I don't drink coffee anymore.", "I|do not drink|coffee", "drinks"),
        ] {
            let predicate = predicate(passage, fact).expect(passage);
            assert_eq!(denied_predicate(&predicate).as_deref(), Some(denied), "{passage}");
        }
    }

    #[test]
    fn a_denial_is_never_added_dropped_or_widened() {
        for (passage, fact) in [
            ("Tomas does use Redis.", "Tomas|does not use|Redis"),
            ("Tomas never uses Redis.", "Tomas|uses|Redis"),
            ("Tomas uses Redis, not Kafka.", "Tomas|does not use|Redis"),
            ("Tomas does not use Redis.", "Tomas|does|not use Redis"),
            ("Tomas does not use Redis for sessions.", "Tomas|does not use|Redis"),
            ("On Sundays, Tomas does not drink coffee.", "Tomas|does not drink|coffee"),
            ("Tomas and Lena do not share an office.", "Tomas|do not share|an office"),
            ("Tomas does not always use Redis.", "Tomas|does not use|Redis"),
            ("Tomas does not only use Redis.", "Tomas|does not use|Redis"),
            ("Tomas is not never late.", "Tomas|is not|late"),
            ("Tomas does not eat fish, except cod.", "Tomas|does not eat|fish"),
            ("Tomas no longer lived in Oslo.", "Tomas|no longer lived in|Oslo"),
            ("Maybe Tomas does not use Redis.", "Tomas|does not use|Redis"),
        ] {
            assert_eq!(predicate(passage, fact), None, "{passage}");
        }
    }

    #[test]
    fn a_time_may_follow_the_object() {
        for time in ["yesterday", "last week", "last Friday", "this year", "two days ago", "a year ago", "in 2024"] {
            let passage = format!("Tomas joined Orca Labs {time}.");
            assert_eq!(predicate(&passage, "Tomas|joined|Orca Labs").as_deref(), Some("joined"), "{passage}");
        }
        assert_eq!(predicate("Tomas gave Lena this book yesterday.", "Tomas|gave|Lena"), None);
        assert_eq!(predicate("Tomas paid 5 million two days ago.", "Tomas|paid|5"), None);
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
            ("[[Imani Roux]] works at [[Orca Labs]].", "Imani Roux|works at|Orca Labs", "works at"),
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
