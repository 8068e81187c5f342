//! Turns the clauses that the reader finds into facts, once it is known whom or what each is about.

use std::{ops::Range, sync::Arc};

use super::{Walker, sentences::Sentence};
use crate::{
    extract::{
        digest::{Matter, Quote, SURROUNDINGS, Shape, Standing},
        prose::{
            clauses::Clause,
            lexicon::{Class, Form, is_ordinary},
            names::{self, Name},
            objects, predicates, slots,
            statement::{Object, Statement, Subject},
            subjects::{self, NounPhrase, Referent},
            tokens::{Kind, spell},
        },
        voice,
    },
    model::{ClauseKind, NameKey, Voice, speakers},
};

const MAX_OBJECT_BYTES: usize = 300;

/// What pronouns may refer to: the people and the subject of the last sentences of a paragraph or a list.
#[derive(Default)]
pub(super) struct Antecedents {
    people: Vec<Name>,
    subject: Option<Resolved>,
    sentences_since_people: usize,
}

/// The subject of a clause, as a fact is filed.
#[derive(Clone)]
pub(super) struct Resolved {
    pub subject: Subject,
    /// `rate limit`, if the clause is about that attribute of the subject.
    pub attribute: Option<String>,
    /// The sentence does not have the subject's name, which tells what it is about.
    supplied_name: Option<String>,
}

impl Antecedents {
    /// A person is forgotten after this many sentences that name nobody.
    const REACH: usize = 3;

    /// An `it` does not reach back into another paragraph.
    pub(super) fn forget_subject(&mut self) {
        self.subject = None;
    }

    pub(super) fn note_sentence(&mut self, people: Vec<Name>) {
        self.sentences_since_people += 1;
        if !people.is_empty() || self.sentences_since_people > Self::REACH {
            self.people = people;
            self.sentences_since_people = 0;
        }
    }
}

