//! Records how much of a source other devices are to get from the next sync on.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    common::{checks, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    model::{Sharing, SourceName, UserDecision},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Share {
    pub source: SourceName,
    /// With `None`, the source is private again.
    pub sharing: Option<Sharing>,
}

impl Operation for Share {
    type Reply = UserDecision;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { snapshots, ingest, compiler, .. }: &Engine) -> Result<UserDecision> {
        checks::existing_source(&self.source, &snapshots.latest())?;
        let decision = UserDecision::Share { source: self.source, sharing: self.sharing };
        recording::decide(ingest, compiler, vec![decision.clone()])?;
        Ok(decision)
    }
}
