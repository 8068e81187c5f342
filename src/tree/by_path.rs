//! Reads the tree by whole paths, for clients that have no mount.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};

use super::{Backing, Files, Folder, Kind, Node, Tree};
use crate::{
    engine::Snapshot,
    error::{Error, ErrorKind},
    model::DocPath,
    ops::below_root,
};

impl Tree {
    /// The bytes of a file, once every change that was made so far can be read.
    pub(crate) fn read_path(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let read = || match self.resolve(path)? {
            Node::Page(page) => self.read(&page, 0, u64::MAX),
            Node::Real(real) => Backing::Named(real).read(0, u64::MAX),
            Node::Folder(_) => Err(io::ErrorKind::IsADirectory.into()),
        };
        read().map_err(|error| unreadable(path, &error))
    }

    /// The names in a folder, in order, with `/` after those of folders. For a file it gives the path itself, as `ls` does.
    pub(crate) fn list_path(&self, path: &Path) -> Result<Vec<String>, Error> {
        let list = || {
            let entries = match self.resolve(path)? {
                Node::Folder(folder) => self.list(&folder)?,
                Node::Real(real) if fs::symlink_metadata(&real)?.is_dir() => Files::list(&real)?,
                _ => return Ok(vec![path.display().to_string()]),
            };
            let mut names = Vec::new();
            for entry in entries {
                let slash = if entry.kind == Kind::Folder { "/" } else { "" };
                names.push(format!("{}{slash}", entry.name.display()));
            }
            names.sort();
            Ok(names)
        };
        list().map_err(|error| unreadable(path, &error))
    }

    /// Like [`Self::read_path`], for a client that is to see nothing unmasked.
    pub(crate) fn read_masked(&self, path: &str) -> Result<Vec<u8>> {
        Ok(self.read_path(&self.masked_path(path)?)?)
    }

    /// Like [`Self::list_path`], for a client that is to see nothing unmasked.
    pub(crate) fn list_masked(&self, path: &str) -> Result<Vec<String>> {
        let path = self.masked_path(path)?;
        let mut names = self.list_path(&path)?;
        if path.as_os_str().is_empty() {
            names.retain(|name| has_masked_form(name));
        }
        Ok(names)
    }

    /// A path in the inbox leads to the masked copy under `sources/`. A path with no masked form is refused.
    fn masked_path(&self, path: &str) -> Result<PathBuf> {
        let path = if path == "/" { PathBuf::new() } else { below_root(Path::new(path))? };
        let top = path.iter().next().unwrap_or_default().to_string_lossy();
        ensure!(
            has_masked_form(&top),
            Error::invalid(format!("{top} is not masked, and so is not served"), "read it through a mount")
        );
        if top != "inbox" {
            return Ok(path);
        }
        self.engine.ingest.catch_up_with_watcher();
        self.engine.barrier();
        let Snapshot { catalog, own_part, .. } = &*self.engine.snapshot();
        let document = catalog.document_at(&path).context("the path is not in the inbox")?;
        // To a scoped writer the inbox is its own part, and only then what else of it is in the scope.
        let own = own_part.as_ref().map(|part| part.join(document.relative()));
        let exists = |own: &DocPath| catalog.file(own).is_some() || catalog.within(own).next().is_some();
        Ok(catalog.mount_path(&own.filter(exists).unwrap_or(document)).into())
    }

    /// Walks a path from the root. It follows no symbolic link and no `..`, so it can't leave the tree.
    fn resolve(&self, path: &Path) -> io::Result<Node> {
        self.engine.ingest.catch_up_with_watcher();
        // A query passes the barrier by itself.
        if !path.iter().take(2).any(|name| name == "query") {
            self.engine.barrier();
        }
        let mut node = Node::Folder(Folder::Root);
        for part in path.components() {
            let name = match part {
                Component::Normal(name) => name,
                Component::RootDir | Component::CurDir => continue,
                _ => return Err(io::Error::new(io::ErrorKind::InvalidInput, "`..` is not allowed")),
            };
            node = match node {
                Node::Folder(folder) => self.lookup(&folder, name)?,
                Node::Real(real) if fs::symlink_metadata(&real)?.is_dir() => Node::Real(real.join(name)),
                _ => return Err(io::ErrorKind::NotADirectory.into()),
            };
        }
        Ok(node)
    }
}

/// Whether a name at the root is masked, or has a masked copy.
fn has_masked_form(name: &str) -> bool {
    !name.starts_with('.') && name.trim_end_matches('/') != "scratch"
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let path = path.display();
    if let Some(own) = cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        return Error::new(own.kind, format!("{path}: {own}"), &own.hint);
    }
    let hint = "paths start at the root of the tree, which `skc ls` lists";
    match cause.kind() {
        io::ErrorKind::NotFound => Error::new(ErrorKind::NotFound, format!("{path}: no such file or folder"), hint),
        _ => Error::invalid(format!("{path}: {cause}"), hint),
    }
}
