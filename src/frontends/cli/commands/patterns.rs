//! `skc patterns`.

use anyhow::Result;

use crate::{frontends::cli::context::Cli, ops::patterns::Patterns};

/// Show what recurs in the commands and commits of a period
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as "this week", yesterday or 2026-03
    #[arg(default_value = "this week")]
    when: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let page = cli.call(Patterns { when: args.when.join(" ") })?;
    cli.print(page)
}
