//! The calls that need the tree or the daemon itself. Every other call is an operation, and is in `ops/`.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::state::{Daemon, MountMode};
use crate::{
    model::{CurrentProject, Match},
    store::Access,
    tree::{QueryPath, ResultFile, Tree},
};

pub(crate) trait DaemonCall {
    type Reply;

    /// It runs in the daemon, on a thread that may block. `tree` is what the caller is to see.
    fn answer(self, daemon: &Arc<Daemon>, tree: &Tree) -> Result<Self::Reply>;
}

/// The bytes of a file. They are sent as they are, and not as JSON.
pub(crate) struct Bytes(pub Vec<u8>);

/// Gives one file of `query/<text>/`, for any text.
#[derive(Serialize, Deserialize)]
pub(crate) struct Search {
    pub text: String,
    pub file: ResultFile,
    pub explain: bool,
    /// The project to prefer.
    pub here: Option<CurrentProject>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SearchPage {
    pub quality: Match,
    pub text: String,
}

impl DaemonCall for Search {
    type Reply = SearchPage;

    fn answer(self, _: &Arc<Daemon>, tree: &Tree) -> Result<SearchPage> {
        tree.engine().ingest.catch_up_with_watcher();
        let here = self.here.map(|here| tree.engine().store.projects.name_of(&here.folder));
        let (quality, text) =
            self.file.render(tree.engine(), &QueryPath::of(&self.text), self.explain, here.as_deref())?;
        Ok(SearchPage { quality, text })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Read {
    pub path: PathBuf,
}

impl DaemonCall for Read {
    type Reply = Bytes;

    fn answer(self, _: &Arc<Daemon>, tree: &Tree) -> Result<Bytes> {
        Ok(Bytes(tree.read_path(&self.path)?))
    }
}

/// Gives the names in a folder, in order, with `/` after those of folders.
#[derive(Serialize, Deserialize)]
pub(crate) struct List {
    pub path: PathBuf,
}

impl DaemonCall for List {
    type Reply = Vec<String>;

    fn answer(self, _: &Arc<Daemon>, tree: &Tree) -> Result<Vec<String>> {
        Ok(tree.list_path(&self.path)?)
    }
}

/// Like [`Read`], for a client that is to see nothing unmasked.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadMasked {
    pub path: String,
}

impl DaemonCall for ReadMasked {
    type Reply = Bytes;

    fn answer(self, _: &Arc<Daemon>, tree: &Tree) -> Result<Bytes> {
        tree.read_masked(&self.path).map(Bytes)
    }
}

/// Like [`List`], for a client that is to see nothing unmasked.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListMasked {
    pub path: String,
}

impl DaemonCall for ListMasked {
    type Reply = Vec<String>;

    fn answer(self, _: &Arc<Daemon>, tree: &Tree) -> Result<Vec<String>> {
        tree.list_masked(&self.path)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Mount {
    pub point: PathBuf,
    pub read_only: bool,
}

impl DaemonCall for Mount {
    type Reply = ();

    fn answer(self, daemon: &Arc<Daemon>, tree: &Tree) -> Result<()> {
        let access = tree.engine().scope.as_ref().map(|scope| scope.access.clone());
        daemon.mount(&self.point, MountMode { read_only: self.read_only, access })
    }
}

/// Gives the folders that this store is mounted on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mounts {}

impl DaemonCall for Mounts {
    type Reply = Vec<PathBuf>;

    fn answer(self, daemon: &Arc<Daemon>, _: &Tree) -> Result<Vec<PathBuf>> {
        Ok(daemon.mounts().into_keys().collect())
    }
}

/// Tells who is being served by this daemon, and what each sees.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListViewers {}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Viewers {
    pub mounts: BTreeMap<PathBuf, MountMode>,
    /// The scopes that are mounted or have had a call lately.
    pub in_use: Vec<Access>,
}

impl DaemonCall for ListViewers {
    type Reply = Viewers;

    fn answer(self, daemon: &Arc<Daemon>, _: &Tree) -> Result<Viewers> {
        Ok(Viewers { mounts: daemon.mounts(), in_use: daemon.scoped_trees.in_use() })
    }
}

/// Its route and its body must never change, so that a new release can stop the daemon of an old one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stop {}

impl DaemonCall for Stop {
    type Reply = ();

    fn answer(self, daemon: &Arc<Daemon>, _: &Tree) -> Result<()> {
        daemon.stop.notify_one();
        Ok(())
    }
}
