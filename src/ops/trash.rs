//! Lists what the trash holds at or below a path, newest first, and may delete all of that for good.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    common::paths::within_inbox,
    operation::{Operation, WaitsFor},
};
use crate::{engine::Engine, store::TrashEntry};

#[derive(Serialize, Deserialize)]
pub(crate) struct InspectTrash {
    /// An empty path stands for all of the trash.
    pub path: PathBuf,
    pub delete: bool,
}

impl Operation for InspectTrash {
    type Reply = Vec<TrashEntry>;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, .. }: &Engine) -> Result<Vec<TrashEntry>> {
        let path = if self.path.as_os_str().is_empty() { self.path } else { within_inbox(&self.path)? };
        let mut entries = store.trash.entries()?;
        entries.retain(|entry| entry.path.starts_with(&path));
        if self.delete {
            for entry in &entries {
                store.trash.remove(entry.id)?;
            }
        }
        Ok(entries)
    }
}
