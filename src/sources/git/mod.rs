//! What git tells of a folder: its project, its commits, and who last changed each file and when.
//!
//! The user's own `git` is run, with everything switched off by which a repository's settings could start a program,
//! write a file or reach the network.

mod history;
mod process;
mod project;
mod repositories;

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use super::stamp;
use crate::model::{Identity, Stamp};

pub(crate) use process::{end_all, run};
pub(crate) use project::{project_at, project_here, repository_at};
pub(crate) use repositories::{Answer, Lookup, Repositories};

/// A git that has printed nothing for this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(10);
/// Reading the configuration takes milliseconds, and pages wait for it.
const PATIENCE_FOR_IDENTITY: Duration = Duration::from_secs(1);

/// Where the worktree at `folder` keeps its own state.
fn git_dir(folder: &Path) -> Option<PathBuf> {
    let entry = folder.join(".git");
    match fs::metadata(&entry).ok()? {
        found if found.is_dir() => Some(entry),
        found if found.is_file() => Some(folder.join(fs::read_to_string(entry).ok()?.strip_prefix("gitdir:")?.trim())),
        _ => None,
    }
}

/// The top of the worktree that `folder` is in, and its git folder. A repository of dotfiles in the home folder does not
/// count, and neither does one at or above `ceiling`.
fn worktree_of<'a>(folder: &'a Path, ceiling: Option<&Path>) -> Option<(&'a Path, PathBuf)> {
    let home = dirs::home_dir();
    let mut above = folder.ancestors().take_while(|above| Some(*above) != home.as_deref() && Some(*above) != ceiling);
    above.find_map(|above| Some((above, git_dir(above)?)))
}

/// A file that changes with each commit, checkout and reset.
fn head_log(git_dir: &Path) -> Option<fs::Metadata> {
    ["logs/HEAD", "reftable/tables.list"].iter().find_map(|file| fs::metadata(git_dir.join(file)).ok())
}

/// Changes with each commit, checkout and reset. `None` if `root` is not the top of a worktree that has a commit.
pub(crate) fn history_stamp(root: &Path) -> Option<Option<Stamp>> {
    head_log(&git_dir(root)?).map(|metadata| stamp(&metadata))
}

/// The name and the address that git commits with outside any repository. It is empty if git can't say.
pub(crate) fn global_identity() -> Identity {
    identity_in(Path::new("/"), PATIENCE_FOR_IDENTITY).unwrap_or_default()
}

fn identity_in(folder: &Path, patience: Duration) -> io::Result<Identity> {
    let settings = git(folder, &["config", "-z", "--list"], patience)?;
    let last = |key: &str| settings.rsplit('\0').find_map(|entry| entry.strip_prefix(key)?.strip_prefix('\n'));
    let names = ["user.name", "user.email"].into_iter().filter_map(last).filter(|name| !name.trim().is_empty());
    Ok(Identity { names: names.map(str::to_owned).collect() })
}

fn git(folder: &Path, arguments: &[&str], patience: Duration) -> io::Result<String> {
    let settings = [
        "core.fsmonitor=false",
        "log.showSignature=false",
        "log.showRoot=true",
        "core.hooksPath=/dev/null",
        "protocol.allow=never",
        "i18n.logOutputEncoding=UTF-8",
    ];
    let mut command = Command::new("git");
    command
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(["--no-pager", "--no-optional-locks", "-C"])
        .arg(folder)
        .args(arguments);
    // The daemon may have been started from a git hook, which names its own repository.
    let names_settings = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") && !names_settings.iter().any(|kept| name == *kept) {
            command.env_remove(name);
        }
    }
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "1");
    Ok(String::from_utf8_lossy(&run(&mut command, &[], patience)?).into_owned())
}
