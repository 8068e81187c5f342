//! Gives each project a name of its own.
//!
//! A project goes by the name of its folder. When another repository has that name already, it gains the name of the
//! folder above it: `api` and `api (globex)`. `projects.json` records which project has which name, so no name changes
//! later.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::PathBuf,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::{Layout, replace_file};
use crate::model::{Hash, NameKey, ProjectFolder, folder_name_of};

pub(crate) struct Projects {
    path: PathBuf,
    names: Mutex<Names>,
}

/// For each name that is taken, the hashes that identify its project. See [`ProjectFolder::signs`].
type Names = BTreeMap<String, BTreeSet<String>>;

impl Projects {
    pub(crate) fn open(layout: &Layout) -> Result<Self> {
        let path = layout.projects();
        let names = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeMap::new(),
            bytes => serde_json::from_slice(&bytes?).with_context(|| format!("reading {}", path.display()))?,
        };
        Ok(Self { path, names: Mutex::new(names) })
    }

    /// The name that the project has, or would be given. Nothing is recorded.
    pub(crate) fn name_of(&self, folder: &ProjectFolder) -> String {
        choose_name(&self.names.lock(), folder)
    }

    /// The name of the project, which is its own from now on.
    pub(crate) fn claim(&self, folder: &ProjectFolder) -> String {
        let mut names = self.names.lock();
        let name = choose_name(&names, folder);
        let signs = names.entry(name.clone()).or_default();
        if !folder.signs.is_subset(signs) {
            signs.extend(folder.signs.iter().cloned());
            self.save(&names);
        }
        name
    }

    /// Drops the names that are purged.
    pub(crate) fn remove(&self, is_purged: impl Fn(&str) -> bool) {
        let mut names = self.names.lock();
        if names.extract_if(.., |name, _| is_purged(name)).count() > 0 {
            self.save(&names);
        }
    }

    fn save(&self, names: &Names) {
        let saved = serde_json::to_vec_pretty(names)
            .map_err(io::Error::from)
            .and_then(|bytes| replace_file(&self.path, &bytes));
        if let Err(error) = saved {
            tracing::warn!("saving the names of projects: {error}");
        }
    }
}

fn choose_name(names: &Names, folder: &ProjectFolder) -> String {
    let is_namesake = |name: &str| NameKey::of(folder_name_of(name)) == NameKey::of(&folder.name);
    let is_same_project = |signs: &BTreeSet<String>| !signs.is_disjoint(&folder.signs);
    let known =
        names.iter().find(|(name, signs)| is_same_project(signs) && (is_namesake(name) || **name == folder.name));
    if let Some((name, _)) = known {
        return name.clone();
    }

    let ProjectFolder { name, parent, signs } = folder;
    for wanted in [name.clone(), format!("{name} ({parent})")] {
        if names.keys().all(|taken| NameKey::of(taken) != NameKey::of(&wanted)) {
            return wanted;
        }
    }
    let hash = Hash::of(signs.iter().cloned().collect::<String>()).short();
    format!("{name} ({parent} {hash})")
}
