//! Keeps knowledge in step with documents and decisions, redoing only what a change touches.
//!
//! Work stops where a result is unchanged: an edit that leaves alone what a note says about a name does not reach that
//! entity, and an entity that keeps its name does not reach the pages that link to it.

mod documents;
mod entities;

use std::{collections::BTreeSet, mem, sync::Arc};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    aliases::Aliases,
    contents::{Document, Knowledge, Withheld},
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
const LEAST_FOR_PARALLEL: usize = 256;

#[derive(Default)]
pub struct KnowledgeBuilder {
    knowledge: Knowledge,
    decisions: Vec<UserDecision>,
    rulings: Rulings,
    withdrawals: Withdrawals,
    /// The names that some document calls an alias.
    declared_aliases: BTreeSet<NameKey>,
    /// The names whose entities have to be built again.
    stale_names: FxHashSet<NameKey>,
    are_aliases_stale: bool,
    /// The inputs of pages that have changed since the last call of `settle`.
    changed: FxHashSet<Input>,
}

impl KnowledgeBuilder {
    /// Carries on from the knowledge that another builder made with these decisions.
    pub fn resume(knowledge: Knowledge, decisions: Vec<UserDecision>) -> Self {
        let declared_aliases = knowledge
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
            declared_aliases,
            ..Self::default()
        }
    }

    /// The knowledge is complete only after [`Self::settle`].
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }

    /// Adds a document, or replaces the one at this path.
    pub fn put(&mut self, path: DocPath, mount_path: String, digest: Digest) {
        let origin = Origin {
            path,
            mount_path,
            title: digest.title.clone(),
            project: digest.project.clone(),
            voice: digest.voice,
        };
        self.store(Arc::new(origin), Arc::new(digest));
    }

    pub fn remove(&mut self, path: &DocPath) {
        self.clear_withheld(path);
        self.replace_document(path, None);
    }

    /// Takes all of the user's decisions, in order, in place of those that it had.
    pub fn decide(&mut self, decisions: Vec<UserDecision>) {
        let previous = mem::take(&mut self.decisions);
        let unchanged = previous.iter().zip(&decisions).take_while(|(old, new)| old == new).count();
        for decision in previous[unchanged..].iter().chain(&decisions[unchanged..]) {
            self.invalidate_decision(decision);
        }
        self.set_withdrawals(Withdrawals::new(&decisions));
        self.knowledge.pins_and_feedback = Arc::new(PinsAndFeedback::new(decisions.iter()));
        self.rulings = Rulings::new(&decisions);
        self.knowledge.forgotten = self.rulings.forgotten.clone();
        self.decisions = decisions;
    }

    /// Builds the entities that the changes so far touch. Returns the inputs that pages may now see differently.
    pub fn settle(&mut self) -> FxHashSet<Input> {
        if mem::take(&mut self.are_aliases_stale) {
            self.rebuild_aliases();
        }
        self.rebuild_stale_entities();
        if self.changed.contains(&Input::Activity) {
            self.knowledge.boilerplate = Arc::default();
        }
        if self.changed.contains(&Input::Marks) {
            self.knowledge.items = Arc::default();
        }
        mem::take(&mut self.changed)
    }

    /// Stores a document without the statements that the user has called wrong.
    fn store(&mut self, origin: Arc<Origin>, full_digest: Arc<Digest>) {
        let path = origin.path.clone();
        let withdrawn = self.withdrawals.in_digest(&path, &full_digest);
        if withdrawn.is_empty() {
            self.clear_withheld(&path);
            self.replace_document(&path, Some(Document { origin, digest: full_digest }));
            return;
        }
        let digest = Arc::new(withdrawal::without(&full_digest, &withdrawn));
        self.replace_document(&path, Some(Document { origin, digest }));
        self.knowledge.withheld.insert(path, Withheld { full_digest, statements: withdrawn.into() });
        self.changed.insert(Input::PinsAndFeedback);
    }

    fn clear_withheld(&mut self, path: &DocPath) {
        if self.knowledge.withheld.remove(path).is_some() {
            self.changed.insert(Input::PinsAndFeedback);
        }
    }

    /// Stores again each document in which a different set of statements is now withdrawn.
    fn set_withdrawals(&mut self, withdrawals: Withdrawals) {
        if withdrawals == self.withdrawals {
            return;
        }
        self.withdrawals = withdrawals;
        let before = self.knowledge.clone();
        for (path, document) in &before.documents {
            let full_digest = before.withheld.get(path).map_or(&document.digest, |withheld| &withheld.full_digest);
            if self.withdrawals.in_digest(path, full_digest) != before.withdrawn_from(path) {
                self.store(document.origin.clone(), full_digest.clone());
            }
        }
    }

    /// Records what has to be built again because a decision was made or taken back.
    fn invalidate_decision(&mut self, decision: &UserDecision) {
        match decision {
            UserDecision::Forget { .. } | UserDecision::Share { .. } => {
                self.stale_names.extend(decision.forgotten_facts().map(|(subject, _)| subject));
            }
            // A ruling from another device may not name its subject.
            UserDecision::Resolve { subject, .. } if subject.is_empty() => {
                self.stale_names.extend(self.knowledge.entities.keys());
            }
            UserDecision::Resolve { subject, .. } => {
                self.stale_names.insert(NameKey::of(subject));
            }
            UserDecision::Alias { .. } | UserDecision::Unalias { .. } => self.are_aliases_stale = true,
            // Items change too, because a pin accepts a rule that was under review.
            UserDecision::Pin { .. } | UserDecision::Feedback { .. } => {
                self.changed.extend([Input::PinsAndFeedback, Input::Marks]);
            }
            // Who the user is changes the digests themselves.
            UserDecision::Me { .. } => {}
        }
    }

    /// Puts `new` at `path`, or removes the document there, and updates every index of documents.
    fn replace_document(&mut self, path: &DocPath, new: Option<Document>) {
        let old = match &new {
            Some(new) => self.knowledge.documents.insert(path.clone(), new.clone()),
            None => self.knowledge.documents.remove(path),
        };
        let empty = Digest::default();
        let change = documents::Change::new(path, old.as_ref(), new.as_ref(), &empty);

        for usage in change.removed_usages() {
            self.knowledge.usages.remove(&(usage.key, path.clone()));
            self.invalidate_usage(usage);
        }
        if let Some(new) = &new {
            for usage in change.added_usages() {
                self.knowledge.usages.insert((usage.key, path.clone()), (new.origin.clone(), usage.clone()));
                self.invalidate_usage(usage);
            }
        }
        change.update_days(&mut self.knowledge, &mut self.changed);
        change.update_brief_indexes(&mut self.knowledge, &mut self.changed);
        if change.alters_answers() {
            self.changed.insert(Input::Answers);
        }
    }

    /// Records what has to be built again because a usage has come or gone.
    fn invalidate_usage(&mut self, usage: &Usage) {
        self.stale_names.insert(usage.key);
        if usage.alias_of.is_some() {
            self.declared_aliases.insert(usage.key);
            self.are_aliases_stale = true;
        }
    }

    fn rebuild_aliases(&mut self) {
        let knowledge = &self.knowledge;
        self.declared_aliases.retain(|&alias| alias_targets(knowledge, alias).next().is_some());
        let declarations = self
            .declared_aliases
            .iter()
            .flat_map(|&alias| alias_targets(knowledge, alias).map(move |target| (alias, target)));
        let aliases = Aliases::new(declarations, self.decisions.iter());

        for name in aliases.differences(&knowledge.aliases) {
            self.stale_names.extend([name, knowledge.aliases.root(name), aliases.root(name)]);
            self.changed.extend([Input::Name(name), Input::Marks]);
            // Facts that have this name for their object change their identity.
            self.stale_names.extend(subjects_with_object(knowledge, name));
        }
        self.knowledge.aliases = Arc::new(aliases);
    }

    fn rebuild_stale_entities(&mut self) {
        let stale_names = mem::take(&mut self.stale_names);
        let keys: FxHashSet<NameKey> =
            stale_names.into_iter().flat_map(|name| [name, self.knowledge.aliases.root(name)]).collect();
        let build = |&key: &NameKey| (key, self.build_entity(key));
        let built: Vec<_> = if keys.len() < LEAST_FOR_PARALLEL {
            keys.iter().map(build).collect()
        } else {
            keys.par_iter().map(build).collect()
        };
        for (key, entity) in built {
            entities::replace(&mut self.knowledge, key, entity, &mut self.changed);
        }
    }

    fn build_entity(&self, key: NameKey) -> Option<Arc<Entity>> {
        let aliases = &self.knowledge.aliases;
        // A name that has become an alias is no entity of its own.
        if aliases.root(key) != key {
            return None;
        }
        Entity::new(key, &self.knowledge.uses(key), aliases, &self.rulings).map(Arc::new)
    }
}

/// The names that documents say `alias` stands for. A foreign document can declare no alias, and only the user's own
/// can declare one that involves the user.
fn alias_targets(knowledge: &Knowledge, alias: NameKey) -> impl Iterator<Item = &str> {
    knowledge.uses_of_name(alias).filter_map(move |(origin, usage)| {
        let target = usage.alias_of.as_deref()?;
        let user = NameKey::of(speakers::USER);
        let involves_user = alias == user || NameKey::of(target) == user;
        let is_trusted = origin.voice == Voice::User || (!origin.voice.is_foreign() && !involves_user);
        is_trusted.then_some(target)
    })
}

/// The subjects of the claims that have `object` for their object.
fn subjects_with_object(knowledge: &Knowledge, object: NameKey) -> impl Iterator<Item = NameKey> {
    knowledge
        .uses_of_name(object)
        .flat_map(|(origin, _)| &knowledge.documents[&origin.path].digest.names)
        .filter(move |usage| usage.claims.iter().any(|claim| claim.object_name == Some(object)))
        .map(|usage| usage.key)
}
