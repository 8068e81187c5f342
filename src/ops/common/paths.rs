//! Paths as users give them.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{engine::Snapshot, error::Error, model::DocPath};

/// A path from the command line. It is a path of the disk if a source holds that, and otherwise a path of the tree.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct UserPath {
    pub on_disk: Option<PathBuf>,
    pub in_tree: PathBuf,
}

impl UserPath {
    /// The document or folder that it stands for, whether or not that is compiled.
    pub(crate) fn document(&self, snapshot: &Snapshot) -> Option<DocPath> {
        let on_disk = self.on_disk.as_ref().and_then(|path| snapshot.locate(path));
        on_disk.or_else(|| snapshot.catalog.document_at(&below_root(&self.in_tree).ok()?))
    }

    /// Like [`Self::document`], but `Vault/a.md` will do too, because that is how `skc log` names it.
    pub(crate) fn logged_document(&self, snapshot: &Snapshot) -> Option<DocPath> {
        self.document(snapshot).or_else(|| {
            let under_sources = Path::new("sources").join(below_root(&self.in_tree).ok()?);
            snapshot.catalog.document_at(&under_sources)
        })
    }

    /// Like [`Self::logged_document`], but a single name is an entity's, even if a source has that name too.
    pub(crate) fn document_to_forget(&self, snapshot: &Snapshot) -> Option<DocPath> {
        let is_single_name = self.in_tree.iter().count() <= 1;
        let is_page = self.in_tree.starts_with("wiki") || self.in_tree.starts_with("facts");
        if is_single_name || is_page { self.document(snapshot) } else { self.logged_document(snapshot) }
    }
}

/// The path without any `.`. It fails if the path could lead out of the tree.
pub(crate) fn below_root(path: &Path) -> Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    ensure!(
        parts.clone().all(|part| matches!(part, Component::Normal(_))),
        Error::invalid(format!("{} is outside the tree", path.display()), "give a path such as inbox/notes.md")
    );
    Ok(parts.collect())
}

/// A path in `inbox/` or `scratch/`. `a.md` stands for `inbox/a.md`.
pub(crate) fn within_inbox(path: &Path) -> Result<PathBuf> {
    let path = below_root(path)?;
    let has_folder = path.starts_with("inbox") || path.starts_with("scratch");
    Ok(if has_folder { path } else { Path::new("inbox").join(path) })
}
