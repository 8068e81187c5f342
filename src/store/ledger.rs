//! The history of every document: the one thing, beside the user's files, that can't be rebuilt.

use std::path::{Path, PathBuf};

use crate::model::Asked;
use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Row, params};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::{Catalog, PreparedText, texts};
use crate::formats::PARSER_VERSION;
use crate::model::{
    Advice, Clock, Content, ContentKind, Decision, DocPath, EventId, FileRecord, FileState, Hash, Source, SourceName,
    Stamp, Version, speakers,
};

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

/// Something that became true of a source or a file.
pub enum Change {
    Follow(Source),
    Unfollow(SourceName),
    /// A file was read, and has text.
    Put {
        path: DocPath,
        text: PreparedText,
        modified: Date,
        note: FileNote,
    },
    /// How far a file of several documents has been read.
    Note(DocPath, FileNote),
    /// A file no longer holds this document.
    Retire(DocPath),
    Skip {
        path: DocPath,
        stamp: Option<Stamp>,
        cause: Cause,
        reason: String,
    },
    /// A file could not be read. What it said before still stands.
    Unreadable {
        path: DocPath,
        reason: String,
    },
    Delete(DocPath, Cause),
    Decide(Vec<Decision>),
    /// An LLM has read a passage of this version. If that has gone meanwhile, so has the passage, perhaps for good.
    Assert(DocPath, EventId, Arc<Asked>),
}

#[derive(Clone, Default)]
pub struct FileNote {
    pub stamp: Option<Stamp>,
    pub warning: Option<String>,
    pub place: Option<Box<str>>,
}

/// Why a document left memory, which decides what its history may show.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Gone,
    Ignored,
    Private,
    /// It is empty now, or can't be compiled.
    Skipped,
    Unfollowed,
}

#[derive(Serialize, Deserialize)]
struct PutDetail {
    kind: ContentKind,
    modified: Date,
    /// The release of the formats and masking rules that gave the text.
    reader: u32,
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
        let mut writer =
            Writer { db: &transaction, batch: None, last: &mut self.last, recorded, catalog: catalog.clone() };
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
    batch: Option<EventId>,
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
                files.iter().try_for_each(|path| self.delete(path, Cause::Unfollowed))?;
                self.event("unfollow", name.as_str(), None, None)?;
                self.db.execute("DELETE FROM sources WHERE name = ?", [name.as_str()])?;
                self.catalog.sources.remove(name);
            }
            Change::Put { path, text, modified, note } => {
                let version = self.put(path, text, *modified)?;
                self.note(path, Some(version), note.clone())?;
            }
            Change::Note(path, note) => self.note(path, self.catalog.version(path).copied(), note.clone())?,
            Change::Retire(path) => self.delete(path, Cause::Gone)?,
            Change::Skip { path, stamp, cause, reason } => {
                self.delete_members(path, *cause)?;
                self.retire(path, *cause)?;
                self.set(
                    path,
                    Some(FileRecord {
                        stamp: *stamp,
                        state: FileState::Skipped { reason: reason.clone() },
                        place: None,
                    }),
                )?;
            }
            Change::Unreadable { path, reason } if self.catalog.documents_of(path).next().is_some() => {
                let note = FileNote { warning: Some(format!("{reason}; {KEPT}")), ..FileNote::default() };
                self.note(path, self.catalog.version(path).copied(), note)?;
            }
            Change::Unreadable { path, reason } => {
                self.set(
                    path,
                    Some(FileRecord { stamp: None, state: FileState::Skipped { reason: reason.clone() }, place: None }),
                )?;
            }
            Change::Delete(path, cause) => {
                self.delete_members(path, *cause)?;
                self.delete(path, *cause)?;
            }
            Change::Assert(path, read, asked) => {
                if self.catalog.version(path).is_some_and(|version| version.event == *read) {
                    let event = self.event("assert", path.as_str(), None, Some(serde_json::to_string(asked)?))?;
                    self.catalog.ask(event, path.clone(), asked.clone());
                }
            }
            Change::Decide(decisions) => {
                for decision in decisions {
                    self.event("decide", DECISIONS, None, Some(serde_json::to_string(decision)?))?;
                    self.catalog.decide(decision.clone());
                }
            }
        }
        Ok(())
    }

    /// Adds an event only if the text or its date is new.
    fn put(&mut self, path: &DocPath, text: &PreparedText, modified: Date) -> Result<Version> {
        let previous = self.catalog.version(path).copied();
        let same_text = previous.filter(|previous| previous.hash == text.hash);
        if let Some(version) = previous.filter(|previous| previous.is_of(text.hash, modified)) {
            return Ok(version);
        }
        let id = text.store(self.db)?;
        let kind = text.content.kind;
        let event = self.event(
            "put",
            path.as_str(),
            Some(id),
            Some(serde_json::to_string(&PutDetail { kind, modified, reader: PARSER_VERSION })?),
        )?;
        Ok(Version {
            event,
            changed: same_text.map_or(event, |previous| previous.changed),
            kind,
            hash: text.hash,
            modified,
        })
    }

    fn note(
        &mut self,
        path: &DocPath,
        version: Option<Version>,
        FileNote { stamp, warning, place }: FileNote,
    ) -> Result<()> {
        let state = match version {
            Some(version) => FileState::Compiled { version, warning },
            None => FileState::Unpacked { warning },
        };
        self.set(path, Some(FileRecord { stamp, state, place }))
    }

    fn delete_members(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        let members: Vec<DocPath> = self.catalog.within(&path.members()).map(|(member, _)| member.clone()).collect();
        members.iter().try_for_each(|member| self.delete(member, cause))
    }

    fn delete(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        self.retire(path, cause)?;
        self.set(path, None)
    }

    /// Adds an event only if the file was a document.
    fn retire(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        if self.catalog.version(path).is_some() {
            self.event("delete", path.as_str(), None, Some(serde_json::json!({ "cause": cause }).to_string()))?;
        }
        Ok(())
    }

    fn set(&mut self, path: &DocPath, record: Option<FileRecord>) -> Result<()> {
        if self.catalog.file(path) == record.as_ref() {
            return Ok(());
        }
        let version = record.as_ref().and_then(FileRecord::version);

        match &record {
            Some(FileRecord { stamp, state, place }) => {
                let note = match state {
                    FileState::Compiled { warning, .. } | FileState::Unpacked { warning } => warning.as_ref(),
                    FileState::Skipped { reason } => Some(reason),
                };
                let (event, changed) = version.map(|version| (version.event.0, version.changed.0)).unzip();
                let row = params![
                    path.as_str(),
                    stamp.map(|stamp| stamp.0.0),
                    event,
                    changed,
                    note,
                    matches!(state, FileState::Skipped { .. }),
                    place
                ];
                self.db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?
            }
            None => self.db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path.as_str()])?,
        };
        self.catalog.set(path.clone(), record);
        Ok(())
    }

    fn event(&mut self, kind: &str, subject: &str, text: Option<i64>, detail: Option<String>) -> Result<EventId> {
        *self.last = self.last.next();
        let path = DocPath::new(subject);
        let author = if kind == "put" { path.author() } else { speakers::USER };
        let row = params![
            self.last.0,
            self.batch.get_or_insert(*self.last).0,
            self.recorded,
            author,
            kind,
            subject,
            text,
            detail
        ];
        self.db.prepare_cached("INSERT INTO events VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(*self.last)
    }
}

