//! Runs the reader and the name finder over the new sentences of an import, when the cores are idle.
//!
//! A document with sentences that a model has not read comes here, and is compiled again afterwards.

use std::{sync::Arc, thread, time::Duration};

use anyhow::Result;

use super::{compiler_handle::Compiler, document_queue::DocumentQueue};
use crate::{
    engine::{
        document_digests::{Digests, MayRun},
        knowledge_and_pages::KnowledgeSnapshot,
        models::ActiveModels,
        snapshot::Snapshots,
        worker::{Priority, Scheduling, Threads},
    },
    model::DocPath,
};

const MOST_THREADS: usize = 4;
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct SentencePass {
    queue: DocumentQueue,
    snapshots: Arc<Snapshots>,
    models: Arc<ActiveModels>,
    digests: Arc<Digests>,
    compiler: Arc<Compiler>,
}

impl SentencePass {
    pub(crate) fn new(
        snapshots: Arc<Snapshots>,
        models: Arc<ActiveModels>,
        digests: Arc<Digests>,
        compiler: Arc<Compiler>,
    ) -> Self {
        Self { queue: DocumentQueue::new("read-sentences"), snapshots, models, digests, compiler }
    }

    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        for scheduling in Scheduling::for_bulk_work(MOST_THREADS) {
            let pass = self.clone();
            let run = move || pass.queue.run(scheduling, |path| pass.read(path, scheduling));
            self.queue.threads().spawn(scheduling, run)?;
        }
        Ok(())
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.queue.threads()]
    }

    pub(crate) fn pending(&self) -> usize {
        self.queue.pending()
    }

    pub(crate) fn failure(&self) -> Option<String> {
        self.queue.failure()
    }

    /// The knowledge once it has all that was written so far, with its prose read, however long that takes.
    pub(crate) fn complete_knowledge(&self) -> Arc<KnowledgeSnapshot> {
        loop {
            // Documents go back and forth between the compiler and this pass.
            let is_done = || self.pending() + self.compiler.pending() + self.pending() == 0;
            self.queue.threads().note_awaited();
            self.compiler.complete_knowledge();
            if is_done() {
                return self.compiler.complete_knowledge();
            }
            thread::sleep(POLL);
        }
    }

    pub(super) fn add(&self, path: DocPath, priority: Priority) {
        self.queue.add(path, priority);
    }

    pub(super) fn retry_now(&self) {
        self.queue.retry_now();
    }

    /// Loads the reader, so that the first write need not wait for that. A failure shows when a sentence is read.
    pub(super) fn warm_up(&self) {
        if let Some(reader) = self.models.sentence_models().reader {
            self.models.reader(reader).ok();
        }
    }

    /// A thread whose turn has ended reads no further. The compiler then finds the rest unread, and queues it again.
    fn read(&self, path: &DocPath, scheduling: Scheduling) -> Result<()> {
        let catalog = self.snapshots.latest().catalog.clone();
        let Some(version) = catalog.version(path) else { return Ok(()) };
        let is_running = || !self.queue.threads().is_stopped() && self.queue.threads().is_turn_of(scheduling);
        let may_run = MayRun { reader: &is_running, name_finder: &is_running };
        let made = self.digests.make(&catalog, path, version, &self.digests.settings(&catalog), may_run)?;
        if made.has_read_more || made.failure.is_none() {
            self.compiler.redo(path.clone());
        }
        if let Some(failure) = made.failure {
            return Err(failure);
        }
        // This document still counts as pending.
        if self.queue.pending() <= 1 {
            self.digests.save_sentences();
        }
        Ok(())
    }
}
