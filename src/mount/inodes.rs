//! Keeps the table of the inodes that the kernel holds. A number is never used twice.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    fs::{FileType, Metadata},
    io, mem,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::Arc,
};

use fuser::INodeNo;

use crate::tree::{Backing, Folder, Page};

pub(super) struct Inodes {
    table: HashMap<INodeNo, Inode>,
    next: u64,
    /// The inodes of each page whose changes are announced, by its path. An old one stays while it is open or watched.
    versions: HashMap<Arc<str>, Vec<INodeNo>>,
    /// The folder of the store that has the real files at the root of the mount.
    dot_names: PathBuf,
}

struct Inode {
    object: Object,
    /// Only a file with hard links has more than one name.
    names: Vec<Name>,
    children: HashMap<OsString, INodeNo>,
    /// Counts the lookups that the kernel has yet to forget.
    lookups: u64,
    /// Its key in `versions`, which it keeps when a newer version takes its name.
    version_of: Option<Arc<str>>,
}

/// A name within a folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Name {
    pub parent: INodeNo,
    pub name: OsString,
}

impl Name {
    pub(super) fn new(parent: INodeNo, name: &OsStr) -> Self {
        Self { parent, name: name.to_owned() }
    }
}

impl Inodes {
    pub(crate) fn new(dot_names: PathBuf) -> Self {
        let mut inodes = Self { table: HashMap::new(), next: INodeNo::ROOT.0, versions: HashMap::new(), dot_names };
        inodes.allocate(Object::Folder(Folder::Root));
        inodes
    }

    fn allocate(&mut self, object: Object) -> INodeNo {
        let ino = INodeNo(self.next);
        self.next += 1;
        self.table
            .insert(ino, Inode { object, names: Vec::new(), children: HashMap::new(), lookups: 0, version_of: None });
        ino
    }

    pub(crate) fn object(&self, ino: INodeNo) -> io::Result<&Object> {
        Ok(&self.table.get(&ino).ok_or_else(stale)?.object)
    }

    pub(crate) fn child(&self, parent: INodeNo, name: &OsStr) -> Option<INodeNo> {
        self.table.get(&parent)?.children.get(name).copied()
    }

    /// An inode that has no name is its own parent.
    pub(crate) fn parent(&self, ino: INodeNo) -> INodeNo {
        self.table.get(&ino).and_then(|inode| inode.names.first()).map_or(ino, |name| name.parent)
    }

    /// Counts one lookup of `object` as `name`. It keeps its inode unless something else had the name.
    pub(crate) fn remember(&mut self, parent: INodeNo, name: &OsStr, object: Object) -> INodeNo {
        let known = self.child(parent, name).filter(|&ino| self.object(ino).is_ok_and(|known| known.is_same(&object)));
        let ino = known.unwrap_or_else(|| self.allocate(object));
        self.link(ino, parent, name);
        ino
    }

    /// Counts one lookup of `ino` as `name`.
    pub(crate) fn link(&mut self, ino: INodeNo, parent: INodeNo, name: &OsStr) {
        if self.child(parent, name) != Some(ino) {
            self.unlink(parent, name, None);
            self.attach(ino, parent, name);
        }
        self.count_lookup(ino);
    }

    pub(crate) fn count_lookup(&mut self, ino: INodeNo) {
        if let Some(inode) = self.table.get_mut(&ino) {
            inode.lookups += 1;
        }
    }

    /// Notes that `ino` is a version of the page whose name it has, and returns that page's path.
    pub(crate) fn note_version(&mut self, ino: INodeNo) -> Option<Arc<str>> {
        if let Some(path) = self.page_path(ino) {
            return Some(path);
        }
        let path: Arc<str> = self.path(ino)?.into();
        self.table.get_mut(&ino)?.version_of = Some(path.clone());
        self.versions.entry(path.clone()).or_default().push(ino);
        Some(path)
    }

    /// Returns the path of the page that `ino` is a version of.
    pub(crate) fn page_path(&self, ino: INodeNo) -> Option<Arc<str>> {
        self.table.get(&ino)?.version_of.clone()
    }

    /// Returns the inodes that the kernel holds for the page at `path`.
    pub(crate) fn versions(&self, path: &str) -> &[INodeNo] {
        self.versions.get(path).map_or(&[], Vec::as_slice)
    }

    /// Returns the path of `ino` from the root of the mount, if its names still lead there.
    fn path(&self, mut ino: INodeNo) -> Option<String> {
        let mut names = Vec::new();
        while ino != INodeNo::ROOT {
            let Name { parent, name } = self.table.get(&ino)?.names.first()?;
            names.push(name.to_str()?);
            ino = *parent;
        }
        names.reverse();
        Some(names.join("/"))
    }

