//! `skc feedback`.

use anyhow::Result;

use crate::{
    frontends::{cli::context::Cli, wording},
    ops::feedback::Feedback,
};

/// Say that a fact, decision, lesson or task was useful, which makes it new again
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A prefix of its id; or an entity or a note, for all of its own
    target: String,
    /// It was wrong: take it out of pages and answers until it is said again
    #[arg(long)]
    wrong: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let useful = !args.wrong;
    let items = cli.call(Feedback { target: args.target, useful })?;
    cli.say(wording::feedback(items, useful))
}
