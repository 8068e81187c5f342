//! Changes the index, and saves it.
//!
//! The index on the disk has two halves, the keywords and the tables. Both may lag behind the ledger, and either behind
//! the other. Opening keeps the documents that are whole in both and still live, and the caller adds the rest again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs, mem,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{AnalysedDocument, Index, keyword_writer::KeywordWriter};
use crate::{
    code_version,
    inference::Vector,
    model::{DocPath, EventId, Hash},
    store::{Catalog, Tables},
};

/// With more uncommitted passages than this, scanning them would be felt in a query.
const LONGEST_TAIL: usize = 1024;

pub struct IndexWriter {
    index: Index,
    folder: PathBuf,
    keywords: KeywordWriter,
    tables: Tables,
    unsaved: Unsaved,
}

/// The changes since the last save.
#[derive(Default)]
struct Unsaved {
    removed: Vec<EventId>,
    /// The serialized summary of each document that was added.
    summaries: BTreeMap<EventId, Vec<u8>>,
    /// The documents that were given a vector.
    vectors: BTreeSet<EventId>,
}

impl IndexWriter {
    /// Opens the index in `folder`. It starts from nothing if what is there is damaged or was made by another release.
    pub fn open(folder: &Path, catalog: &Catalog) -> Result<Self> {
        Self::load(folder, catalog).or_else(|error| {
            tracing::info!("building the index again: {error:#}");
            fs::remove_dir_all(folder)?;
            Self::load(folder, catalog)
        })
    }

    /// Removes the index from the disk. Snapshots of it stay readable.
    pub fn discard(self) -> Result<()> {
        self.keywords.close();
        drop(self.tables);
        if self.folder.exists() {
            fs::remove_dir_all(self.folder)?;
        }
        Ok(())
    }

    fn load(folder: &Path, catalog: &Catalog) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let tables = Tables::open(&folder.join("tables.db"), Hash::of(code_version::INDEX))?;
        let keywords = KeywordWriter::open(&folder.join("keywords"))?;
        let live: HashMap<EventId, &DocPath> =
            catalog.documents().map(|(path, version)| (version.event, path)).collect();

        // A document is stale if it is no longer live, or if either half lacks some of it.
        let mut stale = Vec::new();
        let mut index = Index::default();
        tables.each_document(|event, summary| {
            if let Some(&path) = live.get(&event) {
                index.insert(path.clone(), event, postcard::from_bytes(summary)?);
            } else {
                stale.push(event);
            }
            Ok(())
        })?;
        index.keywords = keywords.attach(index.rows.len(), |event| {
            let first_slot = index.first_slot(event);
            if first_slot.is_none() {
                stale.push(event);
            }
            first_slot
        })?;
        for entry in index.entries() {
            if !entry.slots.clone().all(|slot| index.keywords.is_committed(slot)) {
                stale.push(entry.event);
            }
        }

        let mut writer = Self { index, folder: folder.to_owned(), keywords, tables, unsaved: Unsaved::default() };
        for event in stale {
            writer.remove(event);
        }
        Ok(writer)
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    pub fn add(&mut self, path: DocPath, event: EventId, document: AnalysedDocument) -> Result<()> {
        self.keywords.add(event, &document.passages)?;
        self.unsaved.summaries.insert(event, postcard::to_stdvec(&document.summary)?);
        let first_slot = self.index.insert(path, event, document.summary);
        self.index.keywords.append(first_slot, document.passages);
        Ok(())
    }

    pub fn remove(&mut self, event: EventId) {
        self.keywords.delete(event);
        self.index.remove(event);
        self.unsaved.summaries.remove(&event);
        self.unsaved.removed.push(event);
    }

    /// Drops the vectors of any other model, and loads those saved for this one.
    pub fn use_model(&mut self, model: Hash) -> Result<()> {
        let index = &mut self.index;
        index.set_model(model);
        self.tables.each_vector_set(model, |event, bytes| {
            let slots = index.entry(event).map_or(0..0, |entry| entry.slots.clone());
            let dimensions = (bytes.len() / slots.len().max(1)).max(1);
            for (slot, vector) in slots.zip(bytes.chunks_exact(dimensions).map(Vector::from_bytes)) {
                index.set_vector(slot, &vector.components, vector.scale);
            }
            Ok(())
        })
    }

    /// Sets the vector of a document's passage. It does nothing if the document or the model has gone meanwhile.
    pub fn set_vector(&mut self, model: Hash, event: EventId, ordinal: usize, vector: &Vector) {
        if self.index.model() != Some(model) {
            return;
        }
        let Some(entry) = self.index.entry(event) else { return };
        let Some(slot) = entry.slots.clone().nth(ordinal) else { return };
        self.index.set_vector(slot, &vector.components, vector.scale);
        self.unsaved.vectors.insert(event);
    }

    /// Leaves no byte of a removed document on the disk.
    pub fn scrub(&mut self) -> Result<()> {
        self.save()?;
        self.keywords.scrub()?;
        self.index.keywords = self.keywords.attach(self.index.rows.len(), |event| self.index.first_slot(event))?;
        self.tables.scrub()
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.removed.is_empty() && self.unsaved.summaries.is_empty() && self.unsaved.vectors.is_empty()
    }

    /// Whether a save can't wait for a quiet moment.
    pub fn must_save(&self) -> bool {
        self.index.keywords.tail_passages > LONGEST_TAIL || self.unsaved.removed.len() > LONGEST_TAIL
    }

    pub fn save(&mut self) -> Result<()> {
        let Unsaved { removed, summaries, vectors } = mem::take(&mut self.unsaved);
        if !removed.is_empty() || !summaries.is_empty() {
            self.keywords.commit()?;
            let mut index = if self.index.is_sparse() { self.index.compacted() } else { self.index.clone() };
            index.keywords = self.keywords.attach(index.rows.len(), |event| index.first_slot(event))?;
            self.index = index;
        }
        // A document's vectors are saved once it has them all. Until then the build cache has them.
        let index = &self.index;
        let vector_sets = vectors.into_iter().filter_map(|event| {
            let bytes = vector_set_bytes(index, event)?;
            Some((event, index.model()?, bytes))
        });
        self.tables.save(&removed, summaries.into_iter(), vector_sets)
    }
}

/// The vectors of a document, one after another. It is `None` if the document has gone, or lacks any of them.
fn vector_set_bytes(index: &Index, event: EventId) -> Option<Vec<u8>> {
    let slots = index.entry(event)?.slots.clone();
    let vectors: Vec<_> = slots.map(|slot| index.vectors.get(slot)).collect::<Option<_>>()?;
    Some(vectors.into_iter().flat_map(|(components, _)| Vector::to_bytes(components)).collect())
}
