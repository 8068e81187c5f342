//! Gives pages access to knowledge, and records what each of them depends on.

use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

use jiff::{Span, civil::Date};
use serde::{Deserialize, Serialize};

use super::{
    boilerplate,
    contents::{Knowledge, Project},
    decay::PinsAndFeedback,
    document::Conversation,
    entity::Entity,
    facts::{Conflict, Fact},
    fixes::KnownFix,
    item::{Item, Listing},
    likely_aliases::LikelyAlias,
    origin::{Origin, Use},
    withdrawal::Withdrawn,
};
use crate::{
    extract::{Handoff, Quote, Skill},
    model::{Clock, ConflictId, FactLine, NameKey, Period},
};

/// A page about a period of up to this many days depends on those days alone, and not on the whole calendar.
const MOST_TRACKED_DAYS: i32 = 366;

/// How a conversation began, and its last turns. Each turn is given by its opening sentences.
#[derive(Clone, Copy)]
pub(crate) struct ConversationSummary<'a> {
    pub origin: &'a Origin,
    pub first: &'a [Arc<Quote>],
    /// It is `None` if that is the first.
    pub before_last: Option<&'a [Arc<Quote>]>,
    pub last: &'a [Arc<Quote>],
    pub handoff: Option<&'a Handoff>,
}

/// A quote, with the document that it is from.
#[derive(Clone, Copy)]
pub(crate) struct Cited<'a> {
    pub origin: &'a Origin,
    pub quote: &'a Quote,
}

/// Something that a page can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Input {
    /// All that is said about an entity.
    Entity(NameKey),
    /// Which page a name leads to, if any.
    Name(NameKey),
    Day(Date),
    /// Which entities and conflicts there are, with their types and sizes.
    Roster,
    /// The facts of any entity.
    Facts,
    /// Which days have anything.
    Calendar,
    Answers,
    /// Decisions, lessons, tasks and skills.
    Marks,
    /// Which projects and conversations there are, what each fixed, and where each left off.
    Activity,
    /// Pins and feedback.
    PinsAndFeedback,
    Today,
}

/// Knowledge as a page reads it: each read is recorded, so that the page is built again only when an input changes.
pub(crate) struct View<'a> {
    knowledge: &'a Knowledge,
    today: Date,
    inputs: RefCell<BTreeSet<Input>>,
}

impl<'a> View<'a> {
    pub(crate) fn new(knowledge: &'a Knowledge, clock: Clock) -> Self {
        Self { knowledge, today: clock.today(), inputs: RefCell::default() }
    }

    pub(crate) fn into_inputs(self) -> Vec<Input> {
        self.inputs.into_inner().into_iter().collect()
    }

