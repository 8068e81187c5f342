//! Compares two versions of a document, to update the indexes and to tell which inputs of pages have changed.

use std::{collections::BTreeSet, sync::Arc};

use jiff::civil::Date;
use rustc_hash::FxHashSet;

use crate::{
    extract::{Digest, Matter, Quote, Usage},
    knowledge::{
        contents::Knowledge,
        document::{Conversation, Document, FixesOfDocument, MarksOfDocument, RankInDay},
        succession::{Pending, Stated, Succession},
        view::Input,
    },
    model::{DocPath, NameKey, ShortId},
};

/// The addition, edit or removal of one document.
pub(super) struct Change<'a> {
    path: &'a DocPath,
    old: Option<&'a Document>,
    new: Option<&'a Document>,
    /// The digests of `old` and `new`. A version that does not exist has an empty one.
    before: &'a Digest,
    after: &'a Digest,
    /// Pages cite the origin, so if it differs, all that the document says counts as changed.
    is_same_origin: bool,
}

impl<'a> Change<'a> {
    pub(super) fn new(
        path: &'a DocPath,
        old: Option<&'a Document>,
        new: Option<&'a Document>,
        empty: &'a Digest,
    ) -> Self {
        Self {
            path,
            old,
            new,
            before: old.map_or(empty, |old| &old.digest),
            after: new.map_or(empty, |new| &new.digest),
            is_same_origin: old.map(|old| &old.origin) == new.map(|new| &new.origin),
        }
    }

    /// The usages that are gone, and the earlier versions of those that have changed.
    pub(super) fn removed_usages(&self) -> impl Iterator<Item = &Arc<Usage>> {
        self.before.names.iter().filter(|usage| !self.is_same_origin || !has_usage(self.after, usage))
    }

    /// The usages that are new, and the later versions of those that have changed.
    pub(super) fn added_usages(&self) -> impl Iterator<Item = &Arc<Usage>> {
        self.after.names.iter().filter(|usage| !self.is_same_origin || !has_usage(self.before, usage))
    }

    /// Takes the matters that have changed out of the succession, and puts their new versions in.
    pub(super) fn update_succession(&self, succession: &mut Succession, pending: &mut Pending) {
        let changed = |document: Option<&'a Document>, other: &'a Digest| {
            let matters = document.into_iter().flat_map(|document| {
                let stated = |(matter, index): (&Arc<Matter>, u32)| Stated {
                    origin: document.origin.clone(),
                    index,
                    matter: matter.clone(),
                };
                document.digest.matters.iter().zip(0..).map(stated)
            });
            matters.filter(move |stated| {
                !self.is_same_origin || other.matters.get(stated.index as usize) != Some(&stated.matter)
            })
        };
        for stated in changed(self.old, self.after) {
            succession.remove(&stated, pending);
        }
        for stated in changed(self.new, self.before) {
            succession.add(stated, pending);
        }
    }

    /// Updates the index of the ids that notes replace. The heads of those that this touches are added to `touched`.
    pub(super) fn update_replaced_ids(&self, knowledge: &mut Knowledge, touched: &mut FxHashSet<u32>) {
        if self.is_same_origin && self.before.replaces == self.after.replaces {
            return;
        }
        knowledge.replaced_ids.remove(self.path, self.before);
        if let Some(new) = self.new {
            knowledge.replaced_ids.add(&new.origin, self.after);
        }
        let named = self.before.replaces.iter().chain(&self.after.replaces).flat_map(|replaces| &replaces.ids);
        touched.extend(named.map(ShortId::head));
    }

    /// Updates the index of the documents that answer questions of their own.
    pub(super) fn update_answers(&self, knowledge: &mut Knowledge, changed: &mut FxHashSet<Input>) {
        let has_answers = !self.before.answers.is_empty() || !self.after.answers.is_empty();
        if !has_answers || (self.is_same_origin && self.before.answers == self.after.answers) {
            return;
        }
        changed.insert(Input::Answers);
        if self.after.answers.is_empty() {
            knowledge.with_answers.remove(self.path);
        } else {
            knowledge.with_answers.insert(self.path.clone(), ());
        }
    }

    /// Updates the index of the days that each document has something from.
    pub(super) fn update_days(&self, knowledge: &mut Knowledge, changed: &mut FxHashSet<Input>) {
        let keys_of = |document: Option<&Document>| -> BTreeSet<(Date, RankInDay, DocPath)> {
            let days = document
                .into_iter()
                .flat_map(|document| document.digest.days.iter().map(move |quotes| (document, &quotes[0])));
            days.map(|(document, first)| (first.date, RankInDay::of(&document.origin, first), self.path.clone()))
                .collect()
        };
        let (before, after) = (keys_of(self.old), keys_of(self.new));
        for key in before.difference(&after) {
            knowledge.days.remove(key);
        }
        for key in after.difference(&before) {
            knowledge.days.insert(key.clone(), ());
        }
        if before != after {
            changed.insert(Input::Calendar);
        }
        for &(date, ..) in before.union(&after) {
            if !self.is_same_origin || quotes_on(self.before, date) != quotes_on(self.after, date) {
                changed.insert(Input::Day(date));
            }
        }
    }

