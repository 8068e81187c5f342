//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

mod apply;
mod change;
mod format;
mod history;
mod load;
mod purge;
mod reader;
mod recognise;
mod texts;

use std::path::Path;

use anyhow::Result;
use jiff::civil::Date;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use self::{apply::Writer, load::read_catalog};
pub use self::{
    change::{Cause, Change, FileNote, Merge, Peer, Provenance, Restored},
    purge::{Cleaning, MadePrivate},
    reader::LedgerReader,
    texts::PreparedText,
};
use super::Catalog;
use crate::model::{Advice, Authorship, Clock, ContentKind, EventId, Hash, Version};

const RECOVERY: &str = "check the disk; then, with skc stopped, restore ledger.db from a backup, or move it aside to start again from your files without their history, pins and forgets (purges are kept)";
/// The subject of each decision. No source can have this name.
const DECISIONS: &str = "@";
/// Ends the warning on a file that can no longer be read.
pub const KEPT: &str = "its last readable text is kept";

/// The one writer.
pub struct Ledger {
    connection: Connection,
    clock: Clock,
    last: EventId,
}

#[derive(Serialize, Deserialize)]
struct PutDetail {
    kind: ContentKind,
    modified: Date,
    /// The release of the formats and masking rules that gave the text.
    reader: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reverts: bool,
    #[serde(default)]
    authorship: Authorship,
}

impl PutDetail {
    fn json(version: &Version, reverts: bool) -> serde_json::Result<String> {
        let Version { kind, modified, authorship, .. } = *version;
        serde_json::to_string(&Self { kind, modified, reader: crate::formats::PARSER_VERSION, reverts, authorship })
    }

    /// The version that an event with this JSON recorded.
    fn version(json: &str, event: EventId, hash: Hash) -> serde_json::Result<Version> {
        let Self { kind, modified, authorship, .. } = serde_json::from_str(json)?;
        Ok(Version { event, changed: event, kind, hash, modified, authorship })
    }
}

impl Ledger {
    /// Refuses, and leaves untouched, a file that is damaged, foreign or from a newer release.
    pub fn open(path: &Path, clock: Clock) -> Result<(Self, Catalog)> {
        let opened = format::connect(path).and_then(|connection| {
            let last = connection.query_row("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))?;
            let catalog = read_catalog(&connection)?;
            Ok((Self { connection, clock, last: EventId(last) }, catalog))
        });
        opened.map_err(|error| match error.downcast::<Advice>() {
            Ok(advice) => advice.into(),
            Err(error) => {
                Advice::new(format!("the ledger {} can't be opened: {error:#}", path.display()), RECOVERY).into()
            }
        })
    }

    /// Records all of `changes` or none, and gives the catalog that follows from them.
    pub fn record<'a>(&mut self, catalog: &Catalog, changes: impl IntoIterator<Item = &'a Change>) -> Result<Catalog> {
        let transaction = self.connection.transaction()?;
        let recorded = self.clock.now().as_microsecond();
        let mut writer = Writer::new(&transaction, &mut self.last, recorded, catalog.clone());
        changes.into_iter().try_for_each(|change| writer.apply(change))?;
        writer.learn()?;
        let catalog = writer.catalog;
        transaction.commit()?;
        Ok(catalog)
    }

    /// It shares nothing, as any new device does.
    pub(super) fn become_new_device(&mut self, catalog: &Catalog) -> Result<()> {
        let unshared = catalog
            .discretion
            .sharing
            .keys()
            .map(|source| crate::model::Decision::Share { source: source.clone(), sharing: None });
        self.record(catalog, [&Change::Decide(unshared.collect())])?;
        Ok(self.connection.execute_batch("UPDATE devices SET uuid = randomblob(16) WHERE id = 1")?)
    }

    pub fn sync(&self) -> Result<()> {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }
}
