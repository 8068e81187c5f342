//! The exports, backups and remotes that memory was copied to. A purge can't reach them, so its receipt names them.

use std::{collections::BTreeSet, fs, io};

use super::{Layout, replace_file};

pub(crate) fn list(layout: &Layout) -> BTreeSet<String> {
    fs::read(layout.copies()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

pub(crate) fn note(layout: &Layout, copy: String) -> io::Result<()> {
    let mut all = list(layout);
    if all.insert(copy) { replace_file(&layout.copies(), &serde_json::to_vec(&all)?) } else { Ok(()) }
}
