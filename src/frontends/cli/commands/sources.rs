//! `skc sources`.

use anyhow::Result;

use crate::{frontends::cli::context::Cli, ops::status::GetStatus, pages};

/// List the sources, with how much of each is compiled, skipped, stale or offline
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let sources = cli.call(GetStatus {})?.sources;
    if args.json {
        cli.print(pages::json(&sources))
    } else {
        cli.say_each(sources.iter().map(pages::status::source_line))
    }
}
