//! Linux.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::ffi::OsStringExt,
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{CWD, Mode, OFlags, RenameFlags},
    mount::UnmountFlags,
};

/// This very program, even after an upgrade has replaced its file.
pub(crate) fn own_program() -> PathBuf {
    "/proc/self/exe".into()
}

/// A handle that keeps a file reachable through [`path_of`] after its name is gone, whatever its mode.
pub(crate) fn hold(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}

pub(crate) fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into()
}

/// A socket's path may be only 107 bytes long, and a folder's may be longer, so it is reached through a descriptor.
pub(crate) fn with_short_path<T>(
    folder: &Path,
    name: &str,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(folder)?;
    use_path(&path_of(&folder).join(name))
}

/// `flags` are those of `renameat2`.
pub(crate) fn rename(from: &Path, to: &Path, flags: u32) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::from_bits_retain(flags))?)
}

pub(crate) fn sync_filesystem(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(path)?)?)
}

/// Only root may. Others go through `fusermount3`.
pub(crate) fn unmount(point: &Path, detach: bool) -> rustix::io::Result<()> {
    rustix::mount::unmount(point, if detach { UnmountFlags::DETACH } else { UnmountFlags::empty() })
}

/// Keeps the next program from inheriting any descriptor but the first three. It may be called between fork and exec.
pub(crate) fn close_others_on_exec() {
    // SAFETY: a plain system call, which only sets flags.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
}

/// From now on, this thread runs only when a core has nothing else to do.
pub(crate) fn run_only_when_idle() {
    // SAFETY: a plain system call about this thread. If it fails, the thread keeps its priority.

    unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &libc::sched_param { sched_priority: 0 }) };
}

/// Hands freed memory back to the system, which glibc does only when asked.
pub(crate) fn release_memory() {
    // SAFETY: it only tidies the allocator's own lists.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Left alone, glibc keeps a heap for each busy thread, and holds on to the large buffers of an import.
pub(crate) fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set parameters of the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, std::thread::available_parallelism().map_or(2, usize::from).min(8) as i32 + 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

/// The mount points of every store, living or dead, found without entering any.
pub(crate) fn skc_mounts() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    let point = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let (device, point, kind) = (fields.next()?, fields.next()?, fields.next()?);
        (device == b"skc" && kind.starts_with(b"fuse")).then(|| unescape(point))
    };
    table.split(|&byte| byte == b'\n').filter_map(point).collect()
}

/// The kernel writes white space and backslashes as `\ooo`.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (octal, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(octal.iter().fold(0_u8, |byte, digit| byte.wrapping_mul(8) + (digit & 7)));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
