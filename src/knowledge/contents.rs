//! All that is compiled, at one moment. A clone is cheap.

use std::sync::{Arc, OnceLock};

use imbl::{OrdMap, OrdSet};
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::{
    aliases::Aliases,
    decay::PinsAndFeedback,
    entity::{Entity, Use},
    facts::{Conflict, Evidence, Fact},
    item::Item,
    origin::Origin,
    withdrawal::Withdrawn,
};
use crate::{
    extract::{Digest, Quote, Usage},
    model::{Citation, ConflictId, DocPath, FactLine, NameKey, Period, Voice},
};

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
    pub(super) attention: Arc<PinsAndFeedback>,
    pub(super) forgotten: Arc<FxHashSet<crate::model::FactId>>,
    /// The documents that state something wrong, each with its whole digest and with what is left out of that.
    pub(super) withdrawn: OrdMap<DocPath, (Arc<Digest>, Arc<[Withdrawn]>)>,
    /// The documents that briefs draw on: those with marks or skills, those of each project, and conversations by their last moment.
    pub(super) marked: OrdSet<DocPath>,
    pub(super) by_project: OrdSet<(NameKey, Date, DocPath)>,
    pub(super) talks: OrdSet<(i64, DocPath)>,
    /// Worked out when a page first wants them.
    pub(super) items: Arc<OnceLock<Vec<Item>>>,
    pub(super) boilerplate: Arc<OnceLock<FxHashSet<Box<str>>>>,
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

    pub fn digest(&self, path: &DocPath) -> Option<&Digest> {
        self.documents.get(path).map(|(_, digest)| &**digest)
    }

    /// Each statement of what the user has marked as wrong.
    pub fn withdrawn(&self) -> impl Iterator<Item = (&Origin, &Withdrawn)> {
        self.withdrawn.iter().flat_map(|(path, (_, all))| all.iter().map(|wrong| (&*self.documents[path].0, wrong)))
    }

    pub fn withdrawn_from(&self, path: &DocPath) -> &[Withdrawn] {
        self.withdrawn.get(path).map_or(&[], |(_, all)| all)
    }

    pub fn origin(&self, path: &DocPath) -> Option<&Arc<Origin>> {
        self.documents.get(path).map(|(origin, _)| origin)
    }

    /// How some document spells a name.
    pub fn spelling(&self, key: NameKey) -> Option<&str> {
        self.uses_of_name(key).next().map(|(_, usage)| &*usage.spelling)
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

    /// Oldest first.
    pub(super) fn project_documents(&self, key: NameKey) -> impl DoubleEndedIterator<Item = &(NameKey, Date, DocPath)> {
        self.by_project.range((key, Date::MIN, DocPath::least())..(key, Date::MAX, DocPath::least()))
    }

    /// It keeps the spelling of its first document.
    pub fn project(&self, key: NameKey) -> Option<Project<'_>> {
        let name = self.documents[&self.project_documents(key).next()?.2].0.project.as_deref()?;
        Some(Project { key, name, last: self.project_documents(key).next_back()?.1 })
    }

    /// The latest first.
    pub fn projects(&self) -> Vec<Project<'_>> {
        let after =
            |(key, ..): &&(NameKey, Date, DocPath)| self.by_project.range((*key, Date::MAX, DocPath::least())..).next();
        let mut all: Vec<Project> = std::iter::successors(self.by_project.get_min(), after)
            .filter_map(|(key, ..)| self.project(*key))
            .collect();
        all.sort_by_key(|project| (std::cmp::Reverse(project.last), project.name));
        all
    }

    /// A fact as `facts/` and `results.json` give it.
    pub fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        let claim = fact.claim();
        let by_alias =
            claim.object_name.filter(|&name| self.aliases.root(name) != name).and_then(|name| self.entity(name));

        let cite = |evidence: &Evidence| {
            let quote = &evidence.claim.quote;
            Citation {
                path: evidence.origin.mount_path.clone(),
                lines: quote.lines,
                quote: quote.text.to_string(),
                by: quote
                    .by
                    .as_deref()
                    .unwrap_or(if quote.voice != Voice::User {
                        evidence.origin.path.source()
                    } else {
                        evidence.origin.path.author()
                    })
                    .to_owned(),
                date: quote.date,
                foreign: quote.voice.is_foreign(),
                voice: quote.voice,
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
            conflict: fact.conflict,
            extractor: claim.quote.model().map_or("rules".into(), |model| format!("llm:{model}")),
            evidence: fact.evidence.iter().map(cite).collect(),
            phrase: fact.phrase(),
            page: format!("wiki/{}.md", entity.stem),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub key: NameKey,
    pub name: &'a str,
    /// The last day that any of its documents is from.
    pub last: Date,
}
