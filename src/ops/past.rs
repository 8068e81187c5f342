//! Works out memory as it was at some time, for `at/`.
//!
//! It starts from today's knowledge and undoes what has changed since, so it costs only the difference.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Digests, Engine, KnowledgeSnapshot, Past, catch_panic},
    knowledge::{Knowledge, KnowledgeBuilder},
    model::{Clock, DocPath},
    store::Catalog,
};

pub(crate) struct Rewind {
    pub to: Timestamp,
}

impl Operation for Rewind {
    type Reply = Arc<Past>;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(
        self,
        Engine { store, snapshots, pages, compiler, digests, caches, scope, .. }: &Engine,
    ) -> Result<Arc<Past>> {
        compiler.wait_for_writes();
        let now = pages.knowledge();
        let rewind = || {
            let mut catalog = store.ledger.catalog_at(&now.catalog, self.to)?;
            if let Some(scope) = scope {
                scope.narrow_past(&mut catalog, &now.catalog)?;
            }
            let knowledge = knowledge_of(&catalog, &now, digests)?;
            let clock = Clock { fixed: Some(self.to.min(store.clock.now())) };
            Ok(Arc::new(Past { catalog, knowledge, clock }))
        };
        caches.pasts.get_or_compute(&(self.to, now.generation, snapshots.latest().purges), || catch_panic(rewind))
    }
}

fn knowledge_of(then: &Catalog, now: &KnowledgeSnapshot, digests: &Digests) -> Result<Knowledge> {
    let changed: Vec<DocPath> = now.catalog.changed_in_mount(then).into_iter().collect();
    let all: Vec<DocPath> = then.documents().map(|(path, _)| path.clone()).collect();
    if changed.len() >= all.len() {
        return digests.build(then, KnowledgeBuilder::default(), &all);
    }
    let builder = KnowledgeBuilder::resume(now.knowledge.clone(), now.catalog.decisions.iter().cloned().collect());
    digests.build(then, builder, &changed)
}
