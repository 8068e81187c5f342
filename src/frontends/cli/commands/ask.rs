//! `skc ask`.

use anyhow::Result;

use super::search;
use crate::{frontends::cli::context::Cli, tree::ResultFile};

/// Answer a question with quotes, or say that it is not known
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Rank all projects alike, and not this folder's first
    #[arg(long)]
    all_projects: bool,
    /// The question, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    search::print_results(&args.text, ResultFile::Answer, false, args.all_projects, cli)
}
