//! The inodes that the kernel holds. A number is never used twice.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    fs::{FileType, Metadata},
    io,
    os::unix::fs::MetadataExt,
    path::PathBuf,
};

use fuser::INodeNo;

use crate::tree::{Backing, Folder, Page};

pub(super) type Name = (INodeNo, OsString);

#[derive(Clone)]
pub(super) enum Object {
    Folder(Folder),
    /// One version, which stays readable for as long as the kernel holds it.
    Page(Page),
    Real(Real),
}

#[derive(Clone)]
pub(super) struct Real {
    /// Tells this file from another that took its name behind the mount's back.
    identity: (u64, FileType),
    /// Set where its names don't lead to it: for `inbox/` and `scratch/`, and once it has none.
    fixed: Option<Backing>,
}

impl Real {
    /// A write meant for a file that was replaced in the store must not land in its successor.
    pub(crate) fn check(&self, backing: &Backing) -> io::Result<()> {
        let metadata = backing.metadata()?;
        if self.identity == (metadata.ino(), metadata.file_type()) { Ok(()) } else { Err(stale()) }
    }
}

impl Object {
    pub(crate) fn real(metadata: &Metadata, anchor: Option<PathBuf>) -> Self {
        Self::Real(Real { identity: (metadata.ino(), metadata.file_type()), fixed: anchor.map(Backing::Named) })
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

struct Inode {
    object: Object,
    /// More than one only for a hard link.
    names: Vec<Name>,
    children: HashMap<OsString, INodeNo>,
    lookups: u64,
}

pub(super) struct Inodes {
    table: HashMap<INodeNo, Inode>,
    next: u64,
    /// Where the real files at the root are.
    dot_names: PathBuf,
}

impl Inodes {
    pub(crate) fn new(dot_names: PathBuf) -> Self {
        let mut inodes = Self { table: HashMap::new(), next: INodeNo::ROOT.0, dot_names };
        inodes.allocate(Object::Folder(Folder::Root));
        inodes
    }

    fn allocate(&mut self, object: Object) -> INodeNo {
        let ino = INodeNo(self.next);
        self.next += 1;
        self.table.insert(ino, Inode { object, names: Vec::new(), children: HashMap::new(), lookups: 0 });
        ino
    }

    pub(crate) fn object(&self, ino: INodeNo) -> io::Result<&Object> {
        Ok(&self.table.get(&ino).ok_or_else(stale)?.object)
    }

    pub(crate) fn child(&self, parent: INodeNo, name: &OsStr) -> Option<INodeNo> {
        self.table.get(&parent)?.children.get(name).copied()
    }

    pub(crate) fn parent(&self, ino: INodeNo) -> INodeNo {
        self.table.get(&ino).and_then(|inode| inode.names.first()).map_or(ino, |(parent, _)| *parent)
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
        if let Some(inode) = self.table.get_mut(&ino) {
            inode.lookups += 1;
        }
    }

    pub(crate) fn attach(&mut self, ino: INodeNo, parent: INodeNo, name: &OsStr) {
        self.table.entry(parent).and_modify(|parent| parent.children.extend([(name.to_owned(), ino)]));
        self.table.entry(ino).and_modify(|inode| inode.names.push((parent, name.to_owned())));
    }

    /// Takes a name away. If it was the last, a real file is reached through `held` from now on.
    pub(crate) fn unlink(&mut self, parent: INodeNo, name: &OsStr, held: Option<Backing>) -> Option<INodeNo> {
        let ino = self.table.get_mut(&parent)?.children.remove(name)?;
        let inode = self.table.get_mut(&ino)?;
        inode.names.retain(|own| (own.0, own.1.as_os_str()) != (parent, name));
        if let (Object::Real(real), true) = (&mut inode.object, inode.names.is_empty()) {
            real.fixed = held;
        }
        Some(ino)
    }

    pub(crate) fn forget(&mut self, ino: INodeNo, lookups: u64) {
        let Some(inode) = self.table.get_mut(&ino).filter(|_| ino != INodeNo::ROOT) else { return };
        inode.lookups = inode.lookups.saturating_sub(lookups);
        if inode.lookups == 0 {
            for (parent, name) in std::mem::take(&mut inode.names) {
                self.unlink(parent, &name, None);
            }
            self.table.remove(&ino);
        }
    }

    /// Each way to reach a real file, by the names that it has now.
    pub(crate) fn backings(&self, ino: INodeNo) -> Vec<Backing> {
        match self.table.get(&ino) {
            _ if ino == INodeNo::ROOT => vec![Backing::Named(self.dot_names.clone())],
            Some(Inode { object: Object::Real(Real { fixed: Some(backing), .. }), .. }) => vec![backing.clone()],
            Some(Inode { object: Object::Real(_), names, .. }) => names
                .iter()
                .filter_map(|(parent, name)| Some(Backing::Named(self.backing(*parent).ok()?.path().join(name))))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn backing(&self, ino: INodeNo) -> io::Result<Backing> {
        self.backings(ino).into_iter().next().ok_or_else(stale)
    }
}

fn stale() -> io::Error {
    io::Error::from_raw_os_error(libc::ESTALE)
}
