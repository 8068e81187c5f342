//! Rewrites history without what is purged. This is the one way that anything leaves the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::Duration,
};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::Connection;

use super::{
    Change, Ledger, PreparedText,
    event::DECISIONS,
    format,
    history::{all_versions, versions_at},
    load::{commit, read_catalog_again},
    recorder::Recorder,
    sensitive::{Purged, Sensitive},
    texts,
};
use crate::{
    code_version, formats,
    model::{Content, DocPath, Hash, Source, Tombstone, Traces, UserDecision, Version},
    privacy::Tombstones,
    store::{Catalog, ForgetFilter, Visibility},
};

/// This is rusqlite's own default.
const DEFAULT_BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// The condition for the events that record the text with the hash `?2` at the path `?1`.
const EVENTS_OF_VERSION: &str = "subject = ?1 AND text = (SELECT id FROM texts WHERE hash = ?2)";

const DELETE_UNUSED_TEXTS: &str = "WITH RECURSIVE used (id) AS (SELECT text FROM events WHERE text NOTNULL \
    UNION SELECT base FROM texts JOIN used USING (id) WHERE base NOTNULL)
    DELETE FROM texts WHERE id NOT IN used;
    DELETE FROM blocks WHERE id NOT IN (SELECT block FROM texts);";

impl Ledger {
    /// Records `changes`, then takes all that is purged, and all that `cleanup` names, out of every text on record.
    /// Returns the catalog and the documents that lost anything. The bytes stay in free pages until [`Self::compact`].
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
        let db = self.connection.transaction()?;
        let now = self.clock.now().as_microsecond();
        let mut recorder = Recorder::new(&db, &mut self.last_event, now, catalog.clone());
        recorder.apply_all(changes)?;
        let before = recorder.catalog.clone();

        let versions = match &recorder.surveyed {
            Some(paths) => paths.iter().map(|path| versions_at(&db, path)).collect::<Result<Vec<_>>>()?.concat(),
            None => all_versions(&db)?,
        };
        let CleanedHistory { affected, rehashed } = clean_versions(&db, &versions, &before.visibility, cleanup)?;
        for path in &affected {
            delete_dependent_events(&db, path)?;
        }
        let mut rewritten = affected.clone();
        rewritten.extend(delete_purged_file_records(&db, &before)?);
        rewritten.extend(delete_purged_resume_points(&db, &before)?);
        rewrite_removed_sources(&db, &before)?;
        rewrite_decisions(&db, &before.visibility.purged, &rehashed)?;
        if cleanup.remask {
            db.execute("REPLACE INTO masking VALUES (1, ?)", [Hash::of(code_version::MASKING).0])?;
        }
        db.execute_batch(DELETE_UNUSED_TEXTS)?;

        recorder.catalog = read_catalog_again(&db, &before, &rewritten)?;
        let changed: Vec<&DocPath> =
            affected.iter().filter(|path| recorder.catalog.version(path) != before.version(path)).collect();
        for path in changed {
            recorder.recast(path)?;
        }
        let catalog = recorder.catalog;
        Ok((commit(db, catalog)?, affected))
    }

    /// Writes the file afresh, so that no free page holds old bytes. They stay in its journal until
    /// [`Self::empty_journal`].
    pub(crate) fn compact(&self) -> Result<()> {
        Ok(self.connection.execute_batch("VACUUM")?)
    }

    /// Waits no longer than `patience` for those who are reading the ledger.
    pub(crate) fn empty_journal(&self, patience: Duration) -> Result<()> {
        self.connection.busy_timeout(patience)?;
        let is_busy = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(DEFAULT_BUSY_TIMEOUT)?;
        ensure!(!is_busy?, "another program is reading the ledger, so its journal can't be emptied");
        Ok(())
    }

    /// Whether all the history in the ledger at `path` has been through today's masking rules.
    pub(crate) fn is_masked_by_todays_rules(path: &Path) -> bool {
        let Ok(db) = format::connect(path) else { return false };
        let rules = db.query_row("SELECT rules FROM masking", [], |row| row.get(0)).ok();
        rules == Some(Hash::of(code_version::MASKING).0)
    }
}

