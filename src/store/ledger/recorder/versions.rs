//! Records the versions of documents: a new text, a recast, or a revert.

use anyhow::Result;
use jiff::civil::Date;
use rusqlite::params;

use super::Recorder;
use crate::{
    model::{DocPath, EventId, FileState, Hash, Version, speakers},
    store::ledger::{
        Cause, FileNote, PreparedText, Provenance, Restored,
        event::{LedgerEvent, TextDetail},
    },
};

const REVERTED: &str = "its last change was reverted, and the file counts again when it next changes";

impl Recorder<'_> {
    /// Records the text that was read from a file. What was purged does not get back in.
    pub(super) fn put(
        &mut self,
        path: &DocPath,
        text: &PreparedText,
        provenance: Provenance,
        mut note: FileNote,
    ) -> Result<()> {
        let recognition = self.recogniser.recognise(&self.catalog, path, &text.content);
        // The fingerprint of a document lacks the words that were purged before the document was.
        let without_words = self.catalog.visibility.purged.without_phrases(path, &text.content);
        let is_purged = recognition.is_purged
            || without_words.is_some_and(|content| self.recogniser.recognise(&self.catalog, path, &content).is_purged);
        if is_purged || self.catalog.visibility.purged.covers(path, text.hash) {
            self.recogniser.purged_files.insert(path.file());
            return self.delete(path, Cause::Gone);
        }
        if recognition.has_moved {
            self.update_fingerprints()?;
        }

        let redacted = self.catalog.visibility.purged.redacted(path, &text.content).map(PreparedText::new);
        if let Some(redacted) = &redacted {
            // A forgotten document is known by the text that is on record.
            self.recogniser.recognise(&self.catalog, path, &redacted.content);
        }
        let clean_text = redacted.as_ref().unwrap_or(text);

        let previous = self.recorded_version(path);
        if self.is_reverted_text(path, text.hash) || self.is_reverted_text(path, clean_text.hash) {
            note.warning = Some(REVERTED.into());
            return self.set_version(path, previous, note);
        }
        self.clear_revert(path)?;
        let version = self.next_version(path, clean_text, provenance, previous)?;
        self.set_version(path, Some(version), note)
    }

    /// The version that follows `previous`. It adds an event only if the text, its date or its authorship is new.
    fn next_version(
        &mut self,
        path: &DocPath,
        text: &PreparedText,
        provenance: Provenance,
        previous: Option<Version>,
    ) -> Result<Version> {
        let Provenance { mut modified, authorship, is_in_repository } = provenance;
        if is_in_repository && let Some(first) = self.first_date(path, text.hash)? {
            modified = first.min(modified);
        }

        if let Some(previous) = previous
            && previous.is_of(text.hash, modified)
        {
            if previous.authorship == authorship {
                return Ok(previous);
            }
            let recast = self.append_recast(path, Version { authorship, ..previous })?;
            return Ok(Version { changed: previous.changed, ..recast });
        }

        // The ids are filled in once the event has been appended.
        let mut version = Version {
            event: EventId::default(),
            changed: EventId::default(),
            kind: text.content.kind,
            hash: text.hash,
            modified,
            authorship,
        };
        let text_id = text.store(self.db)?;
        version.event = self.append(&LedgerEvent::Put(path.clone(), TextDetail::of(&version)), Some(text_id))?;
        version.changed = match previous {
            Some(previous) if previous.hash == text.hash => previous.changed,
            _ => version.event,
        };
        Ok(version)
    }

    /// The earliest date that this text has had at this path.
    fn first_date(&self, path: &DocPath, text: Hash) -> Result<Option<Date>> {
        let select = "SELECT min(detail ->> 'modified') FROM events \
                      WHERE subject = ? AND text = (SELECT id FROM texts WHERE hash = ?)";
        let date: Option<String> =
            self.db.prepare_cached(select)?.query_row(params![path.as_str(), text.0], |row| row.get(0))?;
        Ok(date.map(|date| date.parse()).transpose()?)
    }

    /// Records that a document is to be shown differently, though nobody has changed it.
    pub(crate) fn recast(&mut self, path: &DocPath) -> Result<()> {
        let Some(mut record) = self.catalog.file(path).cloned() else { return Ok(()) };
        if let FileState::Compiled { version, .. } = &mut record.state {
            *version = self.append_recast(path, *version)?;
        }
        self.set_record(path, Some(record))
    }

    /// Takes memory back to an earlier state of a document, and leaves its file as it is.
    pub(super) fn revert(&mut self, path: &DocPath, restored: &Restored) -> Result<()> {
        let hash_in_file = match self.catalog.reverted.get(path) {
            Some(hash) => *hash,
            None => self.recorded_version(path).map(|version| version.hash),
        };
        let mut note = FileNote::default();
        if let Some(record) = self.catalog.file(path) {
            note.stamp = record.stamp;
            note.resume_point = record.resume_point.clone();
        }

        self.author = Some(speakers::USER.into());
        let version = match restored {
            Restored::Text(version) => Some(self.append_revert(path, *version)?),
            Restored::Absence => {
                self.append_delete(path, Cause::Reverted)?;
                None
            }
        };
        self.author = None;

        let agrees_with_file = hash_in_file == version.map(|version| version.hash);
        if agrees_with_file {
            self.clear_revert(path)?;
            if version.is_none() {
                return self.set_record(path, None);
            }
        } else {
            self.set_revert(path, hash_in_file)?;
            note.warning = Some(REVERTED.into());
        }
        self.set_version(path, version, note)
    }

    /// Whether this is the text that the file had when its last change was reverted.
    fn is_reverted_text(&self, path: &DocPath, text: Hash) -> bool {
        self.catalog.reverted.get(path) == Some(&Some(text))
    }

    fn append_recast(&mut self, path: &DocPath, version: Version) -> Result<Version> {
        self.append_for_recorded_text(&LedgerEvent::Recast(path.clone(), TextDetail::of(&version)), version)
    }

    fn append_revert(&mut self, path: &DocPath, version: Version) -> Result<Version> {
        let mut detail = TextDetail::of(&version);
        detail.reverts = true;
        self.append_for_recorded_text(&LedgerEvent::Put(path.clone(), detail), version)
    }

    /// Returns `version` with its new event, so that all that is derived from it is made again.
    fn append_for_recorded_text(&mut self, event: &LedgerEvent, version: Version) -> Result<Version> {
        let text_id = self.db.query_row("SELECT id FROM texts WHERE hash = ?", [version.hash.0], |row| row.get(0))?;
        let event = self.append(event, Some(text_id))?;
        Ok(Version { event, changed: event, ..version })
    }
}
