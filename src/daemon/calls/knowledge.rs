//! The calls about compiled knowledge.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Bytes, Call, Daemon, below_root};
use crate::{
    engine::{Engine, Ruling},
    pages::graph,
    store::sql,
};

impl Daemon {
    /// The engine, once every change made so far is compiled.
    pub(super) fn knowing(&self) -> &Engine {
        self.engine().look_for_changes();
        self.engine().await_knowledge();
        self.engine()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub alias: String,
    pub remove: bool,
}

impl Call for Alias {
    const NAME: &str = "alias";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        daemon.knowing().alias(&self.name, &self.alias, self.remove)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Resolve {
    pub id: String,
    pub ruling: Ruling,
}

impl Call for Resolve {
    const NAME: &str = "resolve";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        // The path of a conflict's page will do for its id.
        let id = self.id.rsplit('/').next().unwrap_or_default();
        daemon.knowing().resolve(id.trim_end_matches(".md"), &self.ruling)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Sql {
    pub statement: String,
}

impl Call for Sql {
    const NAME: &str = "sql";
    type Reply = sql::Rows;

    fn run(self, daemon: &Arc<Daemon>) -> Result<sql::Rows> {
        sql::select(&daemon.knowing().edition().knowledge, &self.statement)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Graph {
    pub format: graph::Format,
}

impl Call for Graph {
    const NAME: &str = "graph";
    type Reply = Bytes;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        Ok(Bytes(graph::graph(&daemon.knowing().edition().knowledge, self.format).into()))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Why {
    pub path: PathBuf,
}

impl Call for Why {
    const NAME: &str = "why";
    type Reply = Vec<String>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        daemon.knowing().why(&below_root(&self.path)?.to_string_lossy())
    }
}

/// Fails if a page differs from that of a clean build. Gives how many were compared.
#[derive(Serialize, Deserialize)]
pub struct Verify {}

impl Call for Verify {
    const NAME: &str = "verify";
    type Reply = usize;

    fn run(self, daemon: &Arc<Daemon>) -> Result<usize> {
        daemon.knowing().verify()
    }
}
