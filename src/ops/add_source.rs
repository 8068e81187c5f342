//! Follows a folder or a file. Asking again for what is followed changes only its trust, if that is stated.

use std::{
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::{checks, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::Error,
    model::{Source, SourceName, Trust},
    platform,
    sources::{EXPORT_MANIFEST, git},
    store::{Catalog, Change, Layout},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct AddSource {
    /// It is absolute, and has no symbolic link in it.
    pub path: PathBuf,
    pub name: Option<SourceName>,
    pub trust: Trust,
}

impl Operation for AddSource {
    type Reply = SourceName;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, snapshots, ingest, compiler, user, .. }: &Engine) -> Result<SourceName> {
        let _exclusive = ingest.exclusive();
        refuse_own_folders(&self.path, &store.layout)?;
        let snapshot = snapshots.latest();

        if let Some(source) = self.followed_already(&snapshot.catalog)? {
            if self.trust != Trust::Unstated && self.trust != source.trust() {
                ingest.record(vec![Change::Follow(source.clone().with_trust(self.trust))])?;
            }
            recording::ask_git_again(ingest, compiler, user, &snapshots.latest(), |path| {
                path.source() == source.name.as_str()
            })?;
            ingest.rescan(source.root.clone());
            return Ok(source.name.clone());
        }

        let mut source = new_source(&self.path, self.name)?.with_trust(self.trust);
        checks::is_free_source_name(&source.name, &snapshot)?;
        if let Some(repository) = git::repository_at(&source.root) {
            // A vault that is kept in git is about everything, and is no project.
            if !git::is_in_a_vault(&source.root) {
                source.project = Some(store.projects.claim(&repository));
            }
            source.repository = Some(repository.name);
        }
        let name = source.name.clone();
        ingest.record(vec![Change::Follow(source)])?;
        Ok(name)
    }
}

impl AddSource {
    /// The source that is this very one. It fails if another source overlaps it.
    fn followed_already<'c>(&self, catalog: &'c Catalog) -> Result<Option<&'c Source>> {
        let overlaps =
            |other: &&Source| self.path.starts_with(other.location()) || other.location().starts_with(&self.path);
        let Some(other) = catalog.sources.values().find(overlaps) else { return Ok(None) };
        ensure!(
            other.location() == self.path && self.name.as_ref().is_none_or(|name| *name == other.name),
            Error::invalid(
                format!("{} overlaps the source {} ({})", self.path.display(), other.name, other.location().display()),
                format!("a file can be in one source only; `skc remove {:?}` drops that one", other.name.as_str()),
            )
        );
        Ok(Some(other))
    }
}

fn refuse_own_folders(path: &Path, layout: &Layout) -> Result<()> {
    let is_in_mount = platform::skc_mounts().iter().any(|mount| path.starts_with(mount));
    let is_in_export = path.ancestors().any(|folder| folder.join(EXPORT_MANIFEST).exists());
    ensure!(
        !path.starts_with(layout.root()) && !is_in_mount && !is_in_export,
        Error::invalid(
            format!("{} is skc's own, and skc does not read itself", path.display()),
            "inbox/ is compiled already; add a folder outside the mount and the store"
        )
    );
    Ok(())
}

fn new_source(path: &Path, name: Option<SourceName>) -> Result<Source> {
    let unreadable = |why: String| {
        Error::invalid(
            format!("{} can't be followed: {why}", path.display()),
            "give a folder or a file that you can read",
        )
    };
    let as_text = |name: Option<&OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
    let metadata = fs::metadata(path).map_err(|error| unreadable(error.to_string()))?;
    let (root, only, own_name) = if metadata.is_dir() {
        fs::read_dir(path).map_err(|error| unreadable(error.to_string()))?;
        (path, None, as_text(path.file_name()))
    } else {
        ensure!(metadata.is_file(), unreadable("it is not a regular file".into()));
        (path.parent().unwrap_or(path), Some(as_text(path.file_name())), as_text(path.file_stem()))
    };
    let name = match name {
        Some(name) => name,
        None => own_name.trim_start_matches(['.', '@']).to_owned().try_into()?,
    };
    Ok(Source { only, device: metadata.dev(), ..Source::new(name, root.to_owned()) })
}
