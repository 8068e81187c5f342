//! Which models the store uses now, and the optional ones that are loaded on demand.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    inference::{Answerer, Llm, ModelConfig, Models, NameFinder, OnDemand, Reader, Reranker, Role},
    model::Hash,
    platform,
};

pub(crate) struct ActiveModels {
    current: Mutex<Arc<Models>>,
    /// It is never unloaded, since any write may need it at once.
    reader: OnDemand<Reader>,
    answerer: OnDemand<Answerer>,
    pub name_finder: OnDemand<NameFinder>,
    pub reranker: OnDemand<Reranker>,
}

/// The identities of the models that read sentences. One that is off has none.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub(crate) struct SentenceModels {
    pub reader: Option<Hash>,
    pub name_finder: Option<Hash>,
}

impl ActiveModels {
    pub(super) fn new(models: Models) -> Self {
        Self {
            current: Mutex::new(Arc::new(models)),
            reader: OnDemand::default(),
            answerer: OnDemand::default(),
            name_finder: OnDemand::default(),
            reranker: OnDemand::default(),
        }
    }

    pub(crate) fn current(&self) -> Arc<Models> {
        self.current.lock().clone()
    }

    pub(super) fn configure(&self, config: ModelConfig) {
        let mut current = self.current.lock();
        *current = Arc::new(Models { config, ..Models::clone(&current) });
    }

    /// The identity of the model for a role, if one is chosen and installed.
    pub(crate) fn identity(&self, role: Role) -> Option<Hash> {
        let models = self.current();
        models.identity(models.config.chosen(role)?).ok()
    }

    pub(crate) fn sentence_models(&self) -> SentenceModels {
        SentenceModels { reader: self.current().reader_identity(), name_finder: self.identity(Role::Ner) }
    }

    pub(super) fn reader(&self, identity: Hash) -> Result<Arc<Reader>> {
        self.reader.get(identity, || Reader::load(&self.current()))
    }

    /// It is on whenever the reader is. A runtime that can't load it can't load the reader either, which the status reports.
    pub(crate) fn answerer(&self) -> Option<Arc<Answerer>> {
        let models = self.current();
        self.answerer.get(models.reader_identity()?, || Answerer::load(&models)).ok()
    }

    /// `None` if no LLM is configured, and an error if the one that is configured may not be used.
    pub(crate) fn llm(&self) -> Option<Result<Llm>> {
        let models = self.current();
        Some(Llm::new(models.config.llm.as_ref()?, models.offline))
    }

    /// Whether an LLM is to read new passages, and not only answer questions.
    pub(super) fn compiles_with_llm(&self) -> bool {
        self.current().config.llm.as_ref().is_some_and(|llm| llm.compile != Some(false))
    }

    pub(super) fn unload_idle(&self) {
        let unloaded =
            [self.answerer.unload_if_idle(), self.name_finder.unload_if_idle(), self.reranker.unload_if_idle()];
        if unloaded.contains(&true) {
            platform::release_memory();
        }
    }
}
