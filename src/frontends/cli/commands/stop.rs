//! `skc stop`.

use anyhow::Result;

use crate::{daemon::Client, frontends::cli::context::Cli};

/// Stop the daemon, unmounting its folders
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, cli: &mut Cli) -> Result<()> {
    let was_running = Client::stop(&cli.layout()?)?;
    cli.say(if was_running { "Stopped." } else { "No daemon was running." })
}
