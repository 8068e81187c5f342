//! Keeps the keyword index on the disk. Each passage is one tantivy document, named by its event and its ordinal.

use std::{fs, path::Path, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use tantivy::{
    IndexSettings, ReloadPolicy, TantivyDocument, Term,
    directory::MmapDirectory,
    indexer::IndexWriterOptions,
    schema::{FAST, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions},
};

use super::{
    analysis::IndexedPassage,
    keywords::{Address, Committed, EVENT, Keywords, NO_SLOT, ORDINAL, PASSAGE, Segment, TERMS},
};
use crate::model::EventId;

/// Texts are stored in small blocks, because a query reads passages from all over.
const TEXT_BLOCK_BYTES: usize = 2048;
const WRITER_MEMORY_BYTES: usize = 24 << 20;
const MERGE_TRIES: u32 = 600;
const MERGE_RETRY_DELAY: Duration = Duration::from_millis(100);

pub(super) struct KeywordWriter {
    writer: tantivy::IndexWriter,
    reader: tantivy::IndexReader,
}

impl KeywordWriter {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let settings = IndexSettings {
            docstore_blocksize: TEXT_BLOCK_BYTES,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        fs::create_dir_all(folder)?;
        let index = tantivy::Index::builder()
            .schema(schema())
            .settings(settings)
            .open_or_create(MmapDirectory::open(folder)?)?;
        ensure!(index.validate_checksum()?.is_empty(), "the keyword index is damaged");
        let options = IndexWriterOptions::builder()
            .num_worker_threads(1)
            .num_merge_threads(1)
            .memory_budget_per_thread(WRITER_MEMORY_BYTES)
            .build();
        let writer = index.writer_with_options(options)?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { writer, reader })
    }

    pub(crate) fn add(&self, event: EventId, passages: &[IndexedPassage]) -> Result<()> {
        for (ordinal, IndexedPassage { passage, terms }) in (0..).zip(passages) {
            let mut document = TantivyDocument::new();
            document.add_i64(EVENT, event.0);
            document.add_u64(ORDINAL, ordinal);
            document.add_text(TERMS, terms);
            document.add_bytes(PASSAGE, &postcard::to_stdvec(passage)?);
            self.writer.add_document(document)?;
        }
        Ok(())
    }

    pub(crate) fn delete(&self, event: EventId) {
        self.writer.delete_term(Term::from_field_i64(EVENT, event.0));
    }

    pub(crate) fn commit(&mut self) -> Result<()> {
        self.writer.commit()?;
        Ok(self.reader.reload()?)
    }

    /// Merges all that is committed into one new segment, which has nothing of what was deleted, and removes the files
    /// of the other segments.
    pub(crate) fn scrub(&mut self) -> Result<()> {
        self.merge_all_segments()?;
        self.commit()?;
        self.writer.garbage_collect_files().wait()?;
        Ok(())
    }

    /// A merge that is already under way holds its segments, so this tries again until they are free.
    fn merge_all_segments(&mut self) -> Result<()> {
        for tries_left in (0..MERGE_TRIES).rev() {
            let segments = self.writer.index().searchable_segment_ids()?;
            if segments.is_empty() {
                break;
            }
            match self.writer.merge(&segments).wait() {
                Ok(_) => break,
                Err(_) if tries_left > 0 => thread::sleep(MERGE_RETRY_DELAY),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Maps what was last committed to the slots of an index that has `slot_count` of them.
    ///
    /// `first_slot_of` gives the first slot of an event's document, or `None` if the index does not have it. It is
    /// called once for each run of an event's passages.
    pub(crate) fn attach(
        &self,
        slot_count: usize,
        mut first_slot_of: impl FnMut(EventId) -> Option<usize>,
    ) -> Result<Keywords> {
        let mut committed = Committed { segments: Vec::new(), addresses: vec![None; slot_count] };
        for (segment, reader) in (0..).zip(self.reader.searcher().segment_readers()) {
            let events = reader.fast_fields().i64("event")?.first_or_default_col(0);
            let ordinals = reader.fast_fields().u64("ordinal")?.first_or_default_col(0);
            let mut slots = vec![NO_SLOT; reader.max_doc() as usize];
            let mut current_event = None;
            let mut first_slot = None;
            for doc_id in reader.doc_ids_alive() {
                let event = EventId(events.get_val(doc_id));
                if current_event != Some(event) {
                    current_event = Some(event);
                    first_slot = first_slot_of(event);
                }
                let Some(first_slot) = first_slot else { continue };
                let slot = first_slot + ordinals.get_val(doc_id) as usize;
                let address = committed.addresses.get_mut(slot).context("the keyword index is out of step")?;
                *address = Some(Address { segment, doc_id });
                slots[doc_id as usize] = slot as u32;
            }
            let postings = reader.inverted_index(TERMS)?;
            let texts = reader.get_store_reader(0)?;
            committed.segments.push(Segment { postings, texts, slots });
        }
        Ok(Keywords::new(committed))
    }

    /// Waits for merges, so that nothing writes to the folder afterwards.
    pub(crate) fn close(self) {
        self.writer.wait_merging_threads().ok();
    }
}

/// The fields must be added in the order of their numbers in `keywords.rs`.
fn schema() -> Schema {
    // There are no field norms, because lengths and statistics are kept beside the index, where they count live
    // passages only.
    let terms = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqs)
        .set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_i64_field("event", INDEXED | FAST);
    schema.add_u64_field("ordinal", FAST);
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(terms));
    schema.add_bytes_field("passage", STORED);
    schema.build()
}
