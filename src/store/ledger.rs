//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::model::{
    Advice, Clock, Content, ContentKind, DocPath, EventId, FileRecord, FileState, Hash, Source, SourceName, Stamp,
    Version,
};

const FORMAT_VERSION: i32 = 1;
/// "skcL", in the header of the file.
const APPLICATION_ID: i32 = 0x736b_634c;
const AUTHOR: &str = "user";

/// The one writer.
pub struct Ledger {
    connection: Connection,
    clock: Clock,
    last: EventId,
}

/// Something that became true of a source or a file.
pub enum Change {
    Follow(Source),
    Unfollow(SourceName),
    /// A file was read, and has text.
    Put {
        path: DocPath,
        stamp: Option<Stamp>,
        text: PreparedText,
        modified: Date,
        warning: Option<String>,
    },
    Skip {
        path: DocPath,
        stamp: Option<Stamp>,
        reason: String,
    },
    /// A file could not be read. What it said before still stands.
    Unreadable {
        path: DocPath,
        reason: String,
    },
    Delete(DocPath),
}

/// Content with its hashing done, which needs no database and so can be done on any thread.
pub struct PreparedText {
    pub content: Content,
    pub hash: Hash,
    blocks: Vec<(Hash, Range<usize>)>,
}

impl PreparedText {
    pub fn new(content: Content) -> Self {
        let text = &content.text;
        let blocks = fastcdc::v2020::FastCDC::new(text.as_bytes(), 2 << 10, 8 << 10, 32 << 10).map(|chunk| {
            let range = text.ceil_char_boundary(chunk.offset)..text.ceil_char_boundary(chunk.offset + chunk.length);
            (Hash::of(&text[range.clone()]), range)
        });
        Self { hash: Hash::of(text), blocks: blocks.collect(), content }
    }
}

#[derive(Serialize, Deserialize)]
struct PutDetail {
    kind: ContentKind,
    modified: Date,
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
            Err(error) => Advice::new(
                format!("the ledger {} can't be opened: {error:#}", path.display()),
                "check the disk, then restore it from a backup, or move it aside to start again from your files without their history",
            )
            .into(),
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
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608;",
        )?;
        if is_new {
            let schema = include_str!("ledger.sql");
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
        let mut writer = Writer { db: &transaction, last: &mut self.last, recorded, catalog: catalog.clone() };
        changes.into_iter().try_for_each(|change| writer.apply(change))?;
        let catalog = writer.catalog;
        transaction.commit()?;
        Ok(catalog)
    }

    pub fn sync(&self) -> Result<()> {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }
}

struct Writer<'a> {
    db: &'a Connection,
    last: &'a mut EventId,
    recorded: i64,
    catalog: Catalog,
}

