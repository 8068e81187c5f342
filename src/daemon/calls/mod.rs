//! The API. Each call is `POST /v1/<name>` with its fields as JSON.

mod history;
mod knowledge;
mod web;
mod working;

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use self::history::{Events, Forget, Log, Place, Revert, Share, Sync};
pub use self::knowledge::{Alias, Graph, Resolve, Sql, Verify, Why};
pub use self::web::{AddPage, QueuedLinks};
pub use self::working::{Brief, Feedback, Masked, Me, Patterns, Pin, Remember};
use super::Daemon;
use crate::{
    engine,
    model::{self, Advice, Match, SourceName, Trust},
    store::TrashEntry,
    tree::{Backing, Files, Kind, Node, QueryPath},
};

pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    const NAME: &str;
    type Reply: Reply;

    /// Runs in the daemon, on a thread that may block.
    fn run(self, daemon: &Arc<Daemon>) -> Result<Self::Reply>;
}

/// The body of a response: JSON, or the bytes of a file.
pub trait Reply: Sized + Send + 'static {
    fn into_body(self) -> Result<Vec<u8>>;
    fn from_body(body: Vec<u8>) -> Result<Self>;
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Reply for T {
    fn into_body(self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self)?)
    }

    fn from_body(body: Vec<u8>) -> Result<Self> {
        Ok(serde_json::from_slice(&body)?)
    }
}

pub struct Bytes(pub Vec<u8>);

impl Reply for Bytes {
    fn into_body(self) -> Result<Vec<u8>> {
        Ok(self.0)
    }

    fn from_body(body: Vec<u8>) -> Result<Self> {
        Ok(Self(body))
    }
}

impl Daemon {
    /// Waits for every change made so far, through a mount or not.
    fn refresh(&self) {
        self.engine().look_for_changes();
        self.engine().barrier();
    }

    fn resolve(&self, path: &Path) -> Result<Node> {
        self.engine().look_for_changes();
        // A query passes the barrier by itself.
        if !path.iter().take(2).any(|name| name == "query") {
            self.engine().barrier();
        }
        self.tree.resolve(path).map_err(|error| not_there(path, &error))
    }
}

/// Ends the error for a path that leads nowhere.
pub const NOT_THERE: &str = "no such file or folder";

fn not_there(path: &Path, error: &io::Error) -> anyhow::Error {
    let why = if error.kind() == io::ErrorKind::NotFound { NOT_THERE.into() } else { error.to_string() };
    Advice::new(format!("{}: {why}", path.display()), "paths start at the root of the tree, which `skc ls` lists")
        .into()
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    pub text: String,
    /// Which file of `query/<text>/` is wanted.
    pub file: String,
    #[serde(default)]
    pub explain: bool,
}

