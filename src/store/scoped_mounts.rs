//! The folders that were last mounted with a scope, in `mounts.json`.
//!
//! An agent goes on having such a folder after a restart, so a mount there must not come to show all of memory by mistake.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};

use super::{Access, Layout, replace_file};

pub(crate) fn all(layout: &Layout) -> Result<BTreeMap<PathBuf, Access>> {
    let path = layout.scoped_mounts();
    match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
        bytes => serde_json::from_slice(&bytes?).with_context(|| format!("reading {}", path.display())),
    }
}

/// With `None`, the folder has a scope no longer.
pub(crate) fn set(layout: &Layout, point: &Path, access: Option<&Access>) -> Result<()> {
    let store = File::open(layout.root())?;
    store.lock()?;
    let mut mounts = all(layout)?;
    let before = match access {
        Some(access) => mounts.insert(point.to_owned(), access.clone()),
        None => mounts.remove(point),
    };
    if before.as_ref() != access {
        replace_file(&layout.scoped_mounts(), &serde_json::to_vec_pretty(&mounts)?)?;
    }
    Ok(())
}
