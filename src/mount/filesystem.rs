//! Operations on inodes, in terms of the tree.

use std::{
    ffi::OsStr,
    fs, io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::AtomicUsize,
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, SystemTime},
};

use fuser::{FileAttr, FileType, INodeNo};
use lru::LruCache;
use parking_lot::{Mutex, RwLock};

use super::{
    inodes::{Inodes, Name, Object},
    invalidate::Notice,
};
use crate::tree::{Attributes, Backing, Files, Folder, Listed, Node, Tree};

/// For what never changes, or is invalidated when it does.
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);
/// Real folders are on every path, so they are cached a little. Real files never are: they may be edited in the store.
const MOMENT: Duration = Duration::from_secs(1);
const KEPT_QUERIES: usize = 512;

pub(super) struct Filesystem {
    pub tree: Arc<Tree>,
    pub inodes: Mutex<Inodes>,
    /// Shared while a real path is in use, and exclusive while names change.
    names: RwLock<()>,
    queries: Mutex<LruCache<Name, ()>>,
    notices: Sender<Notice>,
    /// Changes that the kernel has yet to hear of.
    pub unsettled: AtomicUsize,
}

/// An inode's attributes, and how long the kernel may keep them and its name.
pub(super) struct Entry {
    pub attributes: FileAttr,
    pub attributes_ttl: Duration,
    pub name_ttl: Duration,
}

impl Filesystem {
    pub(crate) fn new(tree: Arc<Tree>) -> (Arc<Self>, Receiver<Notice>) {
        let (notices, receiver) = mpsc::channel();
        let inodes = Mutex::new(Inodes::new(tree.engine().store.layout.dot_names()));
        let queries = Mutex::new(LruCache::new(NonZeroUsize::new(KEPT_QUERIES).expect("not zero")));
        (
            Arc::new(Self { tree, inodes, names: RwLock::new(()), queries, notices, unsettled: AtomicUsize::new(0) }),
            receiver,
        )
    }

    pub(crate) fn folder(&self, ino: INodeNo) -> Option<Folder> {
        match self.inodes.lock().object(ino) {
            Ok(Object::Folder(folder)) => Some(folder.clone()),
            _ => None,
        }
    }

    pub(crate) fn lookup(&self, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        let folder = match self.folder(parent) {
            Some(folder) if parent != INodeNo::ROOT || self.tree.dot_name(name).is_none() => folder,
            _ => return self.with_new_path(parent, name, |_| Ok(())),
        };
        // Under `sources/` the table is held from reading the snapshot to noting the inode, or a change between the
        // two would find nothing to invalidate.
        let is_source = matches!(folder, Folder::Sources | Folder::Source(_));
        let held = is_source.then(|| self.inodes.lock());
        if held.as_ref().is_some_and(|inodes| inodes.parent(parent) == parent) {
            // A file has taken this folder's name, and no invalidation can reach below it.
            return Err(io::ErrorKind::NotFound.into());
        }
        let object = match self.tree.lookup(&folder, name)? {
            Node::Folder(folder) => Object::Folder(folder),
            Node::Page(page) => Object::Page(page),
            Node::Real(path) => Object::real(&fs::symlink_metadata(&path)?, Some(path)),
        };
        let ino = held.unwrap_or_else(|| self.inodes.lock()).remember(parent, name, object.clone());
        if folder == Folder::At || matches!(object, Object::Folder(Folder::Query(ref path)) if !path.is_top()) {
            let name = (parent, name.to_owned());
            let oldest =
                self.queries.lock().push(name.clone(), ()).map(|(oldest, ())| oldest).filter(|oldest| *oldest != name);
            oldest.into_iter().for_each(|oldest| self.notify(Notice::Evict(oldest)));
        }
        // A page that went out of date before its inode was noted has missed its invalidation.
        let name_ttl = match &object {
            Object::Page(page) if !page.is_watched() => Duration::ZERO,
            Object::Folder(Folder::Compiled(_) | Folder::Past(_)) if parent != INodeNo::ROOT => MOMENT,
            _ => FOREVER,
        };
        Ok(Entry { name_ttl, ..self.entry(ino)? })
    }

    pub(crate) fn forget(&self, ino: INodeNo, lookups: u64) {
        self.inodes.lock().forget(ino, lookups);
    }

    pub(crate) fn entry(&self, ino: INodeNo) -> io::Result<Entry> {
        let object = self.inodes.lock().object(ino)?.clone();
        let attributes_ttl = if matches!(object, Object::Folder(Folder::Compiled(_))) { MOMENT } else { FOREVER };
        let attributes = match object {
            // The root is writable for its dot-names.
            Object::Folder(folder) => generated(
                ino,
                FileType::Directory,
                if folder == Folder::Root { 0o700 } else { 0o555 },
                0,
                self.tree.modified(&folder),
            ),
            Object::Page(page) => generated(ino, FileType::RegularFile, 0o444, page.size, page.modified),
            Object::Real(_) => return self.with_backing(ino, |backing| real(ino, backing)),
        };
        Ok(Entry { attributes, attributes_ttl, name_ttl: FOREVER })
    }

    pub(crate) fn read(&self, ino: INodeNo, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let object = self.inodes.lock().object(ino)?.clone();
        match object {
            Object::Page(page) => self.tree.read(&page, offset, length),
            _ => self.with_backing(ino, |backing| backing.read(offset, length)),
        }
    }

    pub(crate) fn list(&self, ino: INodeNo) -> io::Result<Vec<Listed>> {
        match self.folder(ino) {
            Some(folder) => self.tree.list(&folder),
            None => self.with_backing(ino, |backing| Files::list(&backing.path())),
        }
    }