impl Search {
    pub fn new(text: String, deep: bool, json: bool) -> Self {
        Self {
            text,
            file: format!("{}.{}", if deep { "deep" } else { "results" }, if json { "json" } else { "md" }),
            explain: false,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Searched {
    #[serde(rename = "match")]
    pub quality: Match,

    pub page: String,
}

impl Call for Search {
    const NAME: &str = "search";
    type Reply = Searched;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Searched> {
        daemon.engine().look_for_changes();
        let (quality, page) = daemon.tree.result_text(&QueryPath::of(&self.text), &self.file, self.explain)?;
        Ok(Searched { quality, page })
    }
}

/// The names in a folder, in order, with `/` after those of folders.
#[derive(Serialize, Deserialize)]
pub struct List {
    pub path: PathBuf,
}

impl Call for List {
    const NAME: &str = "list";
    type Reply = Vec<String>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        let is_folder = |real: &Path| {
            fs::symlink_metadata(real).map(|found| found.is_dir()).map_err(|error| not_there(&self.path, &error))
        };
        let entries = match daemon.resolve(&self.path)? {
            Node::Folder(folder) => daemon.tree.list(&folder)?,
            Node::Real(real) if is_folder(&real)? => Files::list(&real)?,
            _ => return Ok(vec![self.path.display().to_string()]),
        };
        let mut names: Vec<String> = entries
            .iter()
            .map(|entry| format!("{}{}", entry.name.display(), if entry.kind == Kind::Folder { "/" } else { "" }))
            .collect();
        names.sort();
        Ok(names)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Read {
    pub path: PathBuf,
}

impl Call for Read {
    const NAME: &str = "read";
    type Reply = Bytes;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Bytes> {
        let bytes = match daemon.resolve(&self.path)? {
            Node::Page(page) => daemon.tree.read(&page, 0, u64::MAX),
            Node::Real(real) => Backing::Named(real).read(0, u64::MAX),
            Node::Folder(_) => Err(io::ErrorKind::IsADirectory.into()),
        };
        bytes.map(Bytes).map_err(|error| not_there(&self.path, &error))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Status {}

impl Call for Status {
    const NAME: &str = "status";
    type Reply = model::Status;

    fn run(self, daemon: &Arc<Daemon>) -> Result<model::Status> {
        daemon.refresh();
        Ok(daemon.engine().status())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Progress {}

impl Call for Progress {
    const NAME: &str = "progress";
    type Reply = model::Progress;

    fn run(self, daemon: &Arc<Daemon>) -> Result<model::Progress> {
        daemon.refresh();
        Ok(daemon.engine().progress())
    }
}

/// What became of one file.
#[derive(Serialize, Deserialize)]
pub struct Explain(pub Place);

impl Call for Explain {
    const NAME: &str = "explain";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        daemon.refresh();
        let in_tree = below_root(&self.0.in_tree).ok();
        match self.0.document(daemon) {
            Some(path) => daemon.engine().explain(&path),
            None if in_tree.is_some_and(|path| path.starts_with("scratch")) => {
                Ok("passed over: scratch/ is never compiled".into())
            }
            None => bail!(Advice::new(
                format!("no source holds {}", self.0.in_tree.display()),
                "`skc sources` lists what is followed"
            )),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Add {
    /// Absolute, with no symbolic link in it.
    pub path: PathBuf,
    pub name: Option<SourceName>,
    pub trust: Trust,
}

impl Call for Add {
    const NAME: &str = "add";
    type Reply = SourceName;

    fn run(self, daemon: &Arc<Daemon>) -> Result<SourceName> {
        daemon.engine().follow(&self.path, self.name, self.trust)
    }
}

/// Whose word the files of a source are taken for.
#[derive(Serialize, Deserialize)]
pub struct Treatment {
    pub name: SourceName,
}

impl Call for Treatment {
    const NAME: &str = "treatment";
    type Reply = engine::Treatment;

    fn run(self, daemon: &Arc<Daemon>) -> Result<engine::Treatment> {
        Ok(daemon.engine().treatment(&self.name))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Remove {
    pub name: SourceName,
}

impl Call for Remove {
    const NAME: &str = "remove";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.engine().unfollow(&self.name)
    }
}

/// Looks at the roots of the sources now, and tries again whatever model is off.
#[derive(Serialize, Deserialize)]
pub struct Recheck {}

impl Call for Recheck {
    const NAME: &str = "recheck";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.engine().recheck_models(false);
        daemon.engine().check_roots()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Rebuild {}

impl Call for Rebuild {
    const NAME: &str = "rebuild";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.engine().rebuild()
    }
}

/// Fails if the ledger is damaged.
#[derive(Serialize, Deserialize)]
pub struct CheckLedger {}

impl Call for CheckLedger {
    const NAME: &str = "check-ledger";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.engine().ledger().check()
    }
}

/// What the trash holds at or below a path of the inbox, newest first.
#[derive(Serialize, Deserialize)]
pub struct Trash {
    pub path: PathBuf,
    /// Delete all of that for good.
    pub empty: bool,
}

impl Call for Trash {
    const NAME: &str = "trash";
    type Reply = Vec<TrashEntry>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<TrashEntry>> {
        let path = if self.path.as_os_str().is_empty() { self.path } else { within_inbox(&self.path)? };
        if self.empty {
            return daemon.engine().empty_trash(&path);
        }
        Ok(daemon.engine().trash().entries()?.into_iter().filter(|entry| entry.path.starts_with(&path)).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Restore {
    pub path: PathBuf,
    pub id: Option<i64>,
    pub to: Option<PathBuf>,
}

impl Call for Restore {
    const NAME: &str = "restore";
    type Reply = Vec<TrashEntry>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<TrashEntry>> {
        let to = self.to.as_deref().map(within_inbox).transpose()?;
        let restored = daemon.engine().restore(&within_inbox(&self.path)?, self.id, to.as_deref())?;
        daemon.refresh();
        Ok(restored)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Mount {
    pub point: PathBuf,
    pub read_only: bool,
}

impl Call for Mount {
    const NAME: &str = "mount";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.mount(&self.point, self.read_only)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Mounts {}

impl Call for Mounts {
    const NAME: &str = "mounts";
    type Reply = Vec<PathBuf>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<PathBuf>> {
        let live = crate::platform::skc_mounts();
        Ok(daemon.mounts.lock().keys().filter(|point| live.contains(point)).cloned().collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stop {}

impl Call for Stop {
    const NAME: &str = "stop";
    type Reply = ();

    fn run(self, daemon: &Arc<Daemon>) -> Result<()> {
        daemon.stop.notify_one();
        Ok(())
    }
}

/// `a.md` means `inbox/a.md`.
fn within_inbox(path: &Path) -> Result<PathBuf> {
    let path = below_root(path)?;
    Ok(if path.starts_with("inbox") || path.starts_with("scratch") { path } else { Path::new("inbox").join(path) })
}

fn below_root(path: &Path) -> Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    ensure!(
        parts.clone().all(|part| matches!(part, Component::Normal(_))),
        Advice::new(format!("{} is outside the tree", path.display()), "give a path such as inbox/notes.md")
    );
    Ok(parts.collect())
}
