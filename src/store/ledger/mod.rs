//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

mod apply;
mod change;
mod event;
mod format;
mod history;
mod load;
mod purge;
mod reader;
mod recognise;
mod sensitive;
mod texts;

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use self::{apply::Recorder, load::read_catalog};
use super::Catalog;
use crate::{
    error::Error,
    model::{Clock, EventId},
};

pub(crate) use self::{
    change::{Cause, Change, FileNote, Merge, Peer, Provenance, Restored},
    purge::{Cleanup, MadePrivate},
    reader::LedgerReader,
    texts::PreparedText,
};

const RECOVERY: &str = "check the disk; then, with skc stopped, restore ledger.db from a backup, or move it aside to start again from your files without their history, pins and forgets (purges are kept)";
/// Ends the warning on a file that can no longer be read.
pub(crate) const LAST_TEXT_KEPT: &str = "its last readable text is kept";

/// The one writer.
pub(crate) struct Ledger {
    connection: Connection,
    clock: Clock,
    last: EventId,
}

impl Ledger {
    /// Refuses, and leaves untouched, a file that is damaged, foreign or from a newer release.
    pub(crate) fn open(path: &Path, clock: Clock) -> Result<(Self, Catalog)> {
        let opened = format::connect(path).and_then(|connection| {
            let last = connection.query_row("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))?;
            let catalog = read_catalog(&connection)?;
            Ok((Self { connection, clock, last: EventId(last) }, catalog))
        });
        opened.map_err(|error| match error.downcast::<Error>() {
            Ok(advice) => advice.into(),
            Err(error) => {
                Error::failed(format!("the ledger {} can't be opened: {error:#}", path.display()), RECOVERY).into()
            }
        })
    }

    /// Records all of `changes` or none, and gives the catalog that follows from them.
    pub(crate) fn record<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Result<Catalog> {
        let transaction = self.connection.transaction()?;
        let recorded = self.clock.now().as_microsecond();
        let mut recorder = Recorder::new(&transaction, &mut self.last, recorded, catalog.clone());
        changes.into_iter().try_for_each(|change| recorder.apply(change))?;
        recorder.learn()?;
        let catalog = recorder.catalog;
        transaction.commit()?;
        Ok(catalog)
    }

    /// It shares nothing, as any new device does.
    pub(super) fn become_new_device(&mut self, catalog: &Catalog) -> Result<()> {
        let unshared = catalog
            .visibility
            .sharing
            .keys()
            .map(|source| crate::model::UserDecision::Share { source: source.clone(), sharing: None });
        self.record(catalog, [&Change::Decide(unshared.collect())])?;
        Ok(self.connection.execute_batch("UPDATE devices SET uuid = randomblob(16) WHERE id = 1")?)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }
}
