//! `skc restore`.

use std::path::PathBuf;

use anyhow::Result;

use super::trash;
use crate::{
    frontends::{
        cli::{context::Cli, paths},
        wording,
    },
    ops::restore::Restore,
};

/// Bring back an inbox file that was overwritten or deleted. With no path, list the trash
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file, such as inbox/notes.md, or a folder for all that is missing from it
    path: Option<PathBuf>,
    /// List the versions and restore none
    #[arg(long, conflicts_with_all = ["id", "to"])]
    list: bool,
    /// The version, as the list shows it [default: the last]
    #[arg(long, requires = "path")]
    id: Option<i64>,
    /// Restore to another path in the inbox
    #[arg(long, requires = "path", value_name = "PATH")]
    to: Option<PathBuf>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let path = match args.path {
        Some(path) if !args.list => paths::in_tree(path, cli),
        path => return trash::list(path, cli),
    };
    for entry in cli.call(Restore { path, id: args.id, to: args.to.map(|to| paths::in_tree(to, cli)) })? {
        cli.say(format!("Restored {} as it was until {}.", entry.path.display(), wording::local_time(entry.time)))?;
    }
    Ok(())
}
