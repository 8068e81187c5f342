//! Finds worktrees and notices new commits by looking at git's files, without running git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{model::Stamp, sources::stamp::stamp};

pub(super) struct Worktree<'a> {
    pub top: &'a Path,
    /// Where git keeps this worktree's own state.
    pub git_dir: PathBuf,
}

/// Finds the worktree that `folder` is in. A repository of dotfiles in the home folder does not count, and neither does
/// one at or above `ceiling`.
pub(super) fn worktree_of<'a>(folder: &'a Path, ceiling: Option<&Path>) -> Option<Worktree<'a>> {
    let home = dirs::home_dir();
    for top in folder.ancestors() {
        if Some(top) == home.as_deref() || Some(top) == ceiling {
            break;
        }
        if let Some(git_dir) = git_dir(top) {
            return Some(Worktree { top, git_dir });
        }
    }
    None
}

/// Returns a stamp that changes with each commit, checkout and reset.
///
/// It is `None` if `root` is not the top of a worktree that has a commit, and `Some(None)` if the last change is too
/// recent to have a stamp.
pub(crate) fn history_stamp(root: &Path) -> Option<Option<Stamp>> {
    let metadata = head_log(&git_dir(root)?)?;
    Some(stamp(&metadata))
}

/// Returns the metadata of a file that changes with each commit, checkout and reset.
pub(super) fn head_log(git_dir: &Path) -> Option<fs::Metadata> {
    ["logs/HEAD", "reftable/tables.list"].iter().find_map(|file| fs::metadata(git_dir.join(file)).ok())
}

fn git_dir(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    let metadata = fs::metadata(&entry).ok()?;
    if metadata.is_dir() {
        return Some(entry);
    }
    if !metadata.is_file() {
        return None;
    }
    // In a linked worktree or a submodule, `.git` is a file that names the folder.
    let text = fs::read_to_string(entry).ok()?;
    Some(top.join(text.strip_prefix("gitdir:")?.trim()))
}
