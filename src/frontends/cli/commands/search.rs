//! `skc search`.

use anyhow::{Result, ensure};

use crate::{
    daemon::calls::Search,
    error::Error,
    frontends::cli::{context::Cli, only::Only},
    model::Match,
    search::Query,
    store::Access,
    tree::ResultFile,
};

/// The exit code when nothing is found, as with grep.
const NO_MATCH: u8 = 1;

/// Search the memory
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print results.json and not results.md
    #[arg(long)]
    json: bool,
    /// Rerank the best hits, as deep.md does
    #[arg(long)]
    deep: bool,
    /// Show what each signal adds to each hit's score
    #[arg(long)]
    explain: bool,
    /// Rank all projects alike, and not this folder's first
    #[arg(long)]
    all_projects: bool,
    #[command(flatten)]
    only: Only,
    /// The query, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    cli.access = args.only.checked_scope(cli)?.map(Access::for_reading);
    print_results(&args.text, ResultFile::of_search(args.deep, args.json), args.explain, args.all_projects, cli)
}

pub(super) fn print_results(
    words: &[String],
    file: ResultFile,
    explain: bool,
    all_projects: bool,
    cli: &mut Cli,
) -> Result<()> {
    let text = cli.text_or_input(words, Query::MAX_BYTES)?;
    ensure!(!text.trim().is_empty(), Error::invalid("the query is empty", "try `skc search who fixed the boiler`"));
    let here = if all_projects { None } else { cli.current_project() };
    let page = cli.call(Search { text, file, explain, here })?;
    // A weak match still has hits to show, but is no answer.
    let least = if file.is_answer() { Match::Good } else { Match::Weak };
    if page.quality < least {
        cli.exit_code = NO_MATCH;
    }
    cli.print(page.text)
}
