//! Inspects, prepares and unmounts the folder that a mount goes on.
//!
//! All of this is for a client to call, since the daemon must never enter a mount.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
    process::{Command, Output},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use rustix::{fs::statfs, io::Errno, process::geteuid};

use crate::{
    error::Error,
    platform::{self, skc_mounts},
};

/// The hint for a user who can't mount.
pub(super) const WITHOUT_FUSE: &str = "without a mount, `skc ls`, `skc cat`, `skc search` and `skc export` show the same tree, and `skc status` says where the store's inbox/ is";
/// These programs mount and unmount for a user who is not root.
const HELPERS: [&str; 2] = ["fusermount3", "fusermount"];
/// An unmount that fails is tried again after each of these pauses.
const UNMOUNT_PAUSES: [Duration; 3] =
    [Duration::from_millis(10), Duration::from_millis(40), Duration::from_millis(100)];

#[derive(PartialEq)]
pub(crate) enum State {
    /// No skc mount is on the folder.
    Bare,
    Mounted,
    /// A mount is on the folder, but its daemon is gone.
    Dead,
}

/// Returns `path` as the kernel's table spells it. It need not exist, and may be a dead mount.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = resolve_parent(path)?;
    if skc_mounts().contains(&path) {
        return Ok(path);
    }
    let Ok(target) = fs::read_link(&path) else { return Ok(path) };
    path.canonicalize().or_else(|_| resolve_parent(&path.with_file_name(target)))
}

/// Returns an absolute path with no symbolic link before its last name.
pub(crate) fn resolve_parent(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path)?;
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path.canonicalize()?) };
    let parent = parent.canonicalize().or_else(|_| resolve_parent(parent))?;
    Ok(parent.join(name))
}

pub(crate) fn state(point: &Path) -> State {
    if !skc_mounts().iter().any(|mount| mount == point) {
        return State::Bare;
    }
    // A dead mount still answers `stat` from its cache, but not `statfs`.
    match statfs(point) {
        Err(Errno::NOTCONN | Errno::CONNABORTED) => State::Dead,
        _ => State::Mounted,
    }
}

/// Makes a bare `point` fit to mount on.
pub(crate) fn prepare(point: &Path, store: &Path) -> Result<()> {
    let shown = point.display();
    let overlaps = point.starts_with(store)
        || store.starts_with(point)
        || skc_mounts().iter().any(|mount| point.starts_with(mount));
    ensure!(
        !overlaps,
        Error::invalid(
            format!("{shown} overlaps the store or another mount"),
            "mount on a folder of its own, such as ~/memory"
        )
    );
    let unusable = |error| {
        Error::invalid(format!("{shown} can't be a mount point: {error}"), "give a new or empty folder that you own")
    };
    fs::create_dir_all(point).map_err(unusable)?;
    if let Some(file) = first_file(point).map_err(unusable)? {
        bail!(Error::invalid(
            format!(
                "{shown} is not empty, and a mount would hide what is there, such as {:?}",
                file.strip_prefix(point)?
            ),
            format!(
                "move those files to {} to make them memory, or mount somewhere else and `skc add` this folder",
                store.join("inbox").display()
            ),
        ));
    }
    Ok(())
}

/// Finds a file anywhere below `folder`. Empty folders, as `mkdir -p memory/inbox` leaves them, hide nothing.
fn first_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let found = if entry.file_type()?.is_dir() { first_file(&entry.path())? } else { Some(entry.path()) };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// With `detach`, a mount that is in use leaves the folder all the same. That is safe for the daemon too.
pub(crate) fn unmount(point: &Path, detach: bool) -> Result<()> {
    if !detach {
        // On some systems, the child that touches changed pages makes the mount busy for a moment.
        for pause in UNMOUNT_PAUSES {
            if unmount_once(point, detach).is_ok() {
                return Ok(());
            }
            thread::sleep(pause);
        }
    }
    unmount_once(point, detach)
}

fn unmount_once(point: &Path, detach: bool) -> Result<()> {
    let failure = match platform::unmount(point, detach) {
        Ok(()) => return Ok(()),
        Err(Errno::PERM) => {
            let output = unmount_with_helper(point, detach)?;
            if output.status.success() {
                return Ok(());
            }
            String::from_utf8_lossy(&output.stderr).trim().to_owned()
        }
        Err(error) => error.to_string(),
    };
    bail!(Error::invalid(
        format!("{} can't be unmounted: {failure}", point.display()),
        "leave the folder in every shell and editor, or use `skc stop`, which detaches it",
    ))
}

fn unmount_with_helper(point: &Path, detach: bool) -> Result<Output> {
    let option = if detach { "-uz" } else { "-u" };
    let run = |helper| Command::new(helper).args([option, "--"]).arg(point).output().ok();
    HELPERS.into_iter().find_map(run).context("fusermount3 is not installed")
}

/// Checks that this user can mount at all.
pub(crate) fn check_fuse() -> Result<(), Error> {
    if let Err(error) = File::options().read(true).write(true).open("/dev/fuse") {
        if error.kind() == ErrorKind::PermissionDenied {
            let cure = "run `sudo chmod 666 /dev/fuse`, as most systems have it";
            return Err(fuse_unavailable("this user may not open /dev/fuse", cure));
        }
        let cure = "run `sudo modprobe fuse`, or start the container with `--device /dev/fuse --cap-add SYS_ADMIN`";
        return Err(fuse_unavailable(&format!("/dev/fuse can't be opened ({error})"), cure));
    }
    if !geteuid().is_root() && !has_helper() {
        let cure = "install the fuse3 package, as with `sudo apt install fuse3`";
        return Err(fuse_unavailable("fusermount3 is not installed", cure));
    }
    Ok(())
}

fn has_helper() -> bool {
    HELPERS.iter().any(|helper| Command::new(helper).arg("--version").output().is_ok())
}

fn fuse_unavailable(reason: &str, cure: &str) -> Error {
    Error::invalid(format!("FUSE is not available: {reason}"), format!("{cure}; {WITHOUT_FUSE}"))
}