    /// Gives `ino` a name, without counting a lookup.
    pub(crate) fn attach(&mut self, ino: INodeNo, parent: INodeNo, name: &OsStr) {
        if let Some(folder) = self.table.get_mut(&parent) {
            folder.children.insert(name.to_owned(), ino);
        }
        if let Some(inode) = self.table.get_mut(&ino) {
            inode.names.push(Name::new(parent, name));
        }
    }

    /// Takes a name away. If it was the last, a real file is reached through `held` from now on.
    pub(crate) fn unlink(&mut self, parent: INodeNo, name: &OsStr, held: Option<Backing>) -> Option<INodeNo> {
        let ino = self.table.get_mut(&parent)?.children.remove(name)?;
        let inode = self.table.get_mut(&ino)?;
        inode.names.retain(|other| other.parent != parent || other.name != name);
        if inode.names.is_empty()
            && let Object::Real(real) = &mut inode.object
        {
            real.fixed = held;
        }
        Some(ino)
    }

    /// Takes back some lookups, and drops the inode once it has none left.
    pub(crate) fn forget(&mut self, ino: INodeNo, lookups: u64) {
        if ino == INodeNo::ROOT {
            return;
        }
        let Some(inode) = self.table.get_mut(&ino) else { return };
        inode.lookups = inode.lookups.saturating_sub(lookups);
        if inode.lookups == 0 {
            for Name { parent, name } in mem::take(&mut inode.names) {
                self.unlink(parent, &name, None);
            }
            if let Some(path) = self.table.remove(&ino).and_then(|inode| inode.version_of) {
                self.forget_version(&path, ino);
            }
        }
    }

    fn forget_version(&mut self, path: &str, ino: INodeNo) {
        let Some(versions) = self.versions.get_mut(path) else { return };
        versions.retain(|&version| version != ino);
        if versions.is_empty() {
            self.versions.remove(path);
        }
    }

    /// Returns each way to reach a real file, by the names that it has now.
    pub(crate) fn backings(&self, ino: INodeNo) -> Vec<Backing> {
        if ino == INodeNo::ROOT {
            return vec![Backing::Named(self.dot_names.clone())];
        }
        let Some(Inode { object: Object::Real(real), names, .. }) = self.table.get(&ino) else { return Vec::new() };
        if let Some(backing) = &real.fixed {
            return vec![backing.clone()];
        }
        names.iter().filter_map(|name| self.backing_by_name(name)).collect()
    }

    fn backing_by_name(&self, Name { parent, name }: &Name) -> Option<Backing> {
        let folder = self.backing(*parent).ok()?;
        Some(Backing::Named(folder.path().join(name)))
    }

    pub(crate) fn backing(&self, ino: INodeNo) -> io::Result<Backing> {
        self.backings(ino).into_iter().next().ok_or_else(stale)
    }
}

/// What an inode stands for.
#[derive(Clone)]
pub(super) enum Object {
    Folder(Folder),
    /// One version of a page, which stays readable for as long as the kernel holds it.
    Page(Page),
    Real(Real),
}

impl Object {
    /// `fixed_path` is for a file whose path does not follow from its parent's, such as `inbox/` itself.
    pub(crate) fn real(metadata: &Metadata, fixed_path: Option<PathBuf>) -> Self {
        Self::Real(Real { identity: FileIdentity::of(metadata), fixed: fixed_path.map(Backing::Named) })
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder(a), Self::Folder(b)) => a == b,
            (Self::Page(a), Self::Page(b)) => a.modified == b.modified,
            (Self::Real(a), Self::Real(b)) => a.identity == b.identity,
            _ => false,
        }
    }
}

/// A file or a folder that exists in the store.
#[derive(Clone)]
pub(super) struct Real {
    identity: FileIdentity,
    /// How to reach it if its names don't lead to it. That is so for `inbox/` and `scratch/`, and once it has no name.
    fixed: Option<Backing>,
}

impl Real {
    /// Fails with `ESTALE` if the file was replaced in the store, so that a write can't land in its successor.
    pub(crate) fn check_identity(&self, backing: &Backing) -> io::Result<()> {
        if self.identity != FileIdentity::of(&backing.metadata()?) {
            return Err(stale());
        }
        Ok(())
    }
}

/// Tells a real file from another that took its name without going through the mount.
#[derive(Clone, PartialEq)]
struct FileIdentity {
    inode_on_disk: u64,
    kind: FileType,
}

impl FileIdentity {
    fn of(metadata: &Metadata) -> Self {
        Self { inode_on_disk: metadata.ino(), kind: metadata.file_type() }
    }
}

fn stale() -> io::Error {
    io::Error::from_raw_os_error(libc::ESTALE)
}
