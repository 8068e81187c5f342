//! Reads the ledger beside its writer.

use std::{
    path::PathBuf,
    sync::{Arc, Weak},
};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};

use super::{Peer, RECOVERY, texts};
use crate::{
    error::Error,
    model::{Content, DocPath, EventId, Hash, Version},
    store::Catalog,
};

/// Reads recorded texts, from any thread, without waiting for the writer.
pub(crate) struct LedgerReader {
    path: PathBuf,
    /// The connections that no thread is using.
    idle: Mutex<Vec<Connection>>,
    unrecorded: Mutex<Vec<(Hash, Weak<str>)>>,
}

impl LedgerReader {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default(), unrecorded: Mutex::default() }
    }

    /// Lets a text that is not in the ledger be read as if it were, for as long as what this gives is kept.
    pub(crate) fn lend(&self, text: &str) -> Arc<str> {
        let text: Arc<str> = text.into();
        let mut unrecorded = self.unrecorded.lock();
        unrecorded.retain(|(_, text)| text.strong_count() > 0);
        unrecorded.push((Hash::of(&*text), Arc::downgrade(&text)));
        text
    }

    /// The text of a version, without what `catalog` says is forgotten.
    pub(crate) fn content(&self, catalog: &Catalog, path: &DocPath, version: &Version) -> Result<Content> {
        let content = self.unfiltered_content(version)?;
        Ok(catalog.visibility.of(path).redacted(path, &content).unwrap_or(content))
    }

    /// This store's id among devices, and its last event.
    pub(crate) fn device(&self) -> Result<(String, EventId)> {
        let select = "SELECT lower(hex(uuid)), (SELECT coalesce(max(id), 0) FROM events) FROM devices WHERE id = 1";
        self.with(|db| Ok(db.query_row(select, [], |row| Ok((row.get(0)?, EventId(row.get(1)?))))?))
    }

    pub(crate) fn peers(&self) -> Result<Vec<Peer>> {
        self.with(|db| {
            let mut select = db.prepare("SELECT lower(hex(uuid)), name, seen FROM devices WHERE id > 1")?;
            Ok(select.query_map([], read_peer)?.collect::<Result<_, _>>()?)
        })
    }

    /// The devices' merged decisions. It is empty before the first sync.
    pub(crate) fn replica(&self) -> Result<Vec<u8>> {
        self.with(|db| {
            Ok(db.query_row("SELECT document FROM replica", [], |row| row.get(0)).optional()?.unwrap_or_default())
        })
    }

    /// The text of a version as it was recorded, even if it is forgotten.
    pub(crate) fn unfiltered_content(&self, version: &Version) -> Result<Content> {
        let lent = self
            .unrecorded
            .lock()
            .iter()
            .filter(|(hash, _)| *hash == version.hash)
            .find_map(|(_, text)| text.upgrade());
        if let Some(text) = lent {
            return Ok(Content { kind: version.kind, text: text.to_string() });
        }
        self.with(|db| texts::read_content(db, version)).context("reading the ledger")
    }

    /// How many texts of a document are on record.
    pub(crate) fn count_versions(&self, path: &DocPath) -> Result<u32> {
        let count = "SELECT count(*) FROM events WHERE subject = ? AND kind = 'put'";
        self.with(|db| Ok(db.query_row(count, [path.as_str()], |row| row.get(0))?))
    }

    /// Fails if the database or any text in it is damaged.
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

    /// Runs `read` on an idle connection, or on a new one if all are in use.
    pub(super) fn with<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?,
        };
        let result = read(&connection);
        self.idle.lock().push(connection);
        result
    }
}

fn read_peer(row: &Row) -> rusqlite::Result<Peer> {
    Ok(Peer { id: row.get(0)?, folder: DocPath::new(&row.get::<_, String>(1)?), seen: row.get(2)? })
}
