//! Every source and file that the ledger knows now. A clone is a cheap, immutable snapshot.

use std::ops::Range;

use imbl::{OrdMap, Vector, ordmap::DiffItem};

use crate::model::{ContentKind, Decision, DocPath, FileRecord, Source, SourceName, Version};

#[derive(Clone, Default)]
pub struct Catalog {
    /// The followed sources. The inbox is always there, and is not among them.
    pub sources: OrdMap<SourceName, Source>,
    /// In the order in which they were made.
    pub decisions: Vector<Decision>,
    /// Rises with each change to a file or the decisions.
    pub revision: u64,
    files: OrdMap<DocPath, FileRecord>,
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

    /// Whether a document is someone else's word, and not the user's own.
    pub fn is_foreign(&self, path: &DocPath) -> bool {
        self.sources.get(path.source()).is_some_and(|source| source.is_reference)
            || self.version(path).is_some_and(|version| version.kind == ContentKind::Foreign)
    }

    /// The project of a document that states none.
    pub fn project(&self, path: &DocPath) -> Option<&str> {
        self.sources.get(path.source())?.project.as_deref()
    }

    /// The documents that one file holds.
    pub fn documents_of<'a>(&'a self, file: &'a DocPath) -> impl Iterator<Item = &'a DocPath> {
        self.version(file).map(|_| file).into_iter().chain(self.within(&file.members()).map(|(member, _)| member))
    }

    /// The files whose records differ. What the two catalogs share is not looked at.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a DocPath> {
        self.files
            .diff(&other.files)
            .map(|(DiffItem::Add(path, _) | DiffItem::Remove(path, _) | DiffItem::Update { new: (path, _), .. })| path)
    }

    pub(super) fn decide(&mut self, decision: Decision) {
        self.revision += 1;
        self.decisions.push_back(decision);
    }

    pub(super) fn set(&mut self, path: DocPath, record: Option<FileRecord>) {
        self.revision += 1;
        match record {
            Some(record) => self.files.insert(path, record),
            None => self.files.remove(&path),
        };
    }
}