impl Writer<'_> {
    fn apply(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::Follow(source) => {
                let event = self.event("follow", source.name.as_str(), None, Some(serde_json::to_string(source)?))?;
                self.db.execute("REPLACE INTO sources VALUES (?, ?)", params![source.name.as_str(), event.0])?;
                self.catalog.sources.insert(source.name.clone(), source.clone());
            }
            Change::Unfollow(name) => {
                let files: Vec<DocPath> = self.catalog.within(&name.root()).map(|(path, _)| path.clone()).collect();
                files.iter().try_for_each(|path| self.set(path, None))?;
                self.event("unfollow", name.as_str(), None, None)?;
                self.db.execute("DELETE FROM sources WHERE name = ?", [name.as_str()])?;
                self.catalog.sources.remove(name);
            }
            Change::Put { path, stamp, text, modified, warning } => {
                let version = self.put(path, text, *modified)?;
                self.set(
                    path,
                    Some(FileRecord {
                        stamp: *stamp,
                        state: FileState::Compiled { version, warning: warning.clone() },
                    }),
                )?;
            }
            Change::Skip { path, stamp, reason } => {
                self.set(
                    path,
                    Some(FileRecord { stamp: *stamp, state: FileState::Skipped { reason: reason.clone() } }),
                )?;
            }
            Change::Unreadable { path, reason } => {
                let state = match self.catalog.version(path) {
                    Some(&version) => FileState::Compiled {
                        version,
                        warning: Some(format!("{reason}; its last readable text is kept")),
                    },
                    None => FileState::Skipped { reason: reason.clone() },
                };
                self.set(path, Some(FileRecord { stamp: None, state }))?;
            }
            Change::Delete(path) => self.set(path, None)?,
        }
        Ok(())
    }

    /// Adds an event only if the text or its date is new.
    fn put(&mut self, path: &DocPath, text: &PreparedText, modified: Date) -> Result<Version> {
        let previous = self.catalog.version(path).copied();
        let same_text = previous.filter(|previous| previous.hash == text.hash);
        if let Some(version) = same_text.filter(|previous| previous.modified == modified) {
            return Ok(version);
        }
        let id = self.store_text(text, previous.map(|previous| previous.hash))?;
        let kind = text.content.kind;
        let event =
            self.event("put", path.as_str(), Some(id), Some(serde_json::to_string(&PutDetail { kind, modified })?))?;
        Ok(Version {
            event,
            changed: same_text.map_or(event, |previous| previous.changed),
            kind,
            hash: text.hash,
            modified,
        })
    }

    fn store_text(&self, text: &PreparedText, previous: Option<Hash>) -> Result<i64> {
        if let Some(id) = text_id(self.db, text.hash)? {
            return Ok(id);
        }
        let mut find = self.db.prepare_cached("SELECT id FROM blocks WHERE hash = ?")?;
        let mut insert = self.db.prepare_cached("INSERT INTO blocks (hash, text) VALUES (?, ?)")?;
        let mut blocks = Vec::new();
        for (hash, range) in &text.blocks {
            blocks.push(match find.query_row([hash.0], |row| row.get(0)).optional()? {
                Some(id) => id,
                None => insert.insert(params![hash.0, &text.content.text[range.clone()]])?,
            });
        }
        // The base is always a text that is listed in full, so reading takes two rows at the most.
        let (mut base, mut shared) = (None, 0);
        if let Some(previous) = previous.filter(|_| blocks.len() > 16) {
            let full = "SELECT id, blocks FROM texts WHERE id = (SELECT coalesce(base, id) FROM texts WHERE hash = ?)";
            let (id, list): (i64, String) =
                self.db.query_row(full, [previous.0], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let common =
                serde_json::from_str::<Vec<i64>>(&list)?.iter().zip(&blocks).take_while(|(a, b)| a == b).count();
            if blocks.len() - common <= 16 {
                (base, shared) = (Some(id), common);
            }
        }
        let mut insert =
            self.db.prepare_cached("INSERT INTO texts (hash, base, shared, blocks) VALUES (?, ?, ?, ?)")?;
        Ok(insert.insert(params![text.hash.0, base, shared as i64, serde_json::to_string(&blocks[shared..])?])?)
    }

    fn set(&mut self, path: &DocPath, record: Option<FileRecord>) -> Result<()> {
        if self.catalog.file(path) == record.as_ref() {
            return Ok(());
        }
        let version = record.as_ref().and_then(FileRecord::version);
        if version.is_none() && self.catalog.version(path).is_some() {
            self.event("delete", path.as_str(), None, None)?;
        }
        match &record {
            Some(FileRecord { stamp, state }) => {
                let note = match state {
                    FileState::Compiled { warning, .. } => warning.as_ref(),
                    FileState::Skipped { reason } => Some(reason),
                };
                let (event, changed) = version.map(|version| (version.event.0, version.changed.0)).unzip();
                let row = params![path.as_str(), stamp.map(|stamp| stamp.0.0), event, changed, note];
                self.db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?)")?.execute(row)?
            }
            None => self.db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path.as_str()])?,
        };
        self.catalog.set(path.clone(), record);
        Ok(())
    }

    fn event(&mut self, kind: &str, subject: &str, text: Option<i64>, detail: Option<String>) -> Result<EventId> {
        *self.last = self.last.next();
        let row = params![self.last.0, self.recorded, AUTHOR, kind, subject, text, detail];
        self.db.prepare_cached("INSERT INTO events VALUES (?, ?, 1, ?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(*self.last)
    }
}

