//! Finds the project that a folder belongs to. This reads git's files and never runs git, so a hook can afford it.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::{Component, Path, PathBuf},
    time::UNIX_EPOCH,
};

use super::worktree::{Worktree, worktree_of};
use crate::{
    model::{CurrentProject, ProjectFolder},
    platform::skc_mounts,
};

/// Agents keep their worktrees in these folders of a project.
const WORKTREE_FOLDERS: [&str; 2] = ["/.claude/worktrees/", "/.worktrees/"];
/// A folder with one of these in it is the top of a vault of notes.
const VAULT_FILES: [&str; 3] = [".obsidian", "logseq/config.edn", ".foam"];

/// Returns the project of an agent's working folder, which may be on another machine or long gone.
pub(crate) fn project_at(folder: &str) -> Option<ProjectFolder> {
    let path = Path::new(folder);
    if is_safe_to_look_at(path)
        && let Some(project) = repository_at(path)
    {
        return Some(project);
    }
    project_from_path(outside_worktrees(folder))
}

/// Returns the project of this process's working folder.
pub(crate) fn project_here() -> Option<ProjectFolder> {
    project_at(env::current_dir().ok()?.to_str()?)
}

/// Returns the project that a search from `folder` prefers, and that a note from there is for. A home folder, a vault
/// and a mount are about everything, and have none.
pub(crate) fn current_project(folder: &Path) -> Option<CurrentProject> {
    let is_home = dirs::home_dir().is_some_and(|home| home.canonicalize().unwrap_or(home) == folder);
    if is_home || !is_safe_to_look_at(folder) || is_in_a_vault(folder) {
        return None;
    }
    if let Some(repository) = repository_at(folder) {
        return Some(CurrentProject { folder: repository, is_repository: true });
    }
    Some(CurrentProject { folder: project_from_path(outside_worktrees(folder.to_str()?))?, is_repository: false })
}

pub(crate) fn is_in_a_vault(folder: &Path) -> bool {
    folder.ancestors().any(|above| VAULT_FILES.iter().any(|file| above.join(file).exists()))
}

/// Returns the repository that `folder` is in. It is named after the folder of its main worktree.
pub(crate) fn repository_at(folder: &Path) -> Option<ProjectFolder> {
    let Worktree { top, git_dir } = worktree_of(folder, None)?;
    let common_dir = common_dir(&git_dir);
    let main_folder = match &common_dir {
        None => top,
        // A hidden folder, such as `.git`, lies in the main worktree.
        Some(hidden) if hidden.file_name()?.to_str()?.starts_with('.') => hidden.parent()?,
        Some(bare) => bare,
    };
    let mut project = project_from_path(main_folder.to_string_lossy().trim_end_matches(".git"))?;

    let shared_dir = common_dir.as_ref().unwrap_or(&git_dir);
    if let Some(inode) = unique_inode(shared_dir) {
        project.add_sign("inode", &inode);
    }
    let config = fs::read_to_string(shared_dir.join("config")).unwrap_or_default();
    if let Some(address) = origin_url(&config) {
        project.add_remote(address);
    }
    Some(project)
}

/// Returns the git folder that a linked worktree shares with the main one.
fn common_dir(git_dir: &Path) -> Option<PathBuf> {
    let relative = fs::read_to_string(git_dir.join("commondir")).ok()?;
    git_dir.join(relative.trim()).canonicalize().ok()
}

/// An inode number is used again after a deletion, but not with the same time of birth, so this gives both.
fn unique_inode(folder: &Path) -> Option<String> {
    let metadata = fs::metadata(folder).ok()?;
    let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some(format!("{} {}", metadata.ino(), born.as_nanos()))
}

fn origin_url(config: &str) -> Option<&str> {
    let after_heading = config.split("[remote \"origin\"]").nth(1)?;
    let section = after_heading.split("\n[").next()?;
    section.lines().find_map(|line| line.trim().strip_prefix("url = "))
}

/// The daemon must never enter an skc mount, and a relative path or a `..` could lead into one.
fn is_safe_to_look_at(path: &Path) -> bool {
    path.is_absolute()
        && !path.components().any(|part| part == Component::ParentDir)
        && !skc_mounts().iter().any(|mount| path.starts_with(mount))
}

/// For example, `/src/harbor/.worktrees/fix` becomes `/src/harbor`.
fn outside_worktrees(mut folder: &str) -> &str {
    for worktrees in WORKTREE_FOLDERS {
        if let Some((project, _)) = folder.split_once(worktrees) {
            folder = project;
        }
    }
    folder
}

/// Describes a project by its path alone. A home folder is no project.
///
/// A path below a home folder is the same on every machine, whatever the user is called there: `/home/ana/harbor` and
/// `C:\Users\ana.b\harbor` are both `~/harbor`.
fn project_from_path(folder: &str) -> Option<ProjectFolder> {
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
