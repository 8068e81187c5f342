//! Makes the digest of a recorded document, with what the models say of its sentences.
//!
//! What a model has said of a sentence is cached. So an edit costs only its new sentences, and a rebuild runs no model.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, OnceLock},
};

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    models::{ActiveModels, SentenceModels},
    panics::catch_panic,
    user::CurrentUser,
};
use crate::{
    extract::{self, Digest, DocumentContext, FindNames, ReadSentence},
    inference::{NameFinder, Role},
    knowledge::{Knowledge, KnowledgeBuilder},
    model::{Content, DocPath, EventId, FoundName, Hash, Identity, Version},
    store::{BuildCache, Catalog, Store, WorkId},
};

pub(crate) struct Digests {
    store: Arc<Store>,
    user: Arc<CurrentUser>,
    models: Arc<ActiveModels>,
    sentence_cache: OnceLock<BuildCache>,
}

/// What every digest depends on, beside its own document.
#[derive(Clone, PartialEq, Serialize)]
pub(super) struct DigestSettings {
    pub user: Identity,
    pub models: SentenceModels,
}

/// Says whether a model may be run on one more sentence that is not in the cache.
pub(super) struct MayRun<'a> {
    pub reader: &'a dyn Fn() -> bool,
    pub name_finder: &'a dyn Fn() -> bool,
}

pub(super) struct MadeDigest {
    pub digest: Digest,
    /// A model has yet to read some of the sentences, so the digest will have to be made again.
    pub is_partial: bool,
    /// A model has read a sentence that it had not read before.
    pub has_read_more: bool,
    /// Why a model that was run has failed.
    pub failure: Option<anyhow::Error>,
}

/// Asks one model about the sentences of one document.
struct Asking<'a> {
    cache: &'a BuildCache,
    is_partial: Cell<bool>,
    has_read_more: Cell<bool>,
    failure: RefCell<Option<anyhow::Error>>,
}

impl Digests {
    pub(super) fn new(store: Arc<Store>, user: Arc<CurrentUser>, models: Arc<ActiveModels>) -> Self {
        Self { store, user, models, sentence_cache: OnceLock::new() }
    }

    pub(super) fn settings(&self, catalog: &Catalog) -> DigestSettings {
        DigestSettings { user: self.user.identity(catalog), models: self.models.sentence_models() }
    }

    pub(super) fn make(
        &self,
        catalog: &Catalog,
        path: &DocPath,
        version: &Version,
        settings: &DigestSettings,
        may_run: MayRun,
    ) -> Result<MadeDigest> {
        // Readings from which nothing was accepted leave the digest as it would be without them.
        let readings = catalog.llm_readings(path).filter(|readings| readings.last != EventId::default());
        let reading_of_passage = |passage| readings?.passages.get(&passage).cloned();
        let context = DocumentContext {
            modified: version.modified,
            project: catalog.project(path),
            placement: catalog.placement(path, version),
            user: Some(&settings.user),
            llm_reading: readings.is_some().then_some(&reading_of_passage),
            ..DocumentContext::default()
        };
        let content = self.store.ledger.content(catalog, path, version)?;
        self.extract(path, &content, context, settings.models, may_run)
    }

    pub(super) fn work_id(path: &DocPath, version: &Version) -> WorkId {
        WorkId::new("digest", path, &version.hash.0)
    }

    /// The digest of any text that a document has had, with all its prose read.
    pub(crate) fn of_text(
        &self,
        catalog: &Catalog,
        path: &DocPath,
        content: &Content,
        project: Option<&str>,
    ) -> Result<Digest> {
        let settings = self.settings(catalog);
        let context = DocumentContext { user: Some(&settings.user), project, ..DocumentContext::default() };
        Ok(self.extract(path, content, context, settings.models, MayRun::ONLY_READER)?.digest)
    }

    /// Brings `builder` to `catalog` in one go, from the ledger alone. `paths` are all the documents in which the two differ.
    pub(crate) fn build(
        &self,
        catalog: &Catalog,
        mut builder: KnowledgeBuilder,
        paths: &[DocPath],
    ) -> Result<Knowledge> {
        let settings = self.settings(catalog);
        let make = |path| {
            let Some(version) = catalog.version(path) else { return Ok(None) };
            if self.is_set_aside(path, version) {
                return Ok(Some(Digest::default()));
            }
            Ok(Some(self.make(catalog, path, version, &settings, MayRun::ONLY_READER)?.digest))
        };
        let made: Vec<Option<Digest>> = paths.par_iter().map(make).collect::<Result<_>>()?;

        builder.decide(catalog.decisions.iter().cloned().collect());
        for (path, made) in paths.iter().zip(made) {
            match made {
                Some(digest) => builder.put(path.clone(), catalog.mount_path(path), digest),
                None => builder.remove(path),
            }
        }
        builder.settle();
        Ok(builder.knowledge().clone())
    }

