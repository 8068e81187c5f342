//! The folder that a mount goes on. All of this is for a client to call: the daemon must never enter a mount.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{error::Error, platform::skc_mounts};

pub(super) const WITHOUT_FUSE: &str = "without a mount, `skc ls`, `skc cat`, `skc search` and `skc export` show the same tree, and `skc status` says where the store's inbox/ is";
const HELPERS: [&str; 2] = ["fusermount3", "fusermount"];

#[derive(PartialEq)]
pub(crate) enum State {
    Bare,
    Mounted,
    /// Its daemon is gone.
    Dead,
}

/// `path` as the kernel's table spells it. It need not exist, and may be a dead mount.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = resolve_parent(path)?;
    let target = (!skc_mounts().contains(&path)).then(|| fs::read_link(&path).ok()).flatten();
    target.map_or(Ok(path.clone()), |target| {
        path.canonicalize().or_else(|_| resolve_parent(&path.with_file_name(target)))
    })
}

/// An absolute path with no symbolic link before its last name.
pub(crate) fn resolve_parent(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path.canonicalize()?) };
    Ok(parent.canonicalize().or_else(|_| resolve_parent(parent))?.join(name))
}

pub(crate) fn state(point: &Path) -> State {
    if !skc_mounts().iter().any(|mount| mount == point) {
        return State::Bare;
    }
    // A dead mount still answers `stat` from its cache.
    match rustix::fs::statfs(point) {
        Err(rustix::io::Errno::NOTCONN | rustix::io::Errno::CONNABORTED) => State::Dead,
        _ => State::Mounted,
    }
}

/// Makes a bare `point` fit to mount on.
pub(crate) fn prepare(point: &Path, store: &Path) -> Result<()> {
    let shown = point.display();
    ensure!(
        !point.starts_with(store)
            && !store.starts_with(point)
            && !skc_mounts().iter().any(|mount| point.starts_with(mount)),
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

/// Empty folders, as `mkdir -p memory/inbox` leaves them, hide nothing.
fn first_file(folder: &Path) -> std::io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let found = if entry.file_type()?.is_dir() { first_file(&entry.path())? } else { Some(entry.path()) };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// With `detach`, a mount that is in use leaves the folder all the same. That much is safe for the daemon too.
pub(crate) fn unmount(point: &Path, detach: bool) -> Result<()> {
    let failure = match crate::platform::unmount(point, detach) {
        Ok(()) => return Ok(()),
        Err(rustix::io::Errno::PERM) => {
            let run =
                |helper| Command::new(helper).args([if detach { "-uz" } else { "-u" }, "--"]).arg(point).output().ok();
            let output = HELPERS.into_iter().find_map(run).context("fusermount3 is not installed")?;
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

/// Whether this user can mount at all.
pub(crate) fn check_fuse() -> Result<(), Error> {
    let advice = |error: &str, cure: &str| {
        Err(Error::invalid(format!("FUSE is not available: {error}"), format!("{cure}; {WITHOUT_FUSE}")))
    };
    match File::options().read(true).write(true).open("/dev/fuse") {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            return advice(
                "this user may not open /dev/fuse",
                "run `sudo chmod 666 /dev/fuse`, as most systems have it",
            );
        }
        Err(error) => {
            let cure = "run `sudo modprobe fuse`, or start the container with `--device /dev/fuse --cap-add SYS_ADMIN`";
            return advice(&format!("/dev/fuse can't be opened ({error})"), cure);
        }
        Ok(_) => {}
    }
    if !rustix::process::geteuid().is_root()
        && !HELPERS.iter().any(|helper| Command::new(helper).arg("--version").output().is_ok())
    {
        return advice("fusermount3 is not installed", "install the fuse3 package, as with `sudo apt install fuse3`");
    }
    Ok(())
}
