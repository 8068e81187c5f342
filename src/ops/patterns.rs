//! Shows what recurs in the commands and commits of a period.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    error::Error,
    formats::periods,
    model::{DocPath, speakers},
    pages::patterns::{self, Act},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Patterns {
    /// A period in the user's words, such as "this week".
    pub when: String,
}

impl Operation for Patterns {
    /// The text of the page.
    type Reply = String;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { store, snapshots, .. }: &Engine) -> Result<String> {
        let Some(period) = periods::parse(&self.when, store.clock.today()) else {
            bail!(Error::invalid(
                format!("{:?} names no period", self.when),
                "try \"this week\", \"last month\", yesterday or 2026-03"
            ));
        };
        let is_act =
            |path: &DocPath, speaker: &str| path.is_history() || [speakers::SHELL, speakers::TOOL].contains(&speaker);
        let snapshot = snapshots.latest();
        let acts = snapshot.index.turns(period, is_act)?.into_iter().map(|(entry, passage)| Act {
            speaker: passage.speaker.unwrap_or_default(),
            text: passage.text,
            date: passage.date,
            project: entry.metadata.projects.first().cloned(),
        });
        Ok(patterns::page(period, &acts.collect::<Vec<_>>()))
    }
}
