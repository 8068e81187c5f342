//! Open folders.
//!
//! Entries are ordered by a hash of their name, which is also their offset. So a listing that is resumed after the
//! folder changed, or partly from the kernel's cache, neither skips nor repeats a name.

use std::{
    collections::HashMap,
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

type Listing = Arc<[(u64, Listed)]>;

#[derive(Default)]
pub(super) struct Listings {
    open: Mutex<HashMap<FileHandle, Listing>>,
    next: AtomicU64,
}

impl Listings {
    pub(crate) fn open(&self) -> FileHandle {
        FileHandle(self.next.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn close(&self, handle: FileHandle) {
        self.open.lock().remove(&handle);
    }

    pub(crate) fn fill(
        &self,
        filesystem: &Filesystem,
        folder: INodeNo,
        handle: FileHandle,
        after: u64,
        reply: &mut ReplyDirectory,
    ) -> io::Result<()> {
        let known = self.open.lock().get(&handle).filter(|_| after > 0).cloned();
        let listing = known.map_or_else(|| filesystem.list(folder).map(in_order), Ok)?;
        self.open.lock().insert(handle, listing.clone());
        for (offset, entry) in &listing[listing.partition_point(|(offset, _)| *offset <= after)..] {
            let kind = match entry.kind {
                Kind::Folder => FileType::Directory,
                Kind::File => FileType::RegularFile,
                Kind::Other(kind) => FileType::from_std(kind).unwrap_or(FileType::RegularFile),
            };
            if reply.add(filesystem.known(folder, &entry.name).unwrap_or(INodeNo(*offset)), *offset, kind, &entry.name)
            {
                break;
            }
        }
        Ok(())
    }
}

fn in_order(entries: Vec<Listed>) -> Listing {
    let offset = |entry: &Listed| {
        let mut hasher = DefaultHasher::new();
        entry.name.hash(&mut hasher);
        (hasher.finish() >> 2) + 3
    };
    let dots = [(1, "."), (2, "..")].map(|(offset, name)| (offset, Listed { name: name.into(), kind: Kind::Folder }));
    let mut listing: Vec<_> = entries.into_iter().map(|entry| (offset(&entry), entry)).chain(dots).collect();
    listing.sort_unstable_by_key(|(offset, _)| *offset);
    listing.into()
}
