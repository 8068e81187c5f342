//! Makes a new ledger, checks that a file is one, and brings an older one to today's format.

use std::{fs, io, path::Path};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::{code_version, error::Error, model::Hash};

const FORMAT_VERSION: i32 = 3;
/// This spells "skcL" in the header of the file.
const APPLICATION_ID: i32 = 0x736b_634c;

/// What brings each format to the next, from format 1 on.
const MIGRATIONS: [&str; FORMAT_VERSION as usize - 1] = [
    // Events may now also hold fingerprints, the user's identity and decisions about pages.
    "CREATE TABLE masking (id INTEGER PRIMARY KEY, rules BLOB NOT NULL) STRICT;",
    "ALTER TABLE blocks ADD COLUMN compressed BLOB;
     CREATE TABLE revision (id INTEGER PRIMARY KEY, mark INTEGER NOT NULL) STRICT;
     INSERT INTO revision VALUES (1, random());",
];

pub(super) fn connect(path: &Path) -> Result<Connection> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => create(path)?,
        // SQLite would take an empty file for a new database, and delete its journal.
        found => ensure!(found?.len() > 0, "it is damaged: its length is zero"),
    }
    let connection = Connection::open(path)?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let version = pragma("user_version")?;
    ensure!(pragma("application_id")? == APPLICATION_ID, "it is damaged, or is some other database");
    ensure!(
        version <= FORMAT_VERSION,
        Error::failed(
            format!("the ledger has format version {version}, and this skc reads up to {FORMAT_VERSION}"),
            "upgrade skc; the store was not changed",
        )
    );
    // A commit survives a killed process at once, and a power cut after `Ledger::sync`. Until then, the text can be
    // read again from the user's file.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; \
         PRAGMA journal_size_limit = 8388608;",
    )?;
    if (1..FORMAT_VERSION).contains(&version) {
        let steps = MIGRATIONS[version as usize - 1..].concat();
        connection.execute_batch(&format!("BEGIN; {steps} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"))?;
    }
    Ok(connection)
}

/// The ledger is made under another name, so that a crash leaves either a whole one or none.
fn create(path: &Path) -> Result<()> {
    let draft = path.with_extension("db-new");
    for extension in ["db-new", "db-wal", "db-shm"] {
        fs::remove_file(path.with_extension(extension)).ok();
    }
    let connection = Connection::open(&draft)?;
    let schema = include_str!("schema.sql");
    connection.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; \
         PRAGMA user_version = {FORMAT_VERSION};"
    ))?;
    connection.execute("INSERT INTO masking VALUES (1, ?)", [Hash::of(code_version::MASKING).0])?;
    connection.execute_batch("COMMIT")?;
    drop(connection);
    Ok(fs::rename(draft, path)?)
}