    /// Looks up each sentence of a document in the cache, which then counts it as used. No model is run.
    pub(super) fn look_up_sentences(&self, catalog: &Catalog, path: &DocPath) {
        if let Some(version) = catalog.version(path).filter(|version| !self.is_set_aside(path, version)) {
            // The compiler reports a document that can't be read.
            self.make(catalog, path, version, &self.settings(catalog), MayRun::NEITHER).ok();
        }
    }

    /// The compiler has no digest of what the daemon keeps crashing on, and nothing else must crash on it either.
    fn is_set_aside(&self, path: &DocPath, version: &Version) -> bool {
        self.store.crashes.is_set_aside(Self::work_id(path, version))
    }

    fn extract(
        &self,
        path: &DocPath,
        content: &Content,
        context: DocumentContext,
        models: SentenceModels,
        may_run: MayRun,
    ) -> Result<MadeDigest> {
        let of_reader = Asking::new(self.sentence_cache());
        let of_finder = Asking::new(self.sentence_cache());
        let read = |sentence: &str| {
            let reader = models.reader?;
            of_reader.ask(reader, sentence, may_run.reader, || self.models.reader(reader)?.read(sentence))
        };
        let find = |words: &[&str]| {
            let finder = models.name_finder?;
            let names: Vec<FoundName> =
                of_finder.ask(finder, &words.join("\n"), may_run.name_finder, || self.find_names(finder, words))?;
            names.iter().all(|name| words.get(name.words.clone()).is_some()).then_some(names)
        };
        let read_sentence: Option<ReadSentence> = models.reader.is_some().then_some(&read);
        let find_names: Option<FindNames> = models.name_finder.is_some().then_some(&find);
        let context = DocumentContext { read_sentence, find_names, ..context };
        let digest = catch_panic(|| Ok(extract::digest(path, content, context)))?;
        Ok(MadeDigest {
            digest,
            is_partial: of_reader.is_partial.get() || of_finder.is_partial.get(),
            has_read_more: of_reader.has_read_more.get() || of_finder.has_read_more.get(),
            failure: of_reader.failure.into_inner().or(of_finder.failure.into_inner()),
        })
    }

    fn find_names(&self, identity: Hash, words: &[&str]) -> Result<Vec<FoundName>> {
        let models = self.models.current();
        let name = models.config.chosen(Role::Ner).context("no name finder is chosen")?;
        self.models.name_finder.get(identity, || NameFinder::load(&models, name))?.find(words)
    }

    pub(super) fn save_sentences(&self) {
        if let Some(cache) = self.sentence_cache_if_open() {
            cache.flush();
        }
    }

    pub(super) fn sentence_cache_if_open(&self) -> Option<&BuildCache> {
        self.sentence_cache.get()
    }

    pub(crate) fn sentence_cache(&self) -> &BuildCache {
        // Digests are made from it, so it has no limit. `sentence_sweep.rs` keeps it from growing.
        self.sentence_cache.get_or_init(|| BuildCache::open(&self.store.layout.sentence_cache(), u64::MAX))
    }
}

impl MayRun<'_> {
    /// The name finder is too slow for anyone to wait for.
    pub(super) const ONLY_READER: Self = Self { reader: &|| true, name_finder: &|| false };
    const NEITHER: Self = Self { reader: &|| false, name_finder: &|| false };
}

impl<'a> Asking<'a> {
    fn new(cache: &'a BuildCache) -> Self {
        Self { cache, is_partial: Cell::new(false), has_read_more: Cell::new(false), failure: RefCell::new(None) }
    }

    /// What a model says of a sentence: from the cache, or else from `run`. After one failure it is not run again.
    fn ask<T: Serialize + DeserializeOwned>(
        &self,
        model: Hash,
        sentence: &str,
        may_run: &dyn Fn() -> bool,
        run: impl FnOnce() -> Result<T>,
    ) -> Option<T> {
        if let Some(known) = self.cache.get(model, sentence).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            return Some(known);
        }
        if self.failure.borrow().is_none() && may_run() {
            match run().and_then(|answer| self.keep(model, sentence, answer)) {
                Ok(answer) => return Some(answer),
                Err(error) => *self.failure.borrow_mut() = Some(error),
            }
        }
        self.is_partial.set(true);
        None
    }

    fn keep<T: Serialize>(&self, model: Hash, sentence: &str, answer: T) -> Result<T> {
        self.cache.put(model, sentence, &postcard::to_stdvec(&answer)?).context("its cache can't be written")?;
        self.has_read_more.set(true);
        Ok(answer)
    }
}
