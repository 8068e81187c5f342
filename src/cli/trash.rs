//! `skc trash`.

use std::path::PathBuf;

use anyhow::Result;

use super::{confirm_deletion, in_tree, local_time, say};
use crate::{
    daemon::{Client, calls},
    pages::count,
    store::TrashEntry,
};

const NOTHING: &str = "The trash has nothing from there.";

pub fn list(client: &mut Client, path: Option<PathBuf>) -> Result<()> {
    let entries = client.call(&calls::Trash { path: in_tree(path.unwrap_or_default()), empty: false })?;
    if entries.is_empty() {
        eprintln!("{NOTHING}");
    }
    for TrashEntry { id, path, time, bytes } in entries {
        say(format!("{id}  {}  {bytes:>9} bytes  {}", local_time(time), path.display()))?;
    }
    Ok(())
}

pub fn empty(client: &mut Client, path: Option<PathBuf>, is_confirmed: bool) -> Result<()> {
    let path = in_tree(path.unwrap_or_default());
    let held = client.call(&calls::Trash { path: path.clone(), empty: false })?;
    if held.is_empty() {
        return say(NOTHING);
    }
    if !is_confirmed {
        say(format!("The trash has {} from there.", summary(&held)))?;
        confirm_deletion("nothing was deleted")?;
    }
    let deleted = client.call(&calls::Trash { path, empty: true })?;
    say(format!(
        "Deleted {} from the trash. `skc forget --purge` also removes what was compiled of a file.",
        summary(&deleted)
    ))
}

fn summary(entries: &[TrashEntry]) -> String {
    format!("{} ({} bytes)", count(entries.len(), "version"), entries.iter().map(|entry| entry.bytes).sum::<u64>())
}
