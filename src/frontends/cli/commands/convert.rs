//! `skc convert`.

use anyhow::Result;

use crate::{frontends::cli::context::Cli, sources::child};

/// What the daemon runs to read a file with a parser that could hang
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Args {
    format: String,
    /// A converter and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

pub(crate) fn run(args: Args, _: &mut Cli) -> Result<()> {
    Ok(child::convert(&args.format, &args.command)?)
}
