//! All that is compiled, at one moment. A clone is cheap.

use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

use imbl::{OrdMap, OrdSet};
use jiff::civil::Date;

use super::{
    aliases::Aliases,
    digest::{Digest, Quote, Usage},
    entity::{Entity, Use},
    truth::{Conflict, Fact},
};
use crate::model::{Citation, Clock, ConflictId, DocPath, FactLine, NameKey, Period, speakers};

#[derive(Clone, Default)]
pub struct Knowledge {
    pub(super) documents: OrdMap<DocPath, (Arc<Origin>, Arc<Digest>)>,
    pub(super) usages: OrdMap<(NameKey, DocPath), (Arc<Origin>, Arc<Usage>)>,
    pub(super) days: OrdSet<(Date, DocPath)>,
    /// By the key of the entity's own name.
    pub(super) entities: OrdMap<NameKey, Arc<Entity>>,
    pub(super) stems: OrdMap<String, NameKey>,
    pub(super) conflicts: OrdMap<ConflictId, NameKey>,
    pub(super) aliases: Arc<Aliases>,
}

/// The document that something was found in.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub path: DocPath,
    /// Its path in the mount.
    pub shown: String,
    pub title: String,
    pub project: Option<String>,
    /// It is not the user's own word.
    pub is_foreign: bool,
}

#[derive(Clone, Copy)]
pub struct Cited<'a> {
    pub origin: &'a Origin,
    pub quote: &'a Quote,
}

/// Something that a page can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    Today,
}

impl Knowledge {
    /// The entity that goes by a name, or by an alias.
    pub fn entity(&self, name: NameKey) -> Option<&Arc<Entity>> {
        self.entities.get(&self.aliases.root(name))
    }

    pub fn entities(&self) -> impl Iterator<Item = &Arc<Entity>> {
        self.stems.values().map(|key| &self.entities[key])
    }

    pub fn conflicts(&self) -> impl Iterator<Item = (&Arc<Entity>, &Conflict)> {
        self.conflicts.keys().filter_map(|id| self.conflict(*id))
    }

    pub fn conflict(&self, id: ConflictId) -> Option<(&Arc<Entity>, &Conflict)> {
        let entity = self.entities.get(self.conflicts.get(&id)?)?;
        Some((entity, entity.conflicts.iter().find(|conflict| conflict.id == id)?))
    }

    pub fn documents(&self) -> impl Iterator<Item = (&Arc<Origin>, &Arc<Digest>)> {
        self.documents.values().map(|(origin, digest)| (origin, digest))
    }

    pub fn origin(&self, path: &DocPath) -> Option<&Arc<Origin>> {
        self.documents.get(path).map(|(origin, _)| origin)
    }

    /// What each document says about an entity, under any of its names.
    pub fn uses(&self, root: NameKey) -> Vec<Use<'_>> {
        self.aliases.group(root).flat_map(|key| self.uses_of_name(key)).collect()
    }

    pub(super) fn uses_of_name(&self, key: NameKey) -> impl Iterator<Item = Use<'_>> {
        let from = self.usages.range((key, DocPath::least())..);
        from.take_while(move |((own, _), _)| *own == key).map(|(_, (origin, usage))| (origin, usage))
    }

    /// The documents of a day, each with the sentences that stand for it.
    pub fn day(&self, date: Date) -> impl Iterator<Item = (&Origin, &[Arc<Quote>])> {
        let paths = self.days.range((date, DocPath::least())..).take_while(move |(own, _)| *own == date);
        paths.filter_map(move |(_, path)| {
            let (origin, digest) = self.documents.get(path)?;
            let at = digest.days.binary_search_by_key(&date, |quotes| quotes[0].date).ok()?;
            Some((&**origin, &digest.days[at][..]))
        })
    }

    /// The days of a period that have anything, in order.
    pub fn days_in(&self, period: Period) -> impl Iterator<Item = Date> {
        let from = |date: Date| self.days.range((date, DocPath::least())..).next().map(|(date, _)| *date);
        std::iter::successors(from(period.first), move |date| from(date.tomorrow().ok()?))
            .take_while(move |date| *date <= period.last)
    }

    /// A fact as `facts/` and `results.json` give it.
    pub fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        let claim = fact.claim();
        let by_alias =
            claim.object_name.filter(|&name| self.aliases.root(name) != name).and_then(|name| self.entity(name));
        let is_side = |conflict: &&Conflict| conflict.sides.iter().any(|&side| entity.facts[side].id == fact.id);
        let cite = |evidence: &super::Evidence| {
            let quote = &evidence.claim.quote;
            Citation {
                path: evidence.origin.shown.clone(),
                lines: quote.lines,
                quote: quote.text.to_string(),
                by: quote
                    .by
                    .as_deref()
                    .unwrap_or(if evidence.origin.is_foreign { evidence.origin.path.source() } else { speakers::USER })
                    .to_owned(),
                date: quote.date,
                foreign: evidence.origin.is_foreign,
            }
        };
        FactLine {
            id: fact.id,
            subject: entity.name.clone(),
            predicate: claim.predicate.to_string(),
            object: by_alias.map_or_else(|| claim.object.to_string(), |named| named.name.clone()),
            negated: claim.negated,
            status: fact.status,
            since: fact.since,
            until: fact.until,
            project: fact.project().map(str::to_owned),
            conflict: (fact.until.is_none())
                .then(|| entity.conflicts.iter().find(is_side))
                .flatten()
                .map(|conflict| conflict.id),
            extractor: "rules",
            evidence: fact.evidence.iter().map(cite).collect(),
            phrase: fact.phrase(),
            page: format!("wiki/{}.md", entity.stem),
        }
    }
}

