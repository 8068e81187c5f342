//! Recognises a project's folder, even after it has been moved or cloned.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Hash, NameKey};

/// A sign keeps this many bytes of its hash.
const SIGN_BYTES: usize = 8;

/// The top folder of a project, as far as it can be seen from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProjectFolder {
    pub name: String,
    /// The name of the folder above it.
    pub parent: String,
    /// Hashes of its path, its inode and the address of its remote. Two folders with any of these in common are one
    /// project, so a clone or a move makes no new one.
    pub signs: BTreeSet<String>,
}

impl ProjectFolder {
    /// Whether the folder has this name, whatever its letter case.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        NameKey::of(name) == NameKey::of(&self.name)
    }

    pub(crate) fn add_sign(&mut self, kind: &str, value: &str) {
        self.signs.insert(format!("{kind}:{}", hex::encode(&Hash::of(value).0[..SIGN_BYTES])));
    }

    /// Adds the sign of a git remote. `git@host:a/b.git` and `https://me@host/a/b` are one address.
    pub(crate) fn add_remote(&mut self, address: &str) {
        let without_scheme = address.trim().split("://").last().unwrap_or_default();
        let without_user = without_scheme.rsplit('@').next().unwrap_or(without_scheme);
        let repository = without_user.trim_end_matches('/').trim_end_matches(".git");
        self.add_sign("remote", &repository.replace(':', "/").to_lowercase());
    }
}

/// The project that a caller's working folder would be. Nothing need be known of it yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CurrentProject {
    pub folder: ProjectFolder,
    pub is_repository: bool,
}

/// The name that a project shares with its namesakes: `api` for `api (globex)`.
pub(crate) fn folder_name_of(project: &str) -> &str {
    project.split(" (").next().unwrap_or(project)
}
