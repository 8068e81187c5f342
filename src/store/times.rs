//! When each compiled page last changed, so that its mtime outlasts a restart and a rebuild.

use std::{
    collections::HashMap,
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::model::Hash;

/// Losing this only makes an unchanged page look changed, so no failure here is an error.
pub(crate) struct PageTimes {
    db: Option<Connection>,
    /// The changes that are not in the database yet, by the hash of the page's path.
    unsaved: HashMap<Hash, LastChange>,
}

#[derive(Clone, Copy)]
struct LastChange {
    /// The hash of what the page has said since.
    bytes: Hash,
    /// Microseconds since 1970.
    time: i64,
}

impl PageTimes {
    /// A file that can't be opened is replaced with an empty one.
    pub(crate) fn open(path: &Path) -> Self {
        let mut db = connect(path);
        if db.is_none() && fs::remove_file(path).is_ok() {
            db = connect(path);
        }
        Self { db, unsaved: HashMap::new() }
    }

    /// The mtime of a page. If it last had these bytes, it keeps its time. Otherwise it gets `changed`, or a later time
    /// if that is needed for the mtime to rise.
    pub(crate) fn of(&mut self, path: &str, bytes: Hash, changed: SystemTime) -> SystemTime {
        let path = Hash::of(path);
        let last_change = self.unsaved.get(&path).copied().or_else(|| self.saved_change(path));
        let time = match last_change {
            Some(last) if last.bytes == bytes => last.time,
            _ => {
                let changed = changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64;
                let earliest = last_change.map_or(0, |last| last.time + 1);
                let time = changed.max(earliest);
                self.unsaved.insert(path, LastChange { bytes, time });
                time
            }
        };
        SystemTime::UNIX_EPOCH + Duration::from_micros(time.unsigned_abs())
    }

    fn saved_change(&self, path: Hash) -> Option<LastChange> {
        let mut select = self.db.as_ref()?.prepare_cached("SELECT bytes, time FROM times WHERE path = ?").ok()?;
        select.query_row([path.0], |row| Ok(LastChange { bytes: Hash(row.get(0)?), time: row.get(1)? })).ok()
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.unsaved.is_empty() || self.db.is_none()
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        let Some(db) = &mut self.db else { return Ok(()) };
        let transaction = db.transaction()?;
        for (path, LastChange { bytes, time }) in &self.unsaved {
            transaction
                .prepare_cached("REPLACE INTO times VALUES (?, ?, ?)")?
                .execute(params![path.0, bytes.0, time])?;
        }
        transaction.commit()?;
        self.unsaved.clear();
        Ok(())
    }
}

fn connect(path: &Path) -> Option<Connection> {
    let db = Connection::open(path).ok()?;
    let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS times (path BLOB PRIMARY KEY, bytes BLOB, time INTEGER) WITHOUT ROWID";
    db.execute_batch(schema).ok()?;
    Some(db)
}
