//! Holds all that is compiled at one moment, and the indexes that it is read through.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    iter,
    sync::{Arc, OnceLock},
};

use jiff::civil::Date;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{
    aliases::Aliases,
    decay::PinsAndFeedback,
    document::{Conversation, Document, FixesOfDocument, MarksOfDocument, RankInDay},
    entity::Entity,
    facts::{Conflict, Evidence, Fact},
    item::Item,
    likely_aliases::{self, LikelyAlias},
    meanings::Meanings,
    origin::{Origin, Use},
    replaced_ids::ReplacedIds,
    succession::Succession,
    withdrawal::Withdrawn,
};
use crate::{
    extract::{Digest, Quote, Usage},
    model::{Citation, ConflictId, DocPath, FactId, FactLine, Lines, NameKey, Period, Voice, When},
    paged::PagedMap,
};

/// All that is compiled, at one moment. A clone is cheap.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Knowledge {
    pub(super) documents: PagedMap<DocPath, Document, 8192>,
    pub(super) usages: PagedMap<(NameKey, DocPath), (Arc<Origin>, Arc<Usage>)>,
    /// Each day, with each document that has something from it.
    pub(super) days: PagedMap<(Date, RankInDay, DocPath), ()>,
    /// The documents that answer questions of their own.
    pub(super) with_answers: PagedMap<DocPath, ()>,
    /// The notes in which some lines have a named speaker.
    pub(super) with_speeches: PagedMap<DocPath, ()>,
    /// The entities, by the key of their own names.
    pub(super) entities: PagedMap<NameKey, Arc<Entity>>,
    /// The entity that each file stem belongs to. A hidden entity is neither here nor in `conflicts`.
    pub(super) stems: PagedMap<String, NameKey>,
    /// How many facts the entities with a page have.
    pub(super) fact_count: usize,
    /// The entity that each conflict is about.
    pub(super) conflicts: PagedMap<ConflictId, NameKey>,
    pub(super) meanings: Meanings,
    pub(super) aliases: Aliases,
    pub(super) succession: Succession,
    pub(super) replaced_ids: ReplacedIds,
    pub(super) pins_and_feedback: Arc<PinsAndFeedback>,
    pub(super) forgotten: Arc<FxHashSet<FactId>>,
    /// The documents that state something that the user has called wrong.
    pub(super) withheld: PagedMap<DocPath, Arc<[Withdrawn]>>,

    // Briefs draw on the next four indexes.
    /// The documents that have marks or skills.
    pub(super) with_marks: PagedMap<DocPath, Arc<MarksOfDocument>>,
    pub(super) with_fixes: PagedMap<DocPath, Arc<FixesOfDocument>>,
    /// The documents of each project, by their last day. The value is how the document spells the project.
    pub(super) by_project: PagedMap<(NameKey, Date, DocPath), Box<str>>,
    /// The conversations, by the time of their last turn.
    pub(super) conversations: PagedMap<(i64, DocPath), Arc<Conversation>>,

    // These two are worked out when a page first wants them.
    #[serde(skip)]
    pub(super) items: Arc<OnceLock<Vec<Item>>>,
    #[serde(skip)]
    pub(super) boilerplate: Arc<OnceLock<FxHashSet<Box<str>>>>,
}

impl Knowledge {
    /// Takes over what pages have worked out from `same`, of which this is a copy from a checkpoint.
    pub(crate) fn reusing(self, same: &Self) -> Self {
        Self { items: same.items.clone(), boilerplate: same.boilerplate.clone(), ..self }
    }

    /// Like the next two, this counts only the entities that have pages.
    pub(crate) fn entity_count(&self) -> usize {
        self.stems.len()
    }

    pub(crate) fn fact_count(&self) -> usize {
        self.fact_count
    }

    pub(crate) fn conflict_count(&self) -> usize {
        self.conflicts.len()
    }

    /// The entity that goes by a name, or by an alias. It may be hidden.
    pub fn entity(&self, name: NameKey) -> Option<&Arc<Entity>> {
        self.entities.get(&self.aliases.root(name))
    }

    /// The entity that a name means in one document. It may be hidden.
    pub fn entity_in(&self, path: &DocPath, name: NameKey) -> Option<&Arc<Entity>> {
        self.entities.get(&self.aliases.root_in(path, name))
    }

