//! Turns changes into events, within one transaction.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::civil::Date;
use rayon::prelude::*;
use rusqlite::{Connection, params};

use super::{
    Cause, Change, FileNote, LAST_TEXT_KEPT, Merge, Peer, PreparedText, Provenance, Restored,
    event::{EventRow, LedgerEvent, TextDetail},
    recognise::Recogniser,
    texts,
};
use crate::{
    model::{Content, DocPath, EventId, FileRecord, FileState, Hash, UserDecision, Version, speakers},
    store::Catalog,
};

const REVERTED: &str = "its last change was reverted, and the file counts again when it next changes";

pub(super) struct Recorder<'a> {
    db: &'a Connection,
    last: &'a mut EventId,
    batch: Option<EventId>,
    recorded: i64,
    pub catalog: Catalog,
    /// Of the events, where it is not the path that tells.
    author: Option<String>,
    recogniser: Recogniser,
    /// The purges that were taken back since the decisions were last considered.
    lifted_purges: BTreeSet<EventId>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(db: &'a Connection, last: &'a mut EventId, recorded: i64, catalog: Catalog) -> Self {
        Self {
            db,
            last,
            batch: None,
            recorded,
            catalog,
            author: None,
            recogniser: Recogniser::default(),
            lifted_purges: BTreeSet::new(),
        }
    }

    pub(crate) fn apply(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::Follow(source) => {
                let event = self.append(&LedgerEvent::Follow(source.clone()), None)?;
                self.db.execute("REPLACE INTO sources VALUES (?, ?)", params![source.name.as_str(), event.0])?;
                // Its documents may now have another voice or another project.
                if self.catalog.sources.insert(source.name.clone(), source.clone()).is_some() {
                    let files: Vec<DocPath> =
                        self.catalog.within(&source.name.root()).map(|(path, _)| path.clone()).collect();
                    files.iter().try_for_each(|path| self.recast(path))?;
                }
            }
            Change::Unfollow(name) => {
                let files: Vec<DocPath> = self.catalog.within(&name.root()).map(|(path, _)| path.clone()).collect();
                files.iter().try_for_each(|path| self.delete(path, Cause::Unfollowed))?;
                self.append(&LedgerEvent::Unfollow(name.clone()), None)?;
                self.db.execute("DELETE FROM sources WHERE name = ?", [name.as_str()])?;
                self.catalog.sources.remove(name);
                // Another folder may take the name. That it was shared stays on record, since other devices keep its history.
                if self.catalog.visibility.sharing.contains_key(name) {
                    self.decide(&UserDecision::Share { source: name.clone(), sharing: None })?;
                    self.reconsider()?;
                }
            }
            Change::Put { path, text, provenance, note } => self.put(path, text, *provenance, note.clone())?,
            Change::Note(path, _) if self.recogniser.purged_files.contains(path) && self.recorded(path).is_none() => {}
            Change::Note(path, note) => self.note(path, self.recorded(path), note.clone())?,
            Change::Retire(path) => self.delete(path, Cause::Gone)?,
            Change::Skip { path, stamp, cause, reason } => {
                self.delete_members(path, *cause)?;
                self.retire(path, *cause)?;
                self.set(path, Some(FileRecord::new(*stamp, FileState::Skipped { reason: reason.clone() })))?;
            }
            Change::Unreadable { path, reason } if self.catalog.documents_of(path).next().is_some() => {
                let note = FileNote { warning: Some(format!("{reason}; {LAST_TEXT_KEPT}")), ..FileNote::default() };
                self.note(path, self.recorded(path), note)?;
            }
            Change::Unreadable { path, reason } => {
                self.set(path, Some(FileRecord::new(None, FileState::Skipped { reason: reason.clone() })))?;
            }
            Change::Delete(path, cause) => {
                self.delete_members(path, *cause)?;
                self.delete(path, *cause)?;
            }
            Change::Assert(path, read, asked) => {
                if self.catalog.version(path).is_some_and(|version| version.event == *read) {
                    let event = self.append(&LedgerEvent::Assert(path.clone(), asked.clone()), None)?;
                    self.catalog.ask(event, path.clone(), asked.clone());
                }
            }
            Change::Decide(decisions) => {
                decisions.iter().try_for_each(|decision| self.decide(decision))?;
                self.reconsider()?;
            }
            Change::Retract(event) => {
                self.retract(*event)?;
                self.reconsider()?;
            }
            Change::Revert(path, restored) => self.revert(path, restored)?,
            Change::RecordPeer(Peer { id, folder, seen }) => {
                let upsert = "INSERT INTO devices (uuid, name, seen) VALUES (unhex(?1), ?2, ?3) ON CONFLICT (uuid) DO UPDATE SET seen = ?3";
                self.db.execute(upsert, params![id, folder.as_str(), seen])?;
            }
            Change::Merge(Merge { made, retracted, replica }) => {
                retracted.iter().try_for_each(|event| self.retract(*event))?;
                for (device, decision) in made {
                    self.author = Some(device.clone());
                    self.decide(decision)?;
                }
                self.author = None;
                self.reconsider()?;
                self.db.execute("REPLACE INTO replica VALUES (1, ?)", [replica])?;
            }
        }
        Ok(())
    }

    /// Writes down what the forgets have learned of their documents. It is no new decision, so it is no new event.
    pub(crate) fn learn(&mut self) -> Result<()> {
        let revised = self.recogniser.revised(&self.catalog);
        if revised.is_empty() {
            return Ok(());
        }
        for (position, decision) in revised {
            let row = params![serde_json::to_string(&decision)?, self.catalog.decision_events[position].0];
            self.db.execute("UPDATE events SET detail = ? WHERE id = ?", row)?;
            self.catalog.decisions.set(position, decision);
        }
        self.catalog.reconsider();
        Ok(())
    }

    fn recorded(&self, path: &DocPath) -> Option<Version> {
        self.catalog.file(path)?.recorded().copied()
    }

    /// Adds an event only if the text or its date is new. What was purged does not get back in.
    fn put(&mut self, path: &DocPath, text: &PreparedText, provenance: Provenance, mut note: FileNote) -> Result<()> {
        let recognition = self.recogniser.recognise(&self.catalog, path, &text.content);
        // The fingerprint of a document lacks the words that were purged before it was.
        let without_words = self.catalog.visibility.purged.without_phrases(path, &text.content);
        let is_purged = recognition.is_purged
            || without_words.is_some_and(|content| self.recogniser.recognise(&self.catalog, path, &content).is_purged);
        if is_purged || self.catalog.visibility.purged.covers(path, text.hash) {
            self.recogniser.purged_files.insert(path.file());
            return self.delete(path, Cause::Gone);
        }
        if recognition.has_moved {
            self.learn()?;
        }
        let redacted = self.catalog.visibility.purged.redacted(path, &text.content).map(PreparedText::new);
        if let Some(redacted) = &redacted {
            // A forgotten document is known by the text that is on record.
            self.recogniser.recognise(&self.catalog, path, &redacted.content);
        }
        let hashes = [text.hash, redacted.as_ref().unwrap_or(text).hash];
        let text = redacted.as_ref().unwrap_or(text);
        let previous = self.recorded(path);
        if hashes.iter().any(|hash| self.catalog.overruled.get(path) == Some(&Some(*hash))) {
            note.warning = Some(REVERTED.into());
            return self.note(path, previous, note);
        }
        self.overrule(path, None)?;
        let Provenance { mut modified, authorship, is_in_repository } = provenance;
        if is_in_repository {
            modified = self.first_date(path, text.hash)?.map_or(modified, |first| first.min(modified));
        }
        let version = match previous {
            Some(same) if same.is_of(text.hash, modified) && same.authorship == authorship => same,
            Some(same) if same.is_of(text.hash, modified) => {
                Version { changed: same.changed, ..self.append_recast(path, Version { authorship, ..same })? }
            }
            _ => {
                let unplaced = EventId::default();
                let new = Version {
                    event: unplaced,
                    changed: unplaced,
                    kind: text.content.kind,
                    hash: text.hash,
                    modified,
                    authorship,
                };
                let id = text.store(self.db)?;
                let event = self.append(&LedgerEvent::Put(path.clone(), TextDetail::of(&new)), Some(id))?;
                let same_text = previous.filter(|previous| previous.hash == text.hash);
                Version { event, changed: same_text.map_or(event, |previous| previous.changed), ..new }
            }
        };
        self.note(path, Some(version), note)
    }

    /// The earliest date that this text has had at this path.
    fn first_date(&self, path: &DocPath, text: Hash) -> Result<Option<Date>> {
        let select = "SELECT min(detail ->> 'modified') FROM events WHERE subject = ? AND text = (SELECT id FROM texts WHERE hash = ?)";
        let date: Option<String> =
            self.db.prepare_cached(select)?.query_row(params![path.as_str(), text.0], |row| row.get(0))?;
        Ok(date.map(|date| date.parse()).transpose()?)
    }

    fn append_recast(&mut self, path: &DocPath, version: Version) -> Result<Version> {
        self.append_for_recorded_text(&LedgerEvent::Recast(path.clone(), TextDetail::of(&version)), version)
    }

    fn append_revert(&mut self, path: &DocPath, version: Version) -> Result<Version> {
        let mut detail = TextDetail::of(&version);
        detail.reverts = true;
        self.append_for_recorded_text(&LedgerEvent::Put(path.clone(), detail), version)
    }

    /// Gives `version` with its new event, so that all that is derived from it is made again.
    fn append_for_recorded_text(&mut self, event: &LedgerEvent, version: Version) -> Result<Version> {
        let text = self.db.query_row("SELECT id FROM texts WHERE hash = ?", [version.hash.0], |row| row.get(0))?;
        let event = self.append(event, Some(text))?;
        Ok(Version { event, changed: event, ..version })
    }

    /// The document is to be shown differently, though nobody has changed it.
    pub(crate) fn recast(&mut self, path: &DocPath) -> Result<()> {
        let Some(mut record) = self.catalog.file(path).cloned() else { return Ok(()) };
        if let FileState::Compiled { version, .. } = &mut record.state {
            *version = self.append_recast(path, *version)?;
        }
        self.set(path, Some(record))
    }

    fn revert(&mut self, path: &DocPath, restored: &Restored) -> Result<()> {
        let in_file =
            self.catalog.overruled.get(path).copied().unwrap_or(self.recorded(path).map(|version| version.hash));
        let (stamp, resume_point) =
            self.catalog.file(path).map(|record| (record.stamp, record.resume_point.clone())).unwrap_or_default();
        self.author = Some(speakers::USER.into());
        let version = match restored {
            Restored::Text(version) => Some(self.append_revert(path, *version)?),
            Restored::Absence => self.retire(path, Cause::Reverted).map(|()| None)?,
        };
        self.author = None;
        let differs = in_file != version.map(|version| version.hash);
        self.overrule(path, differs.then_some(in_file))?;
        if version.is_none() && !differs {
            return self.set(path, None);
        }
        self.note(path, version, FileNote { stamp, resume_point, warning: differs.then(|| REVERTED.into()) })
    }

    fn overrule(&mut self, path: &DocPath, in_file: Option<Option<Hash>>) -> Result<()> {
        if let Some(hash) = in_file {
            self.db.execute("REPLACE INTO reverts VALUES (?, ?)", params![path.as_str(), hash.map(|hash| hash.0)])?;
            self.catalog.overruled.insert(path.clone(), hash);
        } else if self.catalog.overruled.remove(path).is_some() {
            self.db.execute("DELETE FROM reverts WHERE path = ?", [path.as_str()])?;
        }
        Ok(())
    }

    fn decide(&mut self, decision: &UserDecision) -> Result<()> {
        let event = self.append(&LedgerEvent::Decide(decision.clone()), None)?;
        self.catalog.decide(event, decision.clone());
        Ok(())
    }

    fn retract(&mut self, decision: EventId) -> Result<()> {
        let position = self.catalog.decision_events.index_of(&decision);
        if let Some(UserDecision::Forget { purged: true, .. }) =
            position.map(|position| &self.catalog.decisions[position])
        {
            self.lifted_purges.insert(decision);
        }
        self.append(&LedgerEvent::Retract(decision), None)?;
        self.catalog.retract(decision);
        Ok(())
    }

    /// Recasts each document of which the decisions now hide more or less.
    fn reconsider(&mut self) -> Result<()> {
        let before = self.catalog.clone();
        self.catalog.reconsider();
        let lifted = std::mem::take(&mut self.lifted_purges);
        let after = self.catalog.visibility.clone();
        let records: Vec<_> = before
            .files()
            .filter(|_| *after != *before.visibility)
            .filter_map(|(path, record)| Some((path, record.recorded()?, record.is_forgotten)))
            .collect();
        let differs = [false, true].map(|is_shared| {
            !before.visibility.filter_for(is_shared).takes_out_the_same_as(after.filter_for(is_shared))
        });
        for batch in records.chunks(256) {
            let read = |&(path, version, _): &(&DocPath, &Version, bool)| {
                let may_differ = differs[usize::from(after.is_shared(path))]
                    || (before.visibility.is_shared(path) != after.is_shared(path)
                        && after.filter_for(true).takes_words_out());
                may_differ
                    .then(|| texts::read(self.db, version.hash).ok())
                    .flatten()
                    .map(|text| Content { kind: version.kind, text })
            };
            let contents: Vec<Option<Content>> = batch.iter().map(read).collect();
            let is_changed = |(&(path, ..), content): (&(&DocPath, &Version, bool), Option<Content>)| {
                content.is_some_and(|content| {
                    before.visibility.of(path).redacted(path, &content) != after.of(path).redacted(path, &content)
                })
            };
            for (&(path, _, was_forgotten), is_changed) in
                batch.iter().zip(batch.par_iter().zip(contents).map(is_changed).collect::<Vec<_>>())
            {
                if is_changed || (was_forgotten && self.catalog.version(path).is_some()) {
                    self.recast(path)?;
                }
            }
        }
        if lifted.is_empty() {
            return Ok(());
        }
        // What a purge kept out has to be read from the files and the other devices again.
        self.db
            .execute("UPDATE devices SET seen = json_set(seen, '$.manifest.shards', json('{}')) WHERE id > 1", [])?;
        for (path, record) in before.files() {
            let record = self.catalog.file(path).unwrap_or(record).clone();
            self.set(path, Some(FileRecord { stamp: None, resume_point: None, ..record }))?;
        }
        Ok(())
    }

    /// `text` is the id of the text that the event records, if it records one.
    fn append(&mut self, event: &LedgerEvent, text: Option<i64>) -> Result<EventId> {
        *self.last = self.last.next();
        let author = self.author.as_deref().unwrap_or(event.author());
        let EventRow { kind, subject, detail } = event.to_row()?;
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
        let insert = "INSERT INTO events VALUES (?1, ?2, ?3, coalesce((SELECT id FROM devices WHERE name = ?4), 1), ?4, ?5, ?6, ?7, ?8)";
        self.db.prepare_cached(insert)?.execute(row)?;
        Ok(*self.last)
    }

    fn note(
        &mut self,
        path: &DocPath,
        version: Option<Version>,
        FileNote { stamp, warning, resume_point }: FileNote,
    ) -> Result<()> {
        let state = match version {
            Some(version) => FileState::Compiled { version, warning },
            None => FileState::Unpacked { warning },
        };
        self.set(path, Some(FileRecord { resume_point, ..FileRecord::new(stamp, state) }))
    }

    fn delete_members(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        let members: Vec<DocPath> = self.catalog.within(&path.members()).map(|(member, _)| member.clone()).collect();
        members.iter().try_for_each(|member| self.delete(member, cause))
    }

    fn delete(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        if cause == Cause::Gone && self.catalog.overruled.get(path) == Some(&None) {
            return Ok(());
        }
        self.overrule(path, None)?;
        self.retire(path, cause)?;
        self.set(path, None)
    }

    /// Adds an event only if the file was a document.
    fn retire(&mut self, path: &DocPath, cause: Cause) -> Result<()> {
        if self.recorded(path).is_some() {
            self.append(&LedgerEvent::Delete(path.clone(), cause), None)?;
        }
        Ok(())
    }

    fn set(&mut self, path: &DocPath, record: Option<FileRecord>) -> Result<()> {
        // A purged name is no more to be kept than a purged text.
        let record = record.filter(|_| !self.catalog.visibility.purged.covers_path(path));
        if self.catalog.file(path) == record.as_ref() {
            return Ok(());
        }
        let version = record.as_ref().and_then(FileRecord::recorded);

        match &record {
            Some(FileRecord { stamp, state, resume_point, .. }) => {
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
                    resume_point
                ];
                self.db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?
            }
            None => self.db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path.as_str()])?,
        };
        self.catalog.set(path.clone(), record);
        Ok(())
    }
}
