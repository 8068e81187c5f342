//! `skc remember`.

use anyhow::Result;

use crate::{
    frontends::cli::context::Cli,
    model::speakers,
    ops::remember::{LONGEST_NOTE, Remember},
    sources::git,
};

/// Save a note into the inbox
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project that it holds for
    #[arg(long)]
    project: Option<String>,
    /// The note, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let text = cli.text_or_input(&args.text, LONGEST_NOTE)?;
    let path =
        cli.call(Remember { text, author: speakers::USER.into(), project: args.project, here: git::project_here() })?;
    cli.say(path.as_str())
}
