//! What the ledger says of the past.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, named_params};

use super::{
    LedgerReader,
    event::{DECISIONS, LedgerEvent, TextDetail},
    load::read_decisions,
};
use crate::{
    model::{Action, DocPath, Event, EventId, FileRecord, FileState, Hash, Selection, Source, UserDecision, Version},
    store::Catalog,
};

impl LedgerReader {
    /// The catalog as it was at `time`, worked back from `now`. What is forgotten, private or ignored since is left out.
    pub(crate) fn catalog_at(&self, now: &Catalog, time: Timestamp) -> Result<Catalog> {
        self.with(|db| {
            let (mut then, time) = (now.clone(), time.as_microsecond());
            let mut touched =
                db.prepare("SELECT DISTINCT subject FROM events NOT INDEXED WHERE recorded > ? AND kind <> 'assert'")?;
            for subject in touched.query_map([time], |row| row.get::<_, String>(0))? {
                let path = DocPath::new(&subject?);
                if path.as_str() == DECISIONS {
                    let mut earlier = Catalog::default();
                    read_decisions(db, time, &mut earlier)?;
                    // What is forgotten, and who the user is, hold for the past too.
                    let forgets = |decision: &UserDecision| {
                        matches!(decision, UserDecision::Forget { .. } | UserDecision::Me { .. })
                    };
                    then.decisions = earlier
                        .decisions
                        .into_iter()
                        .filter(|decision| !forgets(decision))
                        .chain(now.decisions.iter().filter(|decision| forgets(decision)).cloned())
                        .collect();
                } else if path.relative().is_empty() {
                    let source = followed(db, &path, time, EventId(i64::MAX))?;
                    then.sources.remove(path.as_str());
                    then.sources.extend(source.map(|source| (source.name.clone(), source)));
                } else {
                    let version = shown_version(db, &path, time, EventId(i64::MAX))?;
                    let is_same =
                        version.zip(now.version(&path)).is_some_and(|(then, now)| now.is_of(then.hash, then.modified));
                    if !is_same {
                        then.set(
                            path,
                            version
                                .map(|version| FileRecord::new(None, FileState::Compiled { version, warning: None })),
                        );
                    }
                }
            }
            Ok(then)
        })
    }

    /// What a document said just before an event.
    pub(crate) fn version_before(&self, path: &DocPath, event: EventId) -> Result<Option<Version>> {
        self.with(|db| shown_version(db, path, i64::MAX, event))
    }

    pub(crate) fn source_before(&self, name: &DocPath, event: EventId) -> Result<Option<Source>> {
        self.with(|db| followed(db, name, i64::MAX, event))
    }

    /// The hash of what a document said last, whether or not it is still there.
    pub(crate) fn last_text(&self, path: &DocPath) -> Result<Option<Hash>> {
        let select =
            "SELECT hash FROM events JOIN texts ON texts.id = text WHERE subject = ? ORDER BY events.id DESC LIMIT 1";
        self.with(|db| Ok(db.query_row(select, [path.as_str()], |row| row.get(0)).optional()?.map(Hash)))
    }

    /// Every text on record, once for each path that has had it.
    pub(crate) fn all_versions(&self) -> Result<Vec<(DocPath, Version)>> {
        self.with(all_versions)
    }

    /// Every text that is on record for one path.
    pub(crate) fn versions_of(&self, path: &DocPath) -> Result<Vec<Version>> {
        self.with(|db| {
            Ok(versions(db, "WHERE subject = ?", [path.as_str()])?.into_iter().map(|(_, version)| version).collect())
        })
    }

