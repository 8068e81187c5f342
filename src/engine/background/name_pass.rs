//! Runs the name finder over new sentences, when the cores are idle.
//!
//! A document with sentences that the model has not read comes here, and is compiled again afterwards. So an edit costs only
//! its new sentences, and never waits for them.

use std::sync::Arc;

use anyhow::Result;

use super::{compiler_handle::Compiler, document_queue::DocumentQueue};
use crate::{
    engine::{
        document_digests::Digests,
        models::ActiveModels,
        snapshot::Snapshots,
        worker::{self, Priority, Scheduling, Threads},
    },
    inference::{NameFinder, Role},
    model::DocPath,
};

const MOST_THREADS: usize = 4;

pub(crate) struct NamePass {
    queue: DocumentQueue,
    snapshots: Arc<Snapshots>,
    models: Arc<ActiveModels>,
    digests: Arc<Digests>,
    compiler: Arc<Compiler>,
}

impl NamePass {
    pub(crate) fn new(
        snapshots: Arc<Snapshots>,
        models: Arc<ActiveModels>,
        digests: Arc<Digests>,
        compiler: Arc<Compiler>,
    ) -> Self {
        Self { queue: DocumentQueue::new("name-finder"), snapshots, models, digests, compiler }
    }

    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        for _ in 0..worker::cores_up_to(MOST_THREADS) {
            let pass = self.clone();
            self.queue.threads().spawn(Scheduling::WhenIdle, move || pass.queue.run(|path| pass.read(path)))?;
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

    pub(super) fn add(&self, path: DocPath, priority: Priority) {
        self.queue.add(path, priority);
    }

    pub(super) fn retry_now(&self) {
        self.queue.retry_now();
    }

    fn read(&self, path: &DocPath) -> Result<()> {
        let catalog = self.snapshots.latest().catalog.clone();
        let models = self.models.current();
        let Some(version) = catalog.version(path) else { return Ok(()) };
        let Some(name) = models.config.chosen(Role::Ner) else { return Ok(()) };
        let Ok(identity) = models.identity(name) else { return Ok(()) };

        for sentence in self.digests.unread_sentences(&catalog, path, version, identity)? {
            if self.queue.threads().is_stopped() {
                return Ok(());
            }
            let words: Vec<&str> = sentence.iter().map(String::as_str).collect();
            let finder = self.models.name_finder.get(identity, || NameFinder::load(&models, name))?;
            self.digests.learn_names(identity, &words, || finder.find(&words))?;
        }
        self.compiler.redo(path.clone());
        // This document still counts as pending.
        if self.queue.pending() <= 1 {
            self.digests.save_names();
        }
        Ok(())
    }
}
