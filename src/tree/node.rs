//! What a name in the tree can stand for.

use std::{ffi::OsString, fs, path::PathBuf};

use super::{page::Page, past::PastPath, query::QueryPath};
use crate::{
    model::DocPath,
    store::{Catalog, SourceEntry},
};

#[derive(Clone)]
pub(crate) enum Node {
    Folder(Folder),
    Page(Page),
    /// One of the user's own files or folders, by its path in the store.
    Real(PathBuf),
}

/// A generated folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Root,
    /// `sources/` itself.
    Sources,
    Source(DocPath),
    /// `query/` itself has the empty path.
    Query(QueryPath),
    Hits(QueryPath),
    /// A folder of compiled pages, by its path, which ends with `/`.
    Compiled(String),
    /// `at/` itself.
    At,
    Past(PastPath),
}

/// A name in a listing. Listing is cheaper than looking up, because it runs no query and renders no page.
pub(crate) struct Listed {
    pub name: OsString,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Folder,
    File,
    Other(fs::FileType),
}

impl Listed {
    pub(super) fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), kind }
    }

    /// A name that ends with `/` is a folder's.
    pub(super) fn parse(name: &str) -> Self {
        match name.strip_suffix('/') {
            Some(name) => Self::new(name, Kind::Folder),
            None => Self::new(name, Kind::File),
        }
    }

    /// What a folder under `sources/` holds.
    pub(super) fn sources_in(catalog: &Catalog, folder: &DocPath) -> Vec<Self> {
        let listed = |(name, entry): (String, SourceEntry)| match entry {
            SourceEntry::Folder(_) => Self::new(&name, Kind::Folder),
            SourceEntry::Document(_) => Self::new(&name, Kind::File),
        };
        catalog.entries_in(folder).into_iter().map(listed).collect()
    }
}
