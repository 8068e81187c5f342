//! Records that facts or items were useful, which makes them new again, or that they were wrong, which withdraws them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    common::{
        recording,
        targets::{self, Target},
    },
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    knowledge::Knowledge,
    model::{FactId, Hash, NameKey, UserDecision},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Feedback {
    /// The start of an id, an entity or its page, or a note.
    pub target: String,
    pub useful: bool,
}

impl Operation for Feedback {
    /// How many facts and items were meant.
    type Reply = usize;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, snapshots, pages, ingest, compiler, .. }: &Engine) -> Result<usize> {
        let knowledge = &pages.knowledge().knowledge;
        let targets = targets::find(knowledge, &snapshots.latest().catalog, &self.target)?;
        let on = store.clock.today();
        let mut decisions = Vec::new();
        for target in &targets {
            let statements =
                if self.useful { BTreeMap::from([(target.id, Vec::new())]) } else { statements(knowledge, target) };
            for (id, stated_in) in statements {
                decisions.push(UserDecision::Feedback {
                    subject: target.subject.clone(),
                    id,
                    useful: self.useful,
                    on,
                    stated_in,
                });
            }
        }
        recording::decide(ingest, compiler, decisions)?;
        Ok(targets.len())
    }
}

/// The hashes of the documents that state a fact or an item, by each id that it has in them. An alias gives a fact several.
fn statements(knowledge: &Knowledge, target: &Target) -> BTreeMap<FactId, Vec<Hash>> {
    let mut found = BTreeMap::from([(target.id, Vec::new())]);
    let facts = knowledge.entity(NameKey::of(&target.subject)).into_iter().flat_map(|entity| &entity.facts);
    for evidence in facts.filter(|fact| fact.id == target.id).flat_map(|fact| &fact.evidence) {
        found.entry(evidence.claim.id).or_default().push(evidence.origin.path.hash());
    }
    for (origin, digest) in knowledge.documents() {
        if digest.marks.iter().any(|mark| mark.id == target.id) {
            found.entry(target.id).or_default().push(origin.path.hash());
        }
    }
    found
}
