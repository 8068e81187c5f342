//! Fails if the ledger is damaged.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::engine::Engine;

#[derive(Serialize, Deserialize)]
pub(crate) struct CheckLedger {}

impl Operation for CheckLedger {
    type Reply = ();

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, .. }: &Engine) -> Result<()> {
        store.ledger.check()
    }
}
