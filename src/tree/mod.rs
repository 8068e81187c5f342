//! The filesystem without a kernel: it turns paths into bytes. The mount and the daemon's calls both read through it.

mod by_path;
mod files;
mod node;
mod page;
mod past;
mod query;
mod writable;

use std::{
    ffi::OsStr,
    io::{self, ErrorKind},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    sync::Arc,
    time::SystemTime,
};

use self::page::PageVersions;
use crate::{
    engine::{CachedPage, Engine, Snapshot},
    error::Error,
    formats,
    model::DocPath,
    ops::{self, gaps::Gaps, status},
    pages,
    store::SourceEntry,
};

pub(crate) use self::{
    files::{Attributes, Backing, Files, Time},
    node::{Folder, Kind, Listed, Node},
    page::Page,
    query::{QueryPath, ResultFile},
    writable::Writable,
};

/// The names at the root, beside those in the table of pages. A folder's name ends with `/`.
const ROOT: [&str; 9] =
    ["at/", "README.md", "gaps.md", "status.md", "status.json", "inbox/", "scratch/", "query/", "sources/"];

pub(crate) struct Tree {
    engine: Arc<Engine>,
    versions: PageVersions,
    pub files: Files,
}

/// All the names that skc puts at the root, with `/` after those of folders.
pub(crate) fn root_names() -> impl Iterator<Item = &'static str> {
    ROOT.into_iter().chain(pages::root_names())
}

