//! Which project a folder belongs to. This reads git's files and never runs git, so a hook can afford it.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Component, Path},
};

use super::worktree_of;
use crate::{model::ProjectFolder, platform::skc_mounts};

/// The repository that `folder` is in. It goes by the folder of its main worktree.
pub(crate) fn repository_at(folder: &Path) -> Option<ProjectFolder> {
    let (top, own) = worktree_of(folder, None)?;
    let common =
        fs::read_to_string(own.join("commondir")).ok().and_then(|common| own.join(common.trim()).canonicalize().ok());
    let main = match &common {
        None => top,
        Some(common) if common.file_name()?.to_str()?.starts_with('.') => common.parent()?,
        Some(bare) => bare,
    };
    let mut project = at_path(main.to_string_lossy().trim_end_matches(".git"))?;
    let shared = common.as_ref().unwrap_or(&own);
    // An inode is used again after a deletion, but not with the same time of birth.
    if let Ok((inode, Ok(born))) = fs::metadata(shared).map(|found| (found.ino(), found.created())) {
        let born = born.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        project.add_sign("inode", &format!("{inode} {}", born.as_nanos()));
    }
    let settings = fs::read_to_string(shared.join("config")).unwrap_or_default();
    let of_origin = settings.split("[remote \"origin\"]").nth(1).and_then(|rest| rest.split("\n[").next());
    if let Some(address) = of_origin.and_then(|lines| lines.lines().find_map(|line| line.trim().strip_prefix("url = ")))
    {
        project.add_remote(address);
    }
    Some(project)
}

/// The project of an agent's working folder, which may be on another machine or long gone.
pub(crate) fn project_at(folder: &str) -> Option<ProjectFolder> {
    let path = Path::new(folder);
    let may_look = path.is_absolute()
        && !path.components().any(|part| part == Component::ParentDir)
        && !skc_mounts().iter().any(|mount| path.starts_with(mount));
    let outside_worktrees = ["/.claude/worktrees/", "/.worktrees/"]
        .iter()
        .fold(folder, |folder, inner| folder.split(inner).next().unwrap_or(folder));
    may_look.then(|| repository_at(path)).flatten().or_else(|| at_path(outside_worktrees))
}

/// The project of this process's working folder.
pub(crate) fn project_here() -> Option<ProjectFolder> {
    project_at(std::env::current_dir().ok()?.to_str()?)
}

/// `None` for a home folder. A path below one is the same on every machine, whatever the user is called there.
fn at_path(folder: &str) -> Option<ProjectFolder> {
    let names: Vec<&str> = folder.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
    let (start, below) = match names[..] {
        ["root", ..] => ("~", &names[1..]),
        ["home" | "Users", _, ..] => ("~", &names[2..]),
        [drive, "Users", _, ..] if drive.ends_with(':') => ("~", &names[3..]),
        _ => ("", &names[..]),
    };
    let (name, above) = below.split_last()?;
    let parent = above.last().copied().unwrap_or("home");
    let mut project = ProjectFolder { name: (*name).to_owned(), parent: parent.to_owned(), signs: Default::default() };
    project.add_sign("path", &format!("{start}/{}", below.join("/")));
    Some(project)
}
