//! Finds the documents that a forget bears on. This reads every text on record, so it is done beside the writer, which
//! then has only those documents to look at.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::Connection;

use super::{LedgerReader, texts};
use crate::{
    model::{Content, DocPath, EventId, Version},
    store::ForgetFilter,
};

/// Says that the decisions of one transaction leave a document as it is, unless it is among `paths` or has an event after
/// `until`.
#[derive(Clone)]
pub(crate) struct Survey {
    pub until: EventId,
    pub paths: BTreeSet<DocPath>,
}

/// Every text on record at one moment, once for each path that has had it.
pub(crate) struct History {
    pub versions: Vec<(DocPath, Version)>,
    until: EventId,
}

impl LedgerReader {
    pub(crate) fn history(&self) -> Result<History> {
        // The last event is read first, so that a version which comes in between counts as a later one.
        let (_, until) = self.device()?;
        Ok(History { until, versions: self.with(super::history::all_versions)? })
    }

    /// The versions that `filter` hides, or takes words out of.
    pub(crate) fn versions_under<'h>(
        &self,
        history: &'h History,
        filter: &ForgetFilter,
    ) -> Result<Vec<&'h (DocPath, Version)>> {
        let is_covered = |path: &DocPath, version: &Version| filter.covers(path, version.hash);
        self.versions_where(&history.versions, is_covered, |path, content| filter.redacted(path, content).is_some())
    }

    /// The versions for which one of two tests holds. The second is given the text, and a damaged text passes it.
    pub(crate) fn versions_where<'h>(
        &self,
        versions: &'h [(DocPath, Version)],
        by_version: impl Fn(&DocPath, &Version) -> bool + Sync,
        by_text: impl Fn(&DocPath, &Content) -> bool + Sync,
    ) -> Result<Vec<&'h (DocPath, Version)>> {
        let in_batch = |batch: &'h [(DocPath, Version)]| {
            self.with(|db| {
                // One transaction for a batch saves taking the file's locks for each text.
                let db = db.unchecked_transaction()?;
                let is_found = |(path, version): &&(DocPath, Version)| {
                    by_version(path, version)
                        || texts::read_content(&db, version).map_or(true, |content| by_text(path, &content))
                };
                Ok(batch.iter().filter(is_found).collect::<Vec<_>>())
            })
        };
        let found = versions.par_chunks(texts::BATCH_SIZE).map(in_batch);
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl History {
    /// `found` are all of its versions that the decisions may bear on.
    pub(crate) fn survey<'a>(&self, found: impl IntoIterator<Item = &'a (DocPath, Version)>) -> Survey {
        Survey { until: self.until, paths: found.into_iter().map(|(path, _)| path.clone()).collect() }
    }
}

impl Survey {
    /// All the documents that may be affected, as the ledger is now.
    pub(super) fn documents(&self, db: &Connection) -> Result<BTreeSet<DocPath>> {
        let mut paths = self.paths.clone();
        let mut later = db.prepare("SELECT subject FROM events WHERE id > ? AND text NOTNULL")?;
        for subject in later.query_map([self.until.0], |row| row.get::<_, String>(0))? {
            paths.insert(DocPath::new(&subject?));
        }
        Ok(paths)
    }
}
