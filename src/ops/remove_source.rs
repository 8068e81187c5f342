//! Stops following a source. The user's files are not touched.

use std::fs;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::checks,
    operation::{Operation, WaitsFor},
};
use crate::{engine::Engine, error::Error, model::SourceName, store::Change};

#[derive(Serialize, Deserialize)]
pub(crate) struct RemoveSource {
    pub name: SourceName,
}

impl Operation for RemoveSource {
    type Reply = ();

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { snapshots, ingest, .. }: &Engine) -> Result<()> {
        let _exclusive = ingest.exclusive();
        let snapshot = snapshots.latest();
        let source = checks::existing_source(&self.name, &snapshot)?;
        ensure!(
            !self.name.is_built_in(),
            Error::invalid(
                format!("the {} can't be removed", self.name),
                format!("delete the files in {} instead", source.root.display())
            )
        );
        ingest.record(vec![Change::Unfollow(self.name)])?;
        // The folder of a web page is skc's own copy.
        if source.url.is_some() {
            fs::remove_dir_all(&source.root)?;
        }
        Ok(())
    }
}
