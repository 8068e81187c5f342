//! `skc ls`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    daemon::calls::List,
    frontends::cli::{context::Cli, paths},
};

/// List a folder of the tree, with or without a mount
#[derive(clap::Args)]
pub(crate) struct Args {
    path: Option<PathBuf>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let names = cli.call(List { path: paths::in_tree(args.path.unwrap_or_default(), cli) })?;
    cli.say_each(names)
}
