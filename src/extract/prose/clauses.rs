//! The grammar of statements in English: a subject, a verb phrase, and an object. What it does not fit yields nothing.

use std::ops::Range;

use super::{
    lexicon::{Class, Form, is_ordinary},
    names::Name,
    objects::{self, Complement},
    slots,
    statement::{Object, Statement, Subject},
    tokens::{Kind, Token, spell},
    verbs::{self, Person, Verb},
};
use crate::extract::digest::{Shape, Standing};

/// The statements of a sentence. `elided` is the subject that it may leave out: the speaker in `Lost my job`, and the
/// topic in `A book by Ana`, as a note's first lines put it.
pub(crate) fn statements(tokens: &[Token], names: &[Name], elided: Option<&Subject>) -> Vec<Statement> {
    if !is_assertion(tokens) {
        return Vec::new();
    }
    let sentence = Sentence { tokens, names };
    let (mut found, mut start) = (Vec::new(), 0);
    let is_correction =
        matches!(tokens, [label, colon, ..] if label.is_any(&["correction", "update"]) && colon.is_any(&[":"]));
    while start < tokens.len() {
        let opening = sentence.opening(start);
        let (mut said, end) = sentence
            .clause(opening.end)
            .or_else(|| sentence.without_subject(elided.filter(|_| start == 0)?, opening.end))
            .unwrap_or((Vec::new(), opening.end));
        for statement in &mut said {
            statement.is_change |= is_correction || opening.is_change;
            statement.time = statement.time.take().or(opening.time.clone());
        }
        found.extend(said);
        // Past a word that frames the rest, or a quotation mark, nothing is the writer's own statement.
        let frames = |token: &Token| {
            token.is(Class::Reporting)
                || token.is_any(&[
                    "\"", "“", ":", "(", "when", "whenever", "once", "until", "would", "could", "should", "might",
                    "will", "that",
                ])
        };
        let next =
            (end..tokens.len()).take_while(|&at| !frames(&tokens[at])).find(|&at| objects::parts_clauses(tokens, at));
        start = next.map_or(tokens.len(), |at| at + 1);
    }
    found
}

/// Whether a sentence could state something. Questions, conditions and templates can't.
pub(crate) fn is_assertion(tokens: &[Token]) -> bool {
    let is_task = tokens.first().is_some_and(|first| matches!(first.text, "TODO" | "LATER" | "DOING" | "NOW"));
    !is_task
        && !tokens.iter().any(|token| {
            token.is(Class::Hedge)
                || token.is_any(&["?", "？", "{", "<", "tbd", "tbc", "xxx"])
                || token.text.starts_with("masked-")
        })
}

struct Sentence<'t, 'a> {
    tokens: &'t [Token<'a>],
    names: &'t [Name],
}

/// The words before the subject.
struct Opening {
    end: usize,
    time: Option<String>,
    is_change: bool,
}

type Found = (Vec<Statement>, usize);

