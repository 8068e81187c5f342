//! `skc resolve`.

use anyhow::Result;

use crate::{
    frontends::{cli::context::Cli, wording},
    ops::resolve::{Resolve, Ruling},
};

/// Settle a dispute
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The fact that is right, or a conflict. Any unique prefix of an id will do
    id: String,
    /// After a conflict: the fact that is right, by its id or its value
    #[arg(conflicts_with_all = ["all", "undo"])]
    fact: Option<String>,
    /// All sides hold
    #[arg(long, conflicts_with = "undo")]
    all: bool,
    /// Open the dispute again
    #[arg(long)]
    undo: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let ruling = match (args.undo, args.all) {
        (true, _) => Ruling::Undo,
        (false, true) => Ruling::KeepAll,
        (false, false) => Ruling::Keep(args.fact),
    };
    let decisions = cli.call(Resolve { id: args.id, ruling })?;
    cli.say(decisions.iter().map(wording::recorded).collect::<Vec<_>>().join(" "))
}
