//! Turns changes into events, within one transaction.

mod decisions;
mod files;
mod recogniser;
mod versions;

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::{Connection, params};

use self::recogniser::Recogniser;
use super::{
    Cause, Change, Peer,
    event::{EventRow, LedgerEvent},
};
use crate::{
    model::{DocPath, EventId, Source, SourceName, UserDecision, Version},
    store::Catalog,
};

/// Writes the events of one transaction, and keeps the tables and the catalog in step with them.
pub(super) struct Recorder<'a> {
    db: &'a Connection,
    last_event: &'a mut EventId,
    /// The first event of the transaction. All its events carry this id.
    batch: Option<EventId>,
    /// The time of the transaction, in microseconds since 1970.
    recorded_at: i64,
    pub catalog: Catalog,
    /// While this is set, it is the author of each event, in place of the one that the event implies.
    author: Option<String>,
    recogniser: Recogniser,
    /// The purges that were taken back since the decisions were last enforced.
    lifted_purges: BTreeSet<EventId>,
    /// The only documents that the transaction's decisions can bear on, if that is known.
    pub surveyed: Option<BTreeSet<DocPath>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(db: &'a Connection, last_event: &'a mut EventId, recorded_at: i64, catalog: Catalog) -> Self {
        Self {
            db,
            last_event,
            batch: None,
            recorded_at,
            catalog,
            author: None,
            recogniser: Recogniser::default(),
            lifted_purges: BTreeSet::new(),
            surveyed: None,
        }
    }

    /// Records the changes in order, and then what their texts have shown about forgotten documents.
    pub(crate) fn apply_all<'c>(&mut self, changes: impl IntoIterator<Item = &'c Change>) -> Result<()> {
        for change in changes {
            self.apply(change)?;
        }
        self.update_fingerprints()
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::Follow(source) => self.follow(source),
            Change::Unfollow(name) => self.unfollow(name),
            Change::Put { path, text, provenance, note } => self.put(path, text, *provenance, note.clone()),
            Change::Note(path, note) => self.note_progress(path, note),
            Change::Retire(path) => self.delete(path, Cause::Gone),
            Change::Skip { path, stamp, cause, reason } => self.skip(path, *stamp, *cause, reason),
            Change::Unreadable { path, reason } => self.note_unreadable(path, reason),
            Change::Delete(path, cause) => {
                self.delete_members(path, *cause)?;
                self.delete(path, *cause)
            }
            Change::Assert(path, version_read, reading) => {
                if self.catalog.version(path).is_some_and(|version| version.event == *version_read) {
                    let event = self.append(&LedgerEvent::Assert(path.clone(), reading.clone()), None)?;
                    self.catalog.add_llm_reading(event, path.clone(), reading.clone());
                }
                Ok(())
            }
            Change::Surveyed(survey) => {
                self.surveyed = Some(survey.documents(self.db)?);
                Ok(())
            }
            Change::Decide(decisions) => {
                for decision in decisions {
                    self.decide(decision)?;
                }
                self.enforce_decisions()
            }
            Change::Retract(event) => {
                self.retract(*event)?;
                self.enforce_decisions()
            }
            Change::Revert(path, restored) => self.revert(path, restored),
            Change::RecordPeer(peer) => self.record_peer(peer),
            Change::Merge(merge) => self.merge(merge),
        }
    }

    fn follow(&mut self, source: &Source) -> Result<()> {
        let event = self.append(&LedgerEvent::Follow(source.clone()), None)?;
        self.db.execute("REPLACE INTO sources VALUES (?, ?)", params![source.name.as_str(), event.0])?;
        let was_followed = self.catalog.sources.insert(source.name.clone(), source.clone()).is_some();
        if was_followed {
            // Its documents may now have another voice or another project.
            for path in self.paths_within(&source.name.root()) {
                self.recast(&path)?;
            }
        }
        Ok(())
    }

    fn unfollow(&mut self, name: &SourceName) -> Result<()> {
        for path in self.paths_within(&name.root()) {
            self.delete(&path, Cause::Unfollowed)?;
        }
        self.append(&LedgerEvent::Unfollow(name.clone()), None)?;
        self.db.execute("DELETE FROM sources WHERE name = ?", [name.as_str()])?;
        self.catalog.sources.remove(name);

        // Another folder may take the name, so the sharing ends. That the source was shared stays on record, since
        // other devices keep its history.
        if self.catalog.visibility.sharing.contains_key(name) {
            self.decide(&UserDecision::Share { source: name.clone(), sharing: None })?;
            self.enforce_decisions()?;
        }
        Ok(())
    }

    fn record_peer(&self, peer: &Peer) -> Result<()> {
        let upsert = "INSERT INTO devices (uuid, name, seen) VALUES (unhex(?1), ?2, ?3) \
                      ON CONFLICT (uuid) DO UPDATE SET seen = ?3";
        self.db.execute(upsert, params![peer.id, peer.folder.as_str(), peer.seen])?;
        Ok(())
    }

    /// Adds an event to the ledger. `text` is the id of the text that the event records, if it records one.
    fn append(&mut self, event: &LedgerEvent, text: Option<i64>) -> Result<EventId> {
        let id = self.last_event.next();
        *self.last_event = id;
        let author = self.author.as_deref().unwrap_or(event.author());
        let EventRow { kind, subject, detail } = event.to_row()?;
        let batch = *self.batch.get_or_insert(id);

        let insert = "INSERT INTO events VALUES \
                      (?1, ?2, ?3, coalesce((SELECT id FROM devices WHERE name = ?4), 1), ?4, ?5, ?6, ?7, ?8)";
        let row = params![id.0, batch.0, self.recorded_at, author, kind, subject, text, detail];
        self.db.prepare_cached(insert)?.execute(row)?;
        Ok(id)
    }

    /// The current version of a document, even if it is forgotten.
    fn recorded_version(&self, path: &DocPath) -> Option<Version> {
        self.catalog.file(path)?.recorded().copied()
    }

    fn paths_within(&self, folder: &DocPath) -> Vec<DocPath> {
        self.catalog.within(folder).map(|(path, _)| path.clone()).collect()
    }
}
