//! Keeps the search index in step with the catalog.

use std::{collections::BTreeSet, mem, sync::Arc};

use anyhow::{Context as _, Result};

use super::{
    read_files::{self, Analyses},
    writer_messages::Embedded,
};
use crate::{
    engine::snapshot::EmbedderState,
    model::{DocPath, EventId, Version},
    search::{Index, IndexWriter},
    store::{Catalog, Cause, Change, Ledger, LedgerMark, Store},
};

/// How many documents are read from the ledger and analysed at a time. The parts of a log are large, so fewer are held at once.
const BATCH_DOCUMENTS: usize = 256;
const BATCH_LOG_PARTS: usize = 16;

pub(super) struct Indexer {
    store: Arc<Store>,
    /// `None` after a failure, until it is opened again.
    writer: Option<IndexWriter>,
    /// The versions that will need vectors once a snapshot shows them to the embedding threads.
    unembedded: Vec<EventId>,
    /// The documents of the catalog that are yet to be indexed.
    lacking: BTreeSet<DocPath>,
}

impl Indexer {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self { store, writer: None, unembedded: Vec::new(), lacking: BTreeSet::new() }
    }

    /// Opens what is in `derived/`, and finds the documents that it lacks.
    pub(crate) fn open(&mut self, catalog: &Catalog) -> Result<()> {
        let writer = IndexWriter::open(&self.store.layout.compiled(), catalog)?;
        let is_missing = |version: &Version| writer.index().entry(version.event).is_none();
        let unsure = (!writer.is_saved_at(catalog.mark())).then(|| catalog.documents());
        let missing = unsure.into_iter().flatten().filter(|(_, version)| is_missing(version));
        self.lacking = missing.map(|(path, _)| path.clone()).collect();
        self.writer = Some(writer);
        Ok(())
    }

    /// How many documents of the ledger are yet to be indexed.
    pub(crate) fn lacking(&self) -> usize {
        if self.is_open() { self.lacking.len() } else { 0 }
    }

    /// The state of the ledger that the index has all of, if there is one.
    pub(crate) fn mark_of(&self, catalog: &Catalog) -> Option<LedgerMark> {
        self.lacking.is_empty().then(|| catalog.mark())
    }

    /// Adds one batch of the documents that the index lacks. One whose recorded text is damaged is recorded as skipped, so
    /// that the next scan reads its file again.
    pub(crate) fn add_some_lacking(&mut self, ledger: &mut Ledger, catalog: &mut Catalog) -> Result<()> {
        let writer = self.writer.as_mut().context("the index is closed")?;
        let first: Vec<DocPath> = self.lacking.iter().take(BATCH_DOCUMENTS).cloned().collect();
        let first: Vec<_> = first.iter().filter_map(|path| Some((path, catalog.version(path)?))).collect();
        let batch = batches(&first).next().context("a document that the index lacks is not in the catalog")?;
        let mut damaged = Vec::new();
        for (&(path, version), analysed) in batch.iter().zip(read_files::analyse_recorded(batch, &self.store, catalog))
        {
            self.lacking.remove(path);
            match analysed {
                Ok(analysed) => writer.add(path.clone(), version.event, analysed)?,
                Err(error) => {
                    let reason = format!("{error:#}");
                    damaged.push(Change::Skip { path: path.file(), stamp: None, cause: Cause::Skipped, reason });
                }
            }
            self.unembedded.push(version.event);
        }
        if writer.is_save_due(false) {
            writer.save(None)?;
        } else if writer.must_commit() {
            writer.commit()?;
        }
        let before = mem::replace(catalog, ledger.record(&catalog.clone(), &damaged)?);
        self.update(&before, catalog, Analyses::new(), &mut Vec::new())
    }

    /// Brings the index from one catalog to the next, and adds the documents that differ to `changed`.
    pub(crate) fn update(
        &mut self,
        before: &Catalog,
        after: &Catalog,
        mut analyses: Analyses,
        changed: &mut Vec<DocPath>,
    ) -> Result<()> {
        let writer = self.writer.as_mut().context("the index is closed")?;
        let mut unanalysed = Vec::new();
        for path in before.differing(after).filter(|path| before.version(path) != after.version(path)) {
            changed.push(path.clone());
            self.lacking.remove(path);
            if let Some(old) = before.version(path) {
                writer.remove(old.event);
            }
            let Some(version) = after.version(path) else { continue };
            self.unembedded.push(version.event);
            match analyses.remove(path) {
                Some(analysis) if version.is_of(analysis.text, analysis.modified) => {
                    writer.add(path.clone(), version.event, analysis.analysed)?;
                }
                _ => unanalysed.push((path, version)),
            }
        }
        for batch in batches(&unanalysed) {
            for (&(path, version), analysed) in
                batch.iter().zip(read_files::analyse_recorded(batch, &self.store, after))
            {
                writer.add(path.clone(), version.event, analysed?)?;
            }
        }
        if writer.must_commit() {
            writer.commit()?;
        }
        Ok(())
    }

    /// Switches to the vectors of this embedder, if it is on.
    pub(crate) fn use_embedder(&mut self, embedder: &EmbedderState) {
        let (EmbedderState::On(model), Some(writer)) = (embedder, &mut self.writer) else { return };
        writer.use_model(model.embedder.identity);
        self.unembedded = writer.index().lacking_vectors();
    }

    pub(crate) fn add_vectors(&mut self, vectors: &[Embedded]) {
        let Some(writer) = &mut self.writer else { return };
        for embedded in vectors {
            writer.set_vector(embedded.model, embedded.event, embedded.ordinal, &embedded.vector);
        }
    }

    pub(crate) fn take_unembedded(&mut self) -> Vec<EventId> {
        mem::take(&mut self.unembedded)
    }

    pub(crate) fn index(&self) -> Option<&Index> {
        self.writer.as_ref().map(IndexWriter::index)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    /// It is `None` after a failure, until the index is opened again.
    pub(crate) fn writer(&mut self) -> Option<&mut IndexWriter> {
        self.writer.as_mut()
    }

    pub(crate) fn close(&mut self) {
        self.writer = None;
    }

    /// Closes the index and removes it from the disk.
    pub(crate) fn discard(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), IndexWriter::discard)
    }
}

fn batches<'a, 'c>(
    documents: &'a [(&'c DocPath, &'c Version)],
) -> impl Iterator<Item = &'a [(&'c DocPath, &'c Version)]> {
    let runs = documents.chunk_by(|(a, _), (b, _)| a.is_member() == b.is_member());
    runs.flat_map(|run| run.chunks(if run[0].0.is_member() { BATCH_LOG_PARTS } else { BATCH_DOCUMENTS }))
}
