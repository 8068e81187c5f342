//! Takes up changes of `config.toml`, and does the small chores that need only a clock.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::Result;
use parking_lot::Mutex;

use super::{
    compiler_handle::Compiler,
    embeddings::{Embeddings, embedder_settings},
    llm_pass::LlmPass,
    sentence_pass::SentencePass,
};
use crate::{
    engine::{
        ingest::Ingest,
        knowledge_and_pages::PageCache,
        models::ActiveModels,
        worker::{Scheduling, Threads, Worker},
    },
    store::{Config, Store},
};

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct ConfigWatcher {
    worker: Worker<Infallible>,
    /// It is held while a change is applied, so that whoever asks next finds all of it done.
    applying: Mutex<()>,
    store: Arc<Store>,
    ingest: Arc<Ingest>,
    models: Arc<ActiveModels>,
    compiler: Arc<Compiler>,
    embeddings: Arc<Embeddings>,
    sentence_pass: Arc<SentencePass>,
    llm_pass: Arc<LlmPass>,
}

impl ConfigWatcher {
    pub(crate) fn new(
        store: Arc<Store>,
        ingest: Arc<Ingest>,
        models: Arc<ActiveModels>,
        compiler: Arc<Compiler>,
        embeddings: Arc<Embeddings>,
        sentence_pass: Arc<SentencePass>,
        llm_pass: Arc<LlmPass>,
    ) -> Self {
        Self {
            worker: Worker::new("config"),
            applying: Mutex::default(),
            store,
            ingest,
            models,
            compiler,
            embeddings,
            sentence_pass,
            llm_pass,
        }
    }

    /// `pages` has the times of pages to save.
    pub(crate) fn start(self: &Arc<Self>, pages: Arc<PageCache>) -> Result<()> {
        self.reload();
        let own = self.clone();
        self.worker.threads().spawn(Scheduling::Normal, move || {
            own.sentence_pass.warm_up();
            own.worker.repeat(INTERVAL, || {
                own.reload();
                own.models.unload_idle();
                own.store.questions.save();
                pages.save_times();
            });
        })
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.worker.threads()]
    }

    /// Takes up the configuration at once, and tries again whatever model is off. With `may_download`, an embedder that is
    /// absent is fetched.
    pub(crate) fn retry_models(&self, may_download: bool) {
        self.reload();
        self.embeddings.load(may_download);
        self.sentence_pass.retry_now();
        self.llm_pass.retry_now();
    }

    /// A file that can't be read leaves things as they are. Every command reports that to the user.
    fn reload(&self) {
        let _applying = self.applying.lock();
        if let Ok(config) = Config::load(&self.store.layout) {
            self.apply(&config);
        }
        // A model or the runtime may have been installed, with no change to the file.
        self.compiler.set_sentence_models(self.models.sentence_models());
    }

    fn apply(&self, config: &Config) {
        if let Err(error) = self.store.trash.set_limit(config.limits.trash_mib) {
            tracing::warn!("trimming the trash: {error}");
        }
        self.ingest.find_converters(config);
        let old = self.models.current();
        let new = config.models();
        if old.config == new {
            return;
        }
        self.models.configure(new.clone());
        if embedder_settings(&old.config) != embedder_settings(&new) {
            self.embeddings.load(false);
        }
        if old.config.llm != new.llm {
            self.llm_pass.start_over();
        }
    }
}
