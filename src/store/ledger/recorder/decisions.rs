//! Records the user's decisions, and what follows from them for the documents.

use std::mem;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::params;

use super::Recorder;
use crate::{
    model::{Content, DocPath, EventId, FileRecord, UserDecision, Version},
    store::{
        Catalog, Visibility,
        ledger::{Merge, event::LedgerEvent, texts},
    },
};

impl Recorder<'_> {
    /// The decision takes effect at the next [`Self::enforce_decisions`].
    pub(super) fn decide(&mut self, decision: &UserDecision) -> Result<()> {
        let event = self.append(&LedgerEvent::Decide(decision.clone()), None)?;
        self.catalog.decide(event, decision.clone());
        Ok(())
    }

    /// Takes back the decision that was made in `event`. This takes effect at the next [`Self::enforce_decisions`].
    pub(super) fn retract(&mut self, event: EventId) -> Result<()> {
        if let Some(position) = self.catalog.decision_events.index_of(&event)
            && matches!(self.catalog.decisions[position], UserDecision::Forget { purged: true, .. })
        {
            self.lifted_purges.insert(event);
        }
        self.append(&LedgerEvent::Retract(event), None)?;
        self.catalog.retract(event);
        Ok(())
    }

    /// Records what other devices have decided and taken back.
    pub(super) fn merge(&mut self, merge: &Merge) -> Result<()> {
        for event in &merge.retracted {
            self.retract(*event)?;
        }
        for (device, decision) in &merge.made {
            self.author = Some(device.clone());
            self.decide(decision)?;
        }
        self.author = None;
        self.enforce_decisions()?;
        self.db.execute("REPLACE INTO replica VALUES (1, ?)", [&merge.replica])?;
        Ok(())
    }

    /// Adds the texts that were recognised to the fingerprints of their forgets. That is no new decision, so each
    /// forget's event is rewritten and none is added.
    pub(super) fn update_fingerprints(&mut self) -> Result<()> {
        let updated = self.recogniser.take_updated_forgets(&self.catalog);
        if updated.is_empty() {
            return Ok(());
        }
        for (position, decision) in updated {
            let row = params![serde_json::to_string(&decision)?, self.catalog.decision_events[position].0];
            self.db.execute("UPDATE events SET detail = ? WHERE id = ?", row)?;
            self.catalog.decisions.set(position, decision);
        }
        self.catalog.update_visibility(None);
        Ok(())
    }

    /// Brings the documents into line with the decisions, after those have changed.
    pub(super) fn enforce_decisions(&mut self) -> Result<()> {
        let before = self.catalog.clone();
        self.catalog.update_visibility(self.surveyed.as_ref());
        let lifted_purges = mem::take(&mut self.lifted_purges);
        if *self.catalog.visibility != *before.visibility {
            self.recast_affected(&before)?;
        }
        if !lifted_purges.is_empty() {
            self.schedule_rereading(&before)?;
        }
        Ok(())
    }

    /// Recasts each document that has other words hidden than it had in `before`, or that is no longer forgotten.
    fn recast_affected(&mut self, before: &Catalog) -> Result<()> {
        let after = self.catalog.visibility.clone();
        let change = VisibilityChange::new(&before.visibility, &after);
        let surveyed = self.surveyed.clone();
        let documents: Vec<RecordedDocument> = before
            .files_among(surveyed.as_ref())
            .filter_map(|(path, record)| {
                Some(RecordedDocument { path, version: record.recorded()?, was_forgotten: record.is_forgotten })
            })
            .collect();

        for batch in documents.chunks(texts::BATCH_SIZE) {
            let contents: Vec<Option<Content>> =
                batch.iter().map(|document| self.read_if_affected(document, &change)).collect();
            let altered: Vec<bool> = batch
                .par_iter()
                .zip(contents)
                .map(|(document, content)| content.is_some_and(|content| change.alters(document.path, &content)))
                .collect();
            for (document, is_altered) in batch.iter().zip(altered) {
                let is_shown_again = document.was_forgotten && self.catalog.version(document.path).is_some();
                if is_altered || is_shown_again {
                    self.recast(document.path)?;
                }
            }
        }
        Ok(())
    }

    fn read_if_affected(&self, document: &RecordedDocument, change: &VisibilityChange) -> Option<Content> {
        if !change.may_alter(document.path) {
            return None;
        }
        texts::read_content(self.db, document.version).ok()
    }

    /// What a lifted purge kept out has to be read again, so this drops all record of how far the files and the other
    /// devices have been read.
    fn schedule_rereading(&mut self, before: &Catalog) -> Result<()> {
        let reset_peers = "UPDATE devices SET seen = json_set(seen, '$.manifest.shards', json('{}')) WHERE id > 1";
        self.db.execute(reset_peers, [])?;
        for (path, record) in before.files() {
            let record = self.catalog.file(path).unwrap_or(record).clone();
            self.set_record(path, Some(FileRecord { stamp: None, resume_point: None, ..record }))?;
        }
        Ok(())
    }
}

struct RecordedDocument<'a> {
    path: &'a DocPath,
    version: &'a Version,
    was_forgotten: bool,
}

/// Compares what is hidden before and after the decisions changed.
struct VisibilityChange<'a> {
    before: &'a Visibility,
    after: &'a Visibility,
    unshared_filter_differs: bool,
    shared_filter_differs: bool,
}

impl<'a> VisibilityChange<'a> {
    fn new(before: &'a Visibility, after: &'a Visibility) -> Self {
        let differs = |is_shared| !before.filter_for(is_shared).takes_out_the_same_as(after.filter_for(is_shared));
        Self { before, after, unshared_filter_differs: differs(false), shared_filter_differs: differs(true) }
    }

    /// A cheap test that needs no text. If it is false, so is [`Self::alters`].
    fn may_alter(&self, path: &DocPath) -> bool {
        let is_shared = self.after.is_shared(path);
        let filter_differs = if is_shared { self.shared_filter_differs } else { self.unshared_filter_differs };
        filter_differs || (self.before.is_shared(path) != is_shared && self.after.filter_for(true).takes_words_out())
    }

    /// Whether the document reads differently now.
    fn alters(&self, path: &DocPath, content: &Content) -> bool {
        self.before.of(path).redacted(path, content) != self.after.of(path).redacted(path, content)
    }
}
