//! `skc ask`.

use anyhow::Result;

use super::search;
use crate::{
    frontends::cli::{context::Cli, only::Only},
    store::Access,
    tree::ResultFile,
};

/// Answer a question with quotes, or say that it is not known
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print answer.json and not answer.md
    #[arg(long)]
    json: bool,
    /// Give every sentence that was weighed, and what each signal adds to its score
    #[arg(long, requires = "json")]
    explain: bool,
    /// Rank all projects alike, and not this folder's first
    #[arg(long)]
    all_projects: bool,
    #[command(flatten)]
    only: Only,
    /// The question, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    cli.access = args.only.checked_scope(cli)?.map(Access::for_reading);
    let file = if args.json { ResultFile::AnswerJson } else { ResultFile::Answer };
    search::print_results(&args.text, file, args.explain, args.all_projects, cli)
}
