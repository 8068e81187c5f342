//! The calls that agents make, directly or through MCP and HTTP.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Bytes, Call, Daemon, List, Read, below_root};
use crate::{
    engine,
    model::{Advice, ProjectFolder},
};

/// A project's brief, or `MEMORY.md` where nothing is known of it.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub project: Option<String>,
    /// The project of the caller's working folder.
    pub here: Option<ProjectFolder>,
}

impl Call for Brief {
    const NAME: &str = "brief";
    type Reply = Bytes;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        Ok(Bytes(daemon.knowing().brief(self.project.as_deref(), self.here.as_ref())?.into()))
    }
}

/// Says who the user is, or with no `names` only asks.
#[derive(Serialize, Deserialize)]
pub struct Me {
    pub names: Option<Vec<String>>,
}

impl Call for Me {
    const NAME: &str = "me";
    type Reply = engine::Me;

    fn run(self, daemon: &Arc<Daemon>) -> Result<engine::Me> {
        self.names.map_or_else(|| Ok(daemon.engine().me()), |names| daemon.knowing().set_me(&names))
    }
}

/// Reads a file or lists a folder for a client that is to see nothing unmasked: the inbox is given as `sources/` shows it.
#[derive(Serialize, Deserialize)]
pub struct Masked {
    pub path: String,
    pub list: bool,
}

impl Call for Masked {
    const NAME: &str = "masked";
    type Reply = Bytes;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        let path = if self.path == "/" { PathBuf::new() } else { below_root(Path::new(&self.path))? };
        let is_shared = |name: &str| !name.starts_with('.') && name.trim_end_matches('/') != "scratch";
        let top = path.iter().next().unwrap_or_default().to_string_lossy();
        ensure!(
            is_shared(&top),
            Advice::new(format!("{top} is not masked, and so is not served"), "read it through a mount")
        );
        let path = match daemon.tree.identify(&path).filter(|_| top == "inbox") {
            Some(document) => {
                daemon.refresh();
                daemon.engine().snapshot().catalog.shown_path(&document).into()
            }
            None => path,
        };
        if !self.list {
            return Read { path }.run(daemon);
        }
        let is_root = path.as_os_str().is_empty();
        let names = List { path }.run(daemon)?.into_iter().filter(|name| !is_root || is_shared(name));
        Ok(Bytes(names.map(|name| name + "\n").collect::<String>().into()))
    }
}

/// Gives the path of the new note.
#[derive(Serialize, Deserialize)]
pub struct Remember {
    pub text: String,
    pub author: String,
    pub project: Option<String>,
    /// The project of the caller's working folder.
    pub here: Option<ProjectFolder>,
}

impl Call for Remember {
    const NAME: &str = "remember";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        let project = self.project.map(|name| daemon.engine().claim_project(&name, self.here.as_ref()));
        Ok(daemon.engine().remember(&self.text, &self.author, project.as_deref())?.to_string())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Pin {
    pub target: String,
    pub pinned: bool,
}

impl Call for Pin {
    const NAME: &str = "pin";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        daemon.knowing().pin(&self.target, daemon.tree.identify(Path::new(&self.target)), self.pinned)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Feedback {
    pub target: String,
    pub useful: bool,
}

impl Call for Feedback {
    const NAME: &str = "feedback";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        daemon.knowing().feedback(&self.target, daemon.tree.identify(Path::new(&self.target)), self.useful)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Patterns {
    pub when: String,
}

impl Call for Patterns {
    const NAME: &str = "patterns";
    type Reply = Bytes;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        daemon.refresh();
        Ok(Bytes(daemon.engine().patterns(&self.when)?.into()))
    }
}