impl Sentence<'_, '_> {
    fn is_at(&self, at: usize, words: &[&str]) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_any(words))
    }

    fn name_at(&self, at: usize) -> Option<&Name> {
        self.names.iter().find(|name| name.tokens.start == at)
    }

    fn opening(&self, start: usize) -> Opening {
        let mut opening = Opening { end: start, time: None, is_change: false };
        while let Some(token) = self.tokens.get(opening.end) {
            let at = opening.end;
            let is_greeted = |name: &&Name| {
                at > start
                    && self.is_at(name.tokens.end, &[",", "!", "-"])
                    && self.is_at(name.tokens.end + 1, &["i", "my"])
            };
            opening.is_change |= token.is(Class::Change) || (at == 0 && token.is_any(&["actually"]));
            opening.end = if let Some(end) = objects::time_at(self.tokens, at) {
                opening.time = Some(spell(&self.tokens[at..end]));
                end
            } else if self.is_at(at + 1, &[":"])
                && token.is_any(&["correction", "update", "note", "decision", "fact", "fyi", "edit", "remember"])
            {
                at + 2
            } else if self.is_at(at, &["by"]) && self.is_at(at + 2, &["way"]) {
                at + 3
            } else if let Some(name) = self.name_at(at).filter(is_greeted) {
                name.tokens.end
            } else if (token.is(Class::Opener) && (token.lower != "no" || self.is_at(at + 1, &[",", "-"])))
                || token.is(Class::Adverb) && token.lower != "once"
                || (at > start && token.is_any(&[",", "-", "–", "—", ":"]))
            {
                at + 1
            } else {
                break;
            };
        }
        opening
    }

    fn clause(&self, at: usize) -> Option<Found> {
        let first = self.tokens.get(at)?;
        if let Some(found) = first.is_any(&["i", "we"]).then(|| self.change_made(at + 1)).flatten() {
            return Some(found);
        }
        if first.is_any(&["i"]) {
            return self.predicates(Subject::Speaker, Person::First, at + 1);
        }
        if first.is_any(&["my"]) {
            // `My sister Carla lives in Tucson` is about Carla.
            let relative = self.name_at(at + 2).filter(|_| self.tokens[at + 1].is(Class::Relation));
            return relative.map_or_else(|| self.attribute(Subject::Speaker, at + 1), |name| self.about(name));
        }
        let start = at + usize::from(first.is_any(&["the"]));
        let named = self.name_at(start).and_then(|name| self.about(name));
        named.or_else(|| self.attribute_of(start).filter(|_| start > at)).or_else(|| self.bare(at))
    }

    /// `moved Harbor from Heroku to Fly` and `raised the Harbor timeout to 60 seconds`, after `we`.
    fn change_made(&self, at: usize) -> Option<Found> {
        const CHANGING: [&str; 11] = [
            "moved",
            "migrated",
            "switched",
            "upgraded",
            "changed",
            "raised",
            "lowered",
            "increased",
            "reduced",
            "bumped",
            "pushed",
        ];
        let verb = (at..at + 3)
            .find(|&at| !self.is_at(at, &["have", "just", "finally"]))
            .filter(|&at| self.is_at(at, &CHANGING))?;
        let name = self.name_at(verb + 1 + usize::from(self.is_at(verb + 1, &["the"])))?;
        let start = name.tokens.end + usize::from(self.is_at(name.tokens.end, &["'s"]));
        let end = self.nouns_end(start).unwrap_or(start);
        let to = (end..end + 7)
            .find(|&at| self.is_at(at, &["to"]))
            .filter(|&to| to == end || (to > end + 1 && self.is_at(end, &["from"])))?;
        let complement = objects::read(self.tokens, to + 1)
            .filter(|complement| is_value(&self.tokens[complement.object.clone()]))?;
        let predicate = match end > start {
            true => spell(&self.tokens[start..end]).to_lowercase(),
            false if self.is_at(verb, &CHANGING[..4]) => format!("was {} to", self.tokens[verb].lower),
            false => return None,
        };
        let verb = Verb { predicate, is_change: true, replaces: (to > end).then(|| end + 1..to), ..Verb::default() };
        let mut said = self.statements(&Subject::Named(name.clone(), !name.is_ordinary), &verb, &complement);
        for statement in said.iter_mut().filter(|_| end > start) {
            (statement.shape, statement.slot) = (Shape::Attribute, Some(verb.predicate.clone()));
        }
        Some((said, complement.end))
    }

    fn without_subject(&self, subject: &Subject, at: usize) -> Option<Found> {
        if matches!(subject, Subject::Topic) {
            return self.definition().filter(|_| at == 0);
        }
        let (verb, next) = (self.tokens.get(at)?, self.tokens.get(at + 1)?);
        let is_past = verb.word.has_form(Form::Past) && !verb.word.has_form(Form::Base) && !verb.is(Class::Feeling);
        let has_object = next.is_any(&["a", "an", "my", "some", "up"])
            || verb.is_any(&["went", "moved"])
            || next.is_capitalised() && next.lower != "i";
        (is_past && has_object && !verb.is_any(&["got", "loved", "liked", "used"])
            || verb.is_any(&["got"]) && next.is_any(&["a", "my"]))
        .then(|| self.predicates(Subject::Speaker, Person::First, at))?
    }

    /// `Harbor deploys with Nix`, `Harbor's owner is Imani`, `Harbor launch date is 12 March`.
    fn about(&self, name: &Name) -> Option<Found> {
        let mut at = name.tokens.end;
        if self.is_at(at, &["'s"]) {
            return self.attribute(Subject::Named(name.clone(), !name.is_ordinary), at + 1);
        }
        for (open, close) in [("(", ")"), (",", ",")] {
            let is_aside = self.is_at(at, &[open])
                && (open == "(" || self.is_at(at + 1, &["a", "an", "the", "our", "my", "also", "aka"]));
            at = (at + 1..self.tokens.len())
                .find(|&end| is_aside && self.is_at(end, &[close]))
                .map_or(at, |end| end + 1);
        }
        // At the start of a sentence a capital shows nothing, but some verbs and a definition do.
        let shows_name =
            |verb: &Verb| verb.is_naming || (verb.is_copula && self.is_at(verb.end, &["a", "an", "the", "our", "my"]));
        let is_shown = name.standing > Standing::Passing
            || (!name.is_ordinary && Verb::at(self.tokens, at, Person::Third).is_some_and(|verb| shows_name(&verb)));
        self.predicates(Subject::Named(name.clone(), is_shown), Person::Third, at).or_else(|| {
            let found = self.attribute(Subject::Named(name.clone(), !name.is_ordinary), name.tokens.end)?;
            Some(found).filter(|(said, _)| said.iter().all(|statement| statement.slot.is_some()))
        })
    }

    /// `staging uses port 5433`: a singular noun with no article is being used as a name.
    fn bare(&self, at: usize) -> Option<Found> {
        let (token, verb) = (&self.tokens[at], Verb::at(self.tokens, at + 1, Person::Third)?);
        let is_candidate = matches!(token.kind, Kind::Word | Kind::Code)
            && !token.word.is_closed()
            && !self.is_at(at + 1, &["'s"])
            && !token.text.contains(' ')
            && token.text.starts_with(char::is_alphabetic);
        let is_shown = verb.is_naming
            && verb.is_present
            && token.kind == Kind::Word
            && (!is_ordinary(&token.lower) || token.is_any(&["staging", "production"]));
        let name = Name {
            tokens: at..at + 1,
            spelling: token.text.to_owned(),
            standing: Standing::Passing,
            is_ordinary: !is_shown,
        };
        self.predicates(Subject::Named(name, is_shown), Person::Third, at + 1).filter(|_| is_candidate)
    }

    fn definition(&self) -> Option<Found> {
        if self.is_at(0, &["it"]) || (self.is_at(0, &["this"]) && self.is_at(2, &["a", "an"])) {
            // In `It is good to rest`, `it` is nothing.
            let verb = Verb::at(self.tokens, 1, Person::Third)?;
            let is_about_topic = verb.is_naming || (verb.is_copula && self.is_at(verb.end, &["a", "an", "the"]));
            return self.predicates(Subject::Topic, Person::Third, 1).filter(|_| is_about_topic);
        }
        let verb = Verb::implied_copula(0);
        let complement = objects::read(self.tokens, 0).filter(|_| self.is_at(0, &["a", "an"]))?;
        // `A note is a file` is a sentence about something else.
        let phrase = self.tokens[complement.object.clone()]
            .iter()
            .take_while(|token| !token.is_any(&["that", "which", "who", "where", "i", "we"]));
        let has_verb = phrase.enumerate().any(|(at, token)| {
            token.is(Class::Auxiliary)
                || (token.word.has_form(Form::Third)
                    && self.tokens.get(at + 1).is_some_and(|next| next.is(Class::Determiner) || next.has_content()))
        });
        let mut said = self.statements(&Subject::Topic, &verb, &complement);
        said.iter_mut().for_each(|statement| statement.object.text.replace_range(..1, "a"));
        (!has_verb).then_some((said, complement.end))
    }

    /// One verb phrase, and more after `and`.
    fn predicates(&self, subject: Subject, person: Person, at: usize) -> Option<Found> {
        let verb = Verb::at(self.tokens, at, person)?;
        let mut complement = objects::read(self.tokens, verb.end)?;
        // `works at Initech as a tester` and `works at Initech in Oslo` agree.
        if let Some(name) = self.name_at(verb.end).filter(|name| {
            slots::of(&verb.predicate, &[&name.spelling]).is_some()
                && self.is_at(name.tokens.end, &["as", "in", "with", "for", "since"])
        }) {
            complement.object.end = complement.object.end.min(name.tokens.end);
        }
        let object = &self.tokens[complement.object.clone()];
        let is_passing_state = person == Person::First
            && verb.is_copula
            && !object[0].is_any(&["a", "an", "the"])
            && (object.iter().take(3).any(|token| token.is(Class::Feeling)) || object[0].word.is_closed());
        // Said to someone, or of something that was just shown, it does not stand alone.
        let leans = object.iter().any(|token| token.is_any(&["you", "your", "yours", "ya", "idea", "clue"]))
            && person == Person::First;
        if is_passing_state || leans || (verb.negated && object[0].is_any(&["to"])) && !verb.is_present {
            return None;
        }
        let mut found = (self.statements(&subject, &verb, &complement), complement.end);
        let and = complement.end + usize::from(self.is_at(complement.end, &[","]));
        // After `lets me show and`, the next verb is not the subject's.
        let is_nested =
            object.windows(2).any(|pair| pair[0].is_any(&["to", "me", "us"]) && pair[1].word.has_form(Form::Base))
                && verb.is_present;
        if let Some((more, end)) =
            (self.is_at(and, &["and"]) && !is_nested).then(|| self.predicates(subject, person, and + 1)).flatten()
        {
            found = ([found.0, more].concat(), end);
        }
        Some(found)
    }

    fn statements(&self, subject: &Subject, verb: &Verb, complement: &Complement) -> Vec<Statement> {
        let object_at = |range: &Range<usize>| Object::of(self.tokens, range.clone(), self.names);
        let parts = objects::listed_names(self.tokens, complement.object.clone(), self.names)
            .filter(|_| !verb.is_copula && !verb.predicate.contains(" between"));
        let is_list = parts.is_some();
        let statement = |range: &Range<usize>| {
            let object = object_at(range);
            let is_value = is_value(&self.tokens[range.clone()]);
            let left =
                Some(range).filter(|_| verbs::is_leaving(&verb.predicate) && object.name.is_some() && !verb.negated);
            let replaces = verb.replaces.as_ref().or(complement.replaces.as_ref()).or(left).map(object_at);
            let values: Vec<&str> = [&object].into_iter().chain(&replaces).map(|value| &*value.text).collect();
            Statement {
                negated: verb.negated,
                is_change: verb.is_change || complement.is_change || left.is_some(),
                slot: slots::of(&verb.predicate, &values).filter(|_| is_value && !is_list).map(str::to_owned),
                replaces,
                time: complement.time.clone().map(|range| spell(&self.tokens[range])),
                ..Statement::new(subject.clone(), verb.predicate.clone(), object, Shape::Verb)
            }
        };
        parts.unwrap_or_else(|| vec![complement.object.clone()]).iter().map(statement).collect()
    }

    /// The end of a run of up to three plain nouns and adjectives.
    fn nouns_end(&self, start: usize) -> Option<usize> {
        let is_noun = |&at: &usize| {
            let token = &self.tokens[at];
            token.kind == Kind::Word && token.has_content() && !token.is_any(&["moved", "changed", "slipped"])
        };
        let length = (start..self.tokens.len()).take_while(is_noun).count();
        (1..=3).contains(&length).then_some(start + length)
    }

    /// `the owner of Harbor is Imani`, from `owner`.
    fn attribute_of(&self, start: usize) -> Option<Found> {
        let of = self.nouns_end(start).filter(|&end| self.is_at(end, &["of", "for"]))?;
        let name = self.name_at(of + 1 + usize::from(self.is_at(of + 1, &["the"])))?;
        self.value(Subject::Named(name.clone(), !name.is_ordinary), start..of, name.tokens.end)
    }

    /// `owner is Imani`, after `Harbor's` or `my`.
    fn attribute(&self, subject: Subject, start: usize) -> Option<Found> {
        let end = self.nouns_end(start)?;
        self.value(subject, start..end, end)
    }

    fn value(&self, subject: Subject, attribute: Range<usize>, at: usize) -> Option<Found> {
        let verb = Verb::giving_value(self.tokens, at)?;
        let complement = objects::read_value(self.tokens, verb.end)?;
        let (nouns, object) = (&self.tokens[attribute], &self.tokens[complement.object.clone()]);
        let is_new = nouns.len() > 1 && nouns[0].is_any(&["new"]);
        let nouns = &nouns[usize::from(is_new)..];
        let predicate = spell(nouns).to_lowercase();
        let is_favourite = nouns[0].is_any(&["favourite", "favorite"]) && nouns.len() > 1;
        let is_one_of_many = nouns.last()?.is(Class::Relation) || self.is_at(at, &["are"]);
        // `My dog is sick` and `my day is going well` say how something is, and not what.
        let is_phrase = object[0].is_any(&["a", "an", "the", "to"])
            && !nouns.last()?.is_any(&["guess", "point", "question", "take", "thought", "bet", "hope", "wish"]);
        let is_single = (is_value(object) || is_favourite) && !is_one_of_many;
        if !is_single && !is_phrase && !is_value(object) && (object.len() > 2 || !is_attribute(&nouns.last()?.lower)) {
            return None;
        }
        let mut said = self.statements(
            &subject,
            &Verb { predicate: predicate.clone(), is_change: verb.is_change || is_new, ..verb },
            &complement,
        );
        let has_one_value = (is_single || (!is_phrase && !is_one_of_many)) && said.len() == 1;
        for statement in &mut said {
            (statement.shape, statement.slot) = (Shape::Attribute, has_one_value.then(|| predicate.clone()));
        }
        Some((said, complement.end))
    }
}

/// A name, a number, a date or an identifier, with a few words around it at most.
fn is_value(tokens: &[Token]) -> bool {
    let is_specific = |token: &Token| {
        token.is_capitalised() && token.lower != "i"
            || token.is(Class::Number)
            || token.text.contains(|c: char| c.is_ascii_digit() || c == '@')
            || matches!(token.kind, Kind::Code | Kind::Url | Kind::Link { .. })
    };
    tokens.len() <= 5 && tokens.iter().take(2).any(is_specific)
}

/// Nouns whose value is often an ordinary word.
fn is_attribute(noun: &str) -> bool {
    matches!(
        noun,
        "status"
            | "state"
            | "colour"
            | "color"
            | "role"
            | "job"
            | "name"
            | "editor"
            | "shell"
            | "language"
            | "branch"
            | "priority"
            | "region"
            | "database"
            | "format"
            | "mode"
            | "default"
            | "owner"
            | "team"
            | "username"
            | "timezone"
    )
}
