//! Memory as it was at some time, worked out when it is asked for.

use std::{num::NonZeroUsize, sync::Arc};

use anyhow::Result;
use jiff::Timestamp;
use lru::LruCache;
use parking_lot::Mutex;

use super::{Engine, guarded, knowing, library::render};
use crate::{
    compile::{Compiler, Knowledge, View},
    model::Clock,
    store::Catalog,
};

pub struct Past {
    pub catalog: Catalog,
    knowledge: Knowledge,
    clock: Clock,
}

/// The last few, by their time and the edition that they were worked back from.
pub(super) struct Pasts(Mutex<LruCache<(Timestamp, u64), Arc<Past>>>);

impl Default for Pasts {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(3).expect("not zero"))))
    }
}

impl Past {
    /// The text of a compiled page, or the listing of a folder if the path ends with `/`.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        guarded(|| Ok(render(&View::new(&self.knowledge, self.clock), path)))
    }
}

impl Engine {
    /// It starts from today's knowledge and undoes what has changed since, so it costs only that.
    pub fn past(&self, time: Timestamp) -> Result<Arc<Past>> {
        self.await_knowledge();
        let (edition, mut kept) = (self.edition(), self.pasts.0.lock());
        let work_out = || {
            let catalog = self.ledger().catalog_at(&edition.catalog, time)?;
            let (changed, all): (Vec<_>, Vec<_>) = (
                edition.catalog.shown_differently(&catalog).into_iter().collect(),
                catalog.documents().map(|(path, _)| path.clone()).collect(),
            );
            let resumed =
                || Compiler::resume(edition.knowledge.clone(), edition.catalog.decisions.iter().cloned().collect());
            let (compiler, paths) =
                if changed.len() < all.len() { (resumed(), changed) } else { (Compiler::default(), all) };
            let knowledge = knowing::build(&self.shared, &catalog, compiler, &paths)?;
            Ok(Arc::new(Past { catalog, knowledge, clock: Clock { fixed: Some(time.min(self.shared.clock.now())) } }))
        };
        kept.try_get_or_insert((time, edition.number), || guarded(work_out)).cloned()
    }
}
