//! Makes the digest of a recorded document, with what the name finder and the LLM have said of it so far.
//!
//! Making a digest never runs a model. It only looks up what they have said, so an edit never waits for one.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, OnceLock},
};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::{models::ActiveModels, panics::catch_panic, user::CurrentUser};
use crate::{
    extract::{self, Digest, DocumentContext, FindNames, voice::Placement},
    inference::Role,
    knowledge::{Knowledge, KnowledgeBuilder},
    model::{DocPath, EventId, FoundName, Hash, Identity, Version},
    store::{BuildCache, Catalog, Store},
};

pub(crate) struct Digests {
    store: Arc<Store>,
    user: Arc<CurrentUser>,
    models: Arc<ActiveModels>,
    name_cache: OnceLock<BuildCache>,
}

/// What every digest depends on, beside its own document.
#[derive(Clone, PartialEq, Serialize)]
pub(super) struct DigestSettings {
    pub user: Identity,
    pub name_finder: Option<Hash>,
}

pub(super) struct MadeDigest {
    pub digest: Digest,
    /// The name finder has yet to read some of the sentences, so the digest will have to be made again.
    pub awaits_names: bool,
}

impl Digests {
    pub(super) fn new(store: Arc<Store>, user: Arc<CurrentUser>, models: Arc<ActiveModels>) -> Self {
        Self { store, user, models, name_cache: OnceLock::new() }
    }

    pub(super) fn make(
        &self,
        catalog: &Catalog,
        path: &DocPath,
        version: &Version,
        settings: &DigestSettings,
    ) -> Result<MadeDigest> {
        let awaits_names = Cell::new(false);
        let known_names = |words: &[&str]| {
            let names = self.known_names(settings.name_finder?, words);
            if names.is_none() {
                awaits_names.set(true);
            }
            names
        };
        let find_names: Option<FindNames> = settings.name_finder.is_some().then_some(&known_names);
        let digest = self.extract(catalog, path, version, &settings.user, find_names)?;
        Ok(MadeDigest { digest, awaits_names: awaits_names.get() })
    }

    /// The sentences of a document that the name finder has yet to read, each as its words.
    pub(super) fn unread_sentences(
        &self,
        catalog: &Catalog,
        path: &DocPath,
        version: &Version,
        finder: Hash,
    ) -> Result<Vec<Vec<String>>> {
        let unread = RefCell::new(Vec::new());
        let known_names = |words: &[&str]| {
            let names = self.known_names(finder, words);
            if names.is_none() {
                unread.borrow_mut().push(words.iter().map(|word| word.to_string()).collect());
            }
            names
        };
        self.extract(catalog, path, version, &self.user.identity(catalog), Some(&known_names))?;
        Ok(unread.into_inner())
    }

    /// Brings `builder` to `catalog` in one go, from the ledger alone. `paths` are all the documents in which the two differ.
    pub(crate) fn build(
        &self,
        catalog: &Catalog,
        mut builder: KnowledgeBuilder,
        paths: &[DocPath],
    ) -> Result<Knowledge> {
        let settings =
            DigestSettings { user: self.user.identity(catalog), name_finder: self.models.identity(Role::Ner) };
        let make = |path| catalog.version(path).map(|version| self.make(catalog, path, version, &settings)).transpose();
        let made: Vec<Option<MadeDigest>> = paths.par_iter().map(make).collect::<Result<_>>()?;

        builder.decide(catalog.decisions.iter().cloned().collect());
        for (path, made) in paths.iter().zip(made) {
            match made {
                Some(made) => builder.put(path.clone(), catalog.mount_path(path), made.digest),
                None => builder.remove(path),
            }
        }
        builder.settle();
        Ok(builder.knowledge().clone())
    }

    fn extract(
        &self,
        catalog: &Catalog,
        path: &DocPath,
        version: &Version,
        user: &Identity,
        find_names: Option<FindNames>,
    ) -> Result<Digest> {
        // Readings from which nothing was accepted leave the digest as it would be without them.
        let readings = catalog.llm_readings(path).filter(|readings| readings.last != EventId::default());
        let reading_of_passage = |passage| readings?.passages.get(&passage).cloned();
        let context = DocumentContext {
            modified: version.modified,
            project: catalog.project(path),
            placement: Placement::new(catalog.sources.get(path.source()), version),
            user: Some(user),
            find_names,
            llm_reading: readings.is_some().then_some(&reading_of_passage),
        };
        let content = self.store.ledger.content(catalog, path, version)?;
        let digest = catch_panic(|| Ok(extract::digest(path, &content, context)))?;
        Ok(Digest { last_llm_reading: readings.map(|readings| readings.last).unwrap_or_default(), ..digest })
    }

    fn known_names(&self, finder: Hash, words: &[&str]) -> Option<Vec<FoundName>> {
        let saved = self.name_cache().get(finder, &words.join("\n"))?;
        let names: Vec<FoundName> = postcard::from_bytes(&saved).ok()?;
        let is_whole = names.iter().all(|name| words.get(name.words.clone()).is_some());
        is_whole.then_some(names)
    }

    /// Keeps what `find` says of a sentence, unless that is known already.
    pub(super) fn learn_names(
        &self,
        finder: Hash,
        words: &[&str],
        find: impl FnOnce() -> Result<Vec<FoundName>>,
    ) -> Result<()> {
        let sentence = words.join("\n");
        self.name_cache().get_or_compute(finder, &sentence, || anyhow::Ok(postcard::to_stdvec(&find()?)?))?;
        ensure!(self.name_cache().get(finder, &sentence).is_some(), "its cache can't be written");
        Ok(())
    }

    pub(super) fn save_names(&self) {
        self.name_cache().flush();
    }

    fn name_cache(&self) -> &BuildCache {
        // Digests are made from it, so it has no limit.
        self.name_cache.get_or_init(|| BuildCache::open(&self.store.layout.name_cache(), u64::MAX))
    }
}
