//! Describes an inode to the kernel, and says how long the kernel may cache the description.

use std::{
    fs::Metadata,
    io,
    time::{Duration, SystemTime},
};

use fuser::{FileAttr, FileType, INodeNo};
use rustix::process::{getgid, getuid};

use crate::tree::{Backing, Folder, Page};

/// This is for what never changes, or is invalidated when it does.
pub(super) const LONG_TTL: Duration = Duration::from_secs(365 * 24 * 3600);
/// This is for folders that change without an invalidation. They are on every path, so they are cached a little.
pub(super) const SHORT_TTL: Duration = Duration::from_secs(1);

/// The root is writable, so that editors can keep their dot-names there.
const ROOT_MODE: u16 = 0o700;
const FOLDER_MODE: u16 = 0o555;
const PAGE_MODE: u16 = 0o444;
/// `stat` counts blocks of this size.
const STAT_BLOCK_BYTES: u64 = 512;
const PREFERRED_IO_BYTES: u32 = 4096;

/// An inode's attributes, and how long the kernel may keep them and its name.
pub(super) struct Entry {
    pub attributes: FileAttr,
    pub attributes_ttl: Duration,
    pub name_ttl: Duration,
}

impl Entry {
    pub(super) fn of_folder(ino: INodeNo, folder: &Folder, modified: SystemTime) -> Self {
        let mode = if *folder == Folder::Root { ROOT_MODE } else { FOLDER_MODE };
        let attributes = generated_attributes(ino, FileType::Directory, mode, 0, modified);
        let attributes_ttl = if matches!(folder, Folder::Compiled(_)) { SHORT_TTL } else { LONG_TTL };
        Self { attributes, attributes_ttl, name_ttl: LONG_TTL }
    }

    pub(super) fn of_page(ino: INodeNo, page: &Page) -> Self {
        let attributes = generated_attributes(ino, FileType::RegularFile, PAGE_MODE, page.size, page.modified);
        Self { attributes, attributes_ttl: LONG_TTL, name_ttl: LONG_TTL }
    }

    /// Describes an empty file or folder that is not in the tree.
    pub(super) fn of_stand_in(ino: INodeNo, kind: FileType) -> Self {
        let mode = if kind == FileType::Directory { FOLDER_MODE } else { PAGE_MODE };
        let attributes = generated_attributes(ino, kind, mode, 0, SystemTime::UNIX_EPOCH);
        Self { attributes, attributes_ttl: LONG_TTL, name_ttl: Duration::ZERO }
    }

    pub(super) fn of_backing(ino: INodeNo, backing: &Backing) -> io::Result<Self> {
        let mut entry = Self::of_metadata(ino, &backing.metadata()?)?;
        if matches!(backing, Backing::Held(_)) {
            // The file has a link in the trash, but the user has deleted all of theirs.
            entry.attributes.nlink = 0;
        }
        Ok(entry)
    }

    pub(super) fn of_metadata(ino: INodeNo, metadata: &Metadata) -> io::Result<Self> {
        // A real file is never cached, since it may be edited in the store.
        let ttl = if metadata.is_dir() { SHORT_TTL } else { Duration::ZERO };
        let attributes = FileAttr { ino, ..FileAttr::try_from(metadata)? };
        Ok(Self { attributes, attributes_ttl: ttl, name_ttl: ttl })
    }
}

fn generated_attributes(ino: INodeNo, kind: FileType, perm: u16, size: u64, time: SystemTime) -> FileAttr {
    FileAttr {
        ino,
        size,
        blocks: size.div_ceil(STAT_BLOCK_BYTES),
        atime: time,
        mtime: time,
        ctime: time,
        crtime: time,
        kind,
        perm,
        // For a folder, 1 tells `find` that the count of subfolders is unknown.
        nlink: 1,
        uid: getuid().as_raw(),
        gid: getgid().as_raw(),
        rdev: 0,
        blksize: PREFERRED_IO_BYTES,
        flags: 0,
    }
}
