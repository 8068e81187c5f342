//! `skc share`.

use anyhow::Result;

use crate::{
    frontends::{cli::context::Cli, wording},
    model::Sharing,
    ops::{share::Share, status::GetStatus},
    pages,
};

/// Let `skc sync` send the facts of a source, with their quotes. With no source, list what is shared
#[derive(clap::Args)]
pub(crate) struct Args {
    source: Option<String>,
    /// Send its whole masked text too
    #[arg(long, requires = "source")]
    with_text: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let Some(source) = args.source else { return list(cli) };
    let sharing = if args.with_text { Sharing::Text } else { Sharing::Facts };
    set(&source, Some(sharing), cli)?;
    cli.say("That takes effect with the next `skc sync`, and `--dry-run` there shows what would leave.")
}

/// `source` is a name, or a folder such as `sources/Vault/`.
pub(super) fn set(source: &str, sharing: Option<Sharing>, cli: &mut Cli) -> Result<()> {
    let source = source.trim_end_matches('/').trim_start_matches("sources/").to_owned().try_into()?;
    let decision = cli.call(Share { source, sharing })?;
    cli.say(wording::recorded(&decision))
}

fn list(cli: &mut Cli) -> Result<()> {
    let mut sources = cli.call(GetStatus {})?.sources;
    sources.retain(|source| source.shared.is_some());
    if sources.is_empty() {
        return cli.say("Nothing is shared.");
    }
    cli.say_each(sources.iter().map(pages::status::source_line))
}
