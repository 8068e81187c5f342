//! Lists the forgets and purges that hold, oldest first.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{engine::Engine, model::UserDecision};

#[derive(Serialize, Deserialize)]
pub(crate) struct ListForgets {}

impl Operation for ListForgets {
    type Reply = Vec<UserDecision>;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { snapshots, .. }: &Engine) -> Result<Vec<UserDecision>> {
        let decisions = &snapshots.latest().catalog.decisions;
        Ok(decisions.iter().filter(|decision| matches!(decision, UserDecision::Forget { .. })).cloned().collect())
    }
}
