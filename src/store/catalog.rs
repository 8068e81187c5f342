//! Every source and file that the ledger knows now. A clone is a cheap, immutable snapshot.

use std::{ops::Range, sync::Arc};

use imbl::{OrdMap, Vector, ordmap::DiffItem};

use super::Visibility;
use crate::{
    formats,
    model::{
        DocPath, EventId, FileRecord, ForgetId, Hash, Identity, LlmReading, Source, SourceName, UserDecision, Version,
    },
};

#[derive(Clone, Default)]
pub struct Catalog {
    /// The followed sources. The inbox is always there, and is not among them.
    pub sources: OrdMap<SourceName, Source>,
    /// In the order in which they were made.
    pub decisions: Vector<UserDecision>,
    /// The event of each of them.
    pub decision_events: Vector<EventId>,
    pub visibility: Arc<Visibility>,
    /// For each document whose last change was reverted, the hash of what its file says, if it has one.
    pub(super) overruled: OrdMap<DocPath, Option<Hash>>,
    /// Rises with each change to a file or the decisions.
    pub revision: u64,
    files: OrdMap<DocPath, FileRecord>,
    asked: OrdMap<DocPath, LlmReadings>,
    /// The same, whatever the document, so that a copy or a rename asks nothing again.
    llm_reading_of_passage: imbl::HashMap<Hash, Arc<LlmReading>>,
}

/// What an LLM has made of the passages of one document.
#[derive(Clone, Default)]
pub struct LlmReadings {
    /// The last event with anything accepted.
    pub last: EventId,
    pub passages: imbl::HashMap<Hash, Arc<LlmReading>>,
}

impl PartialEq for LlmReadings {
    fn eq(&self, other: &Self) -> bool {
        self.last == other.last
    }
}

impl Catalog {
    pub fn file(&self, path: &DocPath) -> Option<&FileRecord> {
        self.files.get(path)
    }

    pub fn version(&self, path: &DocPath) -> Option<&Version> {
        self.file(path)?.version()
    }

    pub fn files(&self) -> impl Iterator<Item = (&DocPath, &FileRecord)> {
        self.files.iter()
    }

    pub fn documents(&self) -> impl Iterator<Item = (&DocPath, &Version)> {
        self.files().filter_map(|(path, record)| Some((path, record.version()?)))
    }

