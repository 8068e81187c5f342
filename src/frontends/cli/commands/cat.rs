//! `skc cat`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    daemon::calls::Read,
    frontends::cli::{context::Cli, paths},
};

/// Print files of the tree, with or without a mount
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    for path in args.paths {
        let bytes = cli.call(Read { path: paths::in_tree(path, cli) })?;
        cli.print(bytes.0)?;
    }
    Ok(())
}
