//! The one way that anything leaves the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::Duration,
};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::Connection;

use super::{Change, DECISIONS, Ledger, PreparedText, Writer, history::all_versions, read_catalog, texts};
use crate::{
    formats,
    model::{Content, Decision, DocPath, Hash, Tombstone, Version},
    privacy::{self, Tombstones},
    store::{Catalog, Forgotten},
};

/// rusqlite's own default.
const USUAL_PATIENCE: Duration = Duration::from_secs(5);

/// What is to leave history, beside what the user has purged.
#[derive(Default)]
pub struct Cleaning {
    /// Whatever today's rules mask.
    pub remask: bool,
    pub private: BTreeMap<DocPath, MadePrivate>,
}

/// What the user has marked as private in a document that was on record without the mark.
#[derive(Clone)]
pub enum MadePrivate {
    Whole,
    Sentences(Vec<Tombstone>),
}

impl Cleaning {
    /// What becomes of one recorded version. `content` is `None` where there was no need to read it.
    fn fate(&self, purged: &Forgotten, path: &DocPath, version: &Version, content: Option<Content>) -> Fate {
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
    pub fn is_masked_by_todays_rules(path: &Path) -> bool {
        let rules =
            || super::format::connect(path).ok()?.query_row("SELECT rules FROM masking", [], |row| row.get(0)).ok();
        rules() == Some(privacy::rules_version().0)
    }

    /// Records `changes`, then takes all that is purged, and all that `cleaning` names, out of every text on record. Gives
    /// the documents that had any. Their bytes are in free pages until [`Self::compact`].
    pub fn purge<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
        cleaning: &Cleaning,
    ) -> Result<(Catalog, BTreeSet<DocPath>)> {
        // No index leads back from a text or an event, so checking each deletion would scan a table.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let outcome = self.rewrite(catalog, changes, cleaning);
        self.connection.pragma_update(None, "foreign_keys", true)?;
        outcome
    }

    fn rewrite<'a>(
        &mut self,
        catalog: &Catalog,
        changes: impl IntoIterator<Item = &'a Change>,
        cleaning: &Cleaning,
    ) -> Result<(Catalog, BTreeSet<DocPath>)> {
        let (db, recorded) = (self.connection.transaction()?, self.clock.now().as_microsecond());
        let mut writer = Writer::new(&db, &mut self.last, recorded, catalog.clone());
        changes.into_iter().try_for_each(|change| writer.apply(change))?;
        writer.learn()?;
        let (before, mut affected) = (writer.catalog.clone(), BTreeSet::new());
        let purged = &before.discretion.purged;
        let mut still_forgotten = Vec::new();

        for batch in all_versions(&db)?.chunks(256) {
            let read = |(path, version): &(DocPath, Version)| {
                let is_wanted = cleaning.remask || purged.takes_words_out() || cleaning.private.contains_key(path);
                // A damaged text can't be shown either, and must not keep the others from being cleaned.
                let text = is_wanted.then(|| texts::read(&db, version.hash).ok()).flatten();
                text.map(|text| Content { kind: version.kind, text })
            };
            let contents: Vec<Option<Content>> = batch.iter().map(read).collect();
            let clean =
                |((path, version), content): (&(DocPath, Version), _)| cleaning.fate(purged, path, version, content);
            for ((path, version), fate) in
                batch.iter().zip(batch.par_iter().zip(contents).map(clean).collect::<Vec<_>>())
            {
                let (own, name, hash) =
                    ("subject = ?1 AND text = (SELECT id FROM texts WHERE hash = ?2)", path.as_str(), version.hash.0);
                match fate {
                    Fate::Kept => continue,
                    Fate::Cleaned(clean) => {
                        if before.discretion.own.covers(path, version.hash) {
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
        if cleaning.remask {
            db.execute("REPLACE INTO masking VALUES (1, ?)", [privacy::rules_version().0])?;
        }
        db.execute_batch(
"WITH RECURSIVE used (id) AS (SELECT text FROM events WHERE text NOTNULL UNION SELECT base FROM texts JOIN used USING (id) WHERE base NOTNULL)
    DELETE FROM texts WHERE id NOT IN used;
    DELETE FROM blocks WHERE id NOT IN (SELECT block FROM texts);")?;

        writer.catalog = read_catalog(&db)?;
        writer.catalog.revision += before.revision;
        for path in
            affected.iter().filter(|path| writer.catalog.version(path) != before.version(path)).collect::<Vec<_>>()
        {
            writer.recast(path)?;
        }
        let catalog = writer.catalog;
        db.commit()?;
        Ok((catalog, affected))
    }

    /// Writes the file afresh, so that no free page holds old bytes. They are in its journal until [`Self::empty_journal`].
    pub fn compact(&self) -> Result<()> {
        Ok(self.connection.execute_batch("VACUUM")?)
    }

    /// Waits no longer than `patience` for those who are reading the ledger.
    pub fn empty_journal(&self, patience: Duration) -> Result<()> {
        self.connection.busy_timeout(patience)?;
        let is_busy = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(USUAL_PATIENCE)?;
        ensure!(!is_busy?, "another program is reading the ledger, so its journal can't be emptied");
        Ok(())
    }
}

/// A decision that names what is purged goes too. One that forgets only loses its label. `rehashed` are forgotten
/// versions whose text was cleaned, each with its old hash and its new one, by which its forget must now know it.
fn rewrite_decisions(db: &Connection, purged: &Forgotten, rehashed: &[(DocPath, Hash, Hash)]) -> Result<()> {
    let mut select = db.prepare("SELECT id, detail FROM events WHERE subject = ? AND kind = 'decide'")?;
    let is_purged =
        |text: &str| purged.phrases.redact(text, None) != text || purged.covers_last_at(&DocPath::new(text));
    let rows = select.query_map([DECISIONS], |row| <(i64, String)>::try_from(row))?;
    for (event, detail) in rows.collect::<Result<Vec<_>, _>>()? {
        let before: Decision = serde_json::from_str(&detail)?;
        let mut decision = before.clone();
        match &mut decision {
            Decision::Forget { label, traces, .. } => {
                label.take_if(|label| is_purged(label));
                for (path, old, new) in rehashed {
                    if traces.documents.contains(old) {
                        traces.documents.push(*new);
                    }
                    let knowing = traces.fingerprints.iter_mut().filter(|own| own.places.contains(&path.hash()));
                    knowing.filter(|own| own.texts.contains(old)).for_each(|own| own.texts.extend([*new]));
                }
            }
            Decision::Me { identity } => identity.names.retain(|name| !is_purged(name)),
            Decision::Alias { alias, .. } | Decision::Unalias { alias, .. } if is_purged(alias) => {
                db.execute("DELETE FROM events WHERE id = ?", [event])?;
            }
            other if is_purged(other.subject()) => {
                db.execute("DELETE FROM events WHERE id = ?", [event])?;
            }
            _ => {}
        }
        if decision != before {
            db.execute("UPDATE events SET detail = ? WHERE id = ?", (serde_json::to_string(&decision)?, event))?;
        }
    }
    Ok(())
}