/// What is to leave history, beside what the user has purged.
#[derive(Default)]
pub(crate) struct Cleanup {
    /// Whether to mask every text again, by today's rules.
    pub remask: bool,
    pub private: BTreeMap<DocPath, MadePrivate>,
}

/// What the user has made private in a document that was already on record.
#[derive(Clone)]
pub(crate) enum MadePrivate {
    Whole,
    Sentences(Vec<Tombstone>),
}

/// What becomes of one recorded version.
enum Fate {
    Kept,
    Cleaned(PreparedText),
    Dropped,
}

impl Cleanup {
    /// Reads the text of a version, unless no words can be taken out of it.
    fn read_if_needed(
        &self,
        db: &Connection,
        purged: &ForgetFilter,
        path: &DocPath,
        version: &Version,
    ) -> Option<Content> {
        let is_needed = self.remask || purged.takes_words_out() || self.private.contains_key(path);
        if !is_needed {
            return None;
        }
        // A damaged text can't be shown either, and must not keep the others from being cleaned.
        texts::read_content(db, version).ok()
    }

    /// `content` is what [`Self::read_if_needed`] returned.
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

#[derive(Default)]
struct CleanedHistory {
    /// The documents of which any version was cleaned or dropped.
    affected: BTreeSet<DocPath>,
    rehashed: Vec<RehashedVersion>,
}

/// A forgotten version whose text was cleaned. To keep it hidden, its forget must know it by its new hash.
struct RehashedVersion {
    path: DocPath,
    old: Hash,
    new: Hash,
}

/// Keeps, cleans or drops each of `versions`.
fn clean_versions(
    db: &Connection,
    versions: &[(DocPath, Version)],
    visibility: &Visibility,
    cleanup: &Cleanup,
) -> Result<CleanedHistory> {
    let purged = &visibility.purged;
    let mut cleaned = CleanedHistory::default();
    for batch in versions.chunks(texts::BATCH_SIZE) {
        let contents: Vec<Option<Content>> =
            batch.iter().map(|(path, version)| cleanup.read_if_needed(db, purged, path, version)).collect();
        let fates: Vec<Fate> = batch
            .par_iter()
            .zip(contents)
            .map(|((path, version), content)| cleanup.fate(purged, path, version, content))
            .collect();

        for ((path, version), fate) in batch.iter().zip(fates) {
            match fate {
                Fate::Kept => continue,
                Fate::Cleaned(text) => {
                    if visibility.own.covers(path, version.hash) {
                        let rehashed = RehashedVersion { path: path.clone(), old: version.hash, new: text.hash };
                        cleaned.rehashed.push(rehashed);
                    }
                    replace_text(db, path, version.hash, &text)?;
                }
                Fate::Dropped => delete_version(db, path, version.hash)?,
            }
            cleaned.affected.insert(path.clone());
        }
    }
    Ok(cleaned)
}

fn replace_text(db: &Connection, path: &DocPath, old: Hash, text: &PreparedText) -> Result<()> {
    let text_id = text.store(db)?;
    db.execute(&format!("UPDATE events SET text = ?3 WHERE {EVENTS_OF_VERSION}"), (path.as_str(), old.0, text_id))?;
    db.execute("UPDATE reverts SET hash = ?3 WHERE path = ?1 AND hash = ?2", (path.as_str(), old.0, text.hash.0))?;
    Ok(())
}

fn delete_version(db: &Connection, path: &DocPath, text: Hash) -> Result<()> {
    let version = (path.as_str(), text.0);
    let delete_file =
        format!("DELETE FROM files WHERE path = ?1 AND event IN (SELECT id FROM events WHERE {EVENTS_OF_VERSION})");
    db.execute(&delete_file, version)?;
    db.execute(&format!("DELETE FROM events WHERE {EVENTS_OF_VERSION}"), version)?;
    Ok(())
}

/// Deletes an LLM's readings of a document, since they quote it. If it has no text left, all its events go.
fn delete_dependent_events(db: &Connection, path: &DocPath) -> Result<()> {
    let select = "SELECT EXISTS (SELECT 1 FROM events WHERE subject = ? AND text NOTNULL)";
    let has_text: bool = db.query_row(select, [path.as_str()], |row| row.get(0))?;
    db.execute("DELETE FROM events WHERE subject = ? AND (kind = 'assert' OR ?)", (path.as_str(), !has_text))?;
    Ok(())
}

/// Deletes the records of purged files that have no version, such as skipped ones, and gives their paths.
fn delete_purged_file_records(db: &Connection, catalog: &Catalog) -> Result<Vec<DocPath>> {
    let mut paths = paths_where(db, "event ISNULL")?;
    paths.retain(|path| catalog.visibility.purged.covers_last_at(path));
    for path in &paths {
        db.execute("DELETE FROM files WHERE path = ?", [path.as_str()])?;
        db.execute("DELETE FROM reverts WHERE path = ?", [path.as_str()])?;
    }
    Ok(paths)
}

/// A resume point holds a log's title and branch. Without one, the log is read from its top. This gives the logs that lost
/// theirs.
fn delete_purged_resume_points(db: &Connection, catalog: &Catalog) -> Result<Vec<DocPath>> {
    let purged = &catalog.visibility.purged;
    let resume_point = |path: &DocPath| catalog.file(path)?.resume_point.as_deref();
    let mut paths = if purged.takes_words_out() { paths_where(db, "place NOTNULL")? } else { Vec::new() };
    paths.retain(|path| resume_point(path).is_some_and(|text| purged.is_in(text)));
    for path in &paths {
        db.execute("UPDATE files SET place = NULL WHERE path = ?", [path.as_str()])?;
    }
    Ok(paths)
}

fn paths_where(db: &Connection, condition: &str) -> Result<Vec<DocPath>> {
    let mut select = db.prepare(&format!("SELECT path FROM files WHERE {condition}"))?;
    let paths = select.query_map([], |row| Ok(DocPath::new(row.get_ref(0)?.as_str()?)))?;
    Ok(paths.collect::<Result<_, _>>()?)
}

/// Takes purged words out of the addresses of sources that are no longer followed. The others still need theirs.
fn rewrite_removed_sources(db: &Connection, catalog: &Catalog) -> Result<()> {
    let is_purged = |text: &str| catalog.visibility.purged.is_in(text);
    let mut select = db.prepare("SELECT id, detail FROM events WHERE kind = 'follow'")?;
    let rows: Vec<(i64, String)> = select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (event, detail) in rows {
        let before: Source = serde_json::from_str(&detail)?;
        let mut source = before.clone();
        source.purge(&is_purged);
        if source != before && !catalog.sources.contains_key(source.name.as_str()) {
            db.execute("UPDATE events SET detail = ? WHERE id = ?", (serde_json::to_string(&source)?, event))?;
        }
    }
    Ok(())
}

/// Deletes each decision that names what is purged. A forget only loses its label, and gains the new hashes.
fn rewrite_decisions(db: &Connection, purged: &ForgetFilter, rehashed: &[RehashedVersion]) -> Result<()> {
    let is_purged =
        |text: &str| purged.phrases.redact(text, None) != text || purged.covers_last_at(&DocPath::new(text));
    let mut select = db.prepare("SELECT id, detail FROM events WHERE subject = ? AND kind = 'decide'")?;
    let rows: Vec<(i64, String)> = select.query_map([DECISIONS], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (event, detail) in rows {
        let before: UserDecision = serde_json::from_str(&detail)?;
        let mut decision = before.clone();
        if decision.purge(&is_purged) == Purged::DeleteEvent {
            db.execute("DELETE FROM events WHERE id = ?", [event])?;
            continue;
        }
        if let UserDecision::Forget { traces, .. } = &mut decision {
            add_new_hashes(traces, rehashed);
        }
        if decision != before {
            db.execute("UPDATE events SET detail = ? WHERE id = ?", (serde_json::to_string(&decision)?, event))?;
        }
    }
    Ok(())
}

fn add_new_hashes(traces: &mut Traces, rehashed: &[RehashedVersion]) {
    for RehashedVersion { path, old, new } in rehashed {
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
