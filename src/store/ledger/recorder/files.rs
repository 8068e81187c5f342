//! Keeps the state of each file, in the `files` and `reverts` tables and in the catalog.

use anyhow::Result;
use rusqlite::params;

use super::Recorder;
use crate::{
    model::{DocPath, FileRecord, FileState, Hash, Stamp, Version},
    store::ledger::{Cause, FileNote, LAST_TEXT_KEPT, event::LedgerEvent},
};

impl Recorder<'_> {
    /// Records how far a file has been read. A file that held a purged document, and is no document itself, is left
    /// out.
    pub(super) fn note_progress(&mut self, path: &DocPath, note: &FileNote) -> Result<()> {
        let version = self.recorded_version(path);
        if version.is_none() && self.recogniser.purged_files.contains(path) {
            return Ok(());
        }
        self.set_version(path, version, note.clone())
    }

    /// A file that can't be read keeps its documents, with a warning. If it has none, it counts as skipped.
    pub(super) fn note_unreadable(&mut self, path: &DocPath, reason: &str) -> Result<()> {
        if self.catalog.documents_of(path).next().is_none() {
            return self.set_skipped(path, None, reason);
        }
        let note = FileNote { warning: Some(format!("{reason}; {LAST_TEXT_KEPT}")), ..FileNote::default() };
        self.set_version(path, self.recorded_version(path), note)
    }

    pub(super) fn skip(&mut self, path: &DocPath, stamp: Option<Stamp>, cause: Cause, reason: &str) -> Result<()> {
        self.delete_members(path, cause)?;
        self.append_delete(path, cause)?;
        self.set_skipped(path, stamp, reason)
    }

    pub(super) fn delete_members(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        for member in self.paths_within(&path.members()) {
            self.delete(&member, cause)?;
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        // A document whose deletion was reverted stays, although its file is gone.
        if cause == Cause::Gone && self.catalog.reverted.get(path) == Some(&None) {
            return Ok(());
        }
        self.clear_revert(path)?;
        self.append_delete(path, cause)?;
        self.set_record(path, None)
    }

    /// Adds an event only if the file was a document.
    pub(super) fn append_delete(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        if self.recorded_version(path).is_some() {
            self.append(&LedgerEvent::Delete(path.clone(), cause), None)?;
        }
        Ok(())
    }

    /// Records what a file says, while a revert makes memory say otherwise. `None` means that the file is gone.
    pub(super) fn set_revert(&mut self, path: &DocPath, hash_in_file: Option<Hash>) -> Result<()> {
        let row = params![path.as_str(), hash_in_file.map(|hash| hash.0)];
        self.db.execute("REPLACE INTO reverts VALUES (?, ?)", row)?;
        self.catalog.reverted.insert(path.clone(), hash_in_file);
        Ok(())
    }

    /// Lets memory follow the file again.
    pub(super) fn clear_revert(&mut self, path: &DocPath) -> Result<()> {
        if self.catalog.reverted.remove(path).is_some() {
            self.db.execute("DELETE FROM reverts WHERE path = ?", [path.as_str()])?;
        }
        Ok(())
    }

    /// Records a file that has been read. `version` is `None` if the file is not itself a document.
    pub(super) fn set_version(&mut self, path: &DocPath, version: Option<Version>, note: FileNote) -> Result<()> {
        let FileNote { stamp, warning, mut resume_point } = note;
        // A resume point holds a log's title and branch. Without one, the log is read from its top.
        resume_point.take_if(|text| self.catalog.visibility.purged.is_in(text));
        let state = match version {
            Some(version) => FileState::Compiled { version, warning },
            None => FileState::Unpacked { warning },
        };
        self.set_record(path, Some(FileRecord { resume_point, ..FileRecord::new(stamp, state) }))
    }

    fn set_skipped(&mut self, path: &DocPath, stamp: Option<Stamp>, reason: &str) -> Result<()> {
        let state = FileState::Skipped { reason: reason.to_owned() };
        self.set_record(path, Some(FileRecord::new(stamp, state)))
    }

    /// Replaces the record of a file, or with `None` removes it.
    pub(super) fn set_record(&mut self, path: &DocPath, mut record: Option<FileRecord>) -> Result<()> {
        // A purged name must not be kept any more than a purged text.
        if record.is_some() && self.catalog.visibility.purged.covers_path(path) {
            record = None;
        }
        if self.catalog.file(path) == record.as_ref() {
            return Ok(());
        }
        match &record {
            Some(record) => self.write_row(path, record)?,
            None => self.delete_row(path)?,
        }
        self.catalog.set(path.clone(), record);
        Ok(())
    }

    fn write_row(&self, path: &DocPath, record: &FileRecord) -> Result<()> {
        let stamp = record.stamp.map(|stamp| stamp.0.0);
        let event = record.recorded().map(|version| version.event.0);
        let changed = record.recorded().map(|version| version.changed.0);
        let note = match &record.state {
            FileState::Compiled { warning, .. } | FileState::Unpacked { warning } => warning.as_ref(),
            FileState::Skipped { reason } => Some(reason),
        };
        let is_skipped = matches!(record.state, FileState::Skipped { .. });
        let row = params![path.as_str(), stamp, event, changed, note, is_skipped, record.resume_point];
        self.db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(())
    }

    fn delete_row(&self, path: &DocPath) -> Result<()> {
        self.db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path.as_str()])?;
        Ok(())
    }
}
