//! How much the trash holds, and what goes first when that is too much.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

/// A file and its label each take at least a block of the disk.
const OVERHEAD_BYTES: u64 = 4096;
/// Earlier versions of files may take the limit divided by this, so that one busy note can't push out deleted files.
const SHARE_OF_EARLIER: u64 = 16;

#[derive(Default)]
pub(super) struct Usage {
    /// The path and the size of each entry, by its id.
    entries: BTreeMap<i64, (PathBuf, u64)>,
    /// The id of the latest entry for each path.
    latest: HashMap<PathBuf, i64>,
    /// The entries for which there is a later one with the same path.
    earlier: BTreeSet<i64>,
    bytes: u64,
    earlier_bytes: u64,
}

impl Usage {
    /// Entries are added oldest first.
    pub(crate) fn add(&mut self, id: i64, path: PathBuf, file_bytes: u64) {
        if let Some(previous) = self.latest.insert(path.clone(), id)
            && let Some((_, bytes)) = self.entries.get(&previous)
        {
            self.earlier.insert(previous);
            self.earlier_bytes += bytes;
        }
        self.entries.insert(id, (path, file_bytes + OVERHEAD_BYTES));
        self.bytes += file_bytes + OVERHEAD_BYTES;
    }

    pub(crate) fn remove(&mut self, id: i64) {
        let Some((path, bytes)) = self.entries.remove(&id) else { return };
        self.bytes -= bytes;
        if self.earlier.remove(&id) {
            self.earlier_bytes -= bytes;
        } else {
            self.latest.remove(&path);
        }
    }

    /// The entry that would be missed least: the oldest of the earlier versions, or else the oldest of all.
    pub(crate) fn least_needed(&self) -> Option<i64> {
        self.earlier.first().or(self.entries.keys().next()).copied()
    }

    /// The next entry to drop in order to keep within `limit`, if any must go. An editor's save may trash a file twice,
    /// so the newest earlier version stays for as long as the whole limit allows.
    pub(crate) fn in_excess(&self, limit: u64) -> Option<i64> {
        let has_too_many_earlier = self.earlier.len() > 1 && self.earlier_bytes > limit / SHARE_OF_EARLIER;
        if self.bytes > limit || has_too_many_earlier { self.least_needed() } else { None }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn fits(file_bytes: u64, limit: u64) -> bool {
        file_bytes + OVERHEAD_BYTES <= limit
    }
}
