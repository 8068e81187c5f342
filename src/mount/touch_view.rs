//! Shows the mount to the child that touches pages.
//!
//! Its lookups are answered from the table of inodes, so they never wait for the compiler or build a page. The kernel
//! may keep none of these names, so every other process still gets its answer from the tree.

use std::{
    ffi::OsStr,
    io::{self, ErrorKind},
    sync::atomic::Ordering,
    time::Duration,
};

use fuser::{FileType, INodeNo, Request};

use super::{entry::Entry, filesystem::Filesystem, inodes::Object, touch::VERSIONS_FOLDER};

/// The inode of [`VERSIONS_FOLDER`]. The table never gets as far as this number.
pub(super) const VERSIONS: INodeNo = INodeNo(u64::MAX - 1);
/// An empty file that stands in for any page, even one that is gone. A folder's watchers need only its name.
const ANY_PAGE: INodeNo = INodeNo(u64::MAX - 2);

pub(super) struct TouchView<'a>(&'a Filesystem);

impl<'a> TouchView<'a> {
    /// Returns the view if `request` comes from the child.
    pub(super) fn of(filesystem: &'a Filesystem, request: &Request) -> Option<Self> {
        // A process in another namespace has the id 0, which also stands for no child.
        let is_child = request.pid() != 0 && request.pid() == filesystem.toucher.load(Ordering::SeqCst);
        is_child.then_some(Self(filesystem))
    }

    pub(super) fn lookup(&self, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        let ino = self.find(parent, name).ok_or(ErrorKind::NotFound)?;
        Ok(Entry { name_ttl: Duration::ZERO, ..self.entry(ino)? })
    }

    /// Finds an inode, and counts the lookup if it is in the table.
    fn find(&self, parent: INodeNo, name: &OsStr) -> Option<INodeNo> {
        if parent == INodeNo::ROOT && name == VERSIONS_FOLDER {
            return Some(VERSIONS);
        }
        let mut inodes = self.0.inodes.lock();
        let ino = if parent == VERSIONS {
            let ino = INodeNo(name.to_str()?.parse().ok()?);
            matches!(inodes.object(ino), Ok(Object::Page(_))).then_some(ino)?
        } else {
            match inodes.child(parent, name) {
                Some(ino) if matches!(inodes.object(ino), Ok(Object::Folder(_))) => ino,
                _ => return Some(ANY_PAGE),
            }
        };
        inodes.count_lookup(ino);
        Some(ino)
    }

    /// Returns an inode's attributes as they are, which is also the whole answer to a touch.
    pub(super) fn entry(&self, ino: INodeNo) -> io::Result<Entry> {
        match ino {
            VERSIONS => Ok(Entry::of_stand_in(ino, FileType::Directory)),
            ANY_PAGE => Ok(Entry::of_stand_in(ino, FileType::RegularFile)),
            _ => self.0.entry(ino),
        }
    }
}
