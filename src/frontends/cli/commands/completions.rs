//! `skc completions`.

use anyhow::Result;
use clap::CommandFactory;

use crate::frontends::cli::{CommandLine, context::Cli};

/// Print the completions for a shell
#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut CommandLine::command(), "skc", &mut script);
    cli.print(script)
}
