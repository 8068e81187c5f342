//! Finds out from git a folder's project, its commits, and who last changed each file and when.
//!
//! The user's own `git` is run, with everything switched off by which a repository's settings could start a program,
//! write a file or reach the network.

mod answer;
mod command;
mod history;
mod identity;
mod process;
mod project;
mod repositories;
mod worktree;

pub(crate) use answer::Answer;
pub(crate) use identity::global_identity;
pub(crate) use process::{end_all, run};
pub(crate) use project::{current_project, is_in_a_vault, project_at, project_here, repository_at};
pub(crate) use repositories::{Lookup, Repositories};
pub(crate) use worktree::history_stamp;
