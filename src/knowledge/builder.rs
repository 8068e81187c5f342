//! Keeps knowledge in step with documents and decisions, redoing only what a change touches.
//!
//! Work stops where a result is unchanged: an edit that leaves alone what a note says about a name does not reach that
//! entity, and an entity that keeps its name does not reach the pages that link to it.

use std::{collections::BTreeSet, sync::Arc};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    aliases::Aliases,
    contents::Knowledge,
    decay::PinsAndFeedback,
    entity::Entity,
    facts::Rulings,
    origin::Origin,
    view::Input,
    withdrawal::{self, Withdrawals},
};
use crate::{
    extract::{Digest, Usage},
    model::{DocPath, NameKey, UserDecision, Voice, speakers},
};

/// Below this many entities, waking other threads costs more than it saves.
const WORTH_SHARING: usize = 256;

type Filed = (Arc<Origin>, Arc<Digest>);

#[derive(Default)]
pub struct KnowledgeBuilder {
    knowledge: Knowledge,
    decisions: Vec<UserDecision>,
    rulings: Rulings,
    withdrawals: Withdrawals,
    /// The names that some document calls an alias.
    declared: BTreeSet<NameKey>,
    stale_names: FxHashSet<NameKey>,
    are_aliases_stale: bool,
    changed: FxHashSet<Input>,
}

impl KnowledgeBuilder {
    /// Carries on from where another compiler had got to.
    pub fn resume(knowledge: Knowledge, decisions: Vec<UserDecision>) -> Self {
        let declared = knowledge
            .usages
            .values()
            .filter(|(_, usage)| usage.alias_of.is_some())
            .map(|(_, usage)| usage.key)
            .collect();
        Self {
            knowledge,
            rulings: Rulings::new(&decisions),
            withdrawals: Withdrawals::new(&decisions),
            decisions,
            declared,
            ..Self::default()
        }
    }

