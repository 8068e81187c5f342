//! `skc unshare`.

use anyhow::Result;

use super::share;
use crate::frontends::cli::context::Cli;

/// Stop sharing a source. The next sync retracts its facts on other devices
#[derive(clap::Args)]
pub(crate) struct Args {
    source: String,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    share::set(&args.source, None, cli)?;
    cli.say("The next `skc sync` retracts its facts. What was sent stays in the history of the remote and of other devices.")
}
