//! Verb phrases, in the third person and without their negation, so that two ways to say one thing agree.

use std::ops::Range;

use super::{
    lexicon::{Class, Form, third_person},
    objects,
    tokens::{Kind, Token},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Person {
    First,
    Third,
}

#[derive(Clone, Default)]
pub(crate) struct Verb {
    /// With its preposition: `deploys with`, `is owned by`.
    pub predicate: String,
    pub end: usize,
    pub negated: bool,
    pub is_change: bool,
    pub is_present: bool,
    /// A form of `be` with no participle after it.
    pub is_copula: bool,
    pub is_naming: bool,
    /// `Ansible` in `moved from Ansible to`.
    pub replaces: Option<Range<usize>>,
}

/// Whether the predicate ends whatever tied its subject to its object.
pub(crate) fn is_leaving(predicate: &str) -> bool {
    matches!(predicate, "left" | "quit" | "resigned from" | "retired from")
}

impl Verb {
    pub(crate) fn implied_copula(end: usize) -> Self {
        Self { predicate: "is".into(), end, is_present: true, is_copula: true, ..Self::default() }
    }

    /// The verb phrase that starts at `start`, if it states something.
    pub(crate) fn at(tokens: &[Token], start: usize, person: Person) -> Option<Self> {
        let mut verb = Self { end: start, ..Self::default() };
        let first = verb.next_word(tokens)?;
        let is_present = if person == Person::First { Form::Base } else { Form::Third };
        match (&*first.lower, person) {
            ("am", Person::First) | ("is" | "are" | "'s", Person::Third) => verb.after_be(tokens, "is", person)?,
            ("was" | "were", _) => verb.after_be(tokens, "was", person)?,
            ("do", Person::First) | ("does", Person::Third) | ("did", _) => {
                let main =
                    verb.next_word(tokens).filter(|main| main.word.has_form(Form::Base) || main.lower == "have")?;
                verb.is_present = first.lower != "did";
                verb.main(
                    main,
                    if verb.is_present { third_person(&main.lower) } else { format!("did {}", main.lower) },
                )?;
            }
            ("have", Person::First) | ("has", Person::Third) | ("had", _) => {
                let mut perfect = verb.clone();
                match perfect.next_word(tokens) {
                    Some(next) if next.lower == "been" => {
                        verb = perfect;
                        verb.after_be(tokens, if first.lower == "had" { "had been" } else { "has been" }, person)?;
                    }
                    Some(next)
                        if next.word.has_form(Form::Participle)
                            && (!next.word.has_form(Form::Base)
                                || perfect.end > verb.end + 1
                                || person == Person::First)
                            || next.lower == "had" =>
                    {
                        verb = perfect;
                        let is_past_too = next.word.has_form(Form::Past) && !verb.negated;
                        verb.main(
                            next,
                            if is_past_too { next.lower.to_string() } else { format!("has {}", next.lower) },
                        )?;
                    }
                    Some(next) if next.is_any(&["to", "got", "gotta"]) || perfect.negated => return None,
                    _ => {
                        (verb.predicate, verb.is_present) =
                            (if first.lower == "had" { "had" } else { "has" }.into(), first.lower != "had")
                    }
                }
            }
            ("stopped" | "quit", _) if tokens.get(verb.end).is_some_and(|next| next.word.has_form(Form::Gerund)) => {
                let main = verb.next_word(tokens)?;
                (verb.negated, verb.is_change, verb.is_present) = (!verb.negated, true, true);
                verb.main(main, third_person(main.word.base))?;
            }
            // `Git not included` is a label.
            _ if start < verb.end - 1 && tokens[verb.end - 2].is_any(&["not"]) => return None,
            _ if first.word.has_form(Form::Past)
                && !(first.word.has_form(Form::Base) && person == Person::Third && first.lower != "found") =>
            {
                verb.main(first, first.lower.to_string())?
            }
            _ if first.word.has_form(is_present) => {
                verb.is_present = true;
                verb.main(first, third_person(first.word.base))?;
            }
            _ => return None,
        }
        verb.take_preposition(tokens, person)?;
        Some(verb)
    }

    /// `is`, `is no longer`, `has moved to`: what comes between an attribute and its value.
    pub(crate) fn giving_value(tokens: &[Token], start: usize) -> Option<Self> {
        let mut verb = Self { is_copula: false, ..Self::implied_copula(start) };
        let first = verb.next_word(tokens)?;
        let mut changed =
            if first.is_any(&["has", "was", "is"]) { verb.clone() } else { Self { end: verb.end - 1, ..verb.clone() } };
        if let Some(main) = changed.next_word(tokens).filter(|main| main.is_any(&["moved", "changed", "slipped"])) {
            (changed.predicate, changed.is_change) = (main.lower.to_string(), true);
            changed.take_preposition(tokens, Person::Third)?;
            return Some(changed).filter(|changed| changed.predicate.ends_with(" to"));
        }
        verb.skip_adverbs(tokens);
        verb.end += usize::from(tokens.get(verb.end)?.is_any(&["on", "called", "named"]));
        first.is_any(&["is", "are"]).then_some(verb)
    }

    fn skip_adverbs(&mut self, tokens: &[Token]) {
        while let Some(token) = tokens.get(self.end) {
            let next_is = |words: &[&str]| tokens.get(self.end + 1).is_some_and(|next| next.is_any(words));
            if token.is_any(&["no"]) && next_is(&["longer"]) {
                (self.negated, self.is_change, self.end) = (true, true, self.end + 1);
            } else if token.is_any(&["not", "never"]) && !next_is(&["only", "just"]) {
                self.negated = true;
            } else if !token.is(Class::Adverb) || token.is_any(&["only", "first", "once"]) && self.is_copula {
                return;
            }
            self.is_change |= token.is(Class::Change);
            self.end += 1;
        }
    }

    fn next_word<'t, 'a>(&mut self, tokens: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
        self.skip_adverbs(tokens);
        self.end += 1;
        tokens.get(self.end - 1).filter(|token| token.kind == Kind::Word && (!token.is_capitalised() || self.end == 1))
    }

    fn main(&mut self, token: &Token, predicate: String) -> Option<()> {
        self.is_change |= matches!(
            token.word.base,
            "move" | "switch" | "migrate" | "relocate" | "rename" | "change" | "rewrite" | "upgrade"
        ) && !self.is_present;
        (self.predicate, self.is_naming) = (predicate, token.is(Class::Naming));
        (!token.is(Class::Reporting)).then_some(())
    }

    fn after_be(&mut self, tokens: &[Token], be: &str, person: Person) -> Option<()> {
        (self.is_present, self.is_copula) = (be == "is", true);
        self.skip_adverbs(tokens);
        let (next, after) = (tokens.get(self.end)?, tokens.get(self.end + 1));
        let is_participle = next.word.has_form(Form::Participle) && !next.word.has_form(Form::Base)
            || next.is_any(&["born", "run", "set"])
            || next.lower.ends_with("ed") && next.kind == Kind::Word;
        let is_verbal = (is_participle || next.word.has_form(Form::Gerund)) && !next.is_capitalised();
        let takes_preposition = after.is_some_and(|after| after.is(Class::Preposition))
            && next.kind == Kind::Word
            && next.has_content()
            && !next.is_capitalised();
        if (person == Person::First && next.is(Class::Feeling) && !next.is_any(&["interested"]))
            || next.is_any(&["going", "supposed", "meant", "about", "likely", "being"])
        {
            return None;
        }
        // `Harbor is deprecated` has nothing else to be its object.
        let has_object = after
            .is_some_and(|after| after.kind != Kind::Mark && !after.is(Class::Conjunction) && !after.is(Class::Adverb))
            && objects::time_at(tokens, self.end + 1).is_none_or(|_| takes_preposition);
        if (is_verbal && has_object) || takes_preposition || next.is_any(&["due"]) {
            let is_present = std::mem::replace(&mut self.is_present, false);
            self.main(next, format!("{be} {}", next.lower))?;
            (self.end, self.is_copula, self.is_present) = (self.end + 1, false, is_present);
        } else {
            self.predicate = be.into();
        }
        Some(())
    }

    fn take_preposition(&mut self, tokens: &[Token], person: Person) -> Option<()> {
        let is_at = |at: usize, words: &[&str]| tokens.get(at).is_some_and(|token| token.is_any(words));
        if self.is_change
            && is_at(self.end, &["from"])
            && let Some(to) = (self.end + 2..self.end + 7).find(|&at| is_at(at, &["to"]))
        {
            (self.replaces, self.end) = (Some(self.end + 1..to), to);
        }
        if self.predicate == "used" && is_at(self.end, &["to"]) {
            return None;
        }
        let is_new_job = ["a", "new", "job"].iter().zip(self.end..).all(|(word, at)| is_at(at, &[word]))
            && is_at(self.end + 3, &["at"]);
        if is_new_job && matches!(&*self.predicate, "started" | "got" | "took" | "landed") {
            (self.predicate, self.end, self.is_change) = ("started working".into(), self.end + 3, true);
        } else if self.predicate == "started" && is_at(self.end, &["working"]) {
            (self.predicate, self.end, self.is_change) = ("started working".into(), self.end + 1, true);
        }
        // `up to`, `back from`: a particle, then a preposition.
        for _ in 0..2 {
            let Some(token) = tokens.get(self.end).filter(|token| token.is(Class::Preposition)) else { break };
            let next = tokens.get(self.end + 1)?;
            let is_infinitive = token.lower == "to"
                && (next.word.has_form(Form::Base) || next.is_any(&["be", "have", "do"]))
                && !next.is_capitalised();
            if is_infinitive
                || (self.predicate == "has" || token.is_any(&["over", "about", "around"]) && next.kind == Kind::Number)
            {
                break;
            }
            self.predicate = format!("{} {}", self.predicate, token.lower);
            (self.end, self.is_copula) = (self.end + 1, false);
        }
        let words: Vec<&str> = self.predicate.split(' ').collect();
        let is_chatter = matches!(
            words[..],
            ["gets" | "finds" | "keeps" | "was"]
                | ["is" | "has", .., "staying" | "keeping"]
                | ["is" | "was", "with" | "in" | "like" | "about" | "up" | "down" | "off" | "out" | "back", ..]
        );
        (person == Person::Third || !is_chatter).then_some(())
    }
}