impl Tree {
    pub(crate) fn new(engine: Arc<Engine>) -> Self {
        Self { versions: PageVersions::default(), files: Files::new(&engine), engine }
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Whether reading `folder`, or `name` in it, may wait for a query or for the compiler.
    pub(crate) fn may_wait(&self, folder: &Folder, name: Option<&OsStr>) -> bool {
        match (folder, name) {
            (Folder::Query(path), Some(name)) => path.result_file(name).is_some(),
            (Folder::Hits(_) | Folder::Past(_), _) => true,
            (Folder::Root, Some(name)) if name == "gaps.md" => true,
            (Folder::Root, Some(name)) => {
                pages::root_names().any(|page| name == page) && self.engine.compiler.is_busy()
            }
            (Folder::Compiled(_), _) => self.engine.compiler.is_busy(),
            _ => false,
        }
    }

    /// Where a name at the root is kept, if it is one that the user may create.
    pub(crate) fn dot_name(&self, name: &OsStr) -> Option<PathBuf> {
        name.as_bytes().starts_with(b".").then(|| Writable::DotNames.folder(&self.engine).join(name))
    }

    /// A [`Node::Real`] says where the file would be. It may not exist.
    pub(crate) fn lookup(&self, folder: &Folder, name: &OsStr) -> io::Result<Node> {
        let found = match (folder, name.to_str()) {
            (Folder::Root, _) if let Some(path) = self.dot_name(name) => Some(Node::Real(path)),
            (Folder::Query(path), _) => query::lookup(self, path, name)?,
            // Every other name that skc generates is UTF-8.
            (_, None) => None,
            (Folder::Root, Some(name)) => self.in_root(name)?,
            (Folder::Compiled(folder), Some(name)) => self.in_compiled(folder, name)?,
            (Folder::Sources, Some(name)) => source_named(&self.engine.snapshot(), name),
            (Folder::Source(path), Some(name)) => self.in_source(path, name)?,
            (Folder::Hits(path), Some(name)) => query::hit(self, path, name)?,
            (Folder::At, Some(name)) => past::enter(self, name),
            (Folder::Past(path), Some(name)) => past::lookup(self, path, name)?,
        };
        found.ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn in_root(&self, name: &str) -> io::Result<Option<Node>> {
        let generated = |text| Node::Page(self.versions.generated(name, text));
        Ok(Some(match name {
            "README.md" => Node::Page(Page::built_in(pages::README)),
            "status.md" => generated(pages::status::page(&status::now(&self.engine))),
            "status.json" => generated(pages::json(&status::now(&self.engine))),
            "gaps.md" => {
                let (text, modified) = ops::run(&self.engine, Gaps).map_err(failure)?;
                Node::Page(Page::of(text, modified))
            }
            "inbox" => Node::Real(Writable::Inbox.made(&self.engine)?),
            "scratch" => Node::Real(Writable::Scratch.made(&self.engine)?),
            "query" => Node::Folder(Folder::Query(QueryPath::default())),
            "at" => Node::Folder(Folder::At),
            "sources" => Node::Folder(Folder::Sources),
            _ => match pages::root_names().find(|own| own.trim_end_matches('/') == name) {
                Some(folder) if folder.ends_with('/') => Node::Folder(Folder::Compiled(folder.into())),
                Some(_) => return self.in_compiled("", name),
                None => return Ok(None),
            },
        }))
    }

    fn in_source(&self, folder: &DocPath, name: &str) -> io::Result<Option<Node>> {
        let snapshot = self.engine.snapshot();
        let Snapshot { catalog, index, .. } = &*snapshot;
        let (document, version) = match catalog.entry_named(folder, name) {
            None => return Ok(None),
            Some((_, SourceEntry::Folder(path))) => return Ok(Some(Node::Folder(Folder::Source(path)))),
            Some((document, SourceEntry::Document(version))) => (document, version),
        };
        let size = match index.entry(version.event) {
            Some(entry) => entry.size,
            // After an upgrade the index takes a while to reach every document.
            None => {
                let content = self.engine.store.ledger.content(catalog, &document, &version).map_err(failure)?;
                formats::render(content).len() as u64
            }
        };
        Ok(Some(Node::Page(Page::source(document, version, catalog.visibility.clone(), size))))
    }

    fn in_compiled(&self, folder: &str, name: &str) -> io::Result<Option<Node>> {
        if let Some(page) = self.compiled(&format!("{folder}{name}"))? {
            return Ok(Some(Node::Page(Page::compiled(page))));
        }
        let inner = format!("{folder}{name}/");
        Ok(self.compiled(&inner)?.map(|_| Node::Folder(Folder::Compiled(inner))))
    }

    fn compiled(&self, path: &str) -> io::Result<Option<Arc<CachedPage>>> {
        self.engine.compiler.wait_for_writes();
        self.engine.pages.page(path).map_err(failure)
    }

    pub(crate) fn list(&self, folder: &Folder) -> io::Result<Vec<Listed>> {
        let snapshot = self.engine.snapshot();
        Ok(match folder {
            Folder::Root => {
                let dot_names = Files::list(&Writable::DotNames.made(&self.engine)?)?;
                root_names().map(Listed::parse).chain(dot_names).collect()
            }
            Folder::Compiled(path) => match self.compiled(path)? {
                Some(listing) => listing.text.lines().map(Listed::parse).collect(),
                None => Vec::new(),
            },
            Folder::Sources => {
                let roots =
                    snapshot.listed_sources().map(|source| source.name.root()).chain(snapshot.catalog.devices());
                roots.map(|root| Listed::new(root.as_str(), Kind::Folder)).collect()
            }
            Folder::Source(path) => Listed::sources_in(&snapshot.catalog, path),
            Folder::Query(path) => path.listing(),
            Folder::Hits(path) => query::list_hits(self, path)?,
            Folder::At => Vec::new(),
            Folder::Past(path) => past::list(self, path)?,
        })
    }

    pub(crate) fn modified(&self, folder: &Folder) -> SystemTime {
        match folder {
            Folder::Source(path) => self.engine.snapshot().folder_time(Some(path)),
            Folder::Compiled(path) if let Ok(Some(listing)) = self.engine.pages.page(path) => listing.modified,
            _ => self.engine.snapshot().folder_time(None),
        }
    }

    /// Up to `length` bytes from `offset`.
    pub(crate) fn read(&self, page: &Page, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let end = offset.saturating_add(length).min(page.size);
        let text = self.versions.text(page, &self.engine.store.ledger, end < page.size).map_err(failure)?;
        Ok(text.as_bytes().get(offset as usize..end as usize).unwrap_or_default().to_vec())
    }
}

fn source_named(snapshot: &Snapshot, name: &str) -> Option<Node> {
    let root = DocPath::new(name);
    let exists = snapshot.source(name).is_some() || snapshot.catalog.devices().any(|device| device == root);
    exists.then_some(Node::Folder(Folder::Source(root)))
}

/// Through a mount the reader gets only an errno, so the cause goes to the log as well.
fn failure(cause: anyhow::Error) -> io::Error {
    tracing::error!("{cause:#}");
    io::Error::other(Error::from(&cause))
}
