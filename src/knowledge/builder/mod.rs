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
    boilerplate,
    contents::Knowledge,
    decay::PinsAndFeedback,
    document::Document,
    entity::Entity,
    facts::{Fact, Rulings},
    former_ids::DecidedIds,
    meanings::Meaning,
    origin::{Origin, Use},
    succession::Pending,
    view::Input,
    withdrawal::{self, Withdrawals},
};
use crate::{
    extract::{Digest, Matter},
    model::{DocPath, NameKey, PageSettings, UserDecision},
};

/// Below this many entities, waking other threads costs more than it saves.
const LEAST_FOR_PARALLEL: usize = 256;

#[derive(Default)]
pub struct KnowledgeBuilder {
    knowledge: Knowledge,
    decisions: Vec<UserDecision>,
    rulings: Rulings,
    page_settings: PageSettings,
    withdrawals: Withdrawals,
    decided_ids: DecidedIds,
    pending_links: Pending,
    /// The documents that have come, gone or changed since the last call of `settle`.
    touched_documents: BTreeSet<DocPath>,
    /// The names whose entities have to be built again.
    stale_names: FxHashSet<NameKey>,
    /// The heads of the ids that a note has begun or ceased to replace.
    touched_ids: FxHashSet<u32>,
    /// The names whose meanings have changed since the last call of `settle`.
    changed_meanings: FxHashSet<NameKey>,
    has_new_alias_decisions: bool,
    /// The inputs of pages that have changed since the last call of `settle`.
    changed: FxHashSet<Input>,
}

impl KnowledgeBuilder {
    /// Carries on from the knowledge that another builder made with these decisions.
    pub fn resume(knowledge: Knowledge, decisions: Vec<UserDecision>) -> Self {
        Self {
            knowledge,
            rulings: Rulings::new(&decisions),
            page_settings: PageSettings::new(&decisions),
            withdrawals: Withdrawals::new(&decisions),
            decided_ids: DecidedIds::new(&decisions),
            decisions,
            ..Self::default()
        }
    }

