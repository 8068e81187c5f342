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
    /// By the hash of the path: the hash of the bytes, and microseconds since 1970.
    unsaved: HashMap<Hash, (Hash, i64)>,
}

impl PageTimes {
    pub(crate) fn open(path: &Path) -> Self {
        let open = || {
            let db = Connection::open(path).ok()?;
            let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS times (path BLOB PRIMARY KEY, bytes BLOB, time INTEGER) WITHOUT ROWID";
            db.execute_batch(schema).ok().map(|()| db)
        };
        Self { db: open().or_else(|| fs::remove_file(path).ok().and_then(|()| open())), unsaved: HashMap::new() }
    }

    /// The time that the page had, if it had these bytes. Otherwise `changed`, or later if that would not be a rise.
    pub(crate) fn of(&mut self, path: &str, bytes: Hash, changed: SystemTime) -> SystemTime {
        let path = Hash::of(path);
        let saved = || {
            let mut select = self.db.as_ref()?.prepare_cached("SELECT bytes, time FROM times WHERE path = ?").ok()?;
            select.query_row([path.0], |row| Ok((Hash(row.get(0)?), row.get(1)?))).ok()
        };
        let time = match self.unsaved.get(&path).copied().or_else(saved) {
            Some((known, time)) if known == bytes => time,
            before => {
                let changed = changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64;
                let time = changed.max(before.map_or(0, |(_, time)| time + 1));
                self.unsaved.insert(path, (bytes, time));
                time
            }
        };
        SystemTime::UNIX_EPOCH + Duration::from_micros(time.unsigned_abs())
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.unsaved.is_empty() || self.db.is_none()
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        let Some(db) = &mut self.db else { return Ok(()) };
        let transaction = db.transaction()?;
        for (path, (bytes, time)) in &self.unsaved {
            transaction
                .prepare_cached("REPLACE INTO times VALUES (?, ?, ?)")?
                .execute(params![path.0, bytes.0, time])?;
        }
        transaction.commit()?;
        self.unsaved.clear();
        Ok(())
    }
}
