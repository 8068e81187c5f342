//! `skc token`.

use anyhow::Result;

use crate::frontends::{
    cli::{context::Cli, only::Only},
    http::Tokens,
};

/// List the tokens of `skc serve`, or create or revoke one
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token. Its name is the author of what is written with it
    Create {
        name: String,
        #[arg(long)]
        read_only: bool,
        #[command(flatten)]
        only: Only,
    },
    Revoke {
        name: String,
    },
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let layout = cli.layout()?;
    match args.action {
        Some(Action::Create { name, read_only, only }) => {
            let scope = only.checked_scope(cli)?;
            cli.say(Tokens::create(&layout, &name, read_only, scope)?)
        }
        Some(Action::Revoke { name }) => Tokens::revoke(&layout, &name),
        None => {
            let Tokens(grants) = Tokens::load(&layout)?;
            cli.say_each(grants.into_iter().map(|(name, grant)| {
                let only = grant.scope.map(|scope| format!(" (only {scope})")).unwrap_or_default();
                format!("{name}{}{only}", if grant.read_only { " (read-only)" } else { "" })
            }))
        }
    }
}