    /// The knowledge is complete only after [`Self::settle`].
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }

    /// Carries on from an equal copy of the knowledge, which must be settled. What pages have worked out from the old one is
    /// scattered over its memory, so after many changes it is better not kept.
    pub(crate) fn adopt(&mut self, copy: Knowledge, had_many_changes: bool) {
        self.knowledge = if had_many_changes { copy } else { copy.reusing(&self.knowledge) };
    }

    /// Adds a document, or replaces the one at this path.
    pub fn put(&mut self, path: DocPath, mount_path: String, digest: Digest) {
        self.touched_documents.insert(path.clone());
        let origin = Origin {
            path,
            mount_path,
            title: digest.title.clone(),
            project: digest.project.clone(),
            voice: digest.voice,
        };
        // Most edits leave the boilerplate where it was. If this one has not, `settle` finds that out.
        let known = self.knowledge.documents.get(&origin.path).map(|document| document.boilerplate.clone());
        self.store(Arc::new(origin), Arc::new(digest), known.unwrap_or_default());
    }

    pub fn remove(&mut self, path: &DocPath) {
        self.touched_documents.insert(path.clone());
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
        self.store_affected_again(Withdrawals::new(&decisions), DecidedIds::new(&decisions));
        self.knowledge.pins_and_feedback = Arc::new(PinsAndFeedback::new(decisions.iter()));
        self.rulings = Rulings::new(&decisions);
        self.knowledge.forgotten = self.rulings.forgotten.clone();
        self.page_settings = PageSettings::new(&decisions);
        self.decisions = decisions;
    }

    /// Builds the entities that the changes so far touch. Returns the inputs that pages may now see differently.
    pub fn settle(&mut self) -> FxHashSet<Input> {
        self.update_boilerplate();
        self.update_meanings();
        self.update_succession();
        self.invalidate_touched_ids();
        if mem::take(&mut self.has_new_alias_decisions) || !self.changed_meanings.is_empty() {
            self.update_aliases();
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

    /// Stores a document without its boilerplate, and without the statements that the user has called wrong.
    fn store(&mut self, origin: Arc<Origin>, full_digest: Arc<Digest>, boilerplate: Arc<[u32]>) {
        let path = origin.path.clone();
        let mut digest = self.decided_ids.restored(&full_digest).map_or_else(|| full_digest.clone(), Arc::new);
        let withdrawn = self.withdrawals.in_digest(&path, &digest);
        if !boilerplate.is_empty() {
            digest = Arc::new(boilerplate::without(&digest, &boilerplate));
        }
        if withdrawn.is_empty() {
            self.clear_withheld(&path);
        } else {
            digest = Arc::new(withdrawal::without(&digest, &withdrawn));
            self.knowledge.withheld.insert(path.clone(), withdrawn.into());
            self.changed.insert(Input::PinsAndFeedback);
        }
        self.replace_document(&path, Some(Document::new(origin, digest, full_digest, boilerplate)));
    }

    /// Finds again the boilerplate of each note that has changed, and of the notes around it.
    fn update_boilerplate(&mut self) {
        let before = self.knowledge.clone();
        let mut paths = mem::take(&mut self.touched_documents);
        for path in paths.clone() {
            paths.extend(boilerplate::neighbours(&before, &path).map(|(path, _)| path.clone()));
        }
        for (path, document) in paths.iter().filter_map(|path| Some((path, before.documents.get(path)?))) {
            let lines = boilerplate::in_note(&before, path, document.full_digest());
            if *lines != *document.boilerplate {
                self.store(document.origin.clone(), document.full_digest().clone(), lines.into());
            }
        }
    }

    fn clear_withheld(&mut self, path: &DocPath) {
        if self.knowledge.withheld.remove(path).is_some() {
            self.changed.insert(Input::PinsAndFeedback);
        }
    }

    /// Stores again each document in which other statements are now withdrawn, or may have former ids.
    fn store_affected_again(&mut self, withdrawals: Withdrawals, decided_ids: DecidedIds) {
        let subjects = decided_ids.differing_subjects(&self.decided_ids);
        // Only a fact has a subject by which its documents can be looked up.
        let may_be_anywhere = withdrawals != self.withdrawals || subjects.contains(&NameKey::of(""));
        self.withdrawals = withdrawals;
        let previous_ids = mem::replace(&mut self.decided_ids, decided_ids);
        let before = self.knowledge.clone();
        let is_affected = |path: &DocPath, document: &Document| {
            let restored = self.decided_ids.restored(document.full_digest());
            let digest = restored.as_ref().unwrap_or(document.full_digest());
            self.decided_ids.differ_for(&previous_ids, document.full_digest())
                || self.withdrawals.in_digest(path, digest) != before.withdrawn_from(path)
        };
        let affected: BTreeSet<DocPath> = if may_be_anywhere {
            before.documents.keys_where(is_affected).into_iter().collect()
        } else {
            let paths =
                subjects.into_iter().flat_map(|subject| before.uses_of_name(subject)).map(|(origin, _)| &origin.path);
            paths.filter(|path| is_affected(path, &before.documents[path])).cloned().collect()
        };
        for document in affected.iter().map(|path| &before.documents[path]) {
            self.store(document.origin.clone(), document.full_digest().clone(), document.boilerplate.clone());
        }
    }

    /// Records what has to be built again because a decision was made or taken back.
    fn invalidate_decision(&mut self, decision: &UserDecision) {
        match decision {
            UserDecision::Forget { .. } | UserDecision::Share { .. } => {
                for (subject, _) in decision.forgotten_facts() {
                    self.stale_names.insert(subject);
                    self.stale_names.extend(self.knowledge.aliases.local_members(subject).map(|(name, _)| name));
                    self.stale_names.extend(self.knowledge.aliases.split_from(subject));
                }
            }
            // A ruling from another device may not name its subject.
            UserDecision::Resolve { subject, .. } if subject.is_empty() => {
                self.stale_names.extend(self.knowledge.entities.keys());
            }
            UserDecision::Resolve { subject, .. } => {
                self.stale_names.insert(NameKey::of(subject));
            }
            UserDecision::Hide { name, .. } | UserDecision::Retype { name, .. } => {
                self.stale_names.insert(NameKey::of(name));
            }
            UserDecision::Alias { .. }
            | UserDecision::Unalias { .. }
            | UserDecision::Split { .. }
            | UserDecision::Unsplit { .. } => {
                self.has_new_alias_decisions = true;
                self.changed.insert(Input::Roster);
            }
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
            self.stale_names.insert(usage.key);
        }
        if let Some(new) = &new {
            for usage in change.added_usages() {
                self.knowledge.usages.insert((usage.key, path.clone()), (new.origin.clone(), usage.clone()));
                self.stale_names.insert(usage.key);
            }
        }
        change.update_succession(&mut self.knowledge.succession, &mut self.pending_links);
        change.update_replaced_ids(&mut self.knowledge, &mut self.touched_ids);
        change.update_days(&mut self.knowledge, &mut self.changed);
        change.update_speeches(&mut self.knowledge);
        change.update_brief_indexes(&mut self.knowledge, &mut self.changed);
        change.update_answers(&mut self.knowledge, &mut self.changed);
    }

    /// Works out again what each name means that has come or gone somewhere.
    fn update_meanings(&mut self) {
        for &name in &self.stale_names {
            let uses: Vec<Use> = self.knowledge.uses_of_name(name).collect();
            let meaning = Meaning::of(&uses);
            if self.knowledge.meanings.set(name, meaning) {
                self.changed_meanings.insert(name);
            }
        }
    }

    fn update_succession(&mut self) {
        for stated in self.knowledge.succession.settle(mem::take(&mut self.pending_links)) {
            let Matter { quote, filed_under, .. } = &*stated.matter;
            let marks = self.knowledge.digest(&stated.origin.path).map_or(&[][..], |digest| &digest.marks);
            let owners = marks.iter().filter(|mark| mark.matter == Some(stated.index)).filter_map(|mark| mark.owner());
            self.stale_names.extend(quote.names.iter().copied().chain(*filed_under).chain(owners.map(NameKey::of)));
            self.changed.insert(Input::Marks);
        }
    }

    /// An id does not tell its subject, so every entity is looked at.
    fn invalidate_touched_ids(&mut self) {
        let touched = mem::take(&mut self.touched_ids);
        if touched.is_empty() {
            return;
        }
        for entity in self.knowledge.entities.values() {
            let of_marks = entity.marks.iter().map(|filed| filed.mark.id);
            if entity.facts.iter().flat_map(Fact::ids).chain(of_marks).any(|id| touched.contains(&id.head())) {
                self.stale_names.insert(entity.key);
            }
        }
        self.changed.insert(Input::Marks);
    }

    fn update_aliases(&mut self) {
        let knowledge = &self.knowledge;
        let mut aliases = knowledge.aliases.clone();
        let changed = mem::take(&mut self.changed_meanings);
        for name in aliases.update(&knowledge.meanings, &changed, &self.decisions, &self.page_settings.splits) {
            self.stale_names.insert(name);
            self.stale_names.extend(knowledge.aliases.all_roots(name).chain(aliases.all_roots(name)));
            self.changed.extend([Input::Name(name), Input::Marks]);
            // Facts that have this name for their object change their identity.
            self.stale_names.extend(subjects_with_object(knowledge, name));
        }
        self.knowledge.aliases = aliases;
    }

    fn rebuild_stale_entities(&mut self) {
        let stale_names = mem::take(&mut self.stale_names);
        let keys: FxHashSet<NameKey> =
            stale_names.into_iter().flat_map(|name| self.knowledge.aliases.all_roots(name)).collect();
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
        let uses = self.knowledge.uses(key);
        let Knowledge { succession, replaced_ids, .. } = &self.knowledge;
        Entity::new(key, &uses, aliases, succession, replaced_ids, &self.rulings, &self.page_settings).map(Arc::new)
    }
}

/// The subjects of the claims that have `object` for their object.
fn subjects_with_object(knowledge: &Knowledge, object: NameKey) -> impl Iterator<Item = NameKey> {
    knowledge
        .uses_of_name(object)
        .flat_map(|(origin, _)| &knowledge.documents[&origin.path].digest.names)
        .filter(move |usage| usage.claims.iter().any(|claim| claim.object_name == Some(object)))
        .map(|usage| usage.key)
}
