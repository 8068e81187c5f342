//! Makes sure that a scope is what the user meant, before anyone is given it.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Engine, Snapshot},
    error::Error,
    model::{DocPath, Metadata},
    store::{Config, DocumentFilter, Scope},
};

/// Fails if the scope has a name that `config.toml` does not have, or a filter that names nothing.
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckScope {
    pub scope: Scope,
}

impl Operation for CheckScope {
    type Reply = ();

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { store, snapshots, .. }: &Engine) -> Result<()> {
        let unknown = || {
            let hint =
                "name it under [scopes] in config.toml; a project is given as project:NAME, and a source as in:NAME";
            Error::invalid(format!("{} is not in config.toml", self.scope), hint)
        };
        let definition = Config::load(&store.layout)?.definition_of(&self.scope).ok_or_else(unknown)?;
        let snapshot = snapshots.latest();
        for (key, value) in definition.filter.parts() {
            let mut single = DocumentFilter::default();
            single.add(key, value);
            let hint = match key {
                _ if snapshot.backlog > 0 => "some files are yet to be read; `skc wait --keywords` waits for them",
                _ if value.contains(',') => "give each value a filter of its own, as in project:acme project:harbor",
                "in" => "give the name of a source, which `skc sources` lists, or a folder in it that has a document",
                "project" => "`skc ls projects` lists the projects",
                _ => "give a tag that some document has",
            };
            ensure!(names_something(&single, &snapshot), Error::invalid(format!("{single} names nothing"), hint));
        }
        Ok(())
    }
}

/// A source counts even while it is empty, and so does its project.
fn names_something(filter: &DocumentFilter, snapshot: &Snapshot) -> bool {
    let admits_source = |root: DocPath| {
        let mut metadata = Metadata::default();
        snapshot.catalog.complete(&root, &mut metadata);
        filter.admits(&root, &metadata)
    };
    snapshot.sources().map(|source| source.name.root()).any(admits_source)
        || snapshot.index.entries_within(filter).next().is_some()
}
