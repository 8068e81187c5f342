//! Runs one SELECT over the knowledge.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    store::sql::{self, Rows},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Sql {
    pub statement: String,
}

impl Operation for Sql {
    type Reply = Rows;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { pages, .. }: &Engine) -> Result<Rows> {
        sql::select(&pages.knowledge().knowledge, &self.statement)
    }
}
