//! The calls that need the tree or the daemon itself. Every other call is an operation, and is in `ops/`.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::state::{Daemon, is_mounted};
use crate::{
    model::{CurrentProject, Match},
    tree::{QueryPath, ResultFile},
};

pub(crate) trait DaemonCall {
    type Reply;

    /// It runs in the daemon, on a thread that may block.
    fn answer(self, daemon: &Arc<Daemon>) -> Result<Self::Reply>;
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

    fn answer(self, daemon: &Arc<Daemon>) -> Result<SearchPage> {
        daemon.engine().ingest.catch_up_with_watcher();
        let here = self.here.map(|here| daemon.engine().store.projects.name_of(&here.folder));
        let (quality, text) =
            self.file.render(daemon.engine(), &QueryPath::of(&self.text), self.explain, here.as_deref())?;
        Ok(SearchPage { quality, text })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Read {
    pub path: PathBuf,
}

impl DaemonCall for Read {
    type Reply = Bytes;

    fn answer(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        Ok(Bytes(daemon.tree.read_path(&self.path)?))
    }
}

/// Gives the names in a folder, in order, with `/` after those of folders.
#[derive(Serialize, Deserialize)]
pub(crate) struct List {
    pub path: PathBuf,
}

impl DaemonCall for List {
    type Reply = Vec<String>;

    fn answer(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        Ok(daemon.tree.list_path(&self.path)?)
    }
}

/// Like [`Read`], for a client that is to see nothing unmasked.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadMasked {
    pub path: String,
}

impl DaemonCall for ReadMasked {
    type Reply = Bytes;

    fn answer(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        daemon.tree.read_masked(&self.path).map(Bytes)
    }
}

/// Like [`List`], for a client that is to see nothing unmasked.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListMasked {
    pub path: String,
}

impl DaemonCall for ListMasked {
    type Reply = Vec<String>;

    fn answer(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        daemon.tree.list_masked(&self.path)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Mount {
    pub point: PathBuf,
    pub read_only: bool,
}

impl DaemonCall for Mount {
    type Reply = ();

    fn answer(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.mount(&self.point, self.read_only)
    }
}

/// Gives the folders that this store is mounted on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mounts {}

impl DaemonCall for Mounts {
    type Reply = Vec<PathBuf>;

    fn answer(self, daemon: &Arc<Daemon>) -> Result<Vec<PathBuf>> {
        Ok(daemon.mount_points().into_iter().filter(|point| is_mounted(point)).collect())
    }
}

/// Its route and its body must never change, so that a new release can stop the daemon of an old one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stop {}

impl DaemonCall for Stop {
    type Reply = ();

    fn answer(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.stop.notify_one();
        Ok(())
    }
}
