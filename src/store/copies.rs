//! The exports, backups and remotes that memory was copied to. A purge can't reach them, so its receipt names them.

use std::{collections::BTreeSet, fs, io};

use super::{Layout, replace_file};

pub(crate) fn list(layout: &Layout) -> BTreeSet<String> {
    let bytes = fs::read(layout.copies()).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// Adds a copy to the list, unless it is there already.
pub(crate) fn note(layout: &Layout, copy: String) -> io::Result<()> {
    let mut copies = list(layout);
    if copies.insert(copy) {
        replace_file(&layout.copies(), &serde_json::to_vec(&copies)?)?;
    }
    Ok(())
}
