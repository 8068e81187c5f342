//! `skc setup`.

use anyhow::Result;

use crate::{
    daemon::{Client, Settings},
    frontends::cli::{context::Cli, progress},
    ops::recheck::Recheck,
    search::SemanticModel,
};

/// Fetch ONNX Runtime and the default embedder
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, cli: &mut Cli) -> Result<()> {
    let Settings { layout, models, .. } = cli.settings()?;
    progress::while_fetching(|report| models.setup(report))?;
    let embedder = progress::while_doing("Finding related words", || SemanticModel::load(&models))?.embedder;
    if let Some(mut client) = Client::if_running(&layout) {
        client.call(Recheck {})?;
    }
    cli.say(format!("The embedder {} is ready. Downloads are kept in {}.", embedder.name, models.cache.display()))
}
