//! Runs the name finder at idle time.
//!
//! A digest only looks up what the model has said of each sentence. If any is new, its document comes here, and is
//! compiled again once the model has read them. So an edit costs its new sentences, and never waits for them.

use std::{
    cell::RefCell,
    sync::{Arc, OnceLock},
    thread,
};

use anyhow::Result;

use super::{Shared, chores::Chores, knowing};
use crate::{
    infer::{NameFinder, OnDemand, Role},
    model::{DocPath, FoundName, Hash},
    store::BuildCache,
};

#[derive(Default)]
pub(super) struct Naming {
    pub chores: Chores,
    pub finder: OnDemand<NameFinder>,
    cache: OnceLock<BuildCache>,
}

impl Shared {
    /// Of the name finder, if one is chosen and installed.
    pub(super) fn name_finder(&self) -> Option<Hash> {
        let models = self.models();
        models.identity(models.config.chosen(Role::Ner)?).ok()
    }

    pub(super) fn known_names(&self, finder: Hash, words: &[&str]) -> Option<Vec<FoundName>> {
        let names: Vec<FoundName> = postcard::from_bytes(&self.name_cache().get(finder, &words.join("\n"))?).ok()?;
        Some(names).filter(|names| names.iter().all(|name| words.get(name.words.clone()).is_some()))
    }

    fn name_cache(&self) -> &BuildCache {
        // Digests are made from it, so it has no limit.
        self.naming.cache.get_or_init(|| BuildCache::open(&self.layout.name_cache(), u64::MAX))
    }
}

pub(super) fn start(shared: &Arc<Shared>) {
    for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(4) {
        let shared = shared.clone();
        thread::spawn(move || {
            crate::platform::give_way();
            shared.naming.chores.work(|path| read(&shared, path));
        });
    }
}

fn read(shared: &Shared, path: &DocPath) -> Result<()> {
    let (catalog, models) = (shared.snapshot().catalog.clone(), shared.models());
    let (Some(name), Some(identity), Some(version)) =
        (models.config.chosen(Role::Ner), shared.name_finder(), catalog.version(path))
    else {
        return Ok(());
    };
    let unread = RefCell::new(Vec::new());
    let note = |words: &[&str]| {
        shared.known_names(identity, words).or_else(|| {
            unread.borrow_mut().push(words.join("\n"));
            None
        })
    };
    knowing::digest_with(shared, &catalog, path, version, &shared.identity(&catalog), Some(&note))?;
    for sentence in unread.into_inner().iter().take_while(|_| !shared.naming.chores.is_stopped()) {
        let (finder, words) = (
            shared.naming.finder.get(identity, || NameFinder::load(&models, name))?,
            sentence.split('\n').collect::<Vec<_>>(),
        );
        shared
            .name_cache()
            .get_or_compute(identity, sentence, || anyhow::Ok(postcard::to_stdvec(&finder.find(&words)?)?))?;
        anyhow::ensure!(shared.name_cache().get(identity, sentence).is_some(), "its cache can't be written");
    }
    shared.pace.redo(path.clone());
    if shared.naming.chores.pending() <= 1 {
        shared.name_cache().flush();
    }
    Ok(())
}
