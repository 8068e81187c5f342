//! The filesystem, without a kernel: paths to bytes. The mount and the API both read through this.

mod files;
mod page;
mod past;
mod query;

use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{self, ErrorKind},
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub use files::{Attributes, Backing, Files, Time};
pub use page::Page;
pub use past::PastPath;
pub use query::QueryPath;

use self::page::Pages;
use crate::{
    engine::{Built, Engine, Snapshot},
    model::DocPath,
    pages::{self, compiled},
    store::{Shown, log},
};

pub struct Tree {
    engine: Arc<Engine>,
    pages: Pages,
    pub files: Files,
}

#[derive(Clone)]
pub enum Node {
    Folder(Folder),
    Page(Page),
    /// One of the user's own files or folders, by its place in the store.
    Real(PathBuf),
}

/// A generated folder.
#[derive(Clone, Debug, PartialEq)]
pub enum Folder {
    Root,
    Sources,
    Source(DocPath),
    /// `query/` itself is the empty path.
    Query(QueryPath),
    Hits(QueryPath),
    /// By its path, which ends with `/`.
    Compiled(String),
    /// `at/` itself.
    At,
    Past(PastPath),
}

/// A name in a listing. Listing is cheaper than looking up: it runs no query and renders no page.
pub struct Listed {
    pub name: OsString,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    File,
    Other(fs::FileType),
}

/// Beside the compiled pages. A folder's name ends with `/`.
const ROOT: [&str; 9] =
    ["at/", "README.md", "gaps.md", "status.md", "status.json", "inbox/", "scratch/", "query/", "sources/"];

impl Tree {
    /// Whether reading `folder`, or `name` in it, may wait for a query or for the compiler.
    pub fn may_wait(&self, folder: &Folder, name: Option<&OsStr>) -> bool {
        match (folder, name) {
            (Folder::Query(path), Some(name)) => path.has_result(name),
            (Folder::Hits(_) | Folder::Past(_), _) => true,
            (Folder::Root, Some(name)) if name == "gaps.md" => true,
            (Folder::Root, Some(name)) => compiled::TOP.iter().any(|top| name == *top) && self.engine.is_compiling(),
            (Folder::Compiled(_), _) => self.engine.is_compiling(),
            _ => false,
        }
    }

