//! Saves the catalog and the index, so that a start need not make them again and memory need not hold them.

use anyhow::Result;

use crate::{
    code_version,
    model::Hash,
    paged::{Activity, Checkpoint},
    search::IndexWriter,
    store::{Catalog, FileRecords, Layout, LedgerMark},
};

const BUDGET_KIB: u64 = 2 << 10;

pub(super) struct SavedState {
    records: Checkpoint,
    /// The state of the ledger that the saved records are of, and the revision of the catalog when it was last looked at.
    saved_mark: Option<LedgerMark>,
    seen_revision: u64,
}

/// How much need there is for a save.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// Files are being written, so only what takes up much memory is saved.
    Busy,
    Quiet,
    /// All that has changed is saved.
    Stop,
}

impl SavedState {
    /// Also gives the records that were saved, which may be out of date.
    pub(super) fn open(layout: &Layout) -> (Self, Option<FileRecords>) {
        let mut records = Checkpoint::new(layout.saved_catalog(), Hash::of(code_version::CATALOG), BUDGET_KIB);
        let saved: Option<FileRecords> = records.load();
        (Self { records, saved_mark: saved.as_ref().map(FileRecords::mark), seen_revision: 0 }, saved)
    }

    /// Tells whether `catalog` or the index has been replaced by an equal one, which should then be published.
    ///
    /// The two are saved together, because a start is quick only if both are of the ledger's last state. `index_mark` is
    /// `None` while the index lacks some of the catalog.
    pub(super) fn save(
        &mut self,
        catalog: &mut Catalog,
        index: &mut IndexWriter,
        index_mark: Option<LedgerMark>,
        occasion: Occasion,
    ) -> Result<bool> {
        self.records.note_changes(catalog.revision.abs_diff(self.seen_revision) as usize);
        self.seen_revision = catalog.revision;
        let mark = catalog.mark();
        let is_quiet = occasion != Occasion::Busy;
        let is_due = match occasion {
            Occasion::Stop => self.saved_mark != Some(mark) || !index.is_saved_at(mark),
            _ => self.records.is_due(Activity::quiet_if(is_quiet)) || index.is_save_due(is_quiet),
        };
        let is_commit_due = is_quiet && !index.is_committed();
        if is_commit_due {
            index.commit()?;
        }
        if is_due {
            index.save(index_mark)?;
            match self.records.save(&catalog.records) {
                Ok(records) => {
                    catalog.records = records;
                    self.saved_mark = Some(mark);
                }
                Err(error) => tracing::debug!("{error:#}"),
            }
        }
        Ok(is_due || is_commit_due)
    }

    /// Checks some more of the saved records.
    pub(super) fn finds_damage(&mut self) -> bool {
        self.records.finds_damage()
    }

    /// Removes the records from the disk. The catalog stays readable, and is saved whole the next time.
    pub(super) fn delete(&mut self) -> Result<()> {
        self.saved_mark = None;
        Ok(self.records.delete()?)
    }
}
