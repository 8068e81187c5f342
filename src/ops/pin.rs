//! Keeps facts or items in the brief, or lets them fade again. A pin also accepts a line of `review.md`.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    common::{
        recording,
        targets::{self, Target},
    },
    operation::{Operation, WaitsFor},
};
use crate::{engine::Engine, model::UserDecision};

#[derive(Serialize, Deserialize)]
pub(crate) struct Pin {
    /// The start of an id, an entity or its page, or a note.
    pub target: String,
    pub pinned: bool,
}

impl Operation for Pin {
    /// How many facts and items were meant.
    type Reply = usize;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { snapshots, pages, ingest, compiler, .. }: &Engine) -> Result<usize> {
        let targets = targets::find(&pages.knowledge().knowledge, &snapshots.latest().catalog, &self.target)?;
        let count = targets.len();
        let pin = |Target { id, subject }| UserDecision::Pin { subject, id, pinned: self.pinned };
        recording::decide(ingest, compiler, targets.into_iter().map(pin).collect())?;
        Ok(count)
    }
}
