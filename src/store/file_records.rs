//! The record of each file, with the counts that the status gives. This is the part of the catalog that a checkpoint saves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{DocPath, FileRecord, FileState},
    paged::{PagedMap, Resident},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FileRecords {
    /// The state of the ledger that they are of.
    pub(super) mark: LedgerMark,
    pub(super) by_path: PagedMap<DocPath, FileRecord, 4096>,
    /// The files that are skipped, or were read with a warning.
    with_problems: PagedMap<DocPath, ()>,
    /// They are listed by the folder under `sources/`.
    counts: Resident<BTreeMap<String, FileCounts>>,
}

/// A random number that each transaction of the ledger replaces. What was saved with the same mark is up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LedgerMark(pub(super) i64);

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileCounts {
    /// Files are counted, however many documents each holds.
    pub compiled: usize,
    /// A forgotten file counts as skipped.
    pub skipped: usize,
    /// All records, with those of the members of files.
    pub records: usize,
}

impl FileRecords {
    pub(crate) fn mark(&self) -> LedgerMark {
        self.mark
    }

    pub(super) fn set(&mut self, path: DocPath, record: Option<FileRecord>) {
        let added = FileCounts::of(&path, record.as_ref());
        if record.as_ref().is_some_and(has_problem) {
            self.with_problems.insert(path.clone(), ());
        } else {
            self.with_problems.remove(&path);
        }
        let old = match record {
            Some(record) => self.by_path.insert(path.clone(), record),
            None => self.by_path.remove(&path),
        };
        let removed = FileCounts::of(&path, old.as_ref());
        if added == removed {
            return;
        }
        let FileCounts { compiled, skipped, records } = self.counts(path.source());
        let counts = FileCounts {
            compiled: compiled + added.compiled - removed.compiled,
            skipped: skipped + added.skipped - removed.skipped,
            records: records + added.records - removed.records,
        };
        match counts.records {
            0 => self.counts.make_mut().remove(path.source()),
            _ => self.counts.make_mut().insert(path.source().to_owned(), counts),
        };
    }

    pub(super) fn counts(&self, source: &str) -> FileCounts {
        self.counts.get(source).copied().unwrap_or_default()
    }

    pub(super) fn with_problems(&self, folder: &DocPath) -> impl Iterator<Item = &DocPath> + use<'_> {
        self.with_problems.range(folder.descendants()).map(|(path, ())| path)
    }
}

impl FileCounts {
    fn of(path: &DocPath, record: Option<&FileRecord>) -> Self {
        let Some(record) = record else { return Self::default() };
        let is_file = !path.is_member();
        let is_skipped = matches!(record.state, FileState::Skipped { .. }) || (record.is_forgotten && is_file);
        let is_compiled = is_file && !is_skipped && !path.is_history();
        Self { compiled: is_compiled.into(), skipped: is_skipped.into(), records: 1 }
    }
}

fn has_problem(record: &FileRecord) -> bool {
    !matches!(record.state, FileState::Compiled { warning: None, .. } | FileState::Unpacked { warning: None })
}