    /// The files at any depth below `folder`, in order.
    pub fn within(&self, folder: &DocPath) -> impl Iterator<Item = (&DocPath, &FileRecord)> + use<'_> {
        self.between(folder.descendants())
    }

    pub(super) fn between(&self, paths: Range<DocPath>) -> impl Iterator<Item = (&DocPath, &FileRecord)> {
        self.files.range(paths)
    }

    /// Whether the path is that of a forgotten document, and of nothing that is shown.
    pub fn hides_name(&self, path: &DocPath) -> bool {
        let forgotten = self.visibility.of(path);
        forgotten.covers_path(path)
            || (forgotten.fingerprints.once_at(path).next().is_some() && self.version(path).is_none())
    }

    /// The purges of other devices whose bytes are still on this one.
    pub fn waiting_purges(&self) -> Vec<ForgetId> {
        let is_done = |id: &ForgetId| {
            self.decisions
                .iter()
                .any(|own| matches!(own, UserDecision::Forget { id: own, purged: true, .. } if own == id))
        };
        self.decisions.iter().filter_map(UserDecision::waiting_purge).filter(|id| !is_done(id)).collect()
    }

    /// Who the user has said that they are, if they have.
    pub fn identity(&self) -> Option<&Identity> {
        let last = self.decisions.iter().rev().find_map(|decision| match decision {
            UserDecision::Me { identity } => Some(identity),
            _ => None,
        });
        last.filter(|identity| !identity.names.is_empty())
    }

    /// Whether the file is a log in a followed source. Such a log keeps its turns, whatever becomes of the file.
    pub fn is_followed_log(&self, file: &DocPath) -> bool {
        self.sources.contains_key(file.source()) && matches!(formats::reader_of(file), Some(formats::Reader::Log(_)))
    }

    /// The source that follows the web page at this address.
    pub fn source_of_page(&self, url: &str) -> Option<&Source> {
        self.sources.values().find(|source| source.url.as_deref() == Some(url))
    }

    /// The project of a document that states none.
    pub fn project(&self, path: &DocPath) -> Option<&str> {
        self.sources.get(path.source())?.project.as_deref()
    }

    /// The documents that one file holds.
    pub fn documents_of<'a>(&'a self, file: &'a DocPath) -> impl Iterator<Item = &'a DocPath> {
        self.file(file)
            .and_then(FileRecord::recorded)
            .map(|_| file)
            .into_iter()
            .chain(self.within(&file.members()).map(|(member, _)| member))
    }

    /// The files whose records differ. What the two catalogs share is not looked at.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a DocPath> {
        self.files
            .diff(&other.files)
            .map(|(DiffItem::Add(path, _) | DiffItem::Remove(path, _) | DiffItem::Update { new: (path, _), .. })| path)
    }

    pub fn llm_readings(&self, path: &DocPath) -> Option<&LlmReadings> {
        self.asked.get(path)
    }

    pub fn llm_reading_of_passage(&self, passage: Hash) -> Option<&Arc<LlmReading>> {
        self.llm_reading_of_passage.get(&passage)
    }

    /// The documents of which the two have other assertions.
    pub fn differing_llm_readings<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a DocPath> {
        self.asked
            .diff(&other.asked)
            .map(|(DiffItem::Add(path, _) | DiffItem::Remove(path, _) | DiffItem::Update { new: (path, _), .. })| path)
    }

    pub(super) fn ask(&mut self, event: EventId, path: DocPath, asked: Arc<LlmReading>) {
        let own = self.asked.entry(path).or_default();
        if asked.accepted.count() > 0 {
            (own.last, self.revision) = (event, self.revision + 1);
        }
        own.passages.insert(asked.passage, asked.clone());
        self.llm_reading_of_passage.insert(asked.passage, asked);
    }

    /// The folders under `sources/` that have any file.
    pub fn roots(&self) -> impl Iterator<Item = DocPath> {
        let from = |start: DocPath| self.files.range(start..).next().map(|(path, _)| DocPath::new(path.source()));
        std::iter::successors(from(DocPath::least()), move |root| from(root.descendants().end))
    }

    /// Those of other devices.
    pub fn devices(&self) -> impl Iterator<Item = DocPath> {
        self.roots().filter(DocPath::is_remote)
    }

    /// After the decisions have changed, [`Self::reconsider`] is due.
    pub(super) fn decide(&mut self, event: EventId, decision: UserDecision) {
        self.revision += 1;
        self.decisions.push_back(decision);
        self.decision_events.push_back(event);
    }

    pub(super) fn retract(&mut self, event: EventId) {
        if let Some(at) = self.decision_events.index_of(&event) {
            self.revision += 1;
            self.decision_events.remove(at);
            self.decisions.remove(at);
        }
    }

    /// Works out which documents are forgotten.
    pub(super) fn reconsider(&mut self) {
        let visibility = Visibility::new(self.decisions.iter());
        if visibility != *self.visibility {
            self.visibility = Arc::new(visibility);
            let differs =
                |(path, record): &(&DocPath, &FileRecord)| record.is_forgotten != self.is_forgotten(path, record);
            let changed: Vec<_> =
                self.files.iter().filter(differs).map(|(path, record)| (path.clone(), record.clone())).collect();
            changed.into_iter().for_each(|(path, record)| self.set(path, Some(record)));
        }
    }

    fn is_forgotten(&self, path: &DocPath, record: &FileRecord) -> bool {
        record.recorded().is_some_and(|version| self.visibility.of(path).covers(path, version.hash))
    }

    pub(super) fn set(&mut self, path: DocPath, record: Option<FileRecord>) {
        self.revision += 1;
        match record {
            Some(record) => {
                let is_forgotten = self.is_forgotten(&path, &record);
                self.files.insert(path, FileRecord { is_forgotten, ..record })
            }
            None => self.files.remove(&path),
        };
    }
}
