//! Keeps a bare repository that mirrors a remote's `skc/` branches. It is a cache, and only git itself touches it.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{error::Error, model::Hash, privacy, sources::git, store::Layout};

/// The ref of each fetched branch is this prefix and the id of its device.
const FETCHED: &str = "refs/remotes/skc/";
/// The ref of the commit that is to be pushed.
const OUTGOING: &str = "refs/heads/outgoing";
/// How long git may work on the local disk without printing anything.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_FILE_BYTES: u64 = 256 << 20;
const DEVICE_ID_DIGITS: usize = 32;

/// Git sets these when it runs a hook. If skc is run from one, they would point git at that other repository.
const HOOK_VARIABLES: [&str; 6] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

pub(crate) struct Repository {
    folder: PathBuf,
}

/// The changes that one commit makes.
#[derive(Default)]
pub(crate) struct Commit {
    /// The paths of the files and folders to remove.
    pub removed: Vec<String>,
    /// The path and the content of each file to write.
    pub written: Vec<(String, Vec<u8>)>,
}

impl Repository {
    /// `remote` is the hash of the remote's address, since the address itself may hold a credential.
    pub(crate) fn of(layout: &Layout, remote: Hash) -> Self {
        Self { folder: layout.remotes().join(hex::encode(remote.0)) }
    }

    /// Fetches every device's branch. It runs in the user's own process, with their terminal and their credentials.
    ///
    /// If the mirror is missing or can't be updated, it is made again.
    pub(crate) fn fetch(&self, remote: &str) -> Result<()> {
        if self.folder.exists() && self.fetch_branches(remote, &[]).is_ok() {
            return Ok(());
        }
        self.discard()?;
        fs::create_dir_all(&self.folder)?;
        self.git(&["init", "--quiet", "--bare", "--template="], &[])?;

        // Only the tips are asked for, since history is not needed and may hold what has been purged here.
        if self.fetch_branches(remote, &["--depth=1"]).is_ok() {
            return Ok(());
        }
        // A shallow fetch fails if the remote has no such branch at all, so a full one is tried.
        let fetched = self.fetch_branches(remote, &[]);
        if fetched.is_err() {
            // The failure to fetch is the error worth reporting.
            let _ = self.discard();
        }
        fetched
    }

    /// Sends the commit that [`Self::commit`] made to the branch of `device`.
    pub(crate) fn push(&self, remote: &str, device: &str) -> Result<()> {
        self.git_over_network(&["push", "--quiet"], remote, &format!("{OUTGOING}:refs/heads/skc/{device}"))?;
        self.git(&["update-ref", &format!("{FETCHED}{device}"), OUTGOING], &[])?;
        Ok(())
    }

    /// Deletes the mirror from the disk.
    pub(crate) fn discard(&self) -> Result<()> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)?;
        }
        Ok(())
    }

    /// Returns the last commit of each device's branch, by the device's id.
    pub(crate) fn tips(&self) -> Result<BTreeMap<String, String>> {
        let listing = self.git(&["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", FETCHED], &[])?;
        let mut tips = BTreeMap::new();
        for line in String::from_utf8_lossy(&listing).lines() {
            if let Some((device, tip)) = line.split_once(' ')
                && is_device_id(device)
            {
                tips.insert(device.to_owned(), tip.to_owned());
            }
        }
        Ok(tips)
    }

    /// Returns the id of the git object of each file in a commit, by the file's path.
    pub(super) fn files(&self, commit: &str) -> Result<BTreeMap<String, String>> {
        let listing = self.git(&["ls-tree", "-rlz", commit], &[])?;
        let mut files = BTreeMap::new();
        for entry in String::from_utf8_lossy(&listing).split('\0') {
            let columns: Vec<&str> = entry.split_whitespace().collect();
            if let [_mode, "blob", object, size, path] = columns[..] {
                ensure!(size.parse::<u64>()? <= MAX_FILE_BYTES, "a file is larger than {} MiB", MAX_FILE_BYTES >> 20);
                files.insert(path.to_owned(), object.to_owned());
            }
        }
        Ok(files)
    }

    /// Returns the content of each object, in the order given.
    pub(super) fn read(&self, objects: &[&String]) -> Result<Vec<Vec<u8>>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let request: String = objects.iter().map(|object| format!("{object}\n")).collect();
        let output = self.git(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;

        // For each object, git prints a line with its size, then its content, then a line feed.
        let mut contents = Vec::with_capacity(objects.len());
        let mut rest = &output[..];
        for _ in objects {
            let start = memchr::memchr(b'\n', rest).context("git gave too little")? + 1;
            let size: usize = str::from_utf8(&rest[..start])?.trim().parse()?;
            let end = start + size;
            contents.push(rest.get(start..end).context("git gave too little")?.to_vec());
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        Ok(contents)
    }

    /// Makes the commit that [`Self::push`] sends.
    pub(crate) fn commit(&self, parent: Option<&str>, commit: &Commit) -> Result<()> {
        let mut script =
            format!("reset {OUTGOING}\ncommit {OUTGOING}\ncommitter skc <skc@localhost> now\ndata 4\nSync\n")
                .into_bytes();
        if let Some(parent) = parent {
            writeln!(script, "from {parent}")?;
        }
        for path in &commit.removed {
            writeln!(script, "D {path}")?;
        }
        for (path, bytes) in &commit.written {
            writeln!(script, "M 644 inline {path}\ndata {}", bytes.len())?;
            script.extend(bytes);
        }
        self.git(&["fast-import", "--quiet", "--force", "--date-format=now"], &script)?;
        Ok(())
    }

    fn fetch_branches(&self, remote: &str, options: &[&str]) -> Result<()> {
        let arguments = [&["fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head"], options].concat();
        self.git_over_network(&arguments, remote, &format!("+refs/heads/skc/*:{FETCHED}*"))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        for name in HOOK_VARIABLES {
            git.env_remove(name);
        }
        git.env("GIT_DIR", &self.folder);
        git.args(["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"]);
        git.args(arguments);
        git
    }

    /// Runs a git command that talks to the remote. It may ask the user for a password.
    fn git_over_network(&self, arguments: &[&str], remote: &str, refspec: &str) -> Result<()> {
        // These make git give up on an HTTP transfer that has stalled for two minutes.
        let timeout = ["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"];
        let output = self
            .command(&timeout)
            .args(arguments)
            .args(["--", remote, refspec])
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

    /// Runs a git command that works only on the mirror.
    fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        run(&mut self.command(arguments), input)
    }
}

fn is_device_id(name: &str) -> bool {
    name.len() == DEVICE_ID_DIGITS && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Runs a git command with `input` as its standard input, and returns what it prints.
pub(crate) fn run(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    Ok(git::run(git, input, SILENCE_TIMEOUT)?)
}
