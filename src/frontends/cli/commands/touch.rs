//! `skc touch`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{frontends::cli::context::Cli, mount};

/// What the daemon runs to tell editors that pages have changed
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Args {
    dir: PathBuf,
}

pub(crate) fn run(args: Args, _: &mut Cli) -> Result<()> {
    mount::touch(&args.dir)
}
