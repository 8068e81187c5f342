//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

mod apply;
mod change;
mod history;
mod load;
mod purge;
mod reader;
mod texts;

use std::path::Path;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use self::{apply::Writer, load::read_catalog};
pub use self::{
    change::{Cause, Change, FileNote, Merge, Peer, Restored},
    reader::LedgerReader,
    texts::PreparedText,
};
use super::Catalog;
use crate::model::{Advice, Clock, ContentKind, EventId};

const FORMAT_VERSION: i32 = 1;
/// "skcL", in the header of the file.
const APPLICATION_ID: i32 = 0x736b_634c;
const RECOVERY: &str = "check the disk; then, with skc stopped, restore ledger.db from a backup, or move it aside to start again from your files without their history";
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
}

impl PutDetail {
    fn json(kind: ContentKind, modified: Date, reverts: bool) -> serde_json::Result<String> {
        serde_json::to_string(&Self { kind, modified, reader: crate::formats::PARSER_VERSION, reverts })
    }

    /// The version that an event with this JSON recorded.
    fn version(json: &str, event: EventId, hash: crate::model::Hash) -> serde_json::Result<crate::model::Version> {
        let Self { kind, modified, .. } = serde_json::from_str(json)?;
        Ok(crate::model::Version { event, changed: event, kind, hash, modified })
    }
}

impl Ledger {
    /// Refuses, and leaves untouched, a file that is damaged, foreign or from a newer release.
    pub fn open(path: &Path, clock: Clock) -> Result<(Self, Catalog)> {
        let opened = Self::connect(path).and_then(|connection| {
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

    fn connect(path: &Path) -> Result<Connection> {
        let connection = Connection::open(path)?;
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        let is_new = pragma("schema_version")? == 0;
        let version = pragma("user_version")?;
        ensure!(is_new || pragma("application_id")? == APPLICATION_ID, "it is some other database");
        ensure!(
            version <= FORMAT_VERSION,
            Advice::new(
                format!("the ledger has format version {version}, and this skc reads up to {FORMAT_VERSION}"),
                "upgrade skc; the store was not changed",
            )
        );
        // A commit survives a killed process at once, and a power cut after `sync`. Until then the user's file is the copy.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 8388608;",
        )?;
        if is_new {
            let schema = include_str!("schema.sql");
            connection.execute_batch(&format!(
                "BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            ))?;
        }
        Ok(connection)
    }

    /// Records all of `changes` or none, and gives the catalog that follows from them.
    pub fn record<'a>(&mut self, catalog: &Catalog, changes: impl IntoIterator<Item = &'a Change>) -> Result<Catalog> {
        let transaction = self.connection.transaction()?;
        let recorded = self.clock.now().as_microsecond();
        let mut writer = Writer::new(&transaction, &mut self.last, recorded, catalog.clone());
        changes.into_iter().try_for_each(|change| writer.apply(change))?;
        let catalog = writer.finish()?;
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
