//! `skc mcp`.

use anyhow::Result;

use crate::{
    daemon::Pool,
    frontends::{
        cli::{context::Cli, only::Only},
        mcp,
    },
};

/// Speak the Model Context Protocol on standard input and output
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Who its notes are filed under [default: the client's name]
    #[arg(long)]
    author: Option<String>,
    /// Offer only search, read and list
    #[arg(long)]
    read_only: bool,
    /// Neither prefer this folder's project nor write to it, unless a call says otherwise
    #[arg(long)]
    all_projects: bool,
    #[command(flatten)]
    only: Only,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let Args { author, read_only, all_projects, only } = args;
    let options = mcp::Options { author, read_only, all_projects, scope: only.checked_scope(cli)? };
    mcp::run(Pool::new(cli.settings()?.layout), options)
}
