//! Compiled data, by the event that it was compiled from. An event never changes, so a row is right or absent.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use rusqlite::{Connection, params};

use crate::model::{EventId, Hash};

pub(crate) struct Tables {
    connection: Connection,
}

impl Tables {
    /// `version` is a hash of all that the rows depend on, beside their events. It fails if the file has another.
    pub(crate) fn open(path: &Path, version: Hash) -> Result<Self> {
        let version = version.as_number();
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; \
             PRAGMA journal_size_limit = 8388608;
             CREATE TABLE IF NOT EXISTS documents (event INTEGER PRIMARY KEY, checksum BLOB NOT NULL, data BLOB NOT NULL);
             CREATE TABLE IF NOT EXISTS vectors (event INTEGER PRIMARY KEY, checksum BLOB NOT NULL, data BLOB NOT NULL);",
        )?;
        let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(found == 0 || found == version, "the tables are from another release");
        connection.pragma_update(None, "user_version", version)?;
        Ok(Self { connection })
    }

    /// Deletes the file and its journal.
    pub(crate) fn remove(path: &Path) -> Result<()> {
        for extension in ["db", "db-wal", "db-shm"] {
            let file = path.with_extension(extension);
            if file.exists() {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }

    /// Leaves no byte of a deleted row in the file or its journal.
    pub(crate) fn scrub(&self) -> Result<()> {
        Ok(self.connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    pub(crate) fn events(&self) -> Result<Vec<EventId>> {
        let mut statement = self.connection.prepare("SELECT event FROM documents")?;
        Ok(statement.query_map([], |row| row.get(0).map(EventId))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn document(&self, event: EventId) -> Option<Vec<u8>> {
        let mut statement =
            self.connection.prepare_cached("SELECT checksum, data FROM documents WHERE event = ?").ok()?;
        let (stored_checksum, data): ([u8; 16], Vec<u8>) =
            statement.query_row([event.0], |row| Ok((row.get(0)?, row.get(1)?))).ok()?;
        (stored_checksum == checksum(None, &data)).then_some(data)
    }

    pub(crate) fn each_document(&self, visit: impl FnMut(EventId, &[u8]) -> Result<()>) -> Result<()> {
        self.each_valid_row("documents", None, visit)
    }

    /// Visits only the vectors that `model` made.
    pub(crate) fn each_vector_set(&self, model: Hash, visit: impl FnMut(EventId, &[u8]) -> Result<()>) -> Result<()> {
        self.each_valid_row("vectors", Some(model), visit)
    }

    fn each_valid_row(
        &self,
        table: &str,
        model: Option<Hash>,
        mut visit: impl FnMut(EventId, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(&format!("SELECT event, checksum, data FROM {table}"))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let data = row.get_ref(2)?.as_blob()?;
            if row.get::<_, [u8; 16]>(1)? == checksum(model, data) {
                visit(EventId(row.get(0)?), data)?;
            }
        }
        Ok(())
    }

    pub(crate) fn save(
        &mut self,
        removed: &[EventId],
        documents: impl Iterator<Item = (EventId, Vec<u8>)>,
        vectors: impl Iterator<Item = (EventId, Hash, Vec<u8>)>,
    ) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for event in removed {
            transaction.prepare_cached("DELETE FROM documents WHERE event = ?")?.execute([event.0])?;
            transaction.prepare_cached("DELETE FROM vectors WHERE event = ?")?.execute([event.0])?;
        }
        for (event, data) in documents {
            let row = params![event.0, checksum(None, &data), data];
            transaction.prepare_cached("REPLACE INTO documents VALUES (?, ?, ?)")?.execute(row)?;
        }
        for (event, model, data) in vectors {
            let row = params![event.0, checksum(Some(model), &data), data];
            transaction.prepare_cached("REPLACE INTO vectors VALUES (?, ?, ?)")?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }
}

/// A row that is damaged, or is another model's, fails this and counts as absent.
fn checksum(model: Option<Hash>, data: &[u8]) -> [u8; 16] {
    Hash::of([model.map_or([0; 16], |model| model.0), Hash::of(data).0].as_flattened()).0
}
