//! Keeps the keyword index on the disk. Each passage is one tantivy document, named by its event and its ordinal.

use std::{
    fs,
    path::{Path, PathBuf},
    pin::Pin,
    task::{self, Poll, Waker},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tantivy::{
    FutureResult, IndexSettings, ReloadPolicy, SegmentReader, TantivyDocument, Term,
    directory::{MmapDirectory, error::OpenReadError},
    index::{SegmentId, SegmentMeta},
    indexer::IndexWriterOptions,
    schema::{FAST, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions},
};

use super::{
    analysis::IndexedPassage,
    keywords::{Address, Committed, EVENT, Keywords, NO_SLOT, ORDINAL, PASSAGE, Segment, SlotsBySegment, TERMS},
};
use crate::{model::EventId, paged::Resident};

/// Texts are stored in small blocks, because a query reads passages from all over.
const TEXT_BLOCK_BYTES: usize = 2048;
const WRITER_MEMORY_BYTES: usize = 24 << 20;
/// The files are checked for damage in steps of about this size. The first is taken when they are opened.
const CHECKED_AT_ONCE: u64 = 16 << 20;
const MOST_FAILED_MERGES: u32 = 50;
const MERGE_POLL: Duration = Duration::from_millis(2);

pub(super) struct KeywordWriter {
    writer: tantivy::IndexWriter,
    reader: tantivy::IndexReader,
    /// The files that are yet to be checked, each with its size. The smallest is the last.
    unchecked: Vec<(u64, PathBuf)>,
    /// The merge that [`Self::scrub`] has begun.
    scrubbing: Option<FutureResult<Option<SegmentMeta>>>,
    failed_merges: u32,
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
        let segments: Vec<String> = index.searchable_segment_ids()?.iter().map(SegmentId::uuid_string).collect();
        let is_of_segment = |file: &PathBuf| segments.iter().any(|id| file.to_string_lossy().starts_with(id));
        let files = index.directory().list_managed_files().into_iter().filter(is_of_segment);
        let with_size = |file: PathBuf| Some((fs::metadata(folder.join(&file)).ok()?.len(), file));
        let mut unchecked: Vec<_> = files.filter_map(with_size).collect();
        unchecked.sort_by(|one, other| other.cmp(one));
        ensure!(!finds_damage(&index, &mut unchecked, 0), "the keyword index is damaged");
        let options = IndexWriterOptions::builder()
            .num_worker_threads(1)
            .num_merge_threads(1)
            .memory_budget_per_thread(WRITER_MEMORY_BYTES)
            .build();
        let writer = index.writer_with_options(options)?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { writer, reader, unchecked, scrubbing: None, failed_merges: 0 })
    }

    /// Checks some more of the files.
    pub(crate) fn finds_damage(&mut self) -> bool {
        finds_damage(self.writer.index(), &mut self.unchecked, 1)
    }

    /// The mark that the last commit was given.
    pub(crate) fn mark(&self) -> Result<Option<String>> {
        Ok(self.writer.index().load_metas()?.payload)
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

    /// Each commit gets a random mark, by which a checkpoint knows whether it is of the same state.
    pub(crate) fn commit(&mut self) -> Result<()> {
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&format!("{:x}", getrandom::u64()?));
        commit.commit()?;
        Ok(self.reader.reload()?)
    }

    /// Has the segments that hold deleted passages merged into one that has nothing of them, and tells whether that is done.
    /// The merge runs on tantivy's own thread, and this waits for it no longer than `patience`.
    pub(crate) fn scrub(&mut self, patience: Duration) -> Result<bool> {
        let deadline = Instant::now() + patience;
        while !self.has_merged_deletions()? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            thread::sleep(MERGE_POLL);
        }
        self.commit()?;
        self.writer.garbage_collect_files().wait()?;
        Ok(true)
    }

    /// More has been deleted, which a merge that is under way knows nothing of.
    pub(crate) fn restart_scrub(&mut self) {
        self.scrubbing = None;
        self.failed_merges = 0;
    }

    /// A merge that tantivy began by itself may take the segments away first, so one that fails is begun again.
    fn has_merged_deletions(&mut self) -> Result<bool> {
        let Some(merge) = &mut self.scrubbing else {
            let segments = self.writer.index().searchable_segment_metas()?;
            let with_deletions: Vec<SegmentId> =
                segments.iter().filter(|segment| segment.has_deletes()).map(SegmentMeta::id).collect();
            self.scrubbing = (!with_deletions.is_empty()).then(|| self.writer.merge(&with_deletions));
            return Ok(self.scrubbing.is_none());
        };
        let Poll::Ready(outcome) = Pin::new(merge).poll(&mut task::Context::from_waker(Waker::noop())) else {
            return Ok(false);
        };
        self.scrubbing = None;
        self.failed_merges += u32::from(outcome.is_err());
        match outcome {
            Err(error) if self.failed_merges > MOST_FAILED_MERGES => Err(error.into()),
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Maps what was last committed to the slots of an index that has `slot_count` of them.
    ///
    /// The segments in `known` keep the slots that they have there. For the others, `first_slot_of` gives the first slot of an
    /// event's document, or `None` if the index does not have it.
    pub(crate) fn attach(
        &self,
        slot_count: usize,
        known: &SlotsBySegment,
        mut first_slot_of: impl FnMut(EventId) -> Option<usize>,
    ) -> Result<Keywords> {
        let mut committed = Committed { segments: Vec::new(), addresses: vec![None; slot_count] };
        let mut by_segment = SlotsBySegment::new();
        for (segment, reader) in (0..).zip(self.reader.searcher().segment_readers()) {
            let id = reader.segment_id().uuid_string();
            let slots = match known.get(&id) {
                Some(slots) => slots.clone(),
                None => Resident::new(slots_in(reader, &mut first_slot_of)?),
            };
            for (&slot, doc_id) in slots.iter().zip(0..).filter(|(slot, _)| **slot != NO_SLOT) {
                let address = committed.addresses.get_mut(slot as usize).context("the keyword index is out of step")?;
                *address = Some(Address { segment, doc_id });
            }
            by_segment.insert(id, slots.clone());
            let postings = reader.inverted_index(TERMS)?;
            let texts = reader.get_store_reader(0)?;
            committed.segments.push(Segment { postings, texts, slots });
        }
        Ok(Keywords::new(committed, by_segment))
    }

    /// Waits for merges, so that nothing writes to the folder afterwards.
    pub(crate) fn close(self) {
        self.writer.wait_merging_threads().ok();
    }
}

/// `first_slot_of` is called once for each run of an event's passages.
fn slots_in(reader: &SegmentReader, mut first_slot_of: impl FnMut(EventId) -> Option<usize>) -> Result<Vec<u32>> {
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
        if let Some(first_slot) = first_slot {
            slots[doc_id as usize] = (first_slot as u64 + ordinals.get_val(doc_id)) as u32;
        }
    }
    Ok(slots)
}

/// Checks as many of the `unchecked` files as make one step, and no fewer than `least`. A merge may have removed one.
fn finds_damage(index: &tantivy::Index, unchecked: &mut Vec<(u64, PathBuf)>, least: usize) -> bool {
    let mut count = 0;
    let mut bytes = 0;
    while let Some((size, file)) = unchecked.pop_if(|(size, _)| count < least || bytes + *size <= CHECKED_AT_ONCE) {
        count += 1;
        bytes += size;
        if !matches!(index.directory().validate_checksum(&file), Ok(true) | Err(OpenReadError::FileDoesNotExist(_))) {
            return true;
        }
    }
    false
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