fn text_id(db: &Connection, hash: Hash) -> rusqlite::Result<Option<i64>> {
    db.prepare_cached("SELECT id FROM texts WHERE hash = ?")?.query_row([hash.0], |row| row.get(0)).optional()
}

fn read_catalog(db: &Connection) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut sources = db.prepare("SELECT detail FROM sources JOIN events ON events.id = sources.event")?;
    for detail in sources.query_map([], |row| row.get::<_, String>(0))? {
        let source: Source = serde_json::from_str(&detail?)?;
        catalog.sources.insert(source.name.clone(), source);
    }
    let mut files = db.prepare(
        "SELECT path, stamp, note, event, changed, detail, hash
         FROM files LEFT JOIN events ON events.id = files.event LEFT JOIN texts ON texts.id = events.text",
    )?;
    let mut rows = files.query([])?;
    while let Some(row) = rows.next()? {
        catalog.set(DocPath::new(row.get_ref(0)?.as_str()?), Some(read_record(row)?));
    }
    Ok(catalog)
}

fn read_record(row: &Row) -> Result<FileRecord> {
    let note: Option<String> = row.get(2)?;
    let state = match row.get(3)? {
        Some(event) => {
            let PutDetail { kind, modified } = serde_json::from_str(row.get_ref(5)?.as_str()?)?;
            let version = Version {
                event: EventId(event),
                changed: EventId(row.get(4)?),
                kind,
                hash: Hash(row.get(6)?),
                modified,
            };
            FileState::Compiled { version, warning: note }
        }
        None => FileState::Skipped { reason: note.unwrap_or_default() },
    };
    Ok(FileRecord { stamp: row.get::<_, Option<_>>(1)?.map(|hash| Stamp(Hash(hash))), state })
}

/// Reads recorded texts, from any thread, without waiting for the writer.
pub struct LedgerReader {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl LedgerReader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    pub fn content(&self, version: &Version) -> Result<Content> {
        let text = self.with(|db| {
            let mut lists = db.prepare_cached(
                "SELECT base.blocks, own.shared, own.blocks FROM texts own LEFT JOIN texts base ON base.id = own.base WHERE own.hash = ?",
            )?;
            let (base, shared, own): (Option<String>, u32, String) = lists.query_row([version.hash.0], |row| row.try_into())?;
            let mut blocks: Vec<i64> = serde_json::from_str(base.as_deref().unwrap_or("[]"))?;
            blocks.truncate(shared as usize);
            blocks.extend(serde_json::from_str::<Vec<i64>>(&own)?);
            let mut read = db.prepare_cached("SELECT text FROM blocks WHERE id = ?")?;
            let mut text = String::new();
            for block in blocks {
                text += &read.query_row([block], |row| row.get::<_, String>(0))?;
            }
            ensure!(Hash::of(&text) == version.hash, "the text does not match its hash");
            Ok(text)
        });
        Ok(Content { kind: version.kind, text: text.context("reading the ledger")? })
    }

    /// How many texts of a document are on record.
    pub fn versions(&self, path: &DocPath) -> Result<u32> {
        let count = "SELECT count(*) FROM events WHERE subject = ? AND kind = 'put'";
        self.with(|db| Ok(db.query_row(count, [path.as_str()], |row| row.get(0))?))
    }

    pub fn check(&self) -> Result<()> {
        let verdict: String = self.with(|db| Ok(db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?))?;
        ensure!(verdict == "ok", "{verdict}");
        Ok(())
    }

    fn with<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let connection =
            idle.map_or_else(|| Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY), Ok)?;
        let result = read(&connection);
        self.idle.lock().push(connection);
        result
    }
}
