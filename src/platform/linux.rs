//! Makes the system calls that only Linux has.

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
    mount::{MountPropagationFlags, UnmountFlags},
};

/// The first descriptor after standard input, output and error.
const FIRST_OTHER_DESCRIPTOR: i32 = 3;

/// A path that runs this very program, even after an upgrade has replaced its file.
pub(crate) fn own_program() -> PathBuf {
    "/proc/self/exe".into()
}

/// A handle that keeps a file reachable through [`path_of`] after its name is gone, whatever its mode.
pub(crate) fn hold(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}

/// A path that leads to the file behind a descriptor, for as long as the descriptor is open.
pub(crate) fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into()
}

/// Calls `use_path` with a short path to `name` in `folder`. A socket's path may be only 107 bytes long, and a folder's
/// may be longer, so the folder is reached through a descriptor.
pub(crate) fn with_short_path<T>(
    folder: &Path,
    name: &str,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(folder)?;
    use_path(&path_of(&folder).join(name))
}

/// Renames a file. The `flags` are those of `renameat2`.
pub(crate) fn rename(from: &Path, to: &Path, flags: u32) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::from_bits_retain(flags))?)
}

/// Writes out all that is pending on the filesystem that holds `path`.
pub(crate) fn sync_filesystem(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(path)?)?)
}

/// Unmounts `point`, which only root may do. Other users go through `fusermount3`.
pub(crate) fn unmount(point: &Path, detach: bool) -> rustix::io::Result<()> {
    rustix::mount::unmount(point, if detach { UnmountFlags::DETACH } else { UnmountFlags::empty() })
}

/// Keeps the next program from inheriting any descriptor but standard input, output and error. It may be called
/// between fork and exec.
pub(crate) fn close_others_on_exec() {
    // SAFETY: This is a plain system call, which only sets flags.
    unsafe { libc::syscall(libc::SYS_close_range, FIRST_OTHER_DESCRIPTOR, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
}

/// Closes every descriptor but standard input, output and error. It is for a process that has opened none itself.
pub(crate) fn close_others() {
    // SAFETY: Nothing in this process owns the descriptors that it inherited.
    unsafe { libc::syscall(libc::SYS_close_range, FIRST_OTHER_DESCRIPTOR, u32::MAX, 0) };
}

/// Gives this process a private copy of the mount table, so that what it uses can still be unmounted by others. It must
/// have one thread. A user who is not root needs a user namespace for this, which some systems forbid.
pub(crate) fn copy_mount_table() -> io::Result<()> {
    // SAFETY: This is a plain system call, and with these flags it leaves memory and descriptors as they are.
    let unshare = |flags| unsafe { libc::unshare(flags) } == 0;
    if !unshare(libc::CLONE_NEWNS) && !unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS) {
        return Err(io::Error::last_os_error());
    }
    // An unmount would otherwise spread to the copy, and fail if the copy is busy.
    Ok(rustix::mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?)
}

/// From now on, this thread runs only when a core has nothing else to do.
pub(crate) fn run_only_when_idle() {
    // SAFETY: This is a plain system call about this thread. If it fails, the thread keeps its priority.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &libc::sched_param { sched_priority: 0 }) };
}

/// Hands freed memory back to the system, which glibc does only when asked.
pub(crate) fn release_memory() {
    // SAFETY: This only tidies the allocator's own lists.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Makes glibc use less memory. Left alone, it keeps a heap for each busy thread, and holds on to the large buffers of
/// an import.
pub(crate) fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    {
        /// There is a heap for each core up to this many, and one more.
        const MOST_CORES: usize = 8;
        /// An allocation of this size gets a mapping of its own, which goes back to the system when it is freed. The
        /// arrays of a query stay below it, because mapping them anew would take a fifth of the query's time.
        const MMAP_THRESHOLD_BYTES: i32 = 16 << 20;
        /// A heap shrinks once this much is free at its end.
        const TRIM_THRESHOLD_BYTES: i32 = 32 << 20;

        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        // SAFETY: These only set parameters of the allocator.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, cores.min(MOST_CORES) as i32 + 1);
            libc::mallopt(libc::M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
            libc::mallopt(libc::M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES);
        }
    }
}

/// The mount points of every store, whether or not its daemon still runs. They are found without entering any.
pub(crate) fn skc_mounts() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    table.split(|&byte| byte == b'\n').filter_map(skc_mount_point).collect()
}

/// The mount point in a line of the mount table, if the line is a store's, as in `skc /home/imani/memory fuse rw 0 0`.
fn skc_mount_point(line: &[u8]) -> Option<PathBuf> {
    let mut fields = line.split(|&byte| byte == b' ');
    let device = fields.next()?;
    let point = fields.next()?;
    let filesystem_type = fields.next()?;
    (device == b"skc" && filesystem_type.starts_with(b"fuse")).then(|| unescape(point))
}

/// Decodes a field of the mount table. The kernel writes white space and backslashes in octal, so `\040` is a space.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (octal, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(octal.iter().fold(0_u8, |byte, digit| byte.wrapping_mul(8) + (digit & 7)));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
