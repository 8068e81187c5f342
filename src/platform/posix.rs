//! What stands in on other systems. `linux.rs` says what each is for.

use std::{
    fs,
    io::{self, ErrorKind},
    os::fd::{AsRawFd, OwnedFd},
    path::{Path, PathBuf},
};

pub fn own_program() -> PathBuf {
    std::env::current_exe().unwrap_or("skc".into())
}

pub fn hold(path: &Path) -> io::Result<OwnedFd> {
    fs::File::open(path).map(Into::into)
}

pub fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/dev/fd/{}", descriptor.as_raw_fd()).into()
}

pub fn with_short_path<T>(folder: &Path, name: &str, use_path: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    use_path(&folder.join(name))
}

pub fn rename(from: &Path, to: &Path, flags: u32) -> io::Result<()> {
    if flags == 0 { fs::rename(from, to) } else { Err(ErrorKind::Unsupported.into()) }
}

pub fn sync_filesystem(_: &Path) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}

pub fn unmount(_: &Path, _: bool) -> rustix::io::Result<()> {
    Err(rustix::io::Errno::NOSYS)
}

pub fn skc_mounts() -> Vec<PathBuf> {
    Vec::new()
}

// These only tune.
pub fn close_others_on_exec() {}

pub fn give_way() {}

pub fn release_memory() {}

pub fn tune_allocator() {}