    /// Records that the page depends on `input`, and returns the knowledge to read it from.
    fn depend_on(&self, input: Input) -> &'a Knowledge {
        self.inputs.borrow_mut().insert(input);
        self.knowledge
    }

    pub(crate) fn today(&self) -> Date {
        self.depend_on(Input::Today);
        self.today
    }

    /// The entity whose files have this stem.
    pub(crate) fn entity(&self, stem: &str) -> Option<&'a Entity> {
        let key = *self.knowledge.stems.get(&stem.to_owned())?;
        self.depend_on(Input::Entity(key)).entity(key).map(Arc::as_ref)
    }

    pub(crate) fn uses(&self, entity: &Entity) -> Vec<Use<'a>> {
        self.depend_on(Input::Entity(entity.key)).uses(entity.key)
    }

    /// The key, name and stem of the entity that a name leads to. Nothing else of it may be read.
    pub(crate) fn page_of(&self, name: NameKey) -> Option<(NameKey, &'a str, &'a str)> {
        self.depend_on(Input::Name(name))
            .shown_entity(name)
            .map(|entity| (entity.key, entity.name.as_str(), entity.stem.as_str()))
    }

    /// The name that `name` stands for in one document, or else `name` itself.
    pub(crate) fn meaning_in(&self, origin: &Origin, name: NameKey) -> NameKey {
        self.depend_on(Input::Name(name)).aliases.root_in(&origin.path, name)
    }

    pub(crate) fn likely_aliases(&self) -> Vec<LikelyAlias<'a>> {
        self.depend_on(Input::Roster).likely_aliases()
    }

    pub(crate) fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        if let Some(object) = fact.claim().object_name {
            self.page_of(self.meaning_in(&fact.evidence[0].origin, object));
        }
        self.knowledge.line(entity, fact)
    }

    pub(crate) fn conflict(&self, id: ConflictId) -> Option<(&'a Entity, &'a Conflict)> {
        let (entity, conflict) = self.knowledge.conflict(id)?;
        self.depend_on(Input::Entity(entity.key));
        Some((entity, conflict))
    }

    /// All entities. A page is built again when their `name`, `kind`, `tags`, `last`, `is_described` or `documents`
    /// change, or the number of their facts or the ids of their conflicts. To read more, use [`Self::entity`].
    pub(crate) fn entities(&self) -> impl Iterator<Item = &'a Entity> + use<'a> {
        self.depend_on(Input::Roster).entities().map(Arc::as_ref)
    }

    /// The stems of all entities' files.
    pub(crate) fn stems(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        self.depend_on(Input::Roster).stems.keys()
    }

    pub(crate) fn entity_count(&self) -> usize {
        self.depend_on(Input::Roster).entity_count()
    }

    /// The entities that have a conflict, in the order of their files.
    pub(crate) fn disputed_entities(&self) -> Vec<&'a Entity> {
        let mut entities: Vec<&Entity> =
            self.depend_on(Input::Facts).conflicts().map(|(entity, _)| &**entity).collect();
        entities.sort_by_key(|entity| &entity.stem);
        entities.dedup_by_key(|entity| entity.key);
        entities
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = (&'a Entity, &'a Fact)> + use<'a> {
        self.depend_on(Input::Facts)
            .entities()
            .flat_map(|entity| entity.facts.iter().map(move |fact| (&**entity, fact)))
    }

    pub(crate) fn day(&self, date: Date) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>])> + use<'a> {
        self.depend_on(Input::Day(date)).day(date)
    }

    /// The days of a period that have anything.
    pub(crate) fn days_in(&self, period: Period) -> Vec<Date> {
        if (0..=MOST_TRACKED_DAYS).contains(&(period.last - period.first).get_days()) {
            let days = period.first.series(Span::new().days(1)).take_while(|date| *date <= period.last);
            self.inputs.borrow_mut().extend(days.map(Input::Day));
        } else {
            self.depend_on(Input::Calendar);
        }
        self.knowledge.days_in(period).collect()
    }

    /// The items with this listing, newest first. A page has to say whose items it shows.
    pub(crate) fn items(&self, listing: Listing) -> impl Iterator<Item = &'a Item> + Clone + use<'a> {
        self.depend_on(Input::Marks).items().iter().filter(move |item| item.listing == listing)
    }

    pub(crate) fn skills(&self) -> impl Iterator<Item = (&'a Origin, &'a Skill)> + use<'a> {
        let documents = self.depend_on(Input::Marks).with_marks.values();
        documents.flat_map(|document| document.skills.iter().map(move |skill| (&*document.origin, skill)))
    }

    pub(crate) fn withdrawn(&self) -> impl Iterator<Item = (&'a Origin, &'a Withdrawn)> + use<'a> {
        self.depend_on(Input::PinsAndFeedback).withdrawn()
    }

    pub(crate) fn attention(&self) -> &'a PinsAndFeedback {
        &self.depend_on(Input::PinsAndFeedback).pins_and_feedback
    }

    pub(crate) fn entity_named(&self, name: &str) -> Option<&'a Entity> {
        let (key, ..) = self.page_of(NameKey::of(name))?;
        self.depend_on(Input::Entity(key)).entity(key).map(Arc::as_ref)
    }

    /// All projects, the one with the latest document first.
    pub(crate) fn projects(&self) -> Vec<Project<'a>> {
        self.depend_on(Input::Activity).projects()
    }

    pub(crate) fn project(&self, key: NameKey) -> Option<Project<'a>> {
        self.depend_on(Input::Activity).project(key)
    }

    /// The conversations and commit histories of a project, or of all, the latest first.
    pub(crate) fn conversations(
        &self,
        project: Option<NameKey>,
    ) -> impl Iterator<Item = ConversationSummary<'a>> + use<'a> {
        let knowledge = self.depend_on(Input::Activity);
        let boilerplate = knowledge.boilerplate.get_or_init(|| boilerplate::in_conversations(knowledge));
        knowledge.conversations.values().rev().filter_map(move |conversation| {
            let Conversation { origin, ends, handoff } = &**conversation;
            if project.is_some() && origin.project.as_deref().map(NameKey::of) != project {
                return None;
            }
            let mut turns = ends.turns.iter().filter(|turn| !boilerplate.contains(&turn[0].text));
            let first_turn = turns.next()?;
            let last_turn = turns.next_back().unwrap_or(first_turn);
            let before_last = turns.next_back().map(Vec::as_slice);
            let handoff = handoff.as_ref();
            Some(ConversationSummary { origin, first: first_turn, before_last, last: last_turn, handoff })
        })
    }

    pub(crate) fn fixes(&self) -> Vec<KnownFix<'a>> {
        self.depend_on(Input::Activity).fixes()
    }

    pub(crate) fn answers(&self) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>; 2])> + use<'a> {
        let knowledge = self.depend_on(Input::Answers);
        let documents = knowledge.with_answers.keys().map(|path| &knowledge.documents[path]);
        documents.flat_map(|document| document.digest.answers.iter().map(move |pair| (&*document.origin, pair)))
    }
}
