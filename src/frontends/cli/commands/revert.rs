//! `skc revert`.

use std::{iter, path::PathBuf};

use anyhow::{Result, bail};

use super::log::Conditions;
use crate::{
    error::Error,
    frontends::cli::context::Cli,
    ops::revert::{Revert, RevertStep},
};

/// Put memory back as it was before some events. Your files are not touched
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("events").required(true).multiple(true).args(["ids", "since", "author"]))]
pub(crate) struct Args {
    /// From `skc log`
    ids: Vec<i64>,
    /// Take each event for the whole import that it was a part of
    #[arg(long, requires = "ids")]
    import: bool,
    /// Only events at or below this path
    #[arg(long)]
    path: Option<PathBuf>,
    #[command(flatten)]
    conditions: Conditions,
    /// Show what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let filter = args.conditions.into_filter(args.ids, args.path, cli);
    let report = cli.call(Revert { filter, whole_import: args.import, dry_run: args.dry_run })?;
    let steps = report.steps.iter().map(describe);
    if !report.has_changes {
        let lines: Vec<String> = iter::once("nothing can be reverted".to_owned()).chain(steps).collect();
        bail!(Error::invalid(lines.join("\n"), "`skc log PATH` shows what has happened since"));
    }
    cli.say_each(steps)?;
    if args.dry_run {
        return cli.say("Nothing was changed.");
    }
    cli.say("Done. The files were not touched, and each counts again when it next changes.")
}

fn describe(step: &RevertStep) -> String {
    match step {
        RevertStep::TakeBack(decision) => format!("take back: {decision}"),
        RevertStep::KeepPurge(decision) => format!("keep: {decision}"),
        RevertStep::StopFollowing(path) => format!("stop following {path}"),
        RevertStep::TakeOut(path) => format!("take out {path}"),
        RevertStep::PutBack { path, as_of } => format!("put back {path} as of event {}", as_of.0),
        RevertStep::LeaveChanged { path, by } => {
            format!("leave {path}: event {} has changed it since, so revert that too", by.0)
        }
        RevertStep::LeaveUnfollowed { path, address } => format!("leave {path}: `skc add` follows {address} again"),
    }
}
