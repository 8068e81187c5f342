//! What a page may read, and what it then depends on.

use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

use jiff::civil::Date;

use super::{
    agenda,
    contents::{Knowledge, Project},
    decay::PinsAndFeedback,
    entity::{Entity, Use},
    facts::{Conflict, Fact},
    item::{Item, Listing},
    origin::Origin,
    withdrawal::Withdrawn,
};
use crate::{
    extract::{Quote, Skill},
    model::{Clock, ConflictId, FactLine, NameKey, Period},
};

/// How a conversation began, and its last turn.
#[derive(Clone, Copy)]
pub(crate) struct ConversationSummary<'a> {
    pub origin: &'a Origin,
    pub first: &'a Quote,
    pub last: &'a [Arc<Quote>],
}

#[derive(Clone, Copy)]
pub(crate) struct Cited<'a> {
    pub origin: &'a Origin,
    pub quote: &'a Quote,
}

/// Something that a page can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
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
    /// Which projects and conversations there are, and where each left off.
    Activity,
    /// Pins and feedback.
    PinsAndFeedback,
    Today,
}

/// Knowledge as a page reads it: each read is noted, so that the page is built again only when one of them changes.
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

    fn noting(&self, input: Input) -> &'a Knowledge {
        self.inputs.borrow_mut().insert(input);
        self.knowledge
    }

    pub(crate) fn today(&self) -> Date {
        self.noting(Input::Today);
        self.today
    }

    /// The entity whose files have this stem.
    pub(crate) fn entity(&self, stem: &str) -> Option<&'a Entity> {
        let key = *self.knowledge.stems.get(stem)?;
        self.noting(Input::Entity(key)).entity(key).map(Arc::as_ref)
    }

    pub(crate) fn uses(&self, entity: &Entity) -> Vec<Use<'a>> {
        self.noting(Input::Entity(entity.key)).uses(entity.key)
    }

    /// The key, name and stem of the entity that a name leads to. Nothing else of it may be read.
    pub(crate) fn page_of(&self, name: NameKey) -> Option<(NameKey, &'a str, &'a str)> {
        self.noting(Input::Name(name))
            .entity(name)
            .map(|entity| (entity.key, entity.name.as_str(), entity.stem.as_str()))
    }

    pub(crate) fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        self.inputs.borrow_mut().extend(fact.claim().object_name.map(Input::Name));
        self.knowledge.line(entity, fact)
    }

    pub(crate) fn conflict(&self, id: ConflictId) -> Option<(&'a Entity, &'a Conflict)> {
        let (entity, conflict) = self.knowledge.conflict(id)?;
        self.noting(Input::Entity(entity.key));
        Some((entity, conflict))
    }

    /// For names, types, tags, counts and the ids of conflicts.
    pub(crate) fn roster(&self) -> impl Iterator<Item = &'a Entity> + use<'a> {
        self.noting(Input::Roster).entities().map(Arc::as_ref)
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = (&'a Entity, &'a Fact)> + use<'a> {
        self.noting(Input::Facts).entities().flat_map(|entity| entity.facts.iter().map(move |fact| (&**entity, fact)))
    }

    pub(crate) fn day(&self, date: Date) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>])> + use<'a> {
        self.noting(Input::Day(date)).day(date)
    }

    /// The days of a period that have anything. A period of up to a year depends on its own days alone.
    pub(crate) fn days_in(&self, period: Period) -> Vec<Date> {
        let days = period.first.series(jiff::Span::new().days(1)).take_while(|date| *date <= period.last);
        match (period.last - period.first).get_days() {
            0..=366 => self.inputs.borrow_mut().extend(days.map(Input::Day)),
            _ => self.inputs.borrow_mut().extend([Input::Calendar]),
        }
        self.knowledge.days_in(period).collect()
    }

    /// Newest first. A page has to say whose items it shows.
    pub(crate) fn items(&self, listing: Listing) -> impl Iterator<Item = &'a Item> + Clone + use<'a> {
        self.noting(Input::Marks).items().iter().filter(move |item| item.listing == listing)
    }

    pub(crate) fn skills(&self) -> impl Iterator<Item = (&'a Origin, &'a Skill)> + use<'a> {
        let knowledge = self.noting(Input::Marks);
        let documents = knowledge.marked.iter().map(|path| &knowledge.documents[path]);
        documents.flat_map(|(origin, digest)| digest.skills.iter().map(move |skill| (&**origin, skill)))
    }

    pub(crate) fn withdrawn(&self) -> impl Iterator<Item = (&'a Origin, &'a Withdrawn)> + use<'a> {
        self.noting(Input::PinsAndFeedback).withdrawn()
    }

    pub(crate) fn attention(&self) -> &'a PinsAndFeedback {
        &self.noting(Input::PinsAndFeedback).attention
    }

    pub(crate) fn entity_named(&self, name: &str) -> Option<&'a Entity> {
        let (key, ..) = self.page_of(NameKey::of(name))?;
        self.noting(Input::Entity(key)).entity(key).map(Arc::as_ref)
    }

    /// The latest first.
    pub(crate) fn projects(&self) -> Vec<Project<'a>> {
        self.noting(Input::Activity).projects()
    }

    pub(crate) fn project(&self, key: NameKey) -> Option<Project<'a>> {
        self.noting(Input::Activity).project(key)
    }

    /// The conversations and commit histories of a project, or of all, the latest first.
    pub(crate) fn talks(&self, project: Option<NameKey>) -> impl Iterator<Item = ConversationSummary<'a>> + use<'a> {
        let knowledge = self.noting(Input::Activity);
        let all = knowledge.talks.iter().rev().map(|(_, path)| &knowledge.documents[path]);
        let own =
            all.filter(move |(origin, _)| project.is_none() || origin.project.as_deref().map(NameKey::of) == project);
        let boilerplate = knowledge.boilerplate.get_or_init(|| agenda::boilerplate(knowledge));
        own.filter_map(|(origin, digest)| {
            let mut turns = digest.talk.as_ref()?.turns.iter().filter(|turn| !boilerplate.contains(&turn[0].text));
            Some(ConversationSummary { origin, first: &turns.clone().next()?[0], last: turns.next_back()? })
        })
    }

    pub(crate) fn answers(&self) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>; 2])> + use<'a> {
        self.noting(Input::Answers)
            .documents()
            .flat_map(|(origin, digest)| digest.answers.iter().map(move |pair| (&**origin, pair)))
    }
}
