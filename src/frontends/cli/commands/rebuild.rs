//! `skc rebuild`.

use anyhow::Result;

use super::wait::{self, Stage};
use crate::{
    frontends::cli::context::Cli,
    ops::{rebuild::Rebuild, status::GetStatus},
    pages::count,
};

/// Build the index and the pages again from the ledger
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, cli: &mut Cli) -> Result<()> {
    cli.call_showing("Compiling the ledger", Rebuild {})?;
    wait::until(Stage::Pages, cli)?;
    let documents = cli.call(GetStatus {})?.documents;
    cli.say(format!("Rebuilt {}.", count(documents, "document")))
}
