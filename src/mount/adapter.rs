//! fuser's callbacks, each handed on to [`Filesystem`].

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::Arc,
    time::SystemTime,
};

use fuser::{
    BsdFileFlags, Errno, FileHandle, FopenFlags, Generation, INodeNo, InitFlags, KernelConfig, LockOwner, OpenFlags,
    Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen,
    ReplyStatfs, ReplyWrite, Request, TimeOrNow, WriteFlags,
};

use super::{
    filesystem::{Entry, Filesystem},
    listings::Listings,
};
use crate::{
    error::Error,
    tree::{Attributes, Backing, Files, Folder, Time},
};

pub(super) struct Adapter {
    pub filesystem: Arc<Filesystem>,
    pub listings: Arc<Listings>,
    pub waiters: tokio::runtime::Handle,
    /// Whether the kernel can do without `open`.
    pub skips_open: bool,
}

impl Adapter {
    /// Runs `work` here, or on another thread if it `may_wait`.
    fn run(&self, may_wait: bool, work: impl FnOnce(&Filesystem) + Send + 'static) {
        if may_wait {
            let filesystem = self.filesystem.clone();
            self.waiters.spawn_blocking(move || work(&filesystem));
        } else {
            work(&self.filesystem);
        }
    }

    fn make(&self, parent: INodeNo, name: &OsStr, mode: u32) -> io::Result<Entry> {
        self.filesystem.with_new_path(parent, name, |path| self.filesystem.tree.files.create(path, mode))
    }

    fn sync(&self, ino: INodeNo, reply: ReplyEmpty) {
        self.run(true, move |filesystem| {
            match filesystem.with_backing(ino, Backing::open_to_read).and_then(|file| file.sync_all()) {
                Err(error) if error.kind() == io::ErrorKind::ReadOnlyFilesystem => reply.ok(),
                other => done(reply, other),
            }
        });
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Never `FUSE_ATOMIC_O_TRUNC`: it moves truncation into `open`, which the kernel stops sending.
        let wanted = InitFlags::FUSE_PARALLEL_DIROPS | InitFlags::FUSE_AUTO_INVAL_DATA;
        config.add_capabilities(wanted & config.capabilities()).ok();
        config.set_max_write(1 << 20).ok();
        self.skips_open = config.capabilities().contains(InitFlags::FUSE_NO_OPEN_SUPPORT);
        Ok(())
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let may_wait =
            self.filesystem.folder(parent).is_some_and(|folder| self.filesystem.tree.may_wait(&folder, Some(name)));
        let name: OsString = name.to_owned();
        self.run(may_wait, move |filesystem| entry(reply, filesystem.lookup(parent, &name)));
    }

    fn forget(&self, _: &Request, ino: INodeNo, lookups: u64) {
        self.filesystem.forget(ino, lookups);
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        attributes(reply, self.filesystem.entry(ino));
    }

    fn setattr(
        &self,
        _: &Request,
        ino: INodeNo,
        mode: Option<u32>,
        uid: Option<u32>,
        gid: Option<u32>,
        size: Option<u64>,
        atime: Option<TimeOrNow>,
        mtime: Option<TimeOrNow>,
        _: Option<SystemTime>,
        _: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        let time = |time| match time {
            TimeOrNow::Now => Time::Now,
            TimeOrNow::SpecificTime(time) => Time::At(time),
        };
        let wanted = Attributes { mode, owner: (uid, gid), size, accessed: atime.map(time), modified: mtime.map(time) };
        attributes(reply, self.filesystem.set_attributes(ino, &wanted));
    }

    fn readlink(&self, _: &Request, ino: INodeNo, reply: ReplyData) {
        match self.filesystem.with_backing(ino, |backing| fs::read_link(backing.path())) {
            Ok(target) => reply.data(target.as_os_str().as_bytes()),
            Err(error) => reply.error(errno(&error)),
        }
    }

    fn mknod(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        entry(reply, self.make(parent, name, mode));
    }

    fn mkdir(&self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: Owner, reply: ReplyEntry) {
        entry(reply, self.make(parent, name, mode | libc::S_IFDIR));
    }

    fn create(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: i32,
        _: bool,
        _: Owner,
        reply: ReplyCreate,
    ) {
        match self.make(parent, name, mode | libc::S_IFREG) {
            Ok(made) => {
                reply.created(&made.name_ttl, &made.attributes, Generation(0), FileHandle(0), FopenFlags::empty())
            }
            Err(error) => reply.error(errno(&error)),
        }
    }

