//! The child process that touches changed pages, since only a system call in the mount makes the kernel send an inotify
//! event. The mount accepts its touch, and changes nothing.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::Result;
use rustix::{
    fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT, fstat, utimensat},
    process::{Signal, set_parent_process_death_signal},
};

use crate::platform;

/// A folder at the root that exists for the child alone. It has each version of a page under the number of its inode.
pub(super) const VERSIONS_FOLDER: &str = "skc-versions-to-touch";

/// Setting the mtime alone gives `IN_MODIFY`. With the atime it would give `IN_ATTRIB`, which some editors ignore.
const ONLY_MTIME: Timestamps = Timestamps {
    last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
};

/// Touches pages in the mount on `point`. Their paths come on standard input, where other users can't see them.
pub(crate) fn touch(point: &Path) -> Result<()> {
    platform::close_others();
    // In a copy of the mount table, this process does not make the user's mount busy. Where it may not have a copy,
    // the mount is busy until it exits.
    platform::copy_mount_table().ok();
    set_parent_process_death_signal(Some(Signal::KILL))?;

    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let paths: Vec<PathBuf> = serde_json::from_slice(&input)?;

    let root = platform::hold(point)?;
    let root_path = platform::path_of(&root);
    // This fails if the mount has gone, so that no real file which has taken a page's path is touched.
    let device = fstat(platform::hold(&root_path.join(VERSIONS_FOLDER))?)?.st_dev;
    for path in paths {
        // An error means that the kernel has forgotten the version or the folder, and so nobody watches it.
        if let Ok(page) = platform::hold(&root_path.join(path))
            && fstat(&page)?.st_dev == device
        {
            utimensat(CWD, platform::path_of(&page), &ONLY_MTIME, AtFlags::empty()).ok();
        }
    }
    Ok(())
}