    pub(super) fn update_speeches(&self, knowledge: &mut Knowledge) {
        if !self.after.speeches.is_empty() {
            knowledge.with_speeches.insert(self.path.clone(), ());
        } else if !self.before.speeches.is_empty() {
            knowledge.with_speeches.remove(self.path);
        }
    }

    /// Updates the indexes that briefs are made from. They hold nothing foreign.
    pub(super) fn update_brief_indexes(&self, knowledge: &mut Knowledge, changed: &mut FxHashSet<Input>) {
        let old = self.old.filter(|old| !old.origin.voice.is_surely_foreign());
        let new = self.new.filter(|new| !new.origin.voice.is_surely_foreign());
        if let Some(old) = old {
            remove_from_brief_indexes(knowledge, self.path, old);
        }
        if let Some(new) = new {
            add_to_brief_indexes(knowledge, self.path, new);
        }

        let is_comparable = old.is_some() && new.is_some() && self.is_same_origin;
        let Self { before, after, .. } = self;
        if old.into_iter().chain(new).any(affects_marks) {
            let is_same = is_comparable && before.marks == after.marks && before.skills == after.skills;
            if !is_same {
                changed.insert(Input::Marks);
            }
        }
        if old.into_iter().chain(new).any(affects_activity) {
            let is_same =
                is_comparable && before.last == after.last && before.talk == after.talk && before.work == after.work;
            if !is_same {
                changed.insert(Input::Activity);
            }
        }
    }
}

fn has_usage(digest: &Digest, usage: &Arc<Usage>) -> bool {
    let found = digest.names.binary_search_by_key(&usage.key, |other| other.key);
    found.is_ok_and(|index| digest.names[index] == *usage)
}

fn quotes_on(digest: &Digest, date: Date) -> Option<&Vec<Arc<Quote>>> {
    let index = digest.days.binary_search_by_key(&date, |quotes| quotes[0].date).ok()?;
    Some(&digest.days[index])
}

fn add_to_brief_indexes(knowledge: &mut Knowledge, path: &DocPath, document: &Document) {
    let Document { origin, digest, .. } = document;
    if has_marks_or_skills(document) {
        let marks =
            MarksOfDocument { origin: origin.clone(), marks: digest.marks.clone(), skills: digest.skills.clone() };
        knowledge.with_marks.insert(path.clone(), Arc::new(marks));
    }
    if let Some(work) = digest.work.as_ref().filter(|work| !work.fixes.is_empty()) {
        let fixes = FixesOfDocument { origin: origin.clone(), fixes: work.fixes.clone() };
        knowledge.with_fixes.insert(path.clone(), Arc::new(fixes));
    }
    if let Some((project, spelling)) = indexed_project(document).zip(origin.project.as_deref()) {
        knowledge.by_project.insert((project, digest.last, path.clone()), spelling.into());
    }
    if let Some(ends) = digest.talk.as_deref() {
        let handoff = digest.work.as_ref().map(|work| work.handoff.clone());
        let conversation = Conversation { origin: origin.clone(), ends: ends.clone(), handoff };
        knowledge.conversations.insert((ends.moment, path.clone()), Arc::new(conversation));
    }
}

fn remove_from_brief_indexes(knowledge: &mut Knowledge, path: &DocPath, document: &Document) {
    if has_marks_or_skills(document) {
        knowledge.with_marks.remove(path);
    }
    knowledge.with_fixes.remove(path);
    if let Some(project) = indexed_project(document) {
        knowledge.by_project.remove(&(project, document.digest.last, path.clone()));
    }
    if let Some(conversation) = &document.digest.talk {
        knowledge.conversations.remove(&(conversation.moment, path.clone()));
    }
}

/// The project that a document is listed under. One that may be foreign is listed under none.
fn indexed_project(document: &Document) -> Option<NameKey> {
    if document.origin.voice.is_foreign() {
        return None;
    }
    document.origin.project.as_deref().map(NameKey::of)
}

fn has_marks_or_skills(document: &Document) -> bool {
    !document.digest.marks.is_empty() || !document.digest.skills.is_empty()
}

/// A project's document matters even without marks, because an item can only belong to a project that has documents.
fn affects_marks(document: &Document) -> bool {
    has_marks_or_skills(document) || document.origin.project.is_some()
}

fn affects_activity(document: &Document) -> bool {
    document.origin.project.is_some() || document.digest.talk.is_some() || document.digest.work.is_some()
}
