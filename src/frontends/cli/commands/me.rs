//! `skc me`.

use anyhow::Result;

use super::wait::{self, Stage};
use crate::{frontends::cli::context::Cli, ops::me::Me};

/// Say who you are, so that your lines in chats and minutes, and your commits, count as your word
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Every name, handle and mail address that you go by. Quote a name of several words [default: show them]
    #[arg(value_name = "NAME|ADDRESS")]
    names: Vec<String>,
    /// Go by git's user.name and user.email again
    #[arg(long, conflicts_with = "names")]
    clear: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let is_change = args.clear || !args.names.is_empty();
    let user = cli.call_showing("Compiling", Me { new_names: is_change.then_some(args.names) })?;
    if is_change {
        wait::until(Stage::Pages, cli)?;
    }
    if user.identity.names.is_empty() {
        return cli.say("Nobody has said who you are, and git has no user.name. `skc me NAME ADDRESS` says so.");
    }
    let names: Vec<String> = user.identity.names.iter().map(|name| format!("\"{name}\"")).collect();
    let source = if user.is_from_git { ", as git says" } else { "" };
    cli.say(format!("You are {}{source}.", names.join(", ")))
}