fn read_catalog(db: &Connection) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut sources = db.prepare("SELECT detail FROM sources JOIN events ON events.id = sources.event")?;
    for detail in sources.query_map([], |row| row.get::<_, String>(0))? {
        let source: Source = serde_json::from_str(&detail?)?;
        catalog.sources.insert(source.name.clone(), source);
    }
    let mut decisions = db.prepare("SELECT detail FROM events WHERE subject = ? ORDER BY id")?;
    for detail in decisions.query_map([DECISIONS], |row| row.get::<_, String>(0))? {
        catalog.decide(serde_json::from_str(&detail?)?);
    }
    let mut assertions = db.prepare("SELECT id, subject, detail FROM events WHERE kind = 'assert' ORDER BY id")?;
    for row in assertions.query_map([], |row| <(i64, String, String)>::try_from(row))? {
        let (event, path, detail) = row?;
        catalog.ask(EventId(event), DocPath::new(&path), serde_json::from_str(&detail)?);
    }
    let mut files = db.prepare(
        "SELECT path, stamp, note, event, changed, detail, hash, skipped, place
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
            let PutDetail { kind, modified, .. } = serde_json::from_str(row.get_ref(5)?.as_str()?)?;
            let version = Version {
                event: EventId(event),
                changed: EventId(row.get(4)?),
                kind,
                hash: Hash(row.get(6)?),
                modified,
            };
            FileState::Compiled { version, warning: note }
        }
        None if row.get(7)? => FileState::Skipped { reason: note.unwrap_or_default() },
        None => FileState::Unpacked { warning: note },
    };
    Ok(FileRecord { stamp: row.get::<_, Option<_>>(1)?.map(|hash| Stamp(Hash(hash))), state, place: row.get(8)? })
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
        let text = self.with(|db| texts::read(db, version.hash));
        Ok(Content { kind: version.kind, text: text.context("reading the ledger")? })
    }

    /// How many texts of a document are on record.
    pub fn versions(&self, path: &DocPath) -> Result<u32> {
        let count = "SELECT count(*) FROM events WHERE subject = ? AND kind = 'put'";
        self.with(|db| Ok(db.query_row(count, [path.as_str()], |row| row.get(0))?))
    }

    pub fn check(&self) -> Result<()> {
        let verdict: String = self.with(|db| Ok(db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?))?;
        ensure!(verdict == "ok", Advice::new(verdict, RECOVERY));
        let damaged = self.with(texts::count_damaged)?;
        ensure!(
            damaged == 0,
            Advice::new(
                format!("{damaged} blocks of text are damaged"),
                "`skc rebuild` mends those whose files are still there"
            )
        );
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
