//! What came of a sync, or would come of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::SharedDocument;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SyncReport {
    /// This device's id, which names its branch.
    pub id: String,
    /// What other devices call this one.
    pub name: String,
    /// Whether there is a commit to push.
    pub has_commit: bool,
    /// The remote may still have what was purged here, so no copy of the remote is to be kept.
    pub has_purged: bool,
    /// The documents that leave, by path. Only a dry run gives their content.
    pub sent: BTreeMap<String, Option<SharedDocument>>,
    pub withdrawn: Vec<String>,
    pub decisions_sent: Vec<String>,
    /// How many documents changed, by device.
    pub received: BTreeMap<String, usize>,
    pub decisions_received: usize,
    /// What was not taken in, each with the reason.
    pub refused: Vec<String>,
    /// Notes on the purges whose bytes are still on this device.
    pub notes: Vec<String>,
}
