//! `skc wait`.

use std::{thread, time::Duration};

use anyhow::{Result, bail};

use crate::{
    error::Error,
    frontends::cli::{context::Cli, progress},
    model::Progress,
    ops::{progress::GetProgress, recheck::Recheck},
};

const POLL: Duration = Duration::from_millis(20);

/// Wait until everything is compiled and embedded
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Wait only until keyword search is whole
    #[arg(long)]
    keywords: bool,
    /// Also wait for an import of many images
    #[arg(long, conflicts_with = "keywords")]
    images: bool,
}

/// The stages of the work on a change, in the order in which they finish.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Keywords,
    Pages,
    Embeddings,
    Images,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let stage = match args {
        Args { keywords: true, .. } => Stage::Keywords,
        Args { images: true, .. } => Stage::Images,
        _ => Stage::Embeddings,
    };
    until(stage, cli)
}

pub(super) fn until(stage: Stage, cli: &mut Cli) -> Result<()> {
    cli.call(Recheck {})?;
    let bar = progress::counter();
    let mut most_pending = 0;
    loop {
        let progress = cli.call(GetProgress { awaits_models: matches!(stage, Stage::Embeddings | Stage::Images) })?;
        if let Some(failure) = &progress.failure {
            bail!(Error::failed(
                format!("nothing new can be compiled: {failure}"),
                "check the store's disk; skc carries on by itself once it can"
            ));
        }
        if (stage == Stage::Keywords && progress.keywords_pending == 0)
            || (stage == Stage::Pages && progress.pending == 0)
        {
            return Ok(());
        }
        let images = if stage == Stage::Images { progress.images_pending } else { 0 };
        most_pending = most_pending.max(progress.pending).max(progress.models_pending).max(images);
        let Some((what, left, total)) = unfinished_work(&progress, images, most_pending) else {
            bar.finish_and_clear();
            for note in &progress.notes {
                cli.warn(note);
            }
            return Ok(());
        };
        bar.set_message(what);
        bar.set_length(total as u64);
        bar.set_position((total - left) as u64);
        thread::sleep(POLL);
    }
}

/// The earliest work that is unfinished: what it is, how much of it is left, and out of how much.
fn unfinished_work(progress: &Progress, images: usize, most_pending: usize) -> Option<(&'static str, usize, usize)> {
    let all = [
        ("Reading images", images, most_pending),
        ("Compiling files", progress.pending, most_pending),
        ("Embedding passages", progress.vectors_pending, progress.passages),
        ("Getting the embedder ready", usize::from(progress.embedder_starting), 1),
        ("Reading with models", progress.models_pending, most_pending),
    ];
    all.into_iter().find(|(_, left, _)| *left > 0)
}