impl Walker<'_> {
    /// Records the facts of one clause, and returns the matter that it is about, or `None` if it states no fact.
    pub(super) fn state_clause(&mut self, sentence: &Sentence, clause: &Clause, quote: &Arc<Quote>) -> Option<Matter> {
        let phrase = subjects::of(sentence.tokens, clause.subject.clone(), &sentence.names)?;
        let resolved = self.resolve(sentence, clause, &phrase, quote)?;
        self.antecedents.subject = Some(resolved.clone())
            .filter(|resolved| !matches!(resolved.subject, Subject::Speaker) || resolved.attribute.is_some());

        // A rule or a choice is an item. It is a fact too only where it tells of somebody in particular.
        let is_of_someone = resolved.attribute.is_none()
            && match phrase.referent {
                Referent::Named(_) | Referent::Person => true,
                Referent::Speaker => clause.kind == ClauseKind::Rule,
                _ => false,
            };
        let is_fact = match clause.kind {
            ClauseKind::Fact | ClauseKind::Change | ClauseKind::Event => true,
            ClauseKind::Rule | ClauseKind::Decision | ClauseKind::Done | ClauseKind::Lesson => is_of_someone,
            ClauseKind::Task => false,
        };
        if !is_fact {
            return None;
        }

        let mut matter = Matter::of_clause(sentence.tokens, &sentence.names, clause, quote.clone());
        if let Some(name) = &resolved.supplied_name {
            matter.add_subject(name, resolved.attribute.is_none());
        }
        let statements = statements(sentence, clause, &phrase, &resolved);
        // A change to one item of a list leaves the others alone, so those have no matter in common.
        let index = (statements.len() == 1).then_some(self.matters.len() as u32);
        for statement in statements {
            let statement = Statement { matter: index, ..statement };
            let filed = self.state(statement, quote, sentence.voice_of_rules, sentence.implied, false);
            matter.filed_under = filed.or(matter.filed_under);
        }
        if let (Some(relation), Referent::Named(name)) = (&phrase.relation_to_speaker, &phrase.referent) {
            let object = Object { name: Some(name.clone()), ..Object::text(&name.spelling) };
            let statement = Statement::new(Subject::Speaker, relation.clone(), object, Shape::Attribute);
            self.state(Statement { slot: None, ..statement }, quote, sentence.voice_of_rules, None, false);
        }
        let is_named = matches!(phrase.referent, Referent::Named(_) | Referent::Person | Referent::Speaker);
        matter.named_subject = matter
            .filed_under
            .filter(|key| is_named && (resolved.attribute.is_none() || *key != NameKey::of(speakers::USER)));
        matter.filed_under.map(|_| matter)
    }

    /// Returns `None` if nothing in reach says what the subject is.
    pub(super) fn resolve(
        &self,
        sentence: &Sentence,
        clause: &Clause,
        phrase: &NounPhrase,
        quote: &Quote,
    ) -> Option<Resolved> {
        let with = |subject: Subject| Resolved { subject, attribute: phrase.attribute.clone(), supplied_name: None };
        let supplied = |name: &Name| Resolved {
            supplied_name: Some(name.spelling.clone()),
            ..with(Subject::Named(name.clone(), true))
        };
        let topic = || {
            sentence
                .implied
                .map(|implied| Resolved { supplied_name: Some(implied.name.clone()), ..with(Subject::Topic) })
        };
        let first_word = &sentence.tokens[clause.verb.start];
        let is_meeting = !self.voices.attendees.people.is_empty();
        match &phrase.referent {
            Referent::Named(name) => {
                // A scribe drops articles, so in `Survey closes on Friday` only the reader can tell a name.
                let is_unproven = is_meeting && name.standing == Standing::Passing && !sentence.has_kind(name);
                Some(with(Subject::Named(self.in_full(name), !is_unproven)))
            }
            Referent::Speaker => Some(with(Subject::Speaker)),
            Referent::Group => self.owner(sentence, quote, false).map(with),
            Referent::Person => {
                let note_topic = sentence.implied.map(|implied| implied.name.as_str()).or(self.topic.as_deref());
                let relative = note_topic.and_then(|topic| topic.split(' ').find(|word| names::is_relative(word)));
                let of_note = relative.or(note_topic).map(|name| supplied(&Name::supplied(name)));
                let in_sentence = self.people_before(sentence, clause.verb.start);
                match if in_sentence.is_empty() { &self.antecedents.people[..] } else { &in_sentence[..] } {
                    // A note called `dad` goes on about him, whoever else it names.
                    _ if relative.is_some() => of_note,
                    [only] => Some(supplied(only)),
                    [] => of_note.filter(|_| note_topic.is_some_and(voice::is_name)),
                    _ => None,
                }
            }
            Referent::Thing => match &self.antecedents.subject {
                Some(earlier) if phrase.attribute.is_none() => {
                    Some(Resolved { supplied_name: earlier.words(), ..earlier.clone() })
                }
                Some(earlier) if earlier.attribute.is_none() => {
                    Some(Resolved { attribute: phrase.attribute.clone(), ..earlier.clone() })
                }
                Some(_) => None,
                None => topic().filter(|_| sentence.may_define),
            },
            Referent::BareWord(word) => {
                let is_topic = sentence.implied.is_some_and(|implied| implied.name.eq_ignore_ascii_case(word));
                let is_actor =
                    first_word.word.has_form(Form::Third) && !self.is_about_a_subject(quote) && !word.ends_with('s');
                if is_topic {
                    Some(with(Subject::Topic))
                } else if is_actor && !is_meeting && names::can_name(word) {
                    Some(with(Subject::Named(Name::supplied(word), true)))
                } else {
                    let attribute =
                        Some(if is_ordinary(&word.to_lowercase()) { word.to_lowercase() } else { word.clone() });
                    self.owner(sentence, quote, false)
                        .map(|owner| Resolved { attribute, ..with(owner) }.in_surroundings())
                }
            }
            Referent::Context => {
                let opens_with =
                    |words| clause.subject.as_ref().is_some_and(|range| sentence.tokens[range.start].is_any(words));
                // `A safe home is key` is a saying, and `a delivery gets 8 attempts` is not.
                if opens_with(&["a", "an"]) && !objects::has_figure(&sentence.tokens[clause.extent.clone()]) {
                    return None;
                }
                let is_definite = opens_with(&["the"]);
                let of_topic = topic().filter(|_| is_definite && self.is_about_a_subject(quote));
                of_topic.or_else(|| self.owner(sentence, quote, true).map(with).map(Resolved::in_surroundings))
            }
            Referent::Dropped => {
                // `Runs on Hetzner` and `A book by Ana` describe the topic, and `Adopted a greyhound` is the writer's news.
                let is_definition = first_word.is(Class::Determiner) || first_word.kind == Kind::Mark;
                let is_description = first_word.word.has_form(Form::Third) || first_word.is_any(&["is", "has"]);
                match () {
                    () if is_definition => topic().filter(|_| sentence.may_define),
                    () if is_description => self
                        .antecedents
                        .people
                        .first()
                        .filter(|_| self.antecedents.people.len() == 1)
                        .map(supplied)
                        .or_else(topic),
                    () if self.is_about_a_subject(quote) => topic().filter(|_| sentence.may_define),
                    () => self.owner(sentence, quote, false).map(|_| with(Subject::Speaker)),
                }
            }
        }
    }

    /// Whether the sentence is in a note on some subject, and not in a journal, a chat or minutes.
    pub(super) fn is_about_a_subject(&self, quote: &Quote) -> bool {
        self.topic.is_some() && self.home.is_lasting && !quote.is_dated() && quote.by.is_none()
    }

    /// Whom `we` and `the boiler` belong to: the project, or else whoever is speaking. In minutes it is the whole
    /// meeting, unless the user is speaking, and a document's are nobody's.
    fn owner(&self, sentence: &Sentence, quote: &Quote, is_thing: bool) -> Option<Subject> {
        let is_users_speech = quote.voice == Voice::User && self.voices.is_spoken(sentence.tokens[0].range.start);
        let is_meeting = !self.voices.attendees.people.is_empty();
        match &self.usages.project {
            Some(project) if quote.voice <= Voice::Repository => Some(Subject::Named(Name::supplied(project), true)),
            _ if is_users_speech => Some(Subject::Speaker),
            _ if is_meeting || quote.voice > Voice::Person => None,
            _ if is_thing && quote.by.is_some() && quote.turn.is_none() => None,
            _ => Some(Subject::Speaker),
        }
    }

    /// `Priya` is `Priya Raman`, if she is the one person with that first name whom the document has named.
    fn in_full(&self, name: &Name) -> Name {
        let mut fitting = self.full_names.iter().filter(|full| {
            full.split_once(' ').is_some_and(|(first, _)| NameKey::of(first) == NameKey::of(&name.spelling))
        });
        match (fitting.next(), fitting.next()) {
            (Some(full), None) => Name { spelling: full.clone(), ..name.clone() },
            _ => name.clone(),
        }
    }

    /// The people whom a sentence names before the token at this index.
    fn people_before(&self, sentence: &Sentence, end: usize) -> Vec<Name> {
        let people = sentence.names.iter().filter(|name| name.tokens.end <= end && sentence.is_person(name));
        people.map(|name| self.in_full(name)).collect()
    }

    /// Notes the people whom a sentence names, for the pronouns and first names that follow.
    pub(super) fn note_people(&mut self, sentence: &Sentence) {
        /// Each first name is compared with these, so their number is bounded.
        const MOST_FULL_NAMES: usize = 100;
        let people = self.people_before(sentence, sentence.tokens.len());
        for person in people.iter().filter(|person| person.spelling.contains(' ')) {
            if self.full_names.len() < MOST_FULL_NAMES {
                self.full_names.insert(person.spelling.clone());
            }
        }
        self.antecedents.note_sentence(people);
    }
}