    /// The last `limit` of those that are selected, newest first. The names of forgotten documents are left out.
    pub(crate) fn events(&self, catalog: &Catalog, selection: &Selection, limit: usize) -> Result<Vec<Event>> {
        let select = "SELECT id, recorded, author, kind, subject, detail,
                (SELECT kind FROM events earlier WHERE subject = event.subject AND id < event.id AND kind IN ('put', 'delete')
                 ORDER BY id DESC LIMIT 1) IS 'put' AS was_there
    FROM events event
    WHERE kind NOT IN ('assert', 'recast') AND recorded BETWEEN :since AND :until
        AND (:author IS NULL OR author = :author COLLATE NOCASE)
        AND (:ids = '[]' OR id IN (SELECT value FROM json_each(:ids)))
        AND (:path IS NULL OR subject = :path OR substr(subject, 1, length(:path) + 1) IN (:path || '/', :path || char(31)))
    ORDER BY id DESC";
        self.with(|db| {
let (mut select, mut events) = (db.prepare(select)?, Vec::new());
let [since, until] = [selection.since.unwrap_or(Timestamp::MIN), selection.until.unwrap_or(Timestamp::MAX)].map(Timestamp::as_microsecond);
let (ids, path) = (serde_json::to_string(&selection.ids)?, selection.path.as_ref().map(DocPath::as_str));
let mut rows = select.query(named_params! {":since": since, ":until": until, ":author": selection.author, ":ids": ids, ":path": path})?;
while let Some(row) = rows.next()?.filter(|_| events.len() < limit) {
let Some((action, path, detail)) = describe(LedgerEvent::read(row)?, row.get("was_there")?) else { continue };
                if path.as_ref().is_some_and(|path| catalog.hides_name(path)) {
                    continue;
                }
                let time = Timestamp::from_microsecond(row.get("recorded")?)?;
                events.push(Event { id: EventId(row.get("id")?), time, author: row.get("author")?, action, path, detail });
            }
            Ok(events)
})
    }
}

/// The action, the path and the detail that `skc log` shows for an event. `None` for an event that it leaves out.
/// `was_there` is whether the document had a text just before.
fn describe(event: LedgerEvent, was_there: bool) -> Option<(Action, Option<DocPath>, Option<String>)> {
    Some(match event {
        LedgerEvent::Put(path, text) => {
            let action = if was_there { Action::Changed } else { Action::Added };
            (action, Some(path), text.reverts.then(|| "reverted".into()))
        }
        LedgerEvent::Delete(path, cause) => (Action::Deleted, Some(path), Some(cause.as_str().into())),
        LedgerEvent::Follow(source) => (Action::Followed, Some(source.name.root()), Some(source.address())),
        LedgerEvent::Unfollow(name) => (Action::Unfollowed, Some(name.root()), None),
        LedgerEvent::Decide(decision) => (Action::Decided, None, Some(decision.to_string())),
        LedgerEvent::Retract(event) => (Action::Retracted, None, Some(format!("event {}", event.0))),
        LedgerEvent::Recast(..) | LedgerEvent::Assert(..) => return None,
    })
}

pub(super) fn all_versions(db: &Connection) -> Result<Vec<(DocPath, Version)>> {
    versions(db, "", [])
}

fn versions(db: &Connection, condition: &str, values: impl rusqlite::Params) -> Result<Vec<(DocPath, Version)>> {
    let mut select = db.prepare(&format!(
        "SELECT subject, min(events.id), hash, detail FROM events JOIN texts ON texts.id = text {condition} GROUP BY subject, text"
    ))?;
    let version = |(path, event, hash, detail): (String, i64, [u8; 16], String)| {
        Ok((DocPath::new(&path), TextDetail::version(&detail, EventId(event), Hash(hash))?))
    };
    select.query_map(values, |row| row.try_into())?.map(|row| version(row?)).collect()
}

/// The last one by `time` and before `event`, unless the user has since asked that the document be kept out.
fn shown_version(db: &Connection, path: &DocPath, time: i64, event: EventId) -> Result<Option<Version>> {
    let mut last = db.prepare_cached(
"SELECT events.id, hash, detail, EXISTS (SELECT 1 FROM events later WHERE subject = ?1 AND id > events.id
        AND kind = 'delete' AND detail ->> 'cause' IN ('private', 'ignored'))
    FROM events LEFT JOIN texts ON texts.id = text
    WHERE subject = ?1 AND recorded <= ?2 AND events.id < ?3 AND kind IN ('put', 'delete') ORDER BY events.id DESC LIMIT 1")?;
    Ok(
        match last
            .query_row((path.as_str(), time, event.0), |row| <(i64, Option<[u8; 16]>, String, bool)>::try_from(row))
            .optional()?
        {
            Some((event, Some(hash), detail, false)) => Some(TextDetail::version(&detail, EventId(event), Hash(hash))?),
            _ => None,
        },
    )
}

fn followed(db: &Connection, name: &DocPath, time: i64, event: EventId) -> Result<Option<Source>> {
    let last = "SELECT detail FROM events WHERE subject = ? AND recorded <= ? AND id < ? ORDER BY id DESC LIMIT 1";
    let detail: Option<Option<String>> =
        db.query_row(last, (name.as_str(), time, event.0), |row| row.get(0)).optional()?;
    Ok(detail.flatten().map(|detail| serde_json::from_str(&detail)).transpose()?)
}
