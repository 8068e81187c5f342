//! Gives the entities and what joins them, in a format that other programs read.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    pages::graph::{self, Format},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Graph {
    pub format: Format,
}

impl Operation for Graph {
    type Reply = String;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { pages, .. }: &Engine) -> Result<String> {
        Ok(graph::graph(&pages.knowledge().knowledge, self.format))
    }
}
