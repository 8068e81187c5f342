//! The one way that anything leaves the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::Duration,
};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::Connection;

use super::{
    Change, Ledger, PreparedText, Recorder,
    event::DECISIONS,
    history::all_versions,
    read_catalog,
    sensitive::{Purged, Sensitive},
    texts,
};
use crate::{
    code_version, formats,
    model::{Content, DocPath, Hash, Tombstone, UserDecision, Version},
    privacy::Tombstones,
    store::{Catalog, ForgetFilter},
};

/// rusqlite's own default.
const USUAL_PATIENCE: Duration = Duration::from_secs(5);

/// What is to leave history, beside what the user has purged.
#[derive(Default)]
pub(crate) struct Cleanup {
    /// Whatever today's rules mask.
    pub remask: bool,
    pub private: BTreeMap<DocPath, MadePrivate>,
}

/// What the user has marked as private in a document that was on record without the mark.
#[derive(Clone)]
pub(crate) enum MadePrivate {
    Whole,
    Sentences(Vec<Tombstone>),
}

impl Cleanup {
    /// What becomes of one recorded version. `content` is `None` where there was no need to read it.
    fn fate(&self, purged: &ForgetFilter, path: &DocPath, version: &Version, content: Option<Content>) -> Fate {
        let private = self.private.get(path);
        if purged.covers(path, version.hash) || matches!(private, Some(MadePrivate::Whole)) {
            return Fate::Dropped;
        }
        let Some(content) = content else { return Fate::Kept };
        let mut clean = purged.redacted(path, &content).unwrap_or_else(|| content.clone());
        if let Some(MadePrivate::Sentences(sentences)) = private {
            let sentences = Tombstones::of(sentences);
            clean = formats::rewrite(&clean, |text| sentences.redact(text, None));
        }
        if self.remask {
            clean = formats::masked(&clean);
        }
        if clean == content { Fate::Kept } else { Fate::Cleaned(PreparedText::new(clean)) }
    }
}

enum Fate {
    Kept,
    Cleaned(PreparedText),
    Dropped,
}

impl Ledger {
    /// Whether all the history in the ledger at `path` has been through today's masking rules.
    pub(crate) fn is_masked_by_todays_rules(path: &Path) -> bool {
        let rules =
            || super::format::connect(path).ok()?.query_row("SELECT rules FROM masking", [], |row| row.get(0)).ok();
        rules() == Some(Hash::of(code_version::MASKING).0)
    }

