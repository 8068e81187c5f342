//! Hands each of fuser's callbacks on to [`Filesystem`].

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
use rustix::fs::statvfs;
use tokio::runtime::Handle;

use super::{
    entry::Entry,
    filesystem::Filesystem,
    listings::Listings,
    reply::{errno, send_attributes, send_empty, send_entry},
    touch_view::TouchView,
};
use crate::tree::{Attributes, Backing, Files, Folder, Time};

/// The kernel splits a larger write into several requests.
const MOST_WRITE_BYTES: u32 = 1 << 20;

pub(super) struct Adapter {
    filesystem: Arc<Filesystem>,
    listings: Arc<Listings>,
    /// Requests that may wait run on this runtime's blocking threads, so that they keep no FUSE thread.
    runtime: Handle,
    /// Whether the kernel can do without `open`.
    skips_open: bool,
}

impl Adapter {
    pub(super) fn new(filesystem: Arc<Filesystem>, runtime: Handle) -> Self {
        Self { filesystem, listings: Arc::default(), runtime, skips_open: false }
    }

    /// Whether looking up `name` in a folder may have to wait. With no `name`, it is about listing the folder.
    fn may_wait(&self, folder: INodeNo, name: Option<&OsStr>) -> bool {
        self.filesystem.folder(folder).is_some_and(|folder| self.filesystem.tree.may_wait(&folder, name))
    }

    /// Runs `work` here, or on another thread if it `may_wait`.
    fn run(&self, may_wait: bool, work: impl FnOnce(&Filesystem) + Send + 'static) {
        if may_wait {
            let filesystem = self.filesystem.clone();
            self.runtime.spawn_blocking(move || work(&filesystem));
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
                // A generated file has nothing to write to the disk.
                Err(error) if error.kind() == io::ErrorKind::ReadOnlyFilesystem => reply.ok(),
                other => send_empty(reply, other),
            }
        });
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // `FUSE_ATOMIC_O_TRUNC` must stay off: it moves truncation into `open`, which the kernel stops sending.
        let wanted = InitFlags::FUSE_PARALLEL_DIROPS | InitFlags::FUSE_AUTO_INVAL_DATA;
        config.add_capabilities(wanted & config.capabilities()).ok();
        config.set_max_write(MOST_WRITE_BYTES).ok();
        self.skips_open = config.capabilities().contains(InitFlags::FUSE_NO_OPEN_SUPPORT);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        if let Some(view) = TouchView::of(&self.filesystem, request) {
            return send_entry(reply, view.lookup(parent, name));
        }
        let may_wait = self.may_wait(parent, Some(name));
        let name: OsString = name.to_owned();
        self.run(may_wait, move |filesystem| send_entry(reply, filesystem.lookup(parent, &name)));
    }

    fn forget(&self, _: &Request, ino: INodeNo, lookups: u64) {
        self.filesystem.forget(ino, lookups);
    }

    fn getattr(&self, request: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        if let Some(view) = TouchView::of(&self.filesystem, request) {
            return send_attributes(reply, view.entry(ino));
        }
        send_attributes(reply, self.filesystem.entry(ino));
    }

    fn setattr(
        &self,
        request: &Request,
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
        if let Some(view) = TouchView::of(&self.filesystem, request) {
            return send_attributes(reply, view.entry(ino));
        }
        let time = |time| match time {
            TimeOrNow::Now => Time::Now,
            TimeOrNow::SpecificTime(time) => Time::At(time),
        };
        let wanted =
            Attributes { mode, user: uid, group: gid, size, accessed: atime.map(time), modified: mtime.map(time) };
        send_attributes(reply, self.filesystem.set_attributes(ino, &wanted));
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
        send_entry(reply, self.make(parent, name, mode));
    }

    fn mkdir(&self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: Owner, reply: ReplyEntry) {
        send_entry(reply, self.make(parent, name, mode | libc::S_IFDIR));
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
        let make_link = |path: &Path| self.filesystem.tree.files.symlink(path, target);
        send_entry(reply, self.filesystem.with_new_path(parent, name, make_link));
    }

    fn link(&self, _: &Request, ino: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        send_entry(reply, self.filesystem.link(ino, parent, name));
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        send_empty(reply, self.filesystem.remove(parent, name, Files::remove_file));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        send_empty(reply, self.filesystem.remove(parent, name, Files::remove_folder));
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
        send_empty(reply, self.filesystem.rename(parent, name, new_parent, new_name, flags.bits()));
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
        write_flags: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        // The kernel's idea of the end is out of date if the file also grows through another mount, or in the store.
        let appends = flags.0 & libc::O_APPEND != 0 && !write_flags.contains(WriteFlags::FUSE_WRITE_CACHE);
        let offset = if appends { None } else { Some(offset) };
        match self.filesystem.write(ino, offset, bytes) {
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
        // The kernel may cache only the listings that are invalidated when they change.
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
        let may_wait = self.may_wait(ino, None);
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
        match statvfs(self.filesystem.tree.engine().store.layout.root()) {
            Ok(disk) => reply.statfs(
                disk.f_blocks,
                disk.f_bfree,
                disk.f_bavail,
                disk.f_files,
                disk.f_ffree,
                disk.f_bsize as u32,
                disk.f_namemax as u32,
                disk.f_frsize as u32,
            ),
            Err(error) => reply.error(errno(&error.into())),
        }
    }
}