    /// Whole only after [`Self::settle`].
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }

    pub fn put(&mut self, path: DocPath, mount_path: String, digest: Digest) {
        let origin = Origin {
            path,
            mount_path,
            title: digest.title.clone(),
            project: digest.project.clone(),
            voice: digest.voice,
        };
        self.file(Arc::new(origin), Arc::new(digest));
    }

    /// Files a whole digest, without what is marked as wrong in it.
    fn file(&mut self, origin: Arc<Origin>, whole: Arc<Digest>) {
        let path = origin.path.clone();
        let withdrawn = self.withdrawals.in_digest(&path, &whole);
        if withdrawn.is_empty() {
            self.drop_withdrawn(&path);
            return self.replace(&path, Some((origin, whole)));
        }
        self.replace(&path, Some((origin, Arc::new(withdrawal::without(&whole, &withdrawn)))));
        self.knowledge.withdrawn.insert(path, (whole, withdrawn.into()));
        self.changed.insert(Input::PinsAndFeedback);
    }

    fn drop_withdrawn(&mut self, path: &DocPath) {
        if self.knowledge.withdrawn.remove(path).is_some() {
            self.changed.insert(Input::PinsAndFeedback);
        }
    }

    /// Files again each document in which more or less is now marked as wrong.
    fn withdraw(&mut self, withdrawals: Withdrawals) {
        if withdrawals == self.withdrawals {
            return;
        }
        self.withdrawals = withdrawals;
        let before = self.knowledge.clone();
        for (path, (origin, shown)) in &before.documents {
            let whole = before.withdrawn.get(path).map_or(shown, |(whole, _)| whole);
            if self.withdrawals.in_digest(path, whole) != before.withdrawn_from(path) {
                self.file(origin.clone(), whole.clone());
            }
        }
    }

    pub fn remove(&mut self, path: &DocPath) {
        self.drop_withdrawn(path);
        self.replace(path, None);
    }

    /// All of the user's decisions, in order.
    pub fn decide(&mut self, decisions: Vec<UserDecision>) {
        let same = self.decisions.iter().zip(&decisions).take_while(|(old, new)| old == new).count();
        for decision in self.decisions[same..].iter().chain(&decisions[same..]) {
            match decision {
                UserDecision::Forget { .. } | UserDecision::Share { .. } => {
                    self.stale_names.extend(decision.forgotten_facts().map(|(subject, _)| subject))
                }
                // One from another device may not name its subject.
                UserDecision::Resolve { subject, .. } if subject.is_empty() => {
                    self.stale_names.extend(self.knowledge.entities.keys())
                }
                UserDecision::Resolve { subject, .. } => drop(self.stale_names.insert(NameKey::of(subject))),
                UserDecision::Alias { .. } | UserDecision::Unalias { .. } => self.are_aliases_stale = true,
                // A pin accepts a rule that was under review.
                UserDecision::Pin { .. } | UserDecision::Feedback { .. } => {
                    self.changed.extend([Input::PinsAndFeedback, Input::Marks])
                }
                // Who the user is changes the digests themselves.
                UserDecision::Me { .. } => {}
            }
        }
        self.withdraw(Withdrawals::new(&decisions));
        self.knowledge.attention = Arc::new(PinsAndFeedback::new(decisions.iter()));
        (self.rulings, self.decisions) = (Rulings::new(&decisions), decisions);
        self.knowledge.forgotten = self.rulings.forgotten.clone();
    }

    fn replace(&mut self, path: &DocPath, new: Option<Filed>) {
        let old = match &new {
            Some(new) => self.knowledge.documents.insert(path.clone(), new.clone()),
            None => self.knowledge.documents.remove(path),
        };
        let is_same_origin = old.as_ref().map(|(origin, _)| origin) == new.as_ref().map(|(origin, _)| origin);
        let nothing = Digest::default();
        let [before, after] = [&old, &new].map(|filed| filed.as_ref().map_or(&nothing, |(_, digest)| digest));
        let is_in = |digest: &Digest, usage: &Arc<Usage>| {
            is_same_origin
                && digest
                    .names
                    .binary_search_by_key(&usage.key, |own| own.key)
                    .is_ok_and(|at| digest.names[at] == *usage)
        };
        for usage in before.names.iter().filter(|usage| !is_in(after, usage)) {
            self.knowledge.usages.remove(&(usage.key, path.clone()));
            self.touch(usage);
        }
        for (usage, (origin, _)) in after.names.iter().filter(|usage| !is_in(before, usage)).zip(new.iter().cycle()) {
            self.knowledge.usages.insert((usage.key, path.clone()), (origin.clone(), usage.clone()));
            self.touch(usage);
        }
        for (digest, other, is_new) in [(before, after, false), (after, before, true)] {
            for quotes in &digest.days {
                let (date, key) = (quotes[0].date, (quotes[0].date, path.clone()));
                let twin = other.days.binary_search_by_key(&date, |own| own[0].date).ok().map(|at| &other.days[at]);
                if twin.is_none() {
                    set(&mut self.knowledge.days, Some(key), is_new);
                    self.changed.insert(Input::Calendar);
                }
                self.changed.extend((!is_same_origin || twin != Some(quotes)).then_some(Input::Day(date)));
            }
        }
        self.file_work(path, old.as_ref(), new.as_ref());
        let has_answers = !before.answers.is_empty() || !after.answers.is_empty();
        self.changed
            .extend((has_answers && (!is_same_origin || before.answers != after.answers)).then_some(Input::Answers));
    }

    /// Keeps the lists that briefs are made from. They hold nothing foreign.
    fn file_work(&mut self, path: &DocPath, old: Option<&Filed>, new: Option<&Filed>) {
        let [old, new] = [old, new].map(|filed| filed.filter(|(origin, _)| !origin.voice.is_surely_foreign()));
        let knowledge = &mut self.knowledge;
        for (filed, is_new) in [(old, false), (new, true)] {
            let Some((origin, digest)) = filed else { continue };
            let is_marked = !digest.marks.is_empty() || !digest.skills.is_empty();
            set(&mut knowledge.marked, is_marked.then(|| path.clone()), is_new);
            set(
                &mut knowledge.by_project,
                origin
                    .project
                    .as_deref()
                    .filter(|_| !origin.voice.is_foreign())
                    .map(|project| (NameKey::of(project), digest.last, path.clone())),
                is_new,
            );
            set(&mut knowledge.talks, digest.talk.as_ref().map(|talk| (talk.moment, path.clone())), is_new);
        }
        let [marks, activity] = [
            |(origin, digest): &Filed| {
                !digest.marks.is_empty() || !digest.skills.is_empty() || origin.project.is_some()
            },
            |(origin, digest): &Filed| origin.project.is_some() || digest.talk.is_some(),
        ]
        .map(|bears| old.into_iter().chain(new).any(bears));
        let is_same = |same: fn(&Digest, &Digest) -> bool| {
            old.zip(new).is_some_and(|(old, new)| old.0 == new.0 && same(&old.1, &new.1))
        };
        self.changed
            .extend((marks && !is_same(|a, b| (&a.marks, &a.skills) == (&b.marks, &b.skills))).then_some(Input::Marks));
        self.changed
            .extend((activity && !is_same(|a, b| (a.last, &a.talk) == (b.last, &b.talk))).then_some(Input::Activity));
    }

    fn touch(&mut self, usage: &Usage) {
        self.stale_names.insert(usage.key);
        if usage.alias_of.is_some() {
            self.declared.insert(usage.key);
            self.are_aliases_stale = true;
        }
    }

    /// Works out the entities that the changes so far touch. Gives all that pages may see differently.
    pub fn settle(&mut self) -> FxHashSet<Input> {
        if std::mem::take(&mut self.are_aliases_stale) {
            self.settle_aliases();
        }
        let (knowledge, names) = (&self.knowledge, std::mem::take(&mut self.stale_names));
        // A name that has become an alias is no entity of its own.
        let keys: FxHashSet<NameKey> =
            names.into_iter().flat_map(|name| [name, knowledge.aliases.root(name)]).collect();
        let work_out = |&key: &NameKey| {
            let is_root = knowledge.aliases.root(key) == key;
            (
                key,
                is_root
                    .then(|| Entity::new(key, &knowledge.uses(key), &knowledge.aliases, &self.rulings))
                    .flatten()
                    .map(Arc::new),
            )
        };
        let entities: Vec<_> = if keys.len() < WORTH_SHARING {
            keys.iter().map(work_out).collect()
        } else {
            keys.par_iter().map(work_out).collect()
        };
        entities.into_iter().for_each(|(key, entity)| self.set_entity(key, entity));
        if self.changed.contains(&Input::Activity) {
            self.knowledge.boilerplate = Arc::default();
        }
        if self.changed.contains(&Input::Marks) {
            self.knowledge.items = Arc::default();
        }
        std::mem::take(&mut self.changed)
    }

    fn settle_aliases(&mut self) {
        let knowledge = &self.knowledge;
        let targets = |key: NameKey| {
            knowledge
                .uses_of_name(key)
                .filter(move |(origin, usage)| {
                    let user = NameKey::of(speakers::USER);
                    let names_user = key == user || usage.alias_of.as_deref().map(NameKey::of) == Some(user);
                    origin.voice == Voice::User || (!origin.voice.is_foreign() && !names_user)
                })
                .filter_map(move |(_, usage)| Some((key, usage.alias_of.as_deref()?)))
        };
        self.declared.retain(|&key| targets(key).next().is_some());
        let aliases = Aliases::new(self.declared.iter().flat_map(|&key| targets(key)), self.decisions.iter());
        for key in aliases.differences(&knowledge.aliases) {
            self.stale_names.extend([key, knowledge.aliases.root(key), aliases.root(key)]);
            self.changed.extend([Input::Name(key), Input::Marks]);
            // Facts that have it for their object change their identity.
            let neighbours =
                knowledge.uses_of_name(key).flat_map(|(origin, _)| &knowledge.documents[&origin.path].1.names);
            self.stale_names.extend(
                neighbours
                    .filter(|usage| usage.claims.iter().any(|claim| claim.object_name == Some(key)))
                    .map(|usage| usage.key),
            );
        }
        self.knowledge.aliases = Arc::new(aliases);
    }

    fn set_entity(&mut self, key: NameKey, new: Option<Arc<Entity>>) {
        let knowledge = &mut self.knowledge;
        let old = match &new {
            Some(new) => knowledge.entities.insert(key, new.clone()),
            None => knowledge.entities.remove(&key),
        };
        if old.is_none() && new.is_none() {
            return;
        }
        if let Some(old) = &old {
            knowledge.stems.remove(&old.stem);
            for conflict in &old.conflicts {
                knowledge.conflicts.remove(&conflict.id);
            }
        }
        if let Some(new) = &new {
            knowledge.stems.insert(new.stem.clone(), key);
            knowledge.conflicts.extend(new.conflicts.iter().map(|conflict| (conflict.id, key)));
        }
        let differs = |is_same: &dyn Fn(&Entity, &Entity) -> bool| {
            !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.name == new.name && is_same(old, new))
        };
        let ids = |entity: &Entity| entity.conflicts.iter().map(|conflict| conflict.id).collect::<Vec<_>>();
        self.changed.insert(Input::Entity(key));
        // A decision goes when the fact that it states is superseded.
        let superseded = |entity: &Option<Arc<Entity>>| {
            entity
                .iter()
                .flat_map(|entity| &entity.facts)
                .filter(|fact| fact.until.is_some() || fact.is_succession())
                .map(|fact| (fact.id, fact.until))
                .collect::<Vec<_>>()
        };
        self.changed.extend((superseded(&old) != superseded(&new)).then_some(Input::Marks));
        if differs(&|_, _| true) {
            self.changed.extend(knowledge.aliases.group(key).map(Input::Name));
        }
        if differs(&|a, b| {
            (&a.kind, &a.tags, a.last, a.is_described, a.documents, a.facts.len(), ids(a))
                == (&b.kind, &b.tags, b.last, b.is_described, b.documents, b.facts.len(), ids(b))
        }) {
            self.changed.insert(Input::Roster);
        }
        if differs(&|a, b| a.facts == b.facts) && old.iter().chain(&new).any(|entity| !entity.facts.is_empty()) {
            self.changed.insert(Input::Facts);
        }
    }
}

fn set<T: Ord + Clone>(set: &mut imbl::OrdSet<T>, member: Option<T>, is_in: bool) {
    match member {
        Some(member) if is_in => set.insert(member),
        Some(member) => set.remove(&member),
        None => None,
    };
}
