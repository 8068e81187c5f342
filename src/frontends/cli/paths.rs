//! Makes sense of a path on the command line, which may be a path of the disk, of a mount or of the tree.

use std::path::{Path, PathBuf};

use super::context::Cli;
use crate::{
    model::SCOPED_FOLDER,
    mount::point,
    ops::UserPath,
    platform,
    store::{Config, scoped_mounts},
    tree,
};

/// The path in both of the ways in which the daemon may know it.
pub(crate) fn user_path(path: PathBuf, cli: &Cli) -> UserPath {
    let may_be_on_disk = path.is_absolute() || path.symlink_metadata().is_ok();
    let on_disk = if may_be_on_disk { point::resolve_parent(&path).ok() } else { None };
    UserPath { on_disk, in_tree: in_tree(path, cli) }
}

/// A path that leads into a mount, as the tree spells it. Any other path is taken to start at the root of the tree.
pub(crate) fn in_tree(path: PathBuf, cli: &Cli) -> PathBuf {
    // From a shell inside the mount, `inbox/a.md` still means what it does everywhere else.
    if tree::root_names().filter_map(|name| name.strip_suffix('/')).any(|folder| path.starts_with(folder)) {
        return path;
    }
    let absolute = point::resolve_parent(&path).unwrap_or_default();
    let within = |mount: PathBuf| Some((absolute.strip_prefix(&mount).ok()?.to_owned(), mount));
    match platform::skc_mounts().into_iter().find_map(within) {
        Some((inside, mount)) => in_writers_part(&inside, &mount, cli).unwrap_or(inside),
        None => path,
    }
}

/// The `inbox/` and `scratch/` of a scoped mount are folders below those of the whole tree.
fn in_writers_part(inside: &Path, mount: &Path, cli: &Cli) -> Option<PathBuf> {
    let top = ["inbox", "scratch"].into_iter().find(|top| inside.starts_with(top))?;
    let layout = cli.layout().ok()?;
    let access = scoped_mounts::all(&layout).ok()?.remove(mount)?;
    let part = access.part(&Config::load(&layout).ok()?.definition_of(&access.scope)?).ok()?;
    Some(Path::new(top).join(SCOPED_FOLDER).join(part.folder()).join(inside.strip_prefix(top).ok()?))
}
