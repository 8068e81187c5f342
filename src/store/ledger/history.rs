//! What the ledger says of the past.

use anyhow::Result;
use imbl::Vector;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row, named_params};

use super::{
    LedgerReader,
    event::{DECISIONS, LedgerEvent, TextDetail},
    load::read_decisions,
};
use crate::{
    model::{Action, DocPath, Event, EventId, FileRecord, FileState, Hash, Selection, Source, UserDecision, Version},
    store::Catalog,
};

/// `was_there` says whether the document had a text just before the event. `char(31)` is [`DocPath::MEMBERS`].
const SELECT_EVENTS: &str = "SELECT id, recorded, author, kind, subject, detail,
                (SELECT kind FROM events earlier WHERE subject = event.subject AND id < event.id \
                 AND kind IN ('put', 'delete')
                 ORDER BY id DESC LIMIT 1) IS 'put' AS was_there
    FROM events event
    WHERE kind NOT IN ('assert', 'recast') AND recorded BETWEEN :since AND :until
        AND (:author IS NULL OR author = :author COLLATE NOCASE)
        AND (:ids = '[]' OR id IN (SELECT value FROM json_each(:ids)))
        AND (:path IS NULL OR subject = :path \
            OR substr(subject, 1, length(:path) + 1) IN (:path || '/', :path || char(31)))
    ORDER BY id DESC";

/// Finds the last put or delete of a document, and whether the document was made private or ignored after it.
const SELECT_LAST_VERSION: &str = "SELECT events.id, hash, detail, \
    EXISTS (SELECT 1 FROM events later WHERE subject = ?1 AND id > events.id
        AND kind = 'delete' AND detail ->> 'cause' IN ('private', 'ignored'))
    FROM events LEFT JOIN texts ON texts.id = text
    WHERE subject = ?1 AND recorded <= ?2 AND events.id < ?3 AND kind IN ('put', 'delete') \
    ORDER BY events.id DESC LIMIT 1";

impl LedgerReader {
    /// The catalog as it was at `time`, worked back from `now`. What has been forgotten, made private or ignored since
    /// is left out.
    pub(crate) fn catalog_at(&self, now: &Catalog, time: Timestamp) -> Result<Catalog> {
        self.with(|db| rewind(db, now, time.as_microsecond()))
    }

    /// What a document said just before an event.
    pub(crate) fn version_before(&self, path: &DocPath, event: EventId) -> Result<Option<Version>> {
        self.with(|db| shown_version(db, path, Cutoff::before_event(event)))
    }

    /// How a source was followed just before an event, if it was.
    pub(crate) fn source_before(&self, name: &DocPath, event: EventId) -> Result<Option<Source>> {
        self.with(|db| followed_source(db, name, Cutoff::before_event(event)))
    }

    /// The hash of what a document said last, whether or not it is still there.
    pub(crate) fn last_text(&self, path: &DocPath) -> Result<Option<Hash>> {
        let select =
            "SELECT hash FROM events JOIN texts ON texts.id = text WHERE subject = ? ORDER BY events.id DESC LIMIT 1";
        self.with(|db| Ok(db.query_row(select, [path.as_str()], |row| row.get(0)).optional()?.map(Hash)))
    }

    /// Every text that is on record for one path.
    pub(crate) fn versions_of(&self, path: &DocPath) -> Result<Vec<Version>> {
        let versions = self.with(|db| versions_at(db, path))?;
        Ok(versions.into_iter().map(|(_, version)| version).collect())
    }

    /// The last `limit` of the selected events, newest first. Those that name a forgotten document are left out.
    pub(crate) fn events(&self, catalog: &Catalog, selection: &Selection, limit: usize) -> Result<Vec<Event>> {
        self.with(|db| {
            let mut select = db.prepare(SELECT_EVENTS)?;
            let mut rows = select.query(named_params! {
                ":since": selection.since.unwrap_or(Timestamp::MIN).as_microsecond(),
                ":until": selection.until.unwrap_or(Timestamp::MAX).as_microsecond(),
                ":author": selection.author,
                ":ids": serde_json::to_string(&selection.ids)?,
                ":path": selection.path.as_ref().map(DocPath::as_str),
            })?;
            let mut events = Vec::new();
            while let Some(row) = rows.next()?
                && events.len() < limit
            {
                if let Some(event) = shown_event(row, catalog)? {
                    events.push(event);
                }
            }
            Ok(events)
        })
    }
}

/// A point in history. An event is before it if it was recorded by `time` and its id is below `event`.
#[derive(Clone, Copy)]
struct Cutoff {
    /// Microseconds since 1970.
    time: i64,
    event: EventId,
}

impl Cutoff {
    fn at_time(time: i64) -> Self {
        Self { time, event: EventId(i64::MAX) }
    }

    fn before_event(event: EventId) -> Self {
        Self { time: i64::MAX, event }
    }
}

