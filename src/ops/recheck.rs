//! Takes up `config.toml`, tries again whatever model is off, and looks whether each source is there.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::engine::Engine;

#[derive(Serialize, Deserialize)]
pub(crate) struct Recheck {}

impl Operation for Recheck {
    type Reply = ();

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { config, ingest, .. }: &Engine) -> Result<()> {
        config.retry_models(false);
        ingest.check_sources()
    }
}
