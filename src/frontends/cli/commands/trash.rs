//! `skc trash`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    frontends::{
        cli::{context::Cli, paths},
        wording,
    },
    ops::trash::InspectTrash,
    pages::count,
    store::TrashEntry,
};

const NOTHING: &str = "The trash has nothing from there.";

/// List the trash, or delete what is in it for good
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this file or folder, such as inbox/prod.env
    path: Option<PathBuf>,
    /// Delete it. This can't be undone
    #[arg(long, alias = "purge")]
    empty: bool,
    /// Don't ask first
    #[arg(long, requires = "empty")]
    yes: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    if !args.empty {
        return list(args.path, cli);
    }
    let path = paths::in_tree(args.path.unwrap_or_default(), cli);
    let held = cli.call(InspectTrash { path: path.clone(), delete: false })?;
    if held.is_empty() {
        return cli.say(NOTHING);
    }
    if !args.yes {
        cli.say(format!("The trash has {} from there.", summary(&held)))?;
        cli.confirm_deletion("nothing was deleted")?;
    }
    let deleted = cli.call(InspectTrash { path, delete: true })?;
    cli.say(format!(
        "Deleted {} from the trash. `skc forget --purge` also removes what was compiled of a file.",
        summary(&deleted)
    ))
}

pub(super) fn list(path: Option<PathBuf>, cli: &mut Cli) -> Result<()> {
    let entries = cli.call(InspectTrash { path: paths::in_tree(path.unwrap_or_default(), cli), delete: false })?;
    if entries.is_empty() {
        cli.warn(NOTHING);
    }
    for TrashEntry { id, path, time, bytes } in entries {
        cli.say(format!("{id}  {}  {bytes:>9} bytes  {}", wording::local_time(time), path.display()))?;
    }
    Ok(())
}

fn summary(entries: &[TrashEntry]) -> String {
    let bytes: u64 = entries.iter().map(|entry| entry.bytes).sum();
    format!("{} ({bytes} bytes)", count(entries.len(), "version"))
}
