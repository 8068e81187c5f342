//! Every source and file that the ledger knows now. A clone is a cheap, immutable snapshot.

use std::{collections::BTreeSet, iter, ops::Range, sync::Arc};

use imbl::{OrdMap, Vector, ordmap::DiffItem};

use super::{
    Visibility,
    file_records::{FileCounts, FileRecords, LedgerMark},
};
use crate::{
    extract::voice::Placement,
    formats,
    model::{
        DocPath, EventId, FileRecord, ForgetId, Hash, Identity, LlmReading, Metadata, ScopeKey, Source, SourceName,
        UserDecision, Version,
    },
};

#[derive(Clone, Default)]
pub struct Catalog {
    /// The followed sources. The inbox is always there, and is not among them.
    pub sources: OrdMap<SourceName, Source>,
    /// The user's decisions, in the order in which they were made.
    pub decisions: Vector<UserDecision>,
    /// The event of each decision, at the same position.
    pub decision_events: Vector<EventId>,
    pub visibility: Arc<Visibility>,
    /// For each document whose last change was reverted, the hash of what its file says. `None` means that the file is
    /// gone.
    pub(super) reverted: OrdMap<DocPath, Option<Hash>>,
    /// This rises with each change to a file or the decisions.
    pub revision: u64,
    pub(crate) records: FileRecords,
    /// The key of the scope, if this is the catalog of one.
    pub(crate) scope: Option<ScopeKey<'static>>,
    /// A scope may have a document that is not in the ledger. This keeps its text readable.
    pub(crate) unrecorded_text: Option<Arc<str>>,
    pub(super) llm_readings: OrdMap<DocPath, LlmReadings>,
    /// The same readings by the hash of their passage, so that the LLM is not asked again after a copy or a rename.
    llm_reading_of_passage: imbl::HashMap<Hash, Arc<LlmReading>>,
}

impl Catalog {
    pub fn file(&self, path: &DocPath) -> Option<&FileRecord> {
        self.records.by_path.get(path)
    }

    /// Whether it has no file at all, not even one that is skipped or forgotten.
    pub(crate) fn is_empty(&self) -> bool {
        self.records.by_path.is_empty()
    }

    pub(crate) fn mark(&self) -> LedgerMark {
        self.records.mark
    }

    /// `root` is a folder under `sources/`.
    pub(crate) fn counts(&self, root: &DocPath) -> FileCounts {
        self.records.counts(root.source())
    }

