//! Changes the index, and saves it.
//!
//! The index on the disk has two halves: tantivy's keywords, and a checkpoint of the rest. After a crash both may lag behind
//! the ledger, and the checkpoint behind the keywords. Opening then keeps the documents that are whole in both and still
//! live, and the caller adds the rest again.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{AnalysedDocument, Index, keyword_writer::KeywordWriter, keywords::SlotsBySegment};
use crate::{
    code_version,
    inference::Vector,
    model::{DocPath, EventId, Hash},
    paged::{Activity, Checkpoint},
    store::{Catalog, LedgerMark},
};

/// With more uncommitted passages than this, scanning them would be felt in a query.
const LONGEST_TAIL: usize = 1024;
const BUDGET_KIB: u64 = 3 << 10;

pub struct IndexWriter {
    index: Index,
    folder: PathBuf,
    keywords: KeywordWriter,
    checkpoint: Checkpoint,
    /// How many documents were added or removed since the last commit of the keywords.
    uncommitted: usize,
    /// The state of the ledger that the checkpoint is of, while the index is known to have all of that.
    saved_mark: Option<LedgerMark>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    index: Index,
    ledger_mark: Option<LedgerMark>,
    keywords_mark: Option<String>,
}

impl IndexWriter {
    /// Opens the index in `folder`. It starts from nothing if what is there is damaged or was made by another release.
    pub fn open(folder: &Path, catalog: &Catalog) -> Result<Self> {
        Self::load(folder, catalog).or_else(|error| {
            tracing::debug!("starting the index from nothing: {error:#}");
            remove(folder)?;
            Self::new(folder, checkpoint_in(folder), Index::default())
        })
    }

    /// Removes the index from the disk. Snapshots of it stay readable.
    pub fn discard(self) -> Result<()> {
        self.keywords.close();
        remove(&self.folder)
    }

    fn new(folder: &Path, checkpoint: Checkpoint, mut index: Index) -> Result<Self> {
        index.renumber();
        let keywords = KeywordWriter::open(&folder.join("keywords"))?;
        Ok(Self { index, folder: folder.to_owned(), keywords, checkpoint, uncommitted: 0, saved_mark: None })
    }

    fn load(folder: &Path, catalog: &Catalog) -> Result<Self> {
        let mut checkpoint = checkpoint_in(folder);
        let Saved { index, ledger_mark, keywords_mark } = checkpoint.load().context("it has no checkpoint")?;
        let mut writer = Self::new(folder, checkpoint, index)?;
        if ledger_mark == Some(catalog.mark()) && keywords_mark == writer.keywords.mark()? {
            writer.attach_keywords()?;
            writer.saved_mark = ledger_mark;
        } else {
            writer.remove_stale(catalog)?;
        }
        Ok(writer)
    }

