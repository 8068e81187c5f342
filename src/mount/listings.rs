//! Keeps the listing of each folder that is open.
//!
//! Entries are ordered by a hash of their name, which is also their offset. So a listing that is resumed after the
//! folder changed, or partly from the kernel's cache, neither skips nor repeats a name.

use std::{
    collections::HashMap,
    ffi::OsStr,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use fuser::{FileHandle, FileType, INodeNo, ReplyDirectory};
use parking_lot::Mutex;

use super::filesystem::Filesystem;
use crate::tree::{Kind, Listed};

/// Offset 0 asks for the start of a listing, and `.` and `..` have the offsets 1 and 2.
const FIRST_HASHED_OFFSET: u64 = 3;

#[derive(Default)]
pub(super) struct Listings {
    open: Mutex<HashMap<FileHandle, Listing>>,
    next_handle: AtomicU64,
}

/// The entries of a folder, in the order of their offsets.
type Listing = Arc<[ListingEntry]>;

struct ListingEntry {
    offset: u64,
    listed: Listed,
}

impl Listings {
    pub(crate) fn open(&self) -> FileHandle {
        FileHandle(self.next_handle.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn close(&self, handle: FileHandle) {
        self.open.lock().remove(&handle);
    }

    /// Adds the entries whose offsets come after `after` to `reply`, until it is full.
    pub(crate) fn fill(
        &self,
        filesystem: &Filesystem,
        folder: INodeNo,
        handle: FileHandle,
        after: u64,
        reply: &mut ReplyDirectory,
    ) -> io::Result<()> {
        let kept = self.open.lock().get(&handle).cloned();
        let listing = match kept {
            // A program that reads from the start again must see the folder as it is now.
            Some(listing) if after > 0 => listing,
            _ => in_order(filesystem.list(folder)?),
        };
        self.open.lock().insert(handle, listing.clone());

        let start = listing.partition_point(|entry| entry.offset <= after);
        for ListingEntry { offset, listed } in &listing[start..] {
            let kind = match listed.kind {
                Kind::Folder => FileType::Directory,
                Kind::File => FileType::RegularFile,
                Kind::Other(kind) => FileType::from_std(kind).unwrap_or(FileType::RegularFile),
            };
            // A name that was never looked up has no inode yet, so its offset stands in for one.
            let ino = filesystem.known_inode(folder, &listed.name).unwrap_or(INodeNo(*offset));
            let is_full = reply.add(ino, *offset, kind, &listed.name);
            if is_full {
                break;
            }
        }
        Ok(())
    }
}

fn in_order(entries: Vec<Listed>) -> Listing {
    let dots = [(1, "."), (2, "..")]
        .map(|(offset, name)| ListingEntry { offset, listed: Listed { name: name.into(), kind: Kind::Folder } });
    let named = entries.into_iter().map(|listed| ListingEntry { offset: offset_of(&listed.name), listed });
    let mut listing: Vec<ListingEntry> = named.chain(dots).collect();
    listing.sort_unstable_by_key(|entry| entry.offset);
    listing.into()
}

fn offset_of(name: &OsStr) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    // The kernel's offsets are signed, and the shift keeps the sum positive.
    (hasher.finish() >> 2) + FIRST_HASHED_OFFSET
}