    fn symlink(&self, _: &Request, parent: INodeNo, name: &OsStr, target: &Path, _: Owner, reply: ReplyEntry) {
        entry(
            reply,
            self.filesystem.with_new_path(parent, name, |path| self.filesystem.tree.files.symlink(path, target)),
        );
    }

    fn link(&self, _: &Request, ino: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        entry(reply, self.filesystem.link(ino, parent, name));
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        done(reply, self.filesystem.remove(parent, name, Files::remove_file));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        done(reply, self.filesystem.remove(parent, name, Files::remove_folder));
    }

    fn rename(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        done(reply, self.filesystem.rename((parent, name), (new_parent, new_name), flags.bits()));
    }

    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        if self.skips_open {
            reply.error(Errno::ENOSYS)
        } else {
            reply.opened(FileHandle(0), FopenFlags::FOPEN_KEEP_CACHE)
        }
    }

    fn read(
        &self,
        _: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        match self.filesystem.read(ino, offset, size.into()) {
            Ok(bytes) => reply.data(&bytes),
            Err(error) => reply.error(errno(&error)),
        }
    }

    fn write(
        &self,
        _: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        bytes: &[u8],
        how: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        // The kernel's idea of the end is out of date if the file also grows through another mount, or in the store.
        let appends = flags.0 & libc::O_APPEND != 0 && !how.contains(WriteFlags::FUSE_WRITE_CACHE);
        match self.filesystem.write(ino, (!appends).then_some(offset), bytes) {
            Ok(()) => reply.written(bytes.len() as u32),
            Err(error) => reply.error(errno(&error)),
        }
    }

    fn fsync(&self, _: &Request, ino: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.sync(ino, reply);
    }

    fn fsyncdir(&self, _: &Request, ino: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.sync(ino, reply);
    }

    fn opendir(&self, _: &Request, ino: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let is_invalidated = matches!(self.filesystem.folder(ino), Some(Folder::Sources | Folder::Source(_)));
        let flags = if is_invalidated {
            FopenFlags::FOPEN_CACHE_DIR | FopenFlags::FOPEN_KEEP_CACHE
        } else {
            FopenFlags::empty()
        };
        reply.opened(self.listings.open(), flags);
    }

    fn readdir(&self, _: &Request, ino: INodeNo, handle: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let listings = self.listings.clone();
        let may_wait = self.filesystem.folder(ino).is_some_and(|folder| self.filesystem.tree.may_wait(&folder, None));
        self.run(may_wait, move |filesystem| match listings.fill(filesystem, ino, handle, offset, &mut reply) {
            Ok(()) => reply.ok(),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.listings.close(handle);
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        match rustix::fs::statvfs(self.filesystem.tree.engine().store.layout.root()) {
            Ok(disk) => {
                let (block, fragment) = (disk.f_bsize as u32, disk.f_frsize as u32);
                reply.statfs(
                    disk.f_blocks,
                    disk.f_bfree,
                    disk.f_bavail,
                    disk.f_files,
                    disk.f_ffree,
                    block,
                    disk.f_namemax as u32,
                    fragment,
                );
            }
            Err(error) => reply.error(errno(&error.into())),
        }
    }
}

fn entry(reply: ReplyEntry, entry: io::Result<Entry>) {
    match entry {
        Ok(entry) => reply.entry_with_ttls(&entry.attributes_ttl, &entry.name_ttl, &entry.attributes, Generation(0)),
        Err(error) => reply.error(errno(&error)),
    }
}

fn attributes(reply: ReplyAttr, entry: io::Result<Entry>) {
    match entry {
        Ok(entry) => reply.attr(&entry.attributes_ttl, &entry.attributes),
        Err(error) => reply.error(errno(&error)),
    }
}

fn done(reply: ReplyEmpty, outcome: io::Result<()>) {
    match outcome {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(errno(&error)),
    }
}

fn errno(error: &io::Error) -> Errno {
    if let Some(own) = error.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) {
        return Errno::from_i32(own.kind.errno());
    }
    match (error.raw_os_error(), error.kind()) {
        (Some(code), _) => Errno::from_i32(code),
        (None, io::ErrorKind::NotFound) => Errno::ENOENT,
        (None, io::ErrorKind::InvalidInput) => Errno::EINVAL,
        (None, io::ErrorKind::StorageFull) => Errno::ENOSPC,
        (None, _) => Errno::EIO,
    }
}
