//! Changes the index, and saves it.
//!
//! What is on disk may lag behind the ledger, and its two halves behind each other. Opening keeps the documents that
//! are whole in both and still live; the caller adds the rest again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Analysed, Index, keywords::KeywordWriter};
use crate::{
    code_version,
    inference::Vector,
    model::{DocPath, EventId, Hash},
    store::{Catalog, Tables},
};

/// Past this, scanning the tail would be felt in a query.
const LONGEST_TAIL: usize = 1024;

pub struct IndexWriter {
    index: Index,
    folder: PathBuf,
    keywords: KeywordWriter,
    tables: Tables,
    unsaved: Unsaved,
}

#[derive(Default)]
struct Unsaved {
    removed: Vec<EventId>,
    summaries: BTreeMap<EventId, Vec<u8>>,
    vectors: BTreeSet<EventId>,
}

impl IndexWriter {
    /// Starts from nothing if what is there is damaged, or from another release.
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
        let (mut index, mut stale) = (Index::default(), Vec::new());
        tables.each_document(|event, summary| {
            match live.get(&event) {
                Some(&path) => drop(index.insert(path.clone(), event, postcard::from_bytes(summary)?)),
                None => stale.push(event),
            }
            Ok(())
        })?;
        index.keywords = keywords.attach(index.rows.len(), |event| {
            let first = index.entry(event).map(|entry| entry.slots.start);
            stale.extend(first.is_none().then_some(event));
            first
        })?;
        let torn = index.entries().filter(|entry| !entry.slots.clone().all(|slot| index.keywords.is_committed(slot)));
        stale.extend(torn.map(|entry| entry.event));
        let mut writer = Self { index, folder: folder.to_owned(), keywords, tables, unsaved: Unsaved::default() };
        stale.into_iter().for_each(|event| writer.remove(event));
        Ok(writer)
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    pub fn add(&mut self, path: DocPath, event: EventId, document: Analysed) -> Result<()> {
        self.keywords.add(event, &document.passages)?;
        self.unsaved.summaries.insert(event, postcard::to_stdvec(&document.summary)?);
        let first = self.index.insert(path, event, document.summary);
        self.index.keywords.append(first, document.passages);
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
            let width = (bytes.len() / slots.len().max(1)).max(1);
            for (slot, vector) in slots.zip(bytes.chunks_exact(width).map(Vector::from_bytes)) {
                index.set_vector(slot, &vector.components, vector.scale);
            }
            Ok(())
        })
    }

    /// Does nothing if the document or the model has gone meanwhile.
    pub fn set_vector(&mut self, model: Hash, event: EventId, ordinal: usize, vector: &Vector) {
        let entry = self.index.entry(event).filter(|_| self.index.model() == Some(model));
        if let Some(slot) = entry.and_then(|entry| entry.slots.clone().nth(ordinal)) {
            self.index.set_vector(slot, &vector.components, vector.scale);
            self.unsaved.vectors.insert(event);
        }
    }

    /// Leaves no byte of a removed document on the disk.
    pub fn scrub(&mut self) -> Result<()> {
        self.save()?;
        self.keywords.scrub()?;
        self.index.keywords =
            self.keywords.attach(self.index.rows.len(), |event| Some(self.index.entry(event)?.slots.start))?;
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
        let Unsaved { removed, summaries, vectors } = std::mem::take(&mut self.unsaved);
        if !removed.is_empty() || !summaries.is_empty() {
            self.keywords.commit()?;
            let mut index = if self.index.is_sparse() { self.index.compacted() } else { self.index.clone() };
            index.keywords = self.keywords.attach(index.rows.len(), |event| Some(index.entry(event)?.slots.start))?;
            self.index = index;
        }
        // A document's vectors are saved once it has them all. Until then the build cache has them.
        let index = &self.index;
        let whole_sets = vectors.into_iter().filter_map(|event| {
            let set: Option<Vec<_>> = index.entry(event)?.slots.clone().map(|slot| index.vectors.get(slot)).collect();
            Some((
                event,
                index.model()?,
                set?.into_iter().flat_map(|(components, _)| Vector::to_bytes(components)).collect(),
            ))
        });
        self.tables.save(&removed, summaries.into_iter(), whole_sets)
    }
}
