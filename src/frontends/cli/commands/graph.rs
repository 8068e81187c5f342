//! `skc graph`.

use anyhow::Result;

use crate::{frontends::cli::context::Cli, ops::graph::Graph, pages::graph::Format};

/// Print the entities and what joins them
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, value_enum, default_value = "graphml")]
    format: Format,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let graph = cli.call(Graph { format: args.format })?;
    cli.print(graph)
}