    /// Records `changes`, then takes all that is purged, and all that `cleaning` names, out of every text on record. Gives
    /// the documents that had any. Their bytes are in free pages until [`Self::compact`].
    pub(crate) fn purge<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
        cleanup: &Cleanup,
    ) -> Result<(Catalog, BTreeSet<DocPath>)> {
        // No index leads back from a text or an event, so checking each deletion would scan a table.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let outcome = self.rewrite(catalog, changes, cleanup);
        self.connection.pragma_update(None, "foreign_keys", true)?;
        outcome
    }

    fn rewrite<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
        cleanup: &Cleanup,
    ) -> Result<(Catalog, BTreeSet<DocPath>)> {
        let (db, recorded) = (self.connection.transaction()?, self.clock.now().as_microsecond());
        let mut recorder = Recorder::new(&db, &mut self.last, recorded, catalog.clone());
        changes.into_iter().try_for_each(|change| recorder.apply(change))?;
        recorder.learn()?;
        let (before, mut affected) = (recorder.catalog.clone(), BTreeSet::new());
        let purged = &before.visibility.purged;
        let mut still_forgotten = Vec::new();

        for batch in all_versions(&db)?.chunks(256) {
            let read = |(path, version): &(DocPath, Version)| {
                let is_wanted = cleanup.remask || purged.takes_words_out() || cleanup.private.contains_key(path);
                // A damaged text can't be shown either, and must not keep the others from being cleaned.
                let text = is_wanted.then(|| texts::read(&db, version.hash).ok()).flatten();
                text.map(|text| Content { kind: version.kind, text })
            };
            let contents: Vec<Option<Content>> = batch.iter().map(read).collect();
            let clean =
                |((path, version), content): (&(DocPath, Version), _)| cleanup.fate(purged, path, version, content);
            for ((path, version), fate) in
                batch.iter().zip(batch.par_iter().zip(contents).map(clean).collect::<Vec<_>>())
            {
                let (own, name, hash) =
                    ("subject = ?1 AND text = (SELECT id FROM texts WHERE hash = ?2)", path.as_str(), version.hash.0);
                match fate {
                    Fate::Kept => continue,
                    Fate::Cleaned(clean) => {
                        if before.visibility.own.covers(path, version.hash) {
                            still_forgotten.push((path.clone(), version.hash, clean.hash));
                        }
                        db.execute(
                            &format!("UPDATE events SET text = ?3 WHERE {own}"),
                            (name, hash, clean.store(&db)?),
                        )?;
                        db.execute(
                            "UPDATE reverts SET hash = ?3 WHERE path = ?1 AND hash = ?2",
                            (name, hash, clean.hash.0),
                        )?;
                    }
                    Fate::Dropped => {
                        db.execute(
                            &format!(
                                "DELETE FROM files WHERE path = ?1 AND event IN (SELECT id FROM events WHERE {own})"
                            ),
                            (name, hash),
                        )?;
                        db.execute(&format!("DELETE FROM events WHERE {own}"), (name, hash))?;
                    }
                }
                affected.insert(path.clone());
            }
        }
        for path in &affected {
            let has_text = "SELECT EXISTS (SELECT 1 FROM events WHERE subject = ? AND text NOTNULL)";
            let all = !db.query_row(has_text, [path.as_str()], |row| row.get::<_, bool>(0))?;
            db.execute("DELETE FROM events WHERE subject = ? AND (kind = 'assert' OR ?)", (path.as_str(), all))?;
        }
        for (path, _) in
            before.files().filter(|(path, record)| record.recorded().is_none() && purged.covers_last_at(path))
        {
            db.execute("DELETE FROM files WHERE path = ?", [path.as_str()])?;
            db.execute("DELETE FROM reverts WHERE path = ?", [path.as_str()])?;
        }
        rewrite_decisions(&db, purged, &still_forgotten)?;
        if cleanup.remask {
            db.execute("REPLACE INTO masking VALUES (1, ?)", [Hash::of(code_version::MASKING).0])?;
        }
        db.execute_batch(
"WITH RECURSIVE used (id) AS (SELECT text FROM events WHERE text NOTNULL UNION SELECT base FROM texts JOIN used USING (id) WHERE base NOTNULL)
    DELETE FROM texts WHERE id NOT IN used;
    DELETE FROM blocks WHERE id NOT IN (SELECT block FROM texts);")?;

        recorder.catalog = read_catalog(&db)?;
        recorder.catalog.revision += before.revision;
        for path in
            affected.iter().filter(|path| recorder.catalog.version(path) != before.version(path)).collect::<Vec<_>>()
        {
            recorder.recast(path)?;
        }
        let catalog = recorder.catalog;
        db.commit()?;
        Ok((catalog, affected))
    }

    /// Writes the file afresh, so that no free page holds old bytes. They are in its journal until [`Self::empty_journal`].
    pub(crate) fn compact(&self) -> Result<()> {
        Ok(self.connection.execute_batch("VACUUM")?)
    }

    /// Waits no longer than `patience` for those who are reading the ledger.
    pub(crate) fn empty_journal(&self, patience: Duration) -> Result<()> {
        self.connection.busy_timeout(patience)?;
        let is_busy = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(USUAL_PATIENCE)?;
        ensure!(!is_busy?, "another program is reading the ledger, so its journal can't be emptied");
        Ok(())
    }
}

/// A decision that names what is purged goes too. One that forgets only loses its label. `rehashed` are forgotten
/// versions whose text was cleaned, each with its old hash and its new one, by which its forget must now know it.
fn rewrite_decisions(db: &Connection, purged: &ForgetFilter, rehashed: &[(DocPath, Hash, Hash)]) -> Result<()> {
    let mut select = db.prepare("SELECT id, detail FROM events WHERE subject = ? AND kind = 'decide'")?;
    let is_purged =
        |text: &str| purged.phrases.redact(text, None) != text || purged.covers_last_at(&DocPath::new(text));
    let rows = select.query_map([DECISIONS], |row| <(i64, String)>::try_from(row))?;
    for (event, detail) in rows.collect::<Result<Vec<_>, _>>()? {
        let before: UserDecision = serde_json::from_str(&detail)?;
        let mut decision = before.clone();
        if decision.purge(&is_purged) == Purged::DeleteEvent {
            db.execute("DELETE FROM events WHERE id = ?", [event])?;
            continue;
        }
        if let UserDecision::Forget { traces, .. } = &mut decision {
            for (path, old, new) in rehashed {
                if traces.documents.contains(old) {
                    traces.documents.push(*new);
                }
                for fingerprint in &mut traces.fingerprints {
                    if fingerprint.places.contains(&path.hash()) && fingerprint.texts.contains(old) {
                        fingerprint.texts.insert(*new);
                    }
                }
            }
        }
        if decision != before {
            db.execute("UPDATE events SET detail = ? WHERE id = ?", (serde_json::to_string(&decision)?, event))?;
        }
    }
    Ok(())
}
