//! Builds the index and the knowledge again from the ledger.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::engine::Engine;

#[derive(Serialize, Deserialize)]
pub(crate) struct Rebuild {}

impl Operation for Rebuild {
    type Reply = ();

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { ingest, .. }: &Engine) -> Result<()> {
        ingest.rebuild()
    }
}