    /// Like [`Self::entity`], but only if it has a page.
    pub fn shown_entity(&self, name: NameKey) -> Option<&Arc<Entity>> {
        self.entity(name).filter(|entity| !entity.is_hidden)
    }

    /// The numbers of the lines of a document that are boilerplate.
    pub fn boilerplate_lines(&self, path: &DocPath) -> &[u32] {
        self.documents.get(path).map_or(&[], |document| &document.boilerplate)
    }

    /// The lines of notes that have a speaker for whom `is_wanted` holds, by document.
    pub fn speeches(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<DocPath, Vec<Lines>> {
        let mut found: BTreeMap<DocPath, Vec<Lines>> = BTreeMap::new();
        for path in self.with_speeches.keys() {
            let document = &self.documents[path];
            let has_wanted_name = |speaker: &str| {
                is_wanted(speaker) || self.aliases.root_name(path, NameKey::of(speaker)).is_some_and(&is_wanted)
            };
            for (lines, _) in document.digest.speeches.iter().filter(|(_, speaker)| has_wanted_name(speaker)) {
                found.entry(path.clone()).or_default().push(*lines);
            }
        }
        found
    }

    /// The pairs of entities that may be one, without those that the user has said are not.
    pub(crate) fn likely_aliases(&self) -> Vec<LikelyAlias<'_>> {
        let mut pairs = likely_aliases::among(self.entities().map(Arc::as_ref));
        pairs.retain(|pair| !self.aliases.are_parted(pair.entity.key, pair.alias.key));
        let is_split_from = |new: &Entity, old: &Entity| self.aliases.split_from(new.key).contains(&old.key);
        pairs.retain(|pair| !is_split_from(pair.entity, pair.alias) && !is_split_from(pair.alias, pair.entity));
        pairs
    }

    pub fn entities_with_hidden(&self) -> impl Iterator<Item = &Arc<Entity>> {
        self.entities.values()
    }

