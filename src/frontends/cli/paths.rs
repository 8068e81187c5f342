//! Makes sense of a path on the command line, which may be a path of the disk, of a mount or of the tree.

use std::path::PathBuf;

use crate::{mount::point, ops::UserPath, platform, tree};

/// The path in both of the ways in which the daemon may know it.
pub(crate) fn user_path(path: PathBuf) -> UserPath {
    let may_be_on_disk = path.is_absolute() || path.symlink_metadata().is_ok();
    let on_disk = if may_be_on_disk { point::resolve_parent(&path).ok() } else { None };
    UserPath { on_disk, in_tree: in_tree(path) }
}

/// A path that leads into a mount, as the tree spells it. Any other path is taken to start at the root of the tree.
pub(crate) fn in_tree(path: PathBuf) -> PathBuf {
    // From a shell inside the mount, `inbox/a.md` still means what it does everywhere else.
    if tree::root_names().filter_map(|name| name.strip_suffix('/')).any(|folder| path.starts_with(folder)) {
        return path;
    }
    let absolute = point::resolve_parent(&path).unwrap_or_default();
    let inside =
        platform::skc_mounts().into_iter().find_map(|mount| Some(absolute.strip_prefix(mount).ok()?.to_owned()));
    inside.unwrap_or(path)
}
