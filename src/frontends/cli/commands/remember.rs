//! `skc remember`.

use anyhow::Result;

use crate::{
    frontends::{cli::context::Cli, wording},
    model::speakers,
    ops::remember::{LONGEST_NOTE, NoteKind, Remember},
    pages,
};

/// Save a note into the inbox
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What it is
    #[arg(long, value_parser = NoteKind::NAMES)]
    kind: Option<String>,
    /// The id of the fact or item that it takes the place of, or the start of that id
    #[arg(long, value_name = "ID")]
    replaces: Option<String>,
    /// The project that it holds for [default: that of what it replaces, or else this folder's]
    #[arg(long)]
    project: Option<String>,
    /// Give it no project
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
    /// Print its path and what was compiled as JSON
    #[arg(long)]
    json: bool,
    /// The note, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let call = Remember {
        text: cli.text_or_input(&args.text, LONGEST_NOTE)?,
        author: speakers::USER.into(),
        kind: args.kind.as_deref().map(str::parse).transpose()?,
        replaces: args.replaces,
        project: args.project,
        all_projects: args.all_projects,
        here: cli.current_project(),
    };
    let note = cli.call(call)?;
    if args.json {
        return cli.print(pages::json(&note));
    }
    // Scripts take all of standard output for the path.
    cli.say(note.path.as_str())?;
    cli.warn(wording::remembered(&note));
    Ok(())
}
