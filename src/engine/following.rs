//! Whether a followed source is there. One that is not keeps its memory.

use std::{fs, os::unix::fs::MetadataExt};

use crate::platform::skc_mounts;
use crate::{model::Source, store::Catalog};

/// In the folder of a web page, it says why the last fetch failed.
pub(super) const FAILURE_FILE: &str = ".failure";

#[derive(Clone, PartialEq)]
pub(super) enum Presence {
    /// The device and inode of its root. If these change, its watches are on some other folder.
    Online(u64, u64),
    Offline(String),
}

pub(super) fn presence(source: &Source, catalog: &Catalog) -> Presence {
    if skc_mounts().iter().any(|mount| source.root.starts_with(mount)) {
        return Presence::Offline("skc is mounted over it".into());
    }
    if let Some(Ok(why)) = source.url.as_ref().map(|_| fs::read_to_string(source.root.join(FAILURE_FILE))) {
        return Presence::Offline(format!("it can't be fetched: {why}"));
    }
    let root = match fs::metadata(source.location()).and_then(|_| fs::metadata(&source.root)) {
        Ok(root) => root,
        Err(error) => return Presence::Offline(format!("it can't be reached: {error}")),
    };
    let mut known = catalog.within(&source.name.root()).map(|(path, _)| path).peekable();
    if !source.name.is_built_in() && known.peek().is_some() {
        if fs::read_dir(&source.root).is_ok_and(|mut entries| entries.next().is_none()) {
            return Presence::Offline("it is suddenly empty".into());
        }
        // A disk that is plugged in again can get a new number, so its files have the last word.
        if root.dev() != source.device && !known.take(100).any(|path| source.on_disk(path).exists()) {
            return Presence::Offline("another filesystem is in its place".into());
        }
    }
    Presence::Online(root.dev(), root.ino())
}