    pub fn new(engine: Arc<Engine>) -> Self {
        Self { pages: Pages::default(), files: Files::new(engine.clone()), engine }
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Where a name at the root is kept, if it is one that the user may create.
    pub fn dot_name(&self, name: &OsStr) -> Option<PathBuf> {
        name.as_bytes().starts_with(b".").then(|| self.engine.layout().dot_names().join(name))
    }

    /// A [`Node::Real`] is where the file would be. It may not exist.
    pub fn lookup(&self, folder: &Folder, name: &OsStr) -> io::Result<Node> {
        let found = match folder {
            Folder::Root if compiled::TOP.iter().any(|top| name == *top) => self.in_compiled("", name)?,
            Folder::Root if name == "gaps.md" => {
                let (text, modified) = self.engine.gaps().map_err(failure)?;
                Some(Node::Page(Page::of(text.into(), modified)))
            }
            Folder::Root => self.in_root(name),
            Folder::Compiled(folder) => self.in_compiled(folder, name)?,
            Folder::Sources => {
                let snapshot = self.engine.snapshot();
                let root = name.to_str().map(DocPath::new);
                root.filter(|root| {
                    snapshot.source(root.as_str()).is_some() || snapshot.catalog.devices().any(|device| device == *root)
                })
                .map(|root| Node::Folder(Folder::Source(root)))
            }
            Folder::At => name.to_str().and_then(|name| self.enter_past(name)),
            Folder::Past(path) => self.in_past(path, name)?,
            Folder::Source(path) => name.to_str().and_then(|name| in_source(&self.engine.snapshot(), path, name)),
            Folder::Query(path) if path.has_result(name) => Some(Node::Page(self.result(path, name)?)),
            Folder::Query(path) => path.enter(name)?.map(Node::Folder),
            Folder::Hits(path) => self.hit(path, name)?.map(Node::Page),
        };
        found.ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn in_root(&self, name: &OsStr) -> Option<Node> {
        let layout = self.engine.layout();
        let page = |text| Node::Page(self.pages.generated(name.as_bytes(), text));
        Some(match name.as_bytes() {
            b"README.md" => Node::Page(Page::built_in(pages::README)),
            b"status.md" => page(pages::status::page(&self.engine.status())),
            b"status.json" => page(pages::json(&self.engine.status())),
            b"inbox" => Node::Real(layout.inbox()),
            b"scratch" => Node::Real(layout.scratch()),
            b"query" => Node::Folder(Folder::Query(QueryPath::default())),
            b"at" => Node::Folder(Folder::At),
            b"sources" => Node::Folder(Folder::Sources),
            _ if let Some(top) = compiled::TOP.iter().find(|top| top.strip_suffix('/') == name.to_str()) => {
                Node::Folder(Folder::Compiled((*top).into()))
            }
            _ => Node::Real(self.dot_name(name)?),
        })
    }

    fn in_compiled(&self, folder: &str, name: &OsStr) -> io::Result<Option<Node>> {
        let Some(path) = name.to_str().map(|name| format!("{folder}{name}")) else { return Ok(None) };
        if let Some(page) = self.built(&path)? {
            return Ok(Some(Node::Page(Page::compiled(page))));
        }
        Ok(self.built(&format!("{path}/"))?.map(|_| Node::Folder(Folder::Compiled(path + "/"))))
    }

    fn built(&self, path: &str) -> io::Result<Option<Arc<Built>>> {
        self.engine.await_knowledge();
        self.engine.built(path).map_err(failure)
    }

    pub fn list(&self, folder: &Folder) -> io::Result<Vec<Listed>> {
        let entry = |name: &str, kind| Listed { name: name.into(), kind };
        let marked = |name: &str| {
            name.strip_suffix('/').map_or_else(|| entry(name, Kind::File), |name| entry(name, Kind::Folder))
        };
        let snapshot = self.engine.snapshot();
        Ok(match folder {
            Folder::Root => {
                let dot_names = Files::list(&self.engine.layout().dot_names())?;
                ROOT.iter().chain(&compiled::TOP).copied().map(marked).chain(dot_names).collect()
            }
            Folder::Compiled(path) => {
                self.built(path)?.iter().flat_map(|listing| listing.text.lines()).map(marked).collect()
            }
            Folder::Sources => snapshot
                .listed_sources()
                .map(|source| source.name.root())
                .chain(snapshot.catalog.devices())
                .map(|root| entry(root.as_str(), Kind::Folder))
                .collect(),
            Folder::At => Vec::new(),
            Folder::Past(path) => self.list_past(path)?.iter().map(|name| marked(name)).collect(),
            Folder::Source(path) => {
                let kind = |shown| if matches!(shown, Shown::Folder(_)) { Kind::Folder } else { Kind::File };
                snapshot.catalog.shown_in(path).into_iter().map(|(name, shown)| entry(&name, kind(shown))).collect()
            }
            Folder::Query(path) => path.listing().iter().map(|&(name, kind)| entry(name, kind)).collect(),
            Folder::Hits(path) => self.hit_names(path)?.iter().map(|name| entry(name, Kind::File)).collect(),
        })
    }

    pub fn modified(&self, folder: &Folder) -> SystemTime {
        match folder {
            Folder::Source(path) => self.engine.snapshot().folder_time(Some(path)),
            Folder::Compiled(path) if let Ok(Some(listing)) = self.engine.built(path) => listing.modified,
            _ => self.engine.snapshot().folder_time(None),
        }
    }

    /// Up to `length` bytes from `offset`.
    pub fn read(&self, page: &Page, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let end = offset.saturating_add(length).min(page.size);
        let text = self.pages.text(page, &self.engine, end < page.size).map_err(failure)?;
        Ok(text.as_bytes().get(offset as usize..end as usize).unwrap_or_default().to_vec())
    }

    /// Walks a path from the root. It follows no symbolic link and no `..`, so it can't leave the tree.
    pub fn resolve(&self, path: &Path) -> io::Result<Node> {
        let mut names = path.components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir));
        names.try_fold(Node::Folder(Folder::Root), |node, part| match (node, part) {
            (Node::Folder(folder), Component::Normal(name)) => self.lookup(&folder, name),
            (Node::Real(real), Component::Normal(name)) if fs::symlink_metadata(&real)?.is_dir() => {
                Ok(Node::Real(real.join(name)))
            }
            (_, Component::Normal(_)) => Err(ErrorKind::NotADirectory.into()),
            _ => Err(io::Error::new(ErrorKind::InvalidInput, "`..` is not allowed")),
        })
    }

    /// The document or folder that a path of the tree stands for, whether or not it is compiled.
    pub fn identify(&self, path: &Path) -> Option<DocPath> {
        let path = path.to_str()?.trim_matches('/');
        let Some(rest) = path.strip_prefix("sources/") else {
            return Some(DocPath::new(path)).filter(|path| path.source() == "inbox");
        };
        let catalog = &self.engine.snapshot().catalog;
        let mut names = rest.split('/');
        let root = DocPath::new(names.next()?);
        Some(names.fold(root, |folder, name| {
            catalog.shown_as(&folder, name).map_or_else(|| folder.join(name), |(path, _)| path)
        }))
    }
}

fn in_source(snapshot: &Snapshot, folder: &DocPath, name: &str) -> Option<Node> {
    let (document, shown) = snapshot.catalog.shown_as(folder, name)?;
    Some(match shown {
        Shown::Folder(path) => Node::Folder(Folder::Source(path)),
        Shown::Document(version) => Node::Page(Page::source(
            document,
            version,
            snapshot.catalog.discretion.clone(),
            snapshot.index.entry(version.event)?.size,
        )),
    })
}

/// Through a mount the reader gets only `EIO`, so the cause goes to the log as well.
fn failure(error: anyhow::Error) -> io::Error {
    log(&error);
    io::Error::other(format!("{error:#}"))
}
