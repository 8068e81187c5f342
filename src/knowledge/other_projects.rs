//! Tells which documents belong to other projects than the one that a search is made from.

use rustc_hash::FxHashMap;

use super::{contents::Knowledge, document::Document};
use crate::{
    extract::is_ordinary,
    formats::terms,
    model::{DocPath, NameKey, folder_name_of},
};

pub(crate) struct OtherProjects<'k> {
    knowledge: &'k Knowledge,
    /// The current project, and those that the query asks about.
    preferred: Vec<NameKey>,
    /// The known projects that each name may mean: `api` may be `api` or `api (globex)`.
    by_name: FxHashMap<NameKey, Vec<NameKey>>,
}

impl<'k> OtherProjects<'k> {
    /// Returns `None` if nothing is known of the project `here`.
    pub(crate) fn new(knowledge: &'k Knowledge, here: &str, query: &str) -> Option<Self> {
        let mut preferred = vec![knowledge.project(NameKey::of(here))?.key];
        let mut by_name: FxHashMap<NameKey, Vec<NameKey>> = FxHashMap::default();
        for project in knowledge.projects() {
            let name = folder_name_of(project.name);
            by_name.entry(NameKey::of(name)).or_default().push(project.key);
            let is_namesake = NameKey::of(name) == NameKey::of(folder_name_of(here));
            // A project may be called `docs` or `test`, and a query with that word is seldom about it.
            if !is_namesake && !is_ordinary(&name.to_lowercase()) && terms::contains_phrase(query, name) {
                preferred.push(project.key);
            }
        }
        Some(Self { knowledge, preferred, by_name })
    }

    pub(crate) fn has(&self, path: &DocPath) -> bool {
        self.knowledge.documents.get(path).is_some_and(|document| self.is_of_another(document))
    }

    /// A document may come twice.
    pub(crate) fn documents(&self) -> impl Iterator<Item = &DocPath> {
        let others = self.by_name.values().flatten().filter(|project| !self.preferred.contains(project));
        let own = others.flat_map(|project| self.knowledge.project_documents(*project)).map(|(path, ..)| path);
        let naming = self.by_name.keys().flat_map(|name| self.knowledge.uses_of_name(*name));
        let notes = naming.filter(|(origin, _)| origin.project.is_none()).map(|(origin, _)| &origin.path);
        own.chain(notes.filter(|path| self.has(path)))
    }

    fn is_of_another(&self, document: &Document) -> bool {
        self.project_of(document).is_some_and(|project| !self.preferred.contains(&project))
    }

    /// A document's own project, or else the only known project that a note names.
    fn project_of(&self, Document { origin, digest, .. }: &Document) -> Option<NameKey> {
        if origin.project.is_some() || digest.talk.is_some() {
            return origin.project.as_deref().map(NameKey::of);
        }
        let mut named = digest.names.iter().filter_map(|usage| self.by_name.get(&usage.key)).flatten();
        let first = named.next()?;
        if named.next().is_none() { Some(*first) } else { None }
    }
}