    /// The files below `folder` that are skipped, or were read with a warning.
    pub(crate) fn with_problems(&self, folder: &DocPath) -> impl Iterator<Item = &DocPath> + use<'_> {
        self.records.with_problems(folder)
    }

    /// The current version of a document, unless it is forgotten.
    pub fn version(&self, path: &DocPath) -> Option<&Version> {
        self.file(path)?.version()
    }

    /// Whether a later catalog has the same text of a document, and hides no more of it.
    pub fn agrees_on(&self, later: &Self, path: &DocPath) -> bool {
        let hash_in = |catalog: &Self| catalog.version(path).map(|version| version.hash);
        hash_in(self) == hash_in(later) && self.hides_the_same_as(later)
    }

    pub fn hides_the_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.visibility, &other.visibility) || self.visibility == other.visibility
    }

    pub fn files(&self) -> impl Iterator<Item = (&DocPath, &FileRecord)> {
        self.records.by_path.iter()
    }

    /// The files at `paths`, or with `None` all of them.
    pub(super) fn files_among<'a>(
        &'a self,
        paths: Option<&'a BTreeSet<DocPath>>,
    ) -> impl Iterator<Item = (&'a DocPath, &'a FileRecord)> {
        let listed = paths.into_iter().flatten().filter_map(|path| Some((path, self.file(path)?)));
        listed.chain(paths.is_none().then(|| self.files()).into_iter().flatten())
    }

    pub fn documents(&self) -> impl Iterator<Item = (&DocPath, &Version)> {
        self.files().filter_map(|(path, record)| Some((path, record.version()?)))
    }

    /// The files at any depth below `folder`, in order.
    pub fn within(&self, folder: &DocPath) -> impl Iterator<Item = (&DocPath, &FileRecord)> + use<'_> {
        self.between(folder.descendants())
    }

    pub(super) fn between(&self, paths: Range<DocPath>) -> impl Iterator<Item = (&DocPath, &FileRecord)> {
        self.records.by_path.range(paths)
    }

    /// Whether the path is that of a forgotten document, and of nothing that is shown.
    pub fn hides_name(&self, path: &DocPath) -> bool {
        let forgotten = self.visibility.of(path);
        forgotten.covers_path(path)
            || (forgotten.fingerprints.once_at(path).next().is_some() && self.version(path).is_none())
    }

    /// The purges of other devices whose bytes are still on this one.
    pub fn waiting_purges(&self) -> Vec<ForgetId> {
        self.decisions.iter().filter_map(UserDecision::waiting_purge).filter(|id| !self.has_purged(*id)).collect()
    }

    fn has_purged(&self, forget: ForgetId) -> bool {
        self.decisions
            .iter()
            .any(|decision| matches!(decision, UserDecision::Forget { id, purged: true, .. } if *id == forget))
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

    /// Puts into a document's metadata the projects that it has by its place.
    pub(crate) fn complete(&self, path: &DocPath, metadata: &mut Metadata) {
        if let Some(part) = path.scoped_part() {
            part.key.confine(&mut metadata.projects);
        } else if metadata.projects.is_empty() {
            metadata.projects.extend(self.project(path).map(str::to_owned));
        }
    }

    pub(crate) fn placement(&self, path: &DocPath, version: &Version) -> Placement<'_> {
        Placement {
            source: self.sources.get(path.source()),
            authorship: version.authorship,
            scope: self.scope.as_ref(),
        }
    }

    /// The documents that one file holds: the file itself if it is one, and its members.
    pub fn documents_of<'a>(&'a self, file: &'a DocPath) -> impl Iterator<Item = &'a DocPath> {
        let is_document = self.file(file).is_some_and(|record| record.recorded().is_some());
        let members = self.within(&file.members()).map(|(member, _)| member);
        is_document.then_some(file).into_iter().chain(members)
    }

    /// The files whose records differ. What the two catalogs share is not looked at.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a DocPath> {
        self.records.by_path.differing(&other.records.by_path).into_iter()
    }

    pub fn llm_readings(&self, path: &DocPath) -> Option<&LlmReadings> {
        self.llm_readings.get(path)
    }

    pub fn llm_reading_of_passage(&self, passage: Hash) -> Option<&Arc<LlmReading>> {
        self.llm_reading_of_passage.get(&passage)
    }

    /// The documents for which the two catalogs have different LLM readings.
    pub fn differing_llm_readings<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a DocPath> {
        self.llm_readings.diff(&other.llm_readings).map(path_of_difference)
    }

    pub(super) fn add_llm_reading(&mut self, event: EventId, path: DocPath, reading: Arc<LlmReading>) {
        let readings = self.llm_readings.entry(path).or_default();
        if reading.accepted.count() > 0 {
            readings.last = event;
            self.revision += 1;
        }
        readings.passages.insert(reading.passage, reading.clone());
        self.llm_reading_of_passage.insert(reading.passage, reading);
    }

    /// The folders under `sources/` that have any file.
    pub fn roots(&self) -> impl Iterator<Item = DocPath> {
        let first = self.first_root_from(DocPath::least());
        iter::successors(first, |root| self.first_root_from(root.descendants().end))
    }

    fn first_root_from(&self, start: DocPath) -> Option<DocPath> {
        let (path, _) = self.records.by_path.range(start..).next()?;
        Some(DocPath::new(path.source()))
    }

    /// The folders under `sources/` that hold the documents of other devices.
    pub fn devices(&self) -> impl Iterator<Item = DocPath> {
        self.roots().filter(DocPath::is_remote)
    }

    /// Call [`Self::update_visibility`] after this, and after [`Self::retract`].
    pub(super) fn decide(&mut self, event: EventId, decision: UserDecision) {
        self.revision += 1;
        self.decisions.push_back(decision);
        self.decision_events.push_back(event);
    }

    pub(super) fn retract(&mut self, event: EventId) {
        if let Some(position) = self.decision_events.index_of(&event) {
            self.revision += 1;
            self.decision_events.remove(position);
            self.decisions.remove(position);
        }
    }

    /// Works out from the decisions what is hidden, and which documents are forgotten. `affected` are the only ones
    /// for which that can have changed, if that is known.
    pub(super) fn update_visibility(&mut self, affected: Option<&BTreeSet<DocPath>>) {
        let visibility = Visibility::new(self.decisions.iter());
        if visibility == *self.visibility {
            return;
        }
        self.visibility = Arc::new(visibility);
        let outdated: Vec<(DocPath, FileRecord)> = self
            .files_among(affected)
            .filter(|(path, record)| record.is_forgotten != self.is_forgotten(path, record))
            .map(|(path, record)| (path.clone(), record.clone()))
            .collect();
        for (path, record) in outdated {
            self.set(path, Some(record));
        }
    }

    fn is_forgotten(&self, path: &DocPath, record: &FileRecord) -> bool {
        record.recorded().is_some_and(|version| self.visibility.of(path).covers(path, version.hash))
    }

    /// Replaces the record of a file and works out whether it is forgotten, or with `None` removes it.
    pub(super) fn set(&mut self, path: DocPath, record: Option<FileRecord>) {
        self.revision += 1;
        let record = record.map(|record| FileRecord { is_forgotten: self.is_forgotten(&path, &record), ..record });
        self.records.set(path, record);
    }
}

/// What an LLM has made of the passages of one document.
#[derive(Clone, Default)]
pub struct LlmReadings {
    /// The last event in which anything that the LLM said was accepted.
    pub last: EventId,
    pub passages: imbl::HashMap<Hash, Arc<LlmReading>>,
}

impl PartialEq for LlmReadings {
    fn eq(&self, other: &Self) -> bool {
        self.last == other.last
    }
}

fn path_of_difference<'a, V>(difference: DiffItem<'a, 'a, DocPath, V>) -> &'a DocPath {
    match difference {
        DiffItem::Add(path, _) | DiffItem::Remove(path, _) | DiffItem::Update { new: (path, _), .. } => path,
    }
}
