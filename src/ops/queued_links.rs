//! Lists the link files in the inbox that nobody has approved.
//!
//! Whoever can write to the inbox may not be trusted with the network, so these links wait for the user.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Engine, Snapshot},
    model::{DocPath, SourceName},
    search::Entry,
    sources::web,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct QueuedLinks {}

#[derive(Serialize, Deserialize)]
pub(crate) struct QueuedLink {
    pub file: DocPath,
    pub url: String,
}

impl Operation for QueuedLinks {
    type Reply = Vec<QueuedLink>;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { snapshots, .. }: &Engine) -> Result<Vec<QueuedLink>> {
        Ok(find(&snapshots.latest()))
    }
}

pub(super) fn find(snapshot: &Snapshot) -> Vec<QueuedLink> {
    let queued = |entry: &Arc<Entry>| {
        let url = web::parse_address(entry.metadata.link.as_ref()?).ok()?;
        let is_followed = snapshot.catalog.source_of_page(url.as_str()).is_some();
        (!is_followed).then(|| QueuedLink { file: entry.path.clone(), url: url.into() })
    };
    snapshot.index.notable_entries(&SourceName::inbox().root()).filter_map(queued).collect()
}