    /// The entities that have pages.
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
        self.documents.values().map(|document| (&document.origin, &document.digest))
    }

    pub fn digest(&self, path: &DocPath) -> Option<&Digest> {
        self.documents.get(path).map(|document| &*document.digest)
    }

    /// Each statement of what the user has called wrong.
    pub fn withdrawn(&self) -> impl Iterator<Item = (&Origin, &Withdrawn)> {
        self.withheld.iter().flat_map(|(path, withheld)| {
            let origin = &*self.documents[path].origin;
            withheld.iter().map(move |statement| (origin, statement))
        })
    }

    pub fn withdrawn_from(&self, path: &DocPath) -> &[Withdrawn] {
        self.withheld.get(path).map_or(&[], |withheld| withheld)
    }

    pub fn origin(&self, path: &DocPath) -> Option<&Arc<Origin>> {
        self.documents.get(path).map(|document| &document.origin)
    }

    /// How some document spells a name.
    pub fn spelling(&self, key: NameKey) -> Option<&str> {
        self.uses_of_name(key).next().map(|(_, usage)| &*usage.spelling)
    }

    /// What each document says about an entity, under any of its names.
    pub fn uses(&self, root: NameKey) -> Vec<Use<'_>> {
        let means_it = |(origin, usage): &Use| self.aliases.root_in(&origin.path, usage.key) == self.aliases.root(root);
        let mut uses: Vec<Use> = self.uses_before_splits(root).filter(means_it).collect();
        let split_from = self.aliases.split_from(root);
        if !split_from.is_empty() {
            uses.extend(split_from.into_iter().flat_map(|name| self.uses_before_splits(name)).filter(means_it));
            uses.sort_by_key(|&(origin, usage)| (&origin.path, usage.key));
            uses.dedup_by_key(|&mut (origin, usage)| (&origin.path, usage.key));
        }
        uses
    }

    /// The uses of a name and of its aliases, whatever each of them means where it stands.
    pub fn uses_before_splits(&self, name: NameKey) -> impl Iterator<Item = Use<'_>> {
        let uses = self.aliases.group(name).flat_map(|key| self.uses_of_name(key));
        let local =
            self.aliases.local_members(name).filter_map(|(alias, path)| self.usages.get(&(alias, path.clone())));
        uses.chain(local.map(|(origin, usage)| (origin, usage)))
    }

    pub(super) fn uses_of_name(&self, key: NameKey) -> impl Iterator<Item = Use<'_>> {
        let from = self.usages.range((key, DocPath::least())..);
        from.take_while(move |((name, _), _)| *name == key).map(|(_, (origin, usage))| (origin, usage))
    }

    /// The documents of a day, each with the sentences that stand for it. They come in the order of [`RankInDay`].
    pub fn day(&self, date: Date) -> impl Iterator<Item = (&Origin, &[Arc<Quote>])> {
        let paths = self.days.range(start_of(date)..).take_while(move |((day, ..), ())| *day == date);
        paths.filter_map(move |((.., path), ())| {
            let Document { origin, digest, .. } = self.documents.get(path)?;
            let index = digest.days.binary_search_by_key(&date, |quotes| quotes[0].date).ok()?;
            Some((&**origin, &digest.days[index][..]))
        })
    }

    /// The days of a period that have anything, in order.
    pub fn days_in(&self, period: Period) -> impl Iterator<Item = Date> {
        let first_day_from = |date: Date| self.days.range(start_of(date)..).next().map(|((day, ..), ())| *day);
        iter::successors(first_day_from(period.first), move |date| first_day_from(date.tomorrow().ok()?))
            .take_while(move |date| *date <= period.last)
    }

    /// The documents of one project, oldest first. Each comes with its last day, and how it spells the project.
    pub(super) fn project_documents(&self, key: NameKey) -> impl DoubleEndedIterator<Item = (&DocPath, Date, &str)> {
        let entries = self.by_project.range((key, Date::MIN, DocPath::least())..(key, Date::MAX, DocPath::least()));
        entries.map(|((_, last, path), name)| (path, *last, &**name))
    }

    /// A project keeps the spelling of its first document.
    pub fn project(&self, key: NameKey) -> Option<Project<'_>> {
        let (_, _, name) = self.project_documents(key).next()?;
        let (_, last, _) = self.project_documents(key).next_back()?;
        Some(Project { key, name, last })
    }

    /// All projects, the one with the latest document first.
    pub fn projects(&self) -> Vec<Project<'_>> {
        let mut projects = Vec::new();
        let mut entry = self.by_project.iter().next();
        while let Some((&(key, ..), _)) = entry {
            if let Some(project) = self.project(key) {
                projects.push(project);
            }
            // This skips the project's other documents.
            entry = self.by_project.range((key, Date::MAX, DocPath::least())..).next();
        }
        projects.sort_by_key(|project| (Reverse(project.last), project.name));
        projects
    }

    /// A fact as `facts/` and `results.json` give it.
    pub fn line(&self, entity: &Entity, fact: &Fact) -> FactLine {
        let claim = fact.claim();
        // An object that is an alias is shown under its entity's own name.
        let path = &fact.evidence[0].origin.path;
        let object_alias = claim.object_name.filter(|&name| self.aliases.root_in(path, name) != name);
        let object = match object_alias.and_then(|alias| self.entity_in(path, alias)) {
            Some(object) => object.name.clone(),
            None => claim.object.to_string(),
        };
        FactLine {
            id: fact.id,
            subject: entity.name.clone(),
            predicate: claim.predicate.to_string(),
            object,
            negated: claim.negated,
            status: fact.status,
            since: fact.since.stated(),
            until: fact.until.and_then(When::stated),
            project: fact.project().map(str::to_owned),
            conflict: fact.conflict,
            extractor: claim.quote.model().map_or("rules".into(), |model| format!("llm:{model}")),
            evidence: fact.evidence.iter().map(citation).collect(),
            phrase: fact.phrase(),
            page: format!("wiki/{}.md", entity.stem),
        }
    }
}

fn start_of(date: Date) -> (Date, RankInDay, DocPath) {
    (date, RankInDay::default(), DocPath::least())
}

fn citation(evidence: &Evidence) -> Citation {
    let Evidence { origin, claim } = evidence;
    let quote = &claim.quote;
    let by = match quote.by.as_deref() {
        Some(speaker) => speaker,
        None if quote.voice == Voice::User || origin.path.scoped_part().is_some() => origin.path.author(),
        None => origin.path.source(),
    };
    Citation {
        path: origin.mount_path.clone(),
        lines: quote.lines,
        quote: quote.text.to_string(),
        by: by.to_owned(),
        date: quote.when().stated(),
        foreign: quote.voice.is_foreign(),
        voice: quote.voice,
    }
}

#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub key: NameKey,
    pub name: &'a str,
    /// The last day that any of its documents is from.
    pub last: Date,
}
