//! Whether a followed source can be reached. One that can't is offline, and keeps its memory.

use std::{fs, os::unix::fs::MetadataExt};

use crate::{model::Source, platform, store::Catalog};

/// In the folder of a web page, this file says why the last fetch failed.
pub(crate) const FETCH_FAILURE_FILE: &str = ".failure";

/// So many known files are looked for when a source is found on another device.
const FILES_TO_TRY: usize = 100;

#[derive(Clone, PartialEq)]
pub(super) enum Presence {
    /// These identify its root. If they change, its watches are on some other folder.
    Online { device: u64, inode: u64 },
    /// With the reason.
    Offline(String),
}

pub(super) fn presence(source: &Source, catalog: &Catalog) -> Presence {
    if platform::skc_mounts().iter().any(|mount| source.root.starts_with(mount)) {
        return Presence::Offline("skc is mounted over it".into());
    }
    if source.url.is_some()
        && let Ok(why) = fs::read_to_string(source.root.join(FETCH_FAILURE_FILE))
    {
        return Presence::Offline(format!("it can't be fetched: {why}"));
    }
    let root = match fs::metadata(source.location()).and_then(|_| fs::metadata(&source.root)) {
        Ok(root) => root,
        Err(error) => return Presence::Offline(format!("it can't be reached: {error}")),
    };
    let mut known_files = catalog.within(&source.name.root()).map(|(path, _)| path).peekable();
    if !source.name.is_built_in() && known_files.peek().is_some() {
        if fs::read_dir(&source.root).is_ok_and(|mut entries| entries.next().is_none()) {
            return Presence::Offline("it is suddenly empty".into());
        }
        // A disk that is plugged in again can get a new number, so its files have the last word.
        if root.dev() != source.device && !known_files.take(FILES_TO_TRY).any(|path| source.on_disk(path).exists()) {
            return Presence::Offline("another filesystem is in its place".into());
        }
    }
    Presence::Online { device: root.dev(), inode: root.ino() }
}
