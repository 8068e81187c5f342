//! Brings a file of `inbox/` or `scratch/` back from the trash. For a folder, it brings back each file that is missing.

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Context as _, Result, bail};
use serde::{Deserialize, Serialize};

use super::{
    common::paths::within_inbox,
    operation::{Operation, WaitsFor},
};
use crate::{engine::Engine, error::Error, store::TrashEntry};

#[derive(Serialize, Deserialize)]
pub(crate) struct Restore {
    pub path: PathBuf,
    /// The version to restore. By default it is the last.
    pub id: Option<i64>,
    /// Another path in the inbox to restore to.
    pub to: Option<PathBuf>,
}

impl Operation for Restore {
    /// Each entry has the path that it was restored to.
    type Reply = Vec<TrashEntry>;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, ingest, .. }: &Engine) -> Result<Vec<TrashEntry>> {
        let to = self.to.as_deref().map(within_inbox).transpose()?;
        let path = within_inbox(&self.path)?;
        let root = store.layout.root();

        // The entries come newest first, so the first for each path is its last version.
        let mut entries = store.trash.entries()?;
        let mut seen = HashSet::new();
        entries.retain(|entry| {
            let is_missing = || to.is_some() || !root.join(&entry.path).exists();
            let is_wanted = entry.path == path || (entry.path.starts_with(&path) && is_missing());
            is_wanted && self.id.is_none_or(|id| id == entry.id) && seen.insert(entry.path.clone())
        });
        if entries.is_empty() {
            let what = self.id.map_or("nothing".into(), |id| format!("no version {id}"));
            bail!(Error::invalid(
                format!("the trash has {what} to restore at {}", path.display()),
                "`skc restore` lists what it holds, by the path that each file had at the time"
            ));
        }

        for entry in &mut entries {
            if let Some(to) = &to {
                entry.path = to.iter().chain(entry.path.strip_prefix(&path)?).collect();
            }
            store.trash.restore(entry).with_context(|| format!("restoring {}", entry.path.display()))?;
            ingest.note_write(&root.join(&entry.path));
        }
        ingest.barrier();
        Ok(entries)
    }
}
