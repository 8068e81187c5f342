//! Every source and file that the ledger knows now. A clone is a cheap, immutable snapshot.

use std::ops::Range;

use imbl::OrdMap;

use crate::model::{DocPath, FileRecord, Source, SourceName, Version};

#[derive(Clone, Default)]
pub struct Catalog {
    /// The followed sources. The inbox is always there, and is not among them.
    pub sources: OrdMap<SourceName, Source>,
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

    pub(super) fn set(&mut self, path: DocPath, record: Option<FileRecord>) {
        match record {
            Some(record) => self.files.insert(path, record),
            None => self.files.remove(&path),
        };
    }
}