/// Knowledge as a page reads it: each read is noted, so that the page is built again only when one of them changes.
pub struct View<'a> {
    knowledge: &'a Knowledge,
    today: Date,
    inputs: RefCell<BTreeSet<Input>>,
}

impl<'a> View<'a> {
    pub fn new(knowledge: &'a Knowledge, clock: Clock) -> Self {
        Self { knowledge, today: clock.today(), inputs: RefCell::default() }
    }

    pub fn into_inputs(self) -> Vec<Input> {
        self.inputs.into_inner().into_iter().collect()
    }

    fn noting(&self, input: Input) -> &'a Knowledge {
        self.inputs.borrow_mut().insert(input);
        self.knowledge
    }

    pub fn today(&self) -> Date {
        self.noting(Input::Today);
        self.today
    }

    /// The entity whose files have this stem.
    pub fn entity(&self, stem: &str) -> Option<&'a Entity> {
        let key = *self.knowledge.stems.get(stem)?;
        self.noting(Input::Entity(key)).entity(key).map(Arc::as_ref)
    }

    pub fn uses(&self, entity: &Entity) -> Vec<Use<'a>> {
        self.noting(Input::Entity(entity.key)).uses(entity.key)
    }

    /// The key, name and stem of the entity that a name leads to. Nothing else of it may be read.
    pub fn page_of(&self, name: NameKey) -> Option<(NameKey, &'a str, &'a str)> {
        self.noting(Input::Name(name))
            .entity(name)
            .map(|entity| (entity.key, entity.name.as_str(), entity.stem.as_str()))
    }

    pub fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        self.inputs.borrow_mut().extend(fact.claim().object_name.map(Input::Name));
        self.knowledge.line(entity, fact)
    }

    pub fn conflict(&self, id: ConflictId) -> Option<(&'a Entity, &'a Conflict)> {
        let (entity, conflict) = self.knowledge.conflict(id)?;
        self.noting(Input::Entity(entity.key));
        Some((entity, conflict))
    }

    /// For names, types, tags, counts and the ids of conflicts.
    pub fn roster(&self) -> impl Iterator<Item = &'a Entity> + use<'a> {
        self.noting(Input::Roster).entities().map(Arc::as_ref)
    }

    pub fn facts(&self) -> impl Iterator<Item = (&'a Entity, &'a Fact)> + use<'a> {
        self.noting(Input::Facts).entities().flat_map(|entity| entity.facts.iter().map(move |fact| (&**entity, fact)))
    }

    pub fn day(&self, date: Date) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>])> + use<'a> {
        self.noting(Input::Day(date)).day(date)
    }

    /// The days of a period that have anything. A period of up to a year depends on its own days alone.
    pub fn days_in(&self, period: Period) -> Vec<Date> {
        let days = period.first.series(jiff::Span::new().days(1)).take_while(|date| *date <= period.last);
        match (period.last - period.first).get_days() {
            0..=366 => self.inputs.borrow_mut().extend(days.map(Input::Day)),
            _ => self.inputs.borrow_mut().extend([Input::Calendar]),
        }
        self.knowledge.days_in(period).collect()
    }

    pub fn answers(&self) -> impl Iterator<Item = (&'a Origin, &'a [Arc<Quote>; 2])> + use<'a> {
        self.noting(Input::Answers)
            .documents()
            .flat_map(|(origin, digest)| digest.answers.iter().map(move |pair| (&**origin, pair)))
    }
}
