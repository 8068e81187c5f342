//! Moves what has been left alone in `scratch/` for a week to the trash.

use std::{
    fs::{self, Metadata, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use ignore::WalkBuilder;
use jiff::SignedDuration;

use super::{Trash, usage::Usage};
use crate::model::SCOPED_FOLDER;

const SCRATCH_KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
const SCOPED_TOP_DEPTH: usize = 3;
const BLOCK_BYTES: u64 = 4096;
/// The owner needs these permissions on a folder to move files out of it.
const OWNER_ACCESS: u32 = 0o700;

impl Trash {
    /// Takes in each entry at the top of `scratch/` in which nothing has been written or moved for long. A folder goes
    /// whole or not at all, since half of a checkout is of no use. It tries every entry, and returns the first error.
    pub(crate) fn sweep_scratch(&self) -> io::Result<()> {
        let cutoff = (self.clock.now() - SCRATCH_KEPT_FOR).as_second();
        let scratch = self.store.join("scratch");
        let scoped = scratch.join(SCOPED_FOLDER);
        let tops = fs::read_dir(&scratch)?.flatten().map(|top| top.path()).filter(|top| *top != scoped);
        // Each scoped writer has a top of its own, in `scoped/<key>/<writer>/`.
        let below =
            WalkBuilder::new(&scoped).standard_filters(false).max_depth(Some(SCOPED_TOP_DEPTH)).build().flatten();
        let scoped_tops = below.filter(|entry| entry.depth() == SCOPED_TOP_DEPTH).map(ignore::DirEntry::into_path);
        let is_plain_folder = !scoped.is_symlink();
        let all: Vec<PathBuf> = tops.chain(scoped_tops.filter(|_| is_plain_folder)).collect();
        all.iter().map(|top| self.sweep(top, cutoff)).fold(Ok(()), io::Result::and)
    }

    /// `cutoff` is in seconds since 1970.
    fn sweep(&self, top: &Path, cutoff: i64) -> io::Result<()> {
        let entries = list_tree(top)?;
        if !entries.iter().all(|entry| entry.can_be_swept(cutoff)) || !self.has_room_for(&entries) {
            return Ok(());
        }
        for ScratchEntry { path, metadata } in &entries {
            if metadata.is_dir() {
                fs::set_permissions(path, Permissions::from_mode(metadata.mode() | OWNER_ACCESS))?;
            }
        }
        // In reverse, each folder comes after all that is in it.
        for ScratchEntry { path, metadata } in entries.iter().rev() {
            if metadata.is_dir() {
                fs::remove_dir(path)?;
            } else {
                let name = path.strip_prefix(&self.store).unwrap_or(path);
                self.add_entry(name, metadata.len(), |kept| fs::rename(path, kept))?;
            }
        }
        Ok(())
    }

    /// Nobody has asked for a scratch entry to be deleted, so one that would crowd the trash stays where it is.
    fn has_room_for(&self, entries: &[ScratchEntry]) -> bool {
        let bytes: u64 = entries.iter().map(ScratchEntry::bytes_in_trash).sum();
        let limit = self.limit();
        self.with_usage(|usage| bytes <= limit / 2 && Usage::fits(usage.bytes() + bytes, limit)).unwrap_or(false)
    }
}

struct ScratchEntry {
    path: PathBuf,
    metadata: Metadata,
}

impl ScratchEntry {
    /// Only plain files and folders are swept, and only if they were last changed before `cutoff`.
    fn can_be_swept(&self, cutoff: i64) -> bool {
        let last_change = self.metadata.mtime().max(self.metadata.ctime());
        last_change < cutoff && (self.metadata.is_file() || self.metadata.is_dir())
    }

    /// A file takes whole blocks, and its label takes one more.
    fn bytes_in_trash(&self) -> u64 {
        self.metadata.len().next_multiple_of(BLOCK_BYTES) + BLOCK_BYTES
    }
}

/// Lists `top` and all that is below it, each folder before its contents.
fn list_tree(top: &Path) -> io::Result<Vec<ScratchEntry>> {
    let mut entries = Vec::new();
    for entry in WalkBuilder::new(top).standard_filters(false).follow_links(false).build() {
        let path = entry.map_err(io::Error::other)?.into_path();
        let metadata = fs::symlink_metadata(&path)?;
        entries.push(ScratchEntry { path, metadata });
    }
    Ok(entries)
}