/// Copies `now`, and takes back all that has had an event after `time`, which is in microseconds.
fn rewind(db: &Connection, now: &Catalog, time: i64) -> Result<Catalog> {
    let mut then = now.clone();
    let mut changed_since =
        db.prepare("SELECT DISTINCT subject FROM events NOT INDEXED WHERE recorded > ? AND kind <> 'assert'")?;
    for subject in changed_since.query_map([time], |row| row.get::<_, String>(0))? {
        let path = DocPath::new(&subject?);
        if path.as_str() == DECISIONS {
            then.decisions = decisions_at(db, now, time)?;
        } else if path.relative().is_empty() {
            then.sources.remove(path.as_str());
            if let Some(source) = followed_source(db, &path, Cutoff::at_time(time))? {
                then.sources.insert(source.name.clone(), source);
            }
        } else if let Some(version) = shown_version(db, &path, Cutoff::at_time(time))? {
            let is_unchanged = now.version(&path).is_some_and(|current| current.is_of(version.hash, version.modified));
            if !is_unchanged {
                then.set(path, Some(FileRecord::new(None, FileState::Compiled { version, warning: None })));
            }
        } else {
            then.set(path, None);
        }
    }
    Ok(then)
}

/// The decisions that stood at `time`. What is forgotten now, and who the user is now, hold for the past too.
fn decisions_at(db: &Connection, now: &Catalog, time: i64) -> Result<Vector<UserDecision>> {
    let is_retroactive =
        |decision: &UserDecision| matches!(decision, UserDecision::Forget { .. } | UserDecision::Me { .. });
    let mut earlier = Catalog::default();
    read_decisions(db, time, &mut earlier)?;
    let from_then = earlier.decisions.into_iter().filter(|decision| !is_retroactive(decision));
    let from_now = now.decisions.iter().filter(|decision| is_retroactive(decision)).cloned();
    Ok(from_then.chain(from_now).collect())
}

/// Reads a row of [`SELECT_EVENTS`] as `skc log` shows it. Returns `None` for an event that the log leaves out.
fn shown_event(row: &Row, catalog: &Catalog) -> Result<Option<Event>> {
    let event = LedgerEvent::read(row)?;
    let was_there: bool = row.get("was_there")?;
    let (action, path, detail) = match event {
        LedgerEvent::Put(path, text) => {
            let action = if was_there { Action::Changed } else { Action::Added };
            (action, Some(path), text.reverts.then(|| "reverted".into()))
        }
        LedgerEvent::Delete(path, cause) => (Action::Deleted, Some(path), Some(cause.as_str().into())),
        LedgerEvent::Follow(source) => (Action::Followed, Some(source.name.root()), Some(source.address())),
        LedgerEvent::Unfollow(name) => (Action::Unfollowed, Some(name.root()), None),
        LedgerEvent::Decide(decision) => (Action::Decided, None, Some(decision.to_string())),
        LedgerEvent::Retract(event) => (Action::Retracted, None, Some(format!("event {}", event.0))),
        LedgerEvent::Recast(..) | LedgerEvent::Assert(..) => return Ok(None),
    };
    if path.as_ref().is_some_and(|path| catalog.hides_name(path)) {
        return Ok(None);
    }
    let time = Timestamp::from_microsecond(row.get("recorded")?)?;
    Ok(Some(Event { id: EventId(row.get("id")?), time, author: row.get("author")?, action, path, detail }))
}

pub(super) fn all_versions(db: &Connection) -> Result<Vec<(DocPath, Version)>> {
    select_versions(db, "", [])
}

pub(super) fn versions_at(db: &Connection, path: &DocPath) -> Result<Vec<(DocPath, Version)>> {
    select_versions(db, "WHERE subject = ?", [path.as_str()])
}

/// `condition` is a `WHERE` clause or is empty, and `values` are its parameters.
fn select_versions(db: &Connection, condition: &str, values: impl Params) -> Result<Vec<(DocPath, Version)>> {
    let mut select = db.prepare_cached(&format!(
        "SELECT subject, min(events.id), hash, detail FROM events JOIN texts ON texts.id = text {condition} \
         GROUP BY subject, text"
    ))?;
    let mut versions = Vec::new();
    for row in select.query_map(values, |row| row.try_into())? {
        let (path, event, hash, detail): (String, i64, [u8; 16], String) = row?;
        versions.push((DocPath::new(&path), TextDetail::version(&detail, EventId(event), Hash(hash))?));
    }
    Ok(versions)
}

/// The version that a document had at `cutoff`, unless the user has since asked that the document be kept out.
fn shown_version(db: &Connection, path: &DocPath, cutoff: Cutoff) -> Result<Option<Version>> {
    let mut select = db.prepare_cached(SELECT_LAST_VERSION)?;
    let last: Option<(i64, Option<[u8; 16]>, String, bool)> =
        select.query_row((path.as_str(), cutoff.time, cutoff.event.0), |row| row.try_into()).optional()?;
    // A delete has no text, and so no hash.
    let Some((event, Some(hash), detail, is_kept_out)) = last else { return Ok(None) };
    if is_kept_out {
        return Ok(None);
    }
    Ok(Some(TextDetail::version(&detail, EventId(event), Hash(hash))?))
}

/// The source that was followed under this name at `cutoff`.
fn followed_source(db: &Connection, name: &DocPath, cutoff: Cutoff) -> Result<Option<Source>> {
    let select = "SELECT detail FROM events WHERE subject = ? AND recorded <= ? AND id < ? ORDER BY id DESC LIMIT 1";
    let last: Option<Option<String>> =
        db.query_row(select, (name.as_str(), cutoff.time, cutoff.event.0), |row| row.get(0)).optional()?;
    // An unfollow has no detail.
    let Some(detail) = last.flatten() else { return Ok(None) };
    Ok(Some(serde_json::from_str(&detail)?))
}
