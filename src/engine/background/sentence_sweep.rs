//! Takes the sentences that no document has any longer out of the cache of sentences, so that edits don't make it grow.
//!
//! A limit would not do: it would drop the sentences of unchanged documents, which a rebuild or a new scope then reads again.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::Result;

use super::sentence_pass::SentencePass;
use crate::{
    engine::{
        document_digests::Digests,
        snapshot::Snapshots,
        worker::{Scheduling, Threads, Worker},
    },
    model::{DocPath, Hash},
    store::BuildCache,
};

const INTERVAL: Duration = Duration::from_secs(20);
/// A smaller cache is not worth a sweep.
const LEAST_BYTES: u64 = 4 << 20;
/// A sweep is due when the cache has this many times its usual bytes for each passage.
const MOST_GROWTH: u64 = 2;
/// The cache itself keeps that usual number, under this name.
const USUAL: &str = "usual bytes for each passage";

pub(crate) struct SentenceSweep {
    worker: Worker<Infallible>,
    snapshots: Arc<Snapshots>,
    digests: Arc<Digests>,
    sentence_pass: Arc<SentencePass>,
}

impl SentenceSweep {
    pub(crate) fn new(snapshots: Arc<Snapshots>, digests: Arc<Digests>, sentence_pass: Arc<SentencePass>) -> Self {
        Self { worker: Worker::new("sweep-sentences"), snapshots, digests, sentence_pass }
    }

    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        let own = self.clone();
        self.worker.threads().spawn(Scheduling::Normal, move || own.worker.repeat(INTERVAL, || own.sweep_if_due()))
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.worker.threads()]
    }

    fn sweep_if_due(&self) {
        // During an import the cache has yet to get the sentences of many passages, so its size says nothing.
        let is_importing = self.snapshots.latest().backlog > 0 || self.sentence_pass.pending() > 0;
        let Some(cache) = self.digests.sentence_cache_if_open().filter(|_| !is_importing) else { return };
        if cache.bytes_on_disk() < LEAST_BYTES {
            return;
        }
        match cache.get(Hash::of(USUAL), USUAL).and_then(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes) {
            None => self.note_usual(cache),
            Some(usual) if self.bytes_per_passage(cache) > MOST_GROWTH * usual => self.sweep(),
            Some(_) => {}
        }
    }

    /// A sweep that is cut short loses nothing, and the next one carries it on.
    pub(crate) fn sweep(&self) {
        let cache = self.digests.sentence_cache();
        if cache.keep_only_used(|| self.use_live_sentences()) {
            self.note_usual(cache);
        }
    }

    /// Looks up the sentences of every document, and tells whether it got to the end. A document that changes meanwhile has its
    /// sentences looked up by the compiler.
    fn use_live_sentences(&self) -> bool {
        let paths: Vec<DocPath> = self.snapshots.latest().catalog.documents().map(|(path, _)| path.clone()).collect();
        paths.iter().all(|path| {
            self.digests.look_up_sentences(&self.snapshots.latest().catalog, path);
            !self.worker.threads().is_stopped()
        })
    }

    fn note_usual(&self, cache: &BuildCache) {
        cache.put(Hash::of(USUAL), USUAL, &self.bytes_per_passage(cache).to_le_bytes());
    }

    fn bytes_per_passage(&self, cache: &BuildCache) -> u64 {
        cache.bytes_on_disk().div_ceil(self.snapshots.latest().index.passage_count().max(1) as u64)
    }
}
