//! Reads the ledger beside its writer.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::{Peer, RECOVERY, texts};
use crate::{
    error::Error,
    model::{Content, DocPath, EventId, Version},
    store::Catalog,
};

/// Reads recorded texts, from any thread, without waiting for the writer.
pub(crate) struct LedgerReader {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl LedgerReader {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    /// The text of a version, without what `catalog` says is forgotten.
    pub(crate) fn content(&self, catalog: &Catalog, path: &DocPath, version: &Version) -> Result<Content> {
        let content = self.unfiltered_content(version)?;
        Ok(catalog.visibility.of(path).redacted(path, &content).unwrap_or(content))
    }

    /// This store's id among devices, and its last event.
    pub(crate) fn device(&self) -> Result<(String, EventId)> {
        let own = "SELECT lower(hex(uuid)), (SELECT coalesce(max(id), 0) FROM events) FROM devices WHERE id = 1";
        self.with(|db| Ok(db.query_row(own, [], |row| Ok((row.get(0)?, EventId(row.get(1)?))))?))
    }

    pub(crate) fn peers(&self) -> Result<Vec<Peer>> {
        let peer = |row: &rusqlite::Row| {
            Ok(Peer { id: row.get(0)?, folder: DocPath::new(&row.get::<_, String>(1)?), seen: row.get(2)? })
        };
        self.with(|db| {
            Ok(db
                .prepare("SELECT lower(hex(uuid)), name, seen FROM devices WHERE id > 1")?
                .query_map([], peer)?
                .collect::<Result<_, _>>()?)
        })
    }

    /// The devices' merged decisions. It is empty before the first sync.
    pub(crate) fn replica(&self) -> Result<Vec<u8>> {
        self.with(|db| {
            Ok(db.query_row("SELECT document FROM replica", [], |row| row.get(0)).optional()?.unwrap_or_default())
        })
    }

    pub(crate) fn unfiltered_content(&self, version: &Version) -> Result<Content> {
        let text = self.with(|db| texts::read(db, version.hash));
        Ok(Content { kind: version.kind, text: text.context("reading the ledger")? })
    }

    /// How many texts of a document are on record.
    pub(crate) fn count_versions(&self, path: &DocPath) -> Result<u32> {
        let count = "SELECT count(*) FROM events WHERE subject = ? AND kind = 'put'";
        self.with(|db| Ok(db.query_row(count, [path.as_str()], |row| row.get(0))?))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let verdict: String = self.with(|db| Ok(db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?))?;
        ensure!(verdict == "ok", Error::failed(verdict, RECOVERY));
        let damaged = self.with(texts::count_damaged)?;
        ensure!(
            damaged == 0,
            Error::failed(
                format!("{damaged} blocks of text are damaged"),
                "`skc rebuild` mends those whose files are still there"
            )
        );
        Ok(())
    }

    pub(super) fn with<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let connection =
            idle.map_or_else(|| Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY), Ok)?;
        let result = read(&connection);
        self.idle.lock().push(connection);
        result
    }
}
