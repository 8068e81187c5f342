//! Works out what one name means in each document that has it.
//!
//! An alias holds within the source that declares it, so the same name may mean one thing here and another there. So may
//! the title that notes in different folders share.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::origin::Use;
use crate::{
    formats,
    model::{DocPath, NameKey, Voice, speakers},
    paged::PagedMap,
};

/// The names that stand for others, by what documents say. The two kinds are kept apart, because the first is read whole and
/// the second grows with the documents.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Meanings {
    pub everywhere: PagedMap<NameKey, Box<str>>,
    pub in_documents: PagedMap<NameKey, BTreeMap<DocPath, Box<str>>>,
}

impl Meanings {
    /// Tells whether that changes anything.
    pub(super) fn set(&mut self, name: NameKey, meaning: Option<Meaning>) -> bool {
        let (everywhere, in_documents) = match meaning {
            Some(Meaning::Everywhere(target)) => (Some(target), None),
            Some(Meaning::InDocuments(targets)) => (None, Some(targets)),
            None => (None, None),
        };
        self.everywhere.set(name, everywhere) | self.in_documents.set(name, in_documents)
    }
}

/// Where a name stands for another.
pub(super) enum Meaning {
    /// It stands for this name in every document that has it.
    Everywhere(Box<str>),
    /// It stands for another name only in these documents.
    InDocuments(BTreeMap<DocPath, Box<str>>),
}

impl Meaning {
    /// `uses` are all the uses of one name. It gives `None` if the name is only itself.
    pub(super) fn of(uses: &[Use]) -> Option<Self> {
        let mut targets = aliased(uses);
        targets.extend(namesake_notes(uses));
        let first = targets.values().next()?;
        let is_unanimous = targets.len() == uses.len() && targets.values().all(|target| are_same(target, first));
        Some(if is_unanimous { Self::Everywhere(first.clone()) } else { Self::InDocuments(targets) })
    }
}

/// A document goes by its own declaration, or else by the one name that its source declares.
///
/// The inbox is where the user corrects any source, so it shares its aliases with all of them. First names are too
/// common for that.
fn aliased(uses: &[Use]) -> BTreeMap<DocPath, Box<str>> {
    let mut by_source: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut in_inbox = Vec::new();
    let mut anywhere = Vec::new();
    for declaring @ (origin, usage) in uses {
        let Some(target) = declared_target(declaring) else { continue };
        by_source.entry(origin.path.source()).or_default().push(target);
        if !usage.is_first_name {
            anywhere.push(target);
            if is_in_inbox(&origin.path) {
                in_inbox.push(target);
            }
        }
    }
    if by_source.is_empty() {
        return BTreeMap::new();
    }
    let by_source: BTreeMap<&str, Option<&str>> =
        by_source.into_iter().map(|(source, targets)| (source, sole(&targets))).collect();
    let from_inbox = sole(&in_inbox);
    let for_inbox = sole(&anywhere);

    let mut targets = BTreeMap::new();
    for used @ (origin, usage) in uses {
        let borrowed = if is_in_inbox(&origin.path) { for_inbox } else { from_inbox };
        let target = declared_target(used).or(by_source.get(origin.path.source()).copied().unwrap_or(borrowed));
        if let Some(target) = target.filter(|target| NameKey::of(target) != usage.key) {
            targets.insert(origin.path.clone(), target.into());
        }
    }
    targets
}

/// The name that a document says this one stands for. A foreign document can declare no alias, and only the user's own
/// can declare one that involves the user.
fn declared_target<'a>(&(origin, usage): &Use<'a>) -> Option<&'a str> {
    let target = usage.alias_of.as_deref()?;
    let user = NameKey::of(speakers::USER);
    let involves_user = usage.key == user || NameKey::of(target) == user;
    let is_trusted = origin.voice == Voice::User || (!origin.voice.is_foreign() && !involves_user);
    is_trusted.then_some(target)
}

/// Tells apart the notes of one source that have this title in different folders: `Tern/Kickoff.md` is about
/// `Kickoff (Tern)`. The other documents of such a folder mean the note that is beside them.
fn namesake_notes(uses: &[Use]) -> BTreeMap<DocPath, Box<str>> {
    // One folder with a name is the thing of that name, whatever other note has the title.
    let is_folder_note =
        |(origin, usage): &&Use| usage.home.is_some() && formats::folder_described_by(&origin.path).is_some();
    let has_one_folder = uses.iter().filter(is_folder_note).count() == 1;
    let notes = || uses.iter().filter(|used| used.1.home.is_some() && !(has_one_folder && is_folder_note(used)));
    let mut targets = BTreeMap::new();
    if notes().nth(1).is_none() {
        return targets;
    }
    let mut folders_by_source: BTreeMap<&str, BTreeSet<Vec<String>>> = BTreeMap::new();
    for note @ (origin, _) in notes() {
        folders_by_source.entry(origin.path.source()).or_default().insert(folders_above(note));
    }
    folders_by_source.retain(|_, folders| folders.len() > 1);

    for used @ (origin, usage) in uses {
        let Some(all_folders) = folders_by_source.get(origin.path.source()) else { continue };
        let folders = folders_above(used);
        let telling = &folders[shared_depth(all_folders).min(folders.len())..];
        if all_folders.contains(&folders) && !telling.is_empty() {
            targets.insert(origin.path.clone(), format!("{} ({})", usage.spelling, telling.join(", ")).into());
        }
    }
    targets
}

/// `Wren/index.md` and `Wren/Wren.md` stand where `Wren.md` would.
fn folders_above(&(origin, usage): &Use) -> Vec<String> {
    let mut folders = formats::folders_of(&origin.path);
    folders.pop_if(|folder| NameKey::of(folder) == usage.key);
    folders
}

/// How many outer folders all of these have in common.
fn shared_depth(all_folders: &BTreeSet<Vec<String>>) -> usize {
    let Some((first, last)) = all_folders.first().zip(all_folders.last()) else { return 0 };
    first.iter().zip(last).take_while(|(one, other)| one == other).count()
}

fn sole<'a>(targets: &[&'a str]) -> Option<&'a str> {
    targets.first().copied().filter(|first| targets.iter().all(|target| are_same(target, first)))
}

fn are_same(one: &str, other: &str) -> bool {
    one == other || NameKey::of(one) == NameKey::of(other)
}

fn is_in_inbox(path: &DocPath) -> bool {
    path.source() == "inbox"
}
