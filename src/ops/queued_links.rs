//! Lists the link files in the inbox that nobody has approved.
//!
//! Whoever can write to the inbox may not be trusted with the network, so these links wait for the user.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Engine, Snapshot},
    model::{DocPath, FileRecord, SourceName},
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
    let queued = |(path, record): (&DocPath, &FileRecord)| {
        let entry = snapshot.index.entry(record.version()?.event)?;
        let url = web::parse_address(entry.metadata.link.as_ref()?).ok()?;
        let is_followed = snapshot.catalog.source_of_page(url.as_str()).is_some();
        (!is_followed).then(|| QueuedLink { file: path.clone(), url: url.into() })
    };
    snapshot.catalog.within(&SourceName::inbox().root()).filter_map(queued).collect()
}
