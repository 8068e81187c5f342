//! Reads the catalog, which is the state that the events have led to.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail};
use rusqlite::{Connection, Row, Transaction};

use super::event::{DECISIONS, LedgerEvent, TextDetail};
use crate::{
    model::{DocPath, EventId, FileRecord, FileState, Hash, Source, Stamp, Version},
    store::{Catalog, FileRecords, LedgerMark},
};

const SELECT_FILES: &str = "SELECT path, stamp, note, event, changed, detail, hash, skipped, place
    FROM files LEFT JOIN events ON events.id = files.event LEFT JOIN texts ON texts.id = events.text";

/// `saved` is used if the ledger has not changed since.
pub(super) fn read_catalog(db: &Connection, saved: Option<FileRecords>) -> Result<Catalog> {
    let mut catalog = read_all_but_files(db)?;
    let mark = LedgerMark(db.query_row("SELECT mark FROM revision", [], |row| row.get(0))?);
    match saved.filter(|saved| saved.mark == mark) {
        Some(saved) => catalog.records = saved,
        // The files come after the decisions, which say whether each is forgotten.
        None => read_files(db, &mut catalog)?,
    }
    catalog.records.mark = mark;
    Ok(catalog)
}

/// Reads the catalog that follows `before`, when history has been rewritten and only the files at `paths` are touched.
pub(super) fn read_catalog_again(db: &Connection, before: &Catalog, paths: &BTreeSet<DocPath>) -> Result<Catalog> {
    let mut catalog = read_all_but_files(db)?;
    catalog.records = before.records.clone();
    catalog.revision += before.revision + 1;
    let mut select = db.prepare(&format!("{SELECT_FILES} WHERE path = ?"))?;
    for path in paths {
        let record = select.query([path.as_str()])?.next()?.map(read_record).transpose()?;
        catalog.set(path.clone(), record);
    }
    Ok(catalog)
}

fn read_all_but_files(db: &Connection) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    read_sources(db, &mut catalog)?;
    read_decisions(db, i64::MAX, &mut catalog)?;
    read_reverts(db, &mut catalog)?;
    read_llm_readings(db, &mut catalog)?;
    Ok(catalog)
}

/// Commits a transaction that has led to `catalog`, and gives both a new mark.
pub(super) fn commit(transaction: Transaction, mut catalog: Catalog) -> Result<Catalog> {
    let mut renew = transaction.prepare_cached("UPDATE revision SET mark = random() RETURNING mark")?;
    catalog.records.mark = LedgerMark(renew.query_row([], |row| row.get(0))?);
    drop(renew);
    transaction.commit()?;
    Ok(catalog)
}

fn read_sources(db: &Connection, catalog: &mut Catalog) -> Result<()> {
    let mut sources = db.prepare("SELECT detail FROM sources JOIN events ON events.id = sources.event")?;
    for detail in sources.query_map([], |row| row.get::<_, String>(0))? {
        let mut source: Source = serde_json::from_str(&detail?)?;
        // A page's folder is in the store, which may have been moved or restored elsewhere.
        if source.url.is_some()
            && let Some(ledger) = db.path()
        {
            source.root = Path::new(ledger).with_file_name("web").join(source.name.as_str());
        }
        catalog.sources.insert(source.name.clone(), source);
    }
    Ok(())
}

fn read_reverts(db: &Connection, catalog: &mut Catalog) -> Result<()> {
    let mut reverts = db.prepare("SELECT path, hash FROM reverts")?;
    for row in reverts.query_map([], |row| <(String, Option<[u8; 16]>)>::try_from(row))? {
        let (path, hash) = row?;
        catalog.reverted.insert(DocPath::new(&path), hash.map(Hash));
    }
    Ok(())
}

fn read_llm_readings(db: &Connection, catalog: &mut Catalog) -> Result<()> {
    let mut assertions = db.prepare("SELECT id, subject, detail FROM events WHERE kind = 'assert' ORDER BY id")?;
    for row in assertions.query_map([], |row| <(i64, String, String)>::try_from(row))? {
        let (event, path, detail) = row?;
        catalog.add_llm_reading(EventId(event), DocPath::new(&path), serde_json::from_str(&detail)?);
    }
    Ok(())
}

fn read_files(db: &Connection, catalog: &mut Catalog) -> Result<()> {
    let mut files = db.prepare(SELECT_FILES)?;
    let mut rows = files.query([])?;
    while let Some(row) = rows.next()? {
        catalog.set(DocPath::new(row.get_ref(column::PATH)?.as_str()?), Some(read_record(row)?));
    }
    Ok(())
}

/// Adds the decisions that were made by `until`, in microseconds, and not taken back by then.
pub(super) fn read_decisions(db: &Connection, until: i64, catalog: &mut Catalog) -> Result<()> {
    let mut select =
        db.prepare("SELECT id, kind, subject, detail FROM events WHERE subject = ? AND recorded <= ? ORDER BY id")?;
    let mut rows = select.query((DECISIONS, until))?;
    while let Some(row) = rows.next()? {
        match LedgerEvent::read(row)? {
            LedgerEvent::Decide(decision) => catalog.decide(EventId(row.get("id")?), decision),
            LedgerEvent::Retract(event) => catalog.retract(event),
            _ => bail!("an event about a decision is of another kind"),
        }
    }
    catalog.update_visibility(None);
    Ok(())
}

fn read_record(row: &Row) -> Result<FileRecord> {
    let note: Option<String> = row.get(column::NOTE)?;
    let state = if let Some(event) = row.get(column::EVENT)? {
        let changed = EventId(row.get(column::CHANGED)?);
        let detail = row.get_ref(column::DETAIL)?.as_str()?;
        let version = TextDetail::version(detail, EventId(event), Hash(row.get(column::HASH)?))?;
        FileState::Compiled { version: Version { changed, ..version }, warning: note }
    } else if row.get(column::SKIPPED)? {
        FileState::Skipped { reason: note.unwrap_or_default() }
    } else {
        FileState::Unpacked { warning: note }
    };
    let resume_point = row.get(column::PLACE)?;
    let stamp = row.get::<_, Option<_>>(column::STAMP)?.map(|hash| Stamp(Hash(hash)));
    Ok(FileRecord { resume_point, ..FileRecord::new(stamp, state) })
}

/// The positions of the columns of [`SELECT_FILES`]. Finding them by name for each file would slow the start.
mod column {
    pub(super) const PATH: usize = 0;
    pub(super) const STAMP: usize = 1;
    pub(super) const NOTE: usize = 2;
    pub(super) const EVENT: usize = 3;
    pub(super) const CHANGED: usize = 4;
    pub(super) const DETAIL: usize = 5;
    pub(super) const HASH: usize = 6;
    pub(super) const SKIPPED: usize = 7;
    pub(super) const PLACE: usize = 8;
}
