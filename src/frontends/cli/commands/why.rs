//! `skc why`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    frontends::cli::{context::Cli, paths},
    knowledge::Input,
    ops::why::Why,
};

/// List what a compiled page was built from
#[derive(clap::Args)]
pub(crate) struct Args {
    path: PathBuf,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let page = cli.call(Why { path: paths::in_tree(args.path, cli) })?;
    cli.say(format!("{}: changed {}, built {}, from:", page.path, page.changed, page.built))?;
    cli.say_each(page.documents.iter().map(|path| format!("  {path}")))?;
    cli.say_each(page.decisions.iter().map(|decision| format!("  your decision: {decision}")))?;
    cli.say_each(page.general.into_iter().filter_map(describe).map(|input| format!("  {input}")))?;
    cli.say_each(page.linked.iter().map(|path| format!("  the name of {path}")))
}

/// `None` for the inputs that are listed as documents or as names.
fn describe(input: Input) -> Option<&'static str> {
    Some(match input {
        Input::Roster => "the names, types and sizes of all entities",
        Input::Facts => "the facts of all entities",
        Input::Calendar => "which days have anything",
        Input::Activity => "where each project and conversation left off",
        Input::PinsAndFeedback => "your pins and feedback",
        Input::Today => "today's date",
        Input::Entity(_) | Input::Name(_) | Input::Day(_) | Input::Answers | Input::Marks => return None,
    })
}