    /// A document is stale if it is no longer live, or if either half lacks some of it.
    fn remove_stale(&mut self, catalog: &Catalog) -> Result<()> {
        let mut stale = Vec::new();
        self.index.keywords = self.keywords.attach(self.index.rows.len(), &SlotsBySegment::new(), |event| {
            let first_slot = self.index.first_slot(event);
            if first_slot.is_none() {
                stale.push(event);
            }
            first_slot
        })?;
        let live: FxHashSet<EventId> = catalog.documents().map(|(_, version)| version.event).collect();
        for entry in self.index.entries() {
            if !live.contains(&entry.event) || !entry.slots.clone().all(|slot| self.index.keywords.is_committed(slot)) {
                stale.push(entry.event);
            }
        }
        stale.into_iter().for_each(|event| self.remove(event));
        Ok(())
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Whether the checkpoint is of this state of the ledger. If the index was just opened, it then lacks no document.
    pub(crate) fn is_saved_at(&self, mark: LedgerMark) -> bool {
        self.saved_mark == Some(mark) && !self.checkpoint.has_changes()
    }

    pub fn add(&mut self, path: DocPath, event: EventId, document: AnalysedDocument) -> Result<()> {
        self.keywords.add(event, &document.passages)?;
        self.note_change(1 + document.passages.len());
        let first_slot = self.index.insert(path, event, document.summary);
        self.index.keywords.append(first_slot, document.passages);
        Ok(())
    }

    pub fn remove(&mut self, event: EventId) {
        self.keywords.delete(event);
        self.index.remove(event);
        self.note_change(1);
    }

    fn note_change(&mut self, size: usize) {
        self.uncommitted += 1;
        self.checkpoint.note_changes(size);
    }

    /// Drops the vectors of any other model.
    pub fn use_model(&mut self, model: Hash) {
        if self.index.model() != Some(model) {
            self.index.set_model(model);
            self.checkpoint.note_changes(1);
        }
    }

    /// Sets the vector of a document's passage. It does nothing if the document or the model has gone meanwhile.
    pub fn set_vector(&mut self, model: Hash, event: EventId, ordinal: usize, vector: &Vector) {
        if self.index.model() != Some(model) {
            return;
        }
        let Some(entry) = self.index.entry(event) else { return };
        let Some(slot) = entry.slots.clone().nth(ordinal) else { return };
        self.index.set_vector(slot, &vector.components, vector.scale);
        self.checkpoint.note_changes(1);
    }

    /// Begins to take the bytes of the removed documents off the disk. [`Self::scrub`] goes on with that.
    pub(crate) fn begin_scrub(&mut self) -> Result<()> {
        self.keywords.commit()?;
        self.keywords.restart_scrub();
        self.attach_keywords()
    }

    /// Tells whether no byte is left of what was removed before [`Self::begin_scrub`]. Most of the work is done on another
    /// thread, for which this waits no longer than `patience`.
    pub(crate) fn scrub(&mut self, mark: Option<LedgerMark>, patience: Duration) -> Result<bool> {
        if !self.keywords.scrub(patience)? {
            return Ok(false);
        }
        self.index.blank_removed();
        self.attach_keywords()?;
        self.save_by(Checkpoint::save_afresh, mark)?;
        self.attach_keywords()?;
        Ok(true)
    }

    pub fn is_committed(&self) -> bool {
        self.uncommitted == 0
    }

    /// Whether a commit can't wait for a quiet moment.
    pub fn must_commit(&self) -> bool {
        self.index.keywords.tail_passages.max(self.uncommitted) > LONGEST_TAIL
    }

    /// Moves the tail of the keywords into tantivy's segments.
    pub fn commit(&mut self) -> Result<()> {
        if self.is_committed() {
            return Ok(());
        }
        self.keywords.commit()?;
        if self.index.is_sparse() {
            self.index = self.index.compacted();
            self.checkpoint.note_changes(self.index.passage_count());
        }
        self.attach_keywords()
    }

    fn attach_keywords(&mut self) -> Result<()> {
        let Self { index, keywords, .. } = self;
        index.keywords = keywords.attach(index.rows.len(), &index.keywords.slots, |event| index.first_slot(event))?;
        self.uncommitted = 0;
        Ok(())
    }

    pub(crate) fn is_save_due(&self, is_quiet: bool) -> bool {
        self.checkpoint.is_due(Activity::quiet_if(is_quiet))
    }

    /// `mark` is the state of the ledger that the index has all of, if there is one.
    ///
    /// A checkpoint that can't be written loses nothing, so that is no error. It is tried again later.
    pub(crate) fn save(&mut self, mark: Option<LedgerMark>) -> Result<()> {
        self.commit()?;
        if let Err(error) = self.save_by(Checkpoint::save, mark) {
            tracing::debug!("{error:#}");
        }
        self.attach_keywords()
    }

    /// The keywords must be attached afterwards.
    fn save_by(&mut self, save: fn(&mut Checkpoint, &Saved) -> Result<Saved>, mark: Option<LedgerMark>) -> Result<()> {
        let saved = Saved { index: self.index.clone(), ledger_mark: mark, keywords_mark: self.keywords.mark()? };
        self.index = save(&mut self.checkpoint, &saved)?.index;
        self.saved_mark = mark;
        Ok(())
    }

    /// Checks some more of the files. After damage the index must be discarded.
    pub(crate) fn finds_damage(&mut self) -> bool {
        self.checkpoint.finds_damage() || self.keywords.finds_damage()
    }
}

fn checkpoint_in(folder: &Path) -> Checkpoint {
    Checkpoint::new(folder.join("passages"), Hash::of(code_version::INDEX), BUDGET_KIB)
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
