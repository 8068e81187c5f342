//! Reads the catalog: where the events have led.

use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::{Connection, Row};

use super::event::{DECISIONS, LedgerEvent, TextDetail};
use crate::{
    model::{DocPath, EventId, FileRecord, FileState, Hash, Source, Stamp, Version},
    store::Catalog,
};

pub(super) fn read_catalog(db: &Connection) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut sources = db.prepare("SELECT detail FROM sources JOIN events ON events.id = sources.event")?;
    for detail in sources.query_map([], |row| row.get::<_, String>(0))? {
        let mut source: Source = serde_json::from_str(&detail?)?;
        // A page's folder is in the store, which may have been moved or restored elsewhere.
        if let Some(ledger) = db.path().filter(|_| source.url.is_some()) {
            source.root = Path::new(ledger).with_file_name("web").join(source.name.as_str());
        }
        catalog.sources.insert(source.name.clone(), source);
    }
    read_decisions(db, i64::MAX, &mut catalog)?;
    let mut reverts = db.prepare("SELECT path, hash FROM reverts")?;
    for row in reverts.query_map([], |row| <(String, Option<[u8; 16]>)>::try_from(row))? {
        let (path, hash) = row?;
        catalog.overruled.insert(DocPath::new(&path), hash.map(Hash));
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

/// Those that were made by `until`, in microseconds, and not taken back by then.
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
    catalog.reconsider();
    Ok(())
}

fn read_record(row: &Row) -> Result<FileRecord> {
    let note: Option<String> = row.get(2)?;
    let state = match row.get(3)? {
        Some(event) => {
            let version = Version {
                changed: EventId(row.get(4)?),
                ..TextDetail::version(row.get_ref(5)?.as_str()?, EventId(event), Hash(row.get(6)?))?
            };
            FileState::Compiled { version, warning: note }
        }
        None if row.get(7)? => FileState::Skipped { reason: note.unwrap_or_default() },
        None => FileState::Unpacked { warning: note },
    };
    Ok(FileRecord {
        resume_point: row.get(8)?,
        ..FileRecord::new(row.get::<_, Option<_>>(1)?.map(|hash| Stamp(Hash(hash))), state)
    })
}
