//! Stands in for `linux.rs` on other systems. That file says what each function is for.

use std::{
    env, fs,
    io::{self, ErrorKind},
    os::fd::{AsRawFd, OwnedFd},
    path::{Path, PathBuf},
};

use rustix::io::Errno;

pub(crate) fn own_program() -> PathBuf {
    env::current_exe().unwrap_or("skc".into())
}

pub(crate) fn hold(path: &Path) -> io::Result<OwnedFd> {
    fs::File::open(path).map(Into::into)
}

pub(crate) fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/dev/fd/{}", descriptor.as_raw_fd()).into()
}

pub(crate) fn with_short_path<T>(
    folder: &Path,
    name: &str,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    use_path(&folder.join(name))
}

pub(crate) fn rename(from: &Path, to: &Path, flags: u32) -> io::Result<()> {
    if flags == 0 { fs::rename(from, to) } else { Err(ErrorKind::Unsupported.into()) }
}

pub(crate) fn sync_filesystem(_path: &Path) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}

pub(crate) fn unmount(_point: &Path, _detach: bool) -> rustix::io::Result<()> {
    Err(Errno::NOSYS)
}

pub(crate) fn skc_mounts() -> Vec<PathBuf> {
    Vec::new()
}

// The program works without the functions below, so here they do nothing.

pub(crate) fn close_others_on_exec() {}

pub(crate) fn run_only_when_idle() {}

pub(crate) fn release_memory() {}

pub(crate) fn tune_allocator() {}
