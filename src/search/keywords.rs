//! Postings and passage texts: tantivy's committed segments, and a short tail of what came since.
//!
//! The tail is scanned, not indexed. It is what keeps commits and `fsync` off the path from a write to its query.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use tantivy::{
    IndexSettings, InvertedIndexReader, ReloadPolicy, TantivyDocument, Term,
    directory::MmapDirectory,
    indexer::IndexWriterOptions,
    schema::{FAST, Field, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value},
    store::StoreReader,
};

use super::analysis::IndexedPassage;
use crate::model::{EventId, Passage};

const EVENT: Field = Field::from_field_id(0);
const ORDINAL: Field = Field::from_field_id(1);
const TERMS: Field = Field::from_field_id(2);
const PASSAGE: Field = Field::from_field_id(3);
const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Keywords {
    committed: Arc<Committed>,
    /// In order of first slot.
    tail: imbl::Vector<(usize, Arc<[IndexedPassage]>)>,
    pub tail_passages: usize,
}

#[derive(Default)]
struct Committed {
    segments: Vec<Segment>,
    /// By slot: the segment, and tantivy's number for the passage in it.
    places: Vec<Option<(u16, u32)>>,
}

struct Segment {
    postings: Arc<InvertedIndexReader>,
    texts: StoreReader,
    slots: Vec<u32>,
}

impl Keywords {
    /// Calls `visit` with each slot that holds `term`, and how often. Some of the slots may be dead.
    pub(crate) fn postings(&self, term: &str, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let key = Term::from_field_text(TERMS, term);
        for segment in &self.committed.segments {
            let Some(mut blocks) = segment.postings.read_block_postings(&key, IndexRecordOption::WithFreqs)? else {
                continue;
            };
            while !blocks.docs().is_empty() {
                for (&number, &frequency) in blocks.docs().iter().zip(blocks.freqs()) {
                    match segment.slots[number as usize] {
                        NO_SLOT => {}
                        slot => visit(slot as usize, frequency),
                    }
                }
                blocks.advance();
            }
        }
        let needle = format!(" {term}");
        let finder = memchr::memmem::Finder::new(&needle);
        for (first, passages) in &self.tail {
            for (slot, passage) in (*first..).zip(passages.iter()) {
                let terms = passage.terms.as_bytes();
                match finder.find_iter(terms).filter(|at| terms[at + needle.len()] == b' ').count() {
                    0 => {}
                    frequency => visit(slot, frequency as u32),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn passage(&self, slot: usize) -> Result<Passage> {
        if let Some(&Some((segment, number))) = self.committed.places.get(slot) {
            let stored: TantivyDocument = self.committed.segments[usize::from(segment)].texts.get(number)?;
            let bytes =
                stored.get_first(PASSAGE).and_then(|value| value.as_bytes()).context("a passage has no text")?;
            return Ok(postcard::from_bytes(bytes)?);
        }
        let found = self
            .tail
            .iter()
            .rev()
            .find(|(first, _)| *first <= slot)
            .and_then(|(first, passages)| passages.get(slot - first));
        Ok(found.context("a passage is missing from the index")?.passage.clone())
    }

    pub(crate) fn append(&mut self, first: usize, passages: Vec<IndexedPassage>) {
        if !passages.is_empty() {
            self.tail_passages += passages.len();
            self.tail.push_back((first, passages.into()));
        }
    }

    pub(crate) fn is_committed(&self, slot: usize) -> bool {
        self.committed.places.get(slot).is_some_and(Option::is_some)
    }
}

/// tantivy's side: a passage is one of its documents, named by event and ordinal.
pub(super) struct KeywordWriter {
    writer: tantivy::IndexWriter,
    reader: tantivy::IndexReader,
}

impl KeywordWriter {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let mut schema = Schema::builder();
        // Lengths and statistics are kept beside the index, where they count live passages only.
        let terms = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs)
            .set_fieldnorms(false);
        schema.add_i64_field("event", INDEXED | FAST);
        schema.add_u64_field("ordinal", FAST);
        schema.add_text_field("terms", TextOptions::default().set_indexing_options(terms));
        schema.add_bytes_field("passage", STORED);
        // Small blocks, because a query reads passages from all over.
        let settings = IndexSettings {
            docstore_blocksize: 2048,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        fs::create_dir_all(folder)?;
        let index = tantivy::Index::builder()
            .schema(schema.build())
            .settings(settings)
            .open_or_create(MmapDirectory::open(folder)?)?;
        ensure!(index.validate_checksum()?.is_empty(), "the keyword index is damaged");
        let options = IndexWriterOptions::builder()
            .num_worker_threads(1)
            .num_merge_threads(1)
            .memory_budget_per_thread(24 << 20)
            .build();
        let writer = index.writer_with_options(options)?;
        Ok(Self { writer, reader: index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()? })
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

    /// Merges all that is committed into one new segment, which has nothing of what was deleted, and removes the old files.
    pub(crate) fn scrub(&mut self) -> Result<()> {
        // A merge that is under way holds its segments.
        for tries_left in (0..600).rev() {
            let segments = self.writer.index().searchable_segment_ids()?;
            match if segments.is_empty() { Ok(None) } else { self.writer.merge(&segments).wait() } {
                Err(_) if tries_left > 0 => std::thread::sleep(std::time::Duration::from_millis(100)),
                merged => {
                    merged?;
                    break;
                }
            }
        }
        self.commit()?;
        Ok(self.writer.garbage_collect_files().wait().map(drop)?)
    }

    /// What was last committed, mapped to `slots` slots. `first_slot` is asked once for each run of an event's passages.
    pub(crate) fn attach(
        &self,
        slots: usize,
        mut first_slot: impl FnMut(EventId) -> Option<usize>,
    ) -> Result<Keywords> {
        let mut committed = Committed { segments: Vec::new(), places: vec![None; slots] };
        for (position, reader) in (0..).zip(self.reader.searcher().segment_readers()) {
            let events = reader.fast_fields().i64("event")?.first_or_default_col(0);
            let ordinals = reader.fast_fields().u64("ordinal")?.first_or_default_col(0);
            let mut slots = vec![NO_SLOT; reader.max_doc() as usize];
            let mut run = (None, None);
            for number in reader.doc_ids_alive() {
                let event = EventId(events.get_val(number));
                if run.0 != Some(event) {
                    run = (Some(event), first_slot(event));
                }
                if let Some(slot) = run.1.map(|first| first + ordinals.get_val(number) as usize) {
                    *committed.places.get_mut(slot).context("the keyword index is out of step")? =
                        Some((position, number));
                    slots[number as usize] = slot as u32;
                }
            }
            committed.segments.push(Segment {
                postings: reader.inverted_index(TERMS)?,
                texts: reader.get_store_reader(0)?,
                slots,
            });
        }
        Ok(Keywords { committed: Arc::new(committed), ..Keywords::default() })
    }

    /// Waits for merges, so that nothing writes to the folder afterwards.
    pub(crate) fn close(self) {
        self.writer.wait_merging_threads().ok();
    }
}
