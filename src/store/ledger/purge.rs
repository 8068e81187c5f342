//! The one way that anything leaves the ledger.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::Connection;
use serde_json::Value;

use super::{Change, DECISIONS, Ledger, PreparedText, Writer, history::all_versions, read_catalog, texts};
use crate::{
    formats,
    model::{Content, Decision, DocPath, Hash, Version},
    store::{Catalog, Forgotten},
};

enum Fate {
    Kept,
    Cleaned(PreparedText),
    Dropped,
}

impl Ledger {
    /// Records `changes`, then takes all that is purged out of every text on record. With `remask`, it also masks them by
    /// today's rules. Gives the documents that had any. Their bytes are in free pages until [`Self::scrub`].
    pub fn purge(
        &mut self,
        catalog: &Catalog,
        changes: &[Change],
        remask: bool,
    ) -> Result<(Catalog, BTreeSet<DocPath>)> {
        // No index leads back from a text or an event, so checking each deletion would scan a table.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let outcome = self.rewrite(catalog, changes, remask);
        self.connection.pragma_update(None, "foreign_keys", true)?;
        outcome
    }

    fn rewrite(&mut self, catalog: &Catalog, changes: &[Change], remask: bool) -> Result<(Catalog, BTreeSet<DocPath>)> {
        let (db, recorded) = (self.connection.transaction()?, self.clock.now().as_microsecond());
        let mut writer = Writer::new(&db, &mut self.last, recorded, catalog.clone());
        changes.iter().try_for_each(|change| writer.apply(change))?;
        let (before, mut affected) = (writer.catalog.clone(), BTreeSet::new());
        let purged = &before.discretion.purged;
        for batch in all_versions(&db)?.chunks(256) {
            let read = |(path, version): &(DocPath, Version)| {
                let text = (!purged.covers(path, version.hash)).then(|| {
                    if remask || !purged.phrases.is_empty() {
                        texts::read(&db, version.hash)
                    } else {
                        Ok(String::new())
                    }
                });
                Ok(text.transpose()?.map(|text| Content { kind: version.kind, text }))
            };
            let contents: Vec<Option<Content>> = batch.iter().map(read).collect::<Result<_>>()?;
            let clean = |((path, _), content): (&(DocPath, Version), Option<Content>)| {
                let Some(content) = content else { return Fate::Dropped };
                let masked = remask.then(|| formats::masked(&content)).filter(|masked| *masked != content);
                purged
                    .redacted(path, masked.as_ref().unwrap_or(&content))
                    .or(masked)
                    .map_or(Fate::Kept, |clean| Fate::Cleaned(PreparedText::new(clean)))
            };
            for ((path, version), fate) in
                batch.iter().zip(batch.par_iter().zip(contents).map(clean).collect::<Vec<_>>())
            {
                let (own, name, hash) =
                    ("subject = ?1 AND text = (SELECT id FROM texts WHERE hash = ?2)", path.as_str(), version.hash.0);
                match fate {
                    Fate::Kept => continue,
                    Fate::Cleaned(clean) => {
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
            let all = purged.covers_path(path);
            db.execute("DELETE FROM events WHERE subject = ? AND (kind = 'assert' OR ?)", (path.as_str(), all))?;
        }
        for (path, _) in before.files().filter(|(path, _)| purged.covers_path(path)) {
            db.execute("DELETE FROM files WHERE path = ?", [path.as_str()])?;
            db.execute("DELETE FROM reverts WHERE path = ?", [path.as_str()])?;
        }
        rewrite_decisions(&db, purged)?;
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

    /// Writes the file afresh, and empties its journal.
    pub fn scrub(&self) -> Result<()> {
        self.connection.execute_batch("VACUUM")?;
        let is_busy: bool = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        ensure!(!is_busy, "another program is reading the ledger, so its journal can't be emptied");
        Ok(())
    }
}

/// A decision that names what is purged goes too. One that forgets only loses its label.
fn rewrite_decisions(db: &Connection, purged: &Forgotten) -> Result<()> {
    let mut select = db.prepare("SELECT id, detail FROM events WHERE subject = ? AND kind = 'decide'")?;
    let is_purged =
        |text: &str| purged.phrases.redact(text, Hash::of("")) != text || purged.covers_path(&DocPath::new(text));
    for (id, detail) in
        select.query_map([DECISIONS], |row| <(i64, String)>::try_from(row))?.collect::<Result<Vec<_>, _>>()?
    {
        let fields: serde_json::Map<String, Value> = serde_json::from_str(&detail)?;
        if ["label", "subject", "name", "alias"].iter().filter_map(|key| fields.get(*key)?.as_str()).any(is_purged) {
            match serde_json::from_str(&detail)? {
                Decision::Forget { .. } => {
                    db.execute("UPDATE events SET detail = json_set(detail, '$.label', NULL) WHERE id = ?", [id])?
                }
                _ => db.execute("DELETE FROM events WHERE id = ?", [id])?,
            };
        }
    }
    Ok(())
}
