//! Lists what a scope holds. It is run on the scope's own engine, so it shows what that serves.

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::engine::{Engine, SharedRule};

#[derive(Serialize, Deserialize)]
pub(crate) struct PreviewScope {}

#[derive(Serialize, Deserialize)]
pub(crate) struct ScopePreview {
    /// The path of each document in the mount.
    pub documents: Vec<String>,
    pub rules: Vec<SharedRule>,
}

impl Operation for PreviewScope {
    type Reply = ScopePreview;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { snapshots, scope, .. }: &Engine) -> Result<ScopePreview> {
        let rules = scope.as_ref().context("no scope was given")?.shared_rules();
        let catalog = &snapshots.latest().catalog;
        let documents = catalog.documents().map(|(path, _)| catalog.mount_path(path)).collect();
        Ok(ScopePreview { documents, rules })
    }
}
