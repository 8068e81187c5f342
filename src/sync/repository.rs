//! A bare repository that mirrors a remote's `skc/` branches. It is a cache, and only git itself touches it.

use std::{
    collections::BTreeMap,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{error::Error, model::Hash, privacy, sources::git, store::Layout};

const FETCHED: &str = "refs/remotes/skc/";
const OUTGOING: &str = "refs/heads/outgoing";
/// How long git may work on the local disk without a word.
const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_FILE: u64 = 256 << 20;

pub(crate) struct Repository {
    folder: PathBuf,
}

/// The files of one commit.
#[derive(Default)]
pub(crate) struct Commit {
    pub removed: Vec<String>,
    pub written: Vec<(String, Vec<u8>)>,
}

impl Repository {
    /// `remote` is the hash of the remote's address, which may hold a credential.
    pub(crate) fn of(layout: &Layout, remote: Hash) -> Self {
        Self { folder: layout.remotes().join(hex::encode(remote.0)) }
    }

    /// Runs in the user's own process, with their terminal and their credentials.
    pub(crate) fn fetch(&self, remote: &str) -> Result<()> {
        let fetch = |depth: &[&str]| {
            self.over_network(
                &[&["fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head"], depth].concat(),
                remote,
                &format!("+refs/heads/skc/*:{FETCHED}*"),
            )
        };
        if self.folder.exists() && fetch(&[]).is_ok() {
            return Ok(());
        }
        self.discard()?;
        std::fs::create_dir_all(&self.folder)?;
        self.git(&["init", "--quiet", "--bare", "--template="], &[])?;
        // History is not needed, and may hold what has been purged here.
        // git fails if it is asked for the tips of no branch at all.
        fetch(&["--depth=1"]).or_else(|_| fetch(&[])).inspect_err(|_| drop(self.discard()))
    }

    pub(crate) fn push(&self, remote: &str, device: &str) -> Result<()> {
        self.over_network(&["push", "--quiet"], remote, &format!("{OUTGOING}:refs/heads/skc/{device}"))?;
        self.git(&["update-ref", &format!("{FETCHED}{device}"), OUTGOING], &[]).map(drop)
    }

    pub(crate) fn discard(&self) -> Result<()> {
        if self.folder.exists() {
            std::fs::remove_dir_all(&self.folder)?;
        }
        Ok(())
    }

    /// The tip of each device's branch, by its id.
    pub(crate) fn tips(&self) -> Result<BTreeMap<String, String>> {
        let listing = String::from_utf8_lossy(
            &self.git(&["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", FETCHED], &[])?,
        )
        .into_owned();
        let is_id = |id: &str| id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(id, _)| is_id(id))
            .map(|(id, tip)| (id.to_owned(), tip.to_owned()))
            .collect())
    }

    /// The object of each file of a commit, by its path.
    pub(super) fn files(&self, commit: &str) -> Result<BTreeMap<String, String>> {
        let mut files = BTreeMap::new();
        for entry in String::from_utf8_lossy(&self.git(&["ls-tree", "-rlz", commit], &[])?).split('\0') {
            if let [_, "blob", object, size, path] = entry.split_whitespace().collect::<Vec<_>>()[..] {
                ensure!(size.parse::<u64>()? <= LARGEST_FILE, "a file is larger than {} MiB", LARGEST_FILE >> 20);
                files.insert(path.to_owned(), object.to_owned());
            }
        }
        Ok(files)
    }

    pub(super) fn read(&self, objects: &[&String]) -> Result<Vec<Vec<u8>>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.git(
            &["cat-file", "--batch=%(objectsize)"],
            objects.iter().map(|object| format!("{object}\n")).collect::<String>().as_bytes(),
        )?;
        let mut rest = &output[..];
        let next = |_| {
            let start = memchr::memchr(b'\n', rest).context("git gave too little")? + 1;
            let end = start + str::from_utf8(&rest[..start])?.trim().parse::<usize>()?;
            let bytes = rest.get(start..end).context("git gave too little")?.to_vec();
            rest = rest.get(end + 1..).unwrap_or_default();
            Ok(bytes)
        };
        objects.iter().map(next).collect()
    }

    /// Makes the commit that [`Self::push`] sends.
    pub(crate) fn commit(&self, parent: Option<&str>, commit: &Commit) -> Result<()> {
        let mut script =
            format!("reset {OUTGOING}\ncommit {OUTGOING}\ncommitter skc <skc@localhost> now\ndata 4\nSync\n")
                .into_bytes();
        parent.iter().try_for_each(|parent| writeln!(script, "from {parent}"))?;
        commit.removed.iter().try_for_each(|path| writeln!(script, "D {path}"))?;
        for (path, bytes) in &commit.written {
            writeln!(script, "M 644 inline {path}\ndata {}", bytes.len())?;
            script.extend(bytes);
        }
        self.git(&["fast-import", "--quiet", "--force", "--date-format=now"], &script).map(drop)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        // These are set where skc is run from another repository's hook.
        for name in [
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_OBJECT_DIRECTORY",
            "GIT_COMMON_DIR",
            "GIT_NAMESPACE",
            "GIT_QUARANTINE_PATH",
        ] {
            git.env_remove(name);
        }
        git.env("GIT_DIR", &self.folder)
            .args(["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"])
            .args(arguments);
        git
    }

    fn over_network(&self, arguments: &[&str], remote: &str, refs: &str) -> Result<()> {
        let output = self
            .command(&[&["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"], arguments].concat())
            .args(["--", remote, refs])
            .stdin(Stdio::inherit())
            .output()
            .context("git can't be run")?;
        if !output.status.success() {
            let why = privacy::mask(&String::from_utf8_lossy(&output.stderr)).text;
            bail!(Error::failed(
                format!("git could not {}: {}", arguments[0], why.trim()),
                "nothing is lost: check that `git ls-remote` reaches it, and sync again"
            ));
        }
        Ok(())
    }

    fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        run(&mut self.command(arguments), input)
    }
}

/// Gives what a git command prints.
pub(crate) fn run(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    Ok(git::run(git, input, PATIENCE)?)
}
