//! `skc pin`.

use anyhow::Result;

use crate::{frontends::cli::context::Cli, ops::pin::Pin, pages::count};

/// Keep a fact, decision, lesson or task in the brief, and from fading. This also accepts a line of review.md
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A prefix of its id; or an entity or a note, for all of its own
    target: String,
    /// Let it fade again
    #[arg(long)]
    remove: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let items = cli.call(Pin { target: args.target, pinned: !args.remove })?;
    let verb = if args.remove { "Unpinned" } else { "Pinned" };
    cli.say(format!("{verb} {}.", count(items, "item")))
}
