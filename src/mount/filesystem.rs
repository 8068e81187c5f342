//! Carries out operations on inodes in terms of the tree.

use std::{
    ffi::OsStr,
    fs, io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, AtomicUsize},
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

use fuser::INodeNo;
use lru::LruCache;
use parking_lot::{Mutex, RwLock};

use super::{
    entry::{Entry, LONG_TTL, SHORT_TTL},
    inodes::{Inodes, Name, Object},
    notice::Notice,
};
use crate::tree::{Attributes, Backing, Files, Folder, Listed, Node, Tree, Writable};

/// The kernel is told to drop the oldest folder of a query once it has more than this many.
const KEPT_QUERIES: NonZeroUsize = NonZeroUsize::new(512).expect("not zero");

pub(super) struct Filesystem {
    pub tree: Arc<Tree>,
    pub inodes: Mutex<Inodes>,
    /// It is held for reading while a real path is in use, and for writing while a name is removed or renamed.
    names_lock: RwLock<()>,
    recent_queries: Mutex<LruCache<Name, ()>>,
    notices: Sender<Notice>,
    /// Counts the changes that the kernel has yet to hear of.
    pub unsettled: AtomicUsize,
    /// The id of the child process that is touching pages, or 0.
    pub toucher: AtomicU32,
}

impl Filesystem {
    /// The receiver is for the thread that invalidates the kernel's caches.
    pub(crate) fn new(tree: Arc<Tree>) -> (Arc<Self>, Receiver<Notice>) {
        let (notices, receiver) = mpsc::channel();
        let inodes = Inodes::new(Writable::DotNames.folder(tree.engine()));
        let filesystem = Self {
            tree,
            inodes: Mutex::new(inodes),
            names_lock: RwLock::new(()),
            recent_queries: Mutex::new(LruCache::new(KEPT_QUERIES)),
            notices,
            unsettled: AtomicUsize::new(0),
            toucher: AtomicU32::new(0),
        };
        (Arc::new(filesystem), receiver)
    }

    /// Returns the generated folder that `ino` stands for, if it is one.
    pub(crate) fn folder(&self, ino: INodeNo) -> Option<Folder> {
        match self.inodes.lock().object(ino) {
            Ok(Object::Folder(folder)) => Some(folder.clone()),
            _ => None,
        }
    }

    pub(crate) fn lookup(&self, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        let Some(folder) = self.folder(parent) else { return self.lookup_real(parent, name) };
        if parent == INodeNo::ROOT && self.tree.dot_name(name).is_some() {
            return self.lookup_real(parent, name);
        }
        self.lookup_in_tree(parent, &folder, name)
    }

    fn lookup_real(&self, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        self.with_new_path(parent, name, |_| Ok(()))
    }

    fn lookup_in_tree(&self, parent: INodeNo, folder: &Folder, name: &OsStr) -> io::Result<Entry> {
        // Under `sources/` the table stays locked from reading the snapshot to noting the inode. Otherwise a change
        // between the two would find nothing to invalidate.
        let is_source = matches!(folder, Folder::Sources | Folder::Source(_));
        let locked_inodes = is_source.then(|| self.inodes.lock());
        if let Some(inodes) = &locked_inodes
            && inodes.parent(parent) == parent
        {
            // A file has taken this folder's name, and no invalidation can reach below it.
            return Err(io::ErrorKind::NotFound.into());
        }
        let object = match self.tree.lookup(folder, name)? {
            Node::Folder(folder) => Object::Folder(folder),
            Node::Page(page) => Object::Page(page),
            Node::Real(path) => Object::real(&fs::symlink_metadata(&path)?, Some(path)),
        };
        let mut inodes = locked_inodes.unwrap_or_else(|| self.inodes.lock());
        let ino = inodes.remember(parent, name, object.clone());
        if let Object::Page(page) = &object
            && (page.is_watched() || page.is_stale())
            && let Some(path) = inodes.note_version(ino)
            && page.is_stale()
        {
            // The change may have found no inode to announce, and the reader is about to get the old text.
            self.notify(Notice::Missed(path));
        }
        drop(inodes);

        let is_query = matches!(&object, Object::Folder(Folder::Query(path)) if !path.is_top());
        if *folder == Folder::At || is_query {
            self.note_query(Name::new(parent, name));
        }
        let name_ttl = match &object {
            // A page that went out of date before its inode was noted has missed its invalidation.
            Object::Page(page) if !page.is_watched() => Duration::ZERO,
            Object::Folder(Folder::Compiled(_) | Folder::Past(_)) if parent != INodeNo::ROOT => SHORT_TTL,
            // The user may delete a scoped writer's folder, and the next lookup makes it again.
            Object::Real(_) if self.tree.engine().scope.is_some() => SHORT_TTL,
            _ => LONG_TTL,
        };
        Ok(Entry { name_ttl, ..self.entry(ino)? })
    }

    /// Notes that the folder of a query or of a date was looked up, and evicts the oldest if there are too many.
    fn note_query(&self, name: Name) {
        let displaced = self.recent_queries.lock().push(name.clone(), ());
        if let Some((oldest, ())) = displaced
            && oldest != name
        {
            self.notify(Notice::Evict(oldest));
        }
    }

