//! `skc alias`.

use anyhow::Result;

use crate::{
    frontends::{cli::context::Cli, wording},
    ops::alias::Alias,
};

/// Say that two names are one entity
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The name that its page keeps
    name: String,
    /// Its other name
    alias: String,
    /// Part them again, whatever a note says
    #[arg(long)]
    remove: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let decision = cli.call(Alias { name: args.name, alias: args.alias, remove: args.remove })?;
    cli.say(wording::recorded(&decision))
}