    /// The inode that a listing should give for `name`, if the kernel has one.
    pub(crate) fn known(&self, parent: INodeNo, name: &OsStr) -> Option<INodeNo> {
        let inodes = self.inodes.lock();
        match name.to_str() {
            Some(".") => Some(parent),
            Some("..") => Some(inodes.parent(parent)),
            _ => inodes.child(parent, name),
        }
    }

    pub(crate) fn write(&self, ino: INodeNo, offset: Option<u64>, bytes: &[u8]) -> io::Result<()> {
        self.modify(ino, |backing| self.tree.files.write(backing, offset, bytes))
    }

    pub(crate) fn set_attributes(&self, ino: INodeNo, wanted: &Attributes) -> io::Result<Entry> {
        self.modify(ino, |backing| self.tree.files.set_attributes(backing, wanted))?;
        self.entry(ino)
    }

    fn modify(&self, ino: INodeNo, change: impl FnOnce(&Backing) -> io::Result<()>) -> io::Result<()> {
        let outcome = self.with_backing(ino, |backing| {
            change(backing)?;
            let names = self.inodes.lock().backings(ino);
            names.iter().skip(1).for_each(|other| self.tree.files.touched(&other.path()));
            Ok(())
        });
        outcome.inspect_err(|_| self.notify(Notice::Refused(ino)))
    }

    /// Fails with `EROFS` for anything generated.
    pub(crate) fn with_backing<T>(
        &self,
        ino: INodeNo,
        operation: impl FnOnce(&Backing) -> io::Result<T>,
    ) -> io::Result<T> {
        let _names = self.names.read();
        let (real, backing) = {
            let inodes = self.inodes.lock();
            let Object::Real(real) = inodes.object(ino)? else { return Err(read_only()) };
            (real.clone(), inodes.backing(ino)?)
        };
        real.check(&backing)?;
        operation(&backing)
    }

    /// Runs `make` on the real path of a name, then looks that name up.
    pub(crate) fn with_new_path(
        &self,
        parent: INodeNo,
        name: &OsStr,
        make: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<Entry> {
        let _names = self.names.read();
        let path = self.real_path(parent, name)?;
        make(&path)?;
        let metadata = fs::symlink_metadata(&path)?;
        let ino = self.inodes.lock().remember(parent, name, Object::real(&metadata, None));
        real_entry(ino, &metadata)
    }

    pub(crate) fn link(&self, ino: INodeNo, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        self.with_backing(ino, |existing| {
            self.tree.files.link(&self.real_path(parent, name)?, &existing.path())?;
            self.inodes.lock().link(ino, parent, name);
            real(ino, existing)
        })
    }

    pub(crate) fn remove(
        &self,
        parent: INodeNo,
        name: &OsStr,
        remove: impl FnOnce(&Files, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let _names = self.names.write();
        let path = self.real_path(parent, name)?;
        let held = Backing::hold(&path).ok();
        remove(&self.tree.files, &path)?;
        self.inodes.lock().unlink(parent, name, held);
        Ok(())
    }

    pub(crate) fn rename(&self, from: (INodeNo, &OsStr), to: (INodeNo, &OsStr), flags: u32) -> io::Result<()> {
        let _names = self.names.write();
        let (old, new) = (self.real_path(from.0, from.1)?, self.real_path(to.0, to.1)?);
        let is_exchange = flags & libc::RENAME_EXCHANGE != 0;
        let held = Backing::hold(&new).ok().filter(|_| !is_exchange);
        self.tree.files.rename(&old, &new, flags)?;
        let mut inodes = self.inodes.lock();
        let (moved, replaced) = (inodes.unlink(from.0, from.1, None), inodes.unlink(to.0, to.1, held));
        moved.into_iter().for_each(|ino| inodes.attach(ino, to.0, to.1));
        replaced.filter(|_| is_exchange).into_iter().for_each(|ino| inodes.attach(ino, from.0, from.1));
        Ok(())
    }

    fn real_path(&self, parent: INodeNo, name: &OsStr) -> io::Result<PathBuf> {
        let inodes = self.inodes.lock();
        match inodes.object(parent)? {
            Object::Real(_) => Ok(inodes.backing(parent)?.path().join(name)),
            Object::Folder(Folder::Root) => self.tree.dot_name(name).ok_or_else(read_only),
            _ => Err(read_only()),
        }
    }

    pub(crate) fn notify(&self, notice: Notice) {
        // The other end goes only with the mount.
        self.notices.send(notice).ok();
    }
}

fn real(ino: INodeNo, backing: &Backing) -> io::Result<Entry> {
    let mut entry = real_entry(ino, &backing.metadata()?)?;
    if matches!(backing, Backing::Held(_)) {
        // Its link in the trash is none of the user's.
        entry.attributes.nlink = 0;
    }
    Ok(entry)
}

fn real_entry(ino: INodeNo, metadata: &fs::Metadata) -> io::Result<Entry> {
    let ttl = if metadata.is_dir() { MOMENT } else { Duration::ZERO };
    Ok(Entry { attributes: FileAttr { ino, ..FileAttr::try_from(metadata)? }, attributes_ttl: ttl, name_ttl: ttl })
}

fn generated(ino: INodeNo, kind: FileType, perm: u16, size: u64, time: SystemTime) -> FileAttr {
    FileAttr {
        ino,
        size,
        blocks: size.div_ceil(512),
        atime: time,
        mtime: time,
        ctime: time,
        crtime: time,
        kind,
        perm,
        // For a folder, 1 tells `find` that the count of subfolders is unknown.
        nlink: 1,
        uid: rustix::process::getuid().as_raw(),
        gid: rustix::process::getgid().as_raw(),
        rdev: 0,
        blksize: 4096,
        flags: 0,
    }
}

fn read_only() -> io::Error {
    io::Error::from_raw_os_error(libc::EROFS)
}
