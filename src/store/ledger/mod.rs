//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

mod change;
mod event;
mod format;
mod history;
mod load;
mod purge;
mod reader;
mod recorder;
mod sensitive;
mod survey;
mod texts;

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use self::{
    load::{commit, read_catalog},
    recorder::Recorder,
};
use super::{Catalog, FileRecords};
use crate::{
    error::Error,
    model::{Clock, EventId, UserDecision},
};

pub(crate) use self::{
    change::{Cause, Change, FileNote, Merge, Peer, Provenance, Restored},
    purge::{Cleanup, MadePrivate},
    reader::LedgerReader,
    survey::{History, Survey},
    texts::PreparedText,
};

/// The hint for a ledger that is damaged.
const RECOVERY: &str = "check the disk; then, with skc stopped, restore ledger.db from a backup, or move it aside to \
    start again from your files without their history, pins and forgets (purges are kept)";
/// Ends the warning on a file that can no longer be read.
pub(crate) const LAST_TEXT_KEPT: &str = "its last readable text is kept";

/// The only writer of the ledger. Other threads read it through a [`LedgerReader`].
pub(crate) struct Ledger {
    connection: Connection,
    clock: Clock,
    last_event: EventId,
}

impl Ledger {
    /// Refuses, and leaves untouched, a file that is damaged, foreign or from a newer release.
    pub(crate) fn open(path: &Path, clock: Clock) -> Result<(Self, Catalog)> {
        Self::open_with(path, clock, None)
    }

    /// The `saved` records spare it the reading of every file's, if they are up to date.
    pub(crate) fn open_with(path: &Path, clock: Clock, saved: Option<FileRecords>) -> Result<(Self, Catalog)> {
        Self::load(path, clock, saved).map_err(|error| match error.downcast::<Error>() {
            Ok(error_with_hint) => error_with_hint.into(),
            Err(error) => {
                Error::failed(format!("the ledger {} can't be opened: {error:#}", path.display()), RECOVERY).into()
            }
        })
    }

    fn load(path: &Path, clock: Clock, saved: Option<FileRecords>) -> Result<(Self, Catalog)> {
        let connection = format::connect(path)?;
        let last_event = connection.query_row("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))?;
        let catalog = read_catalog(&connection, saved)?;
        Ok((Self { connection, clock, last_event: EventId(last_event) }, catalog))
    }

    /// Records all of `changes` or none, and gives the catalog that follows from them.
    pub(crate) fn record<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Result<Catalog> {
        let mut changes = changes.into_iter().peekable();
        if changes.peek().is_none() {
            return Ok(catalog.clone());
        }
        let transaction = self.connection.transaction()?;
        let now = self.clock.now().as_microsecond();
        let mut recorder = Recorder::new(&transaction, &mut self.last_event, now, catalog.clone());
        recorder.apply_all(changes)?;
        let catalog = recorder.catalog;
        commit(transaction, catalog)
    }

    /// Reads the catalog that takes the place of `damaged`.
    pub(crate) fn read_again(&self, damaged: &Catalog) -> Result<Catalog> {
        let mut catalog = read_catalog(&self.connection, None)?;
        catalog.revision += damaged.revision;
        Ok(catalog)
    }

    /// Gives the store a new id among devices. Like any new device, it then shares nothing.
    pub(super) fn become_new_device(&mut self, catalog: &Catalog) -> Result<()> {
        let shared_sources = catalog.visibility.sharing.keys();
        let stop_sharing = shared_sources.map(|source| UserDecision::Share { source: source.clone(), sharing: None });
        self.record(catalog, [&Change::Decide(stop_sharing.collect())])?;
        Ok(self.connection.execute_batch("UPDATE devices SET uuid = randomblob(16) WHERE id = 1")?)
    }

    /// Makes what has been recorded survive a power cut.
    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }
}