    pub(crate) fn forget(&self, ino: INodeNo, lookups: u64) {
        self.inodes.lock().forget(ino, lookups);
    }

    pub(crate) fn entry(&self, ino: INodeNo) -> io::Result<Entry> {
        let object = self.inodes.lock().object(ino)?.clone();
        match object {
            Object::Folder(folder) => Ok(Entry::of_folder(ino, &folder, self.tree.modified(&folder))),
            Object::Page(page) => Ok(Entry::of_page(ino, &page)),
            Object::Real(_) => self.with_backing(ino, |backing| Entry::of_backing(ino, backing)),
        }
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

    /// Returns the inode that a listing should give for `name`, if the kernel has one.
    pub(crate) fn known_inode(&self, parent: INodeNo, name: &OsStr) -> Option<INodeNo> {
        let inodes = self.inodes.lock();
        match name.to_str() {
            Some(".") => Some(parent),
            Some("..") => Some(inodes.parent(parent)),
            _ => inodes.child(parent, name),
        }
    }

    /// With no `offset`, the bytes are appended.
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
            // The file has changed under its other hard links too.
            let links = self.inodes.lock().backings(ino);
            for other in links.iter().skip(1) {
                self.tree.files.note_write(&other.path());
            }
            Ok(())
        });
        if outcome.is_err() {
            self.notify(Notice::Refused(ino));
        }
        outcome
    }

    /// Runs `operation` on the real file behind `ino`. It fails with `EROFS` for anything generated.
    pub(crate) fn with_backing<T>(
        &self,
        ino: INodeNo,
        operation: impl FnOnce(&Backing) -> io::Result<T>,
    ) -> io::Result<T> {
        let _names = self.names_lock.read();
        let (real, backing) = {
            let inodes = self.inodes.lock();
            let Object::Real(real) = inodes.object(ino)? else { return Err(read_only()) };
            (real.clone(), inodes.backing(ino)?)
        };
        real.check_identity(&backing)?;
        operation(&backing)
    }

    /// Runs `make` on the real path of a name, then looks that name up.
    pub(crate) fn with_new_path(
        &self,
        parent: INodeNo,
        name: &OsStr,
        make: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<Entry> {
        let _names = self.names_lock.read();
        let path = self.real_path(parent, name)?;
        make(&path)?;
        let metadata = fs::symlink_metadata(&path)?;
        let ino = self.inodes.lock().remember(parent, name, Object::real(&metadata, None));
        Entry::of_metadata(ino, &metadata)
    }

    pub(crate) fn link(&self, ino: INodeNo, parent: INodeNo, name: &OsStr) -> io::Result<Entry> {
        self.with_backing(ino, |existing| {
            self.tree.files.link(&self.real_path(parent, name)?, &existing.path())?;
            self.inodes.lock().link(ino, parent, name);
            Entry::of_backing(ino, existing)
        })
    }

    pub(crate) fn remove(
        &self,
        parent: INodeNo,
        name: &OsStr,
        remove: impl FnOnce(&Files, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let _names = self.names_lock.write();
        let path = self.real_path(parent, name)?;
        let held = Backing::hold(&path).ok();
        remove(&self.tree.files, &path)?;
        self.inodes.lock().unlink(parent, name, held);
        Ok(())
    }

    /// `flags` are those of `renameat2`.
    pub(crate) fn rename(
        &self,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: u32,
    ) -> io::Result<()> {
        let _names = self.names_lock.write();
        let old_path = self.real_path(parent, name)?;
        let new_path = self.real_path(new_parent, new_name)?;
        let is_exchange = flags & libc::RENAME_EXCHANGE != 0;
        // A file that is replaced loses its name, but some program may still have it open.
        let held = if is_exchange { None } else { Backing::hold(&new_path).ok() };
        self.tree.files.rename(&old_path, &new_path, flags)?;

        let mut inodes = self.inodes.lock();
        let moved = inodes.unlink(parent, name, None);
        let replaced = inodes.unlink(new_parent, new_name, held);
        if let Some(ino) = moved {
            inodes.attach(ino, new_parent, new_name);
        }
        if is_exchange && let Some(ino) = replaced {
            inodes.attach(ino, parent, name);
        }
        Ok(())
    }

    /// Returns where a name is kept in the store. It fails with `EROFS` if no real file can have that name.
    fn real_path(&self, parent: INodeNo, name: &OsStr) -> io::Result<PathBuf> {
        let inodes = self.inodes.lock();
        match inodes.object(parent)? {
            Object::Real(_) => Ok(inodes.backing(parent)?.path().join(name)),
            Object::Folder(Folder::Root) => self.tree.dot_name(name).ok_or_else(read_only),
            _ => Err(read_only()),
        }
    }

    pub(crate) fn notify(&self, notice: Notice) {
        // The receiver is dropped only when the mount ends, and then nothing is left to invalidate.
        self.notices.send(notice).ok();
    }
}

fn read_only() -> io::Error {
    io::Error::from_raw_os_error(libc::EROFS)
}
