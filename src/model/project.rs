//! Where a project is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Hash;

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
        super::NameKey::of(name) == super::NameKey::of(&self.name)
    }

    pub(crate) fn add_sign(&mut self, kind: &str, value: &str) {
        self.signs.insert(format!("{kind}:{}", hex::encode(&Hash::of(value).0[..8])));
    }

    /// `git@host:a/b.git` and `https://me@host/a/b` are one address.
    pub(crate) fn add_remote(&mut self, address: &str) {
        let address = address.trim().split("://").last().unwrap_or_default();
        let address = address.rsplit('@').next().unwrap_or(address).trim_end_matches('/').trim_end_matches(".git");
        self.add_sign("remote", &address.replace(':', "/").to_lowercase());
    }
}