impl Resolved {
    /// `the boiler` is filed under the speaker for want of a better place. It keeps its article, which shows that it is not
    /// about the speaker's own person.
    fn in_surroundings(mut self) -> Self {
        if matches!(self.subject, Subject::Speaker) {
            self.attribute = self.attribute.map(|attribute| format!("{SURROUNDINGS}{attribute}"));
        }
        self
    }

    fn words(&self) -> Option<String> {
        match &self.subject {
            Subject::Named(name, _) => self.attribute.clone().or(Some(name.spelling.clone())),
            Subject::Speaker | Subject::Topic => self.attribute.clone(),
        }
    }
}

/// One statement for each object of the clause.
fn statements(sentence: &Sentence, clause: &Clause, phrase: &NounPhrase, resolved: &Resolved) -> Vec<Statement> {
    let Sentence { tokens, names, .. } = sentence;
    let is_plural = matches!(phrase.referent, Referent::Speaker | Referent::Group) && phrase.attribute.is_none();
    let mut predicate = predicates::of(&tokens[clause.verb.clone()], clause.kind, is_plural);
    let Some(mut object) = clause.object.clone().or(clause.old.clone()).or(clause.time.clone()) else {
        return Vec::new();
    };
    if !objects::is_well_formed(tokens, clause, &object) {
        return Vec::new();
    }
    // The preposition belongs to the predicate, wherever the reader has put it.
    let before = object.start.checked_sub(1).filter(|&at| at >= clause.verb.end);
    if object.len() > 1
        && tokens[object.start].is(Class::Preposition)
        && !tokens[clause.verb.end - 1].is(Class::Preposition)
    {
        predicate = format!("{predicate} {}", tokens[object.start].lower);
        object.start += 1;
    } else if let Some(at) = before.filter(|&at| tokens[at].is(Class::Preposition)) {
        predicate = format!("{predicate} {}", tokens[at].lower);
    } else if object.start == clause.verb.end && tokens[object.start - 1].is_any(&["a", "an", "the"]) {
        object.start -= 1;
    }
    if Some(&object.end) == clause.object.as_ref().map(|object| &object.end) && resolved.attribute.is_none() {
        object = objects::completed(tokens, clause, object, names);
    }
    objects::trim_marks(tokens, &mut object);
    let has_content = tokens[object.clone()].iter().any(|token| token.has_content() || token.is_time());
    if !has_content || spell(&tokens[object.clone()]).len() > MAX_OBJECT_BYTES {
        return Vec::new();
    }

    let is_change = clause.is_change(tokens) || matches!(&*predicate, "moved to" | "relocated to");
    let is_past = tokens[clause.verb.clone()]
        .iter()
        .any(|word| predicates::is_simple_past(word) || word.is_any(&["was", "were", "had", "been"]));
    let is_set = is_past || tokens[object.clone()].iter().any(|token| token.kind == Kind::Number);
    let gives_value = predicates::is_copula(&predicate) || (is_change && is_set && predicate.ends_with(" to"));
    let has_plural_verb = tokens[clause.verb.start].is_any(&["are", "were", "have"]);
    let (predicate, shape) = match &resolved.attribute {
        Some(attribute) if gives_value => (attribute.clone(), Shape::Attribute),
        Some(attribute) if has_plural_verb => (format!("{attribute} {}", predicates::plural(&predicate)), Shape::Verb),
        Some(attribute) => (format!("{attribute} {predicate}"), Shape::Verb),
        None => (predicate, Shape::Verb),
    };
    // The time of a plan, or one that is the value itself, is not when the fact began to hold.
    let has_begun = |time: &Range<usize>| (is_past && *time != object) || tokens[time.start].is_any(&["since", "as"]);
    let time = clause.time.clone().filter(has_begun).map(|time| spell(&tokens[time]));
    let replaces = clause.old.clone().map(|old| Object::of(tokens, old, names));
    let parts = names::listed(tokens, object.clone(), names).unwrap_or_else(|| vec![object]);
    let is_only_value = parts.len() == 1;
    let statement = |part: Range<usize>| {
        let object = Object::of(tokens, part, names);
        let values: Vec<&str> = [&object].into_iter().chain(&replaces).map(|value| value.text.as_str()).collect();
        let slot = match shape {
            Shape::Attribute if object.is_exclusive() => Some(predicate.clone()),
            Shape::Attribute => None,
            Shape::Verb => slots::of(&predicate, &values).map(str::to_owned),
        };
        Statement {
            negated: clause.negated,
            is_change,
            slot: slot.filter(|_| is_only_value),
            replaces: replaces.clone().filter(|_| clause.object.is_some() || predicates::is_leaving(&predicate)),
            time: time.clone(),
            ..Statement::new(resolved.subject.clone(), predicate.clone(), object, shape)
        }
    };
    parts.into_iter().map(statement).collect()
}

impl Name {
    /// A name that is not among the tokens of the sentence.
    fn supplied(spelling: &str) -> Self {
        Self { tokens: 0..0, spelling: spelling.to_owned(), standing: Standing::Passing, is_ordinary: false }
    }
}
