//! Long work, with a bar on standard error when that is a terminal.

use std::{thread, time::Duration};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::say;
use crate::{
    daemon::{Client, Settings, calls},
    model::Advice,
    search::Meaning,
};

const POLL: Duration = Duration::from_millis(20);

/// The tiers of work, in the order in which they finish.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Keywords,
    Pages,
    Vectors,
}

pub fn wait(client: &mut Client, until: Stage) -> Result<()> {
    client.call(&calls::Recheck {})?;
    let bar = bar("{human_pos}/{human_len}");
    let mut most_pending = 0;
    loop {
        let progress = client.call(&calls::Progress {})?;
        if let Some(failure) = progress.failure {
            bail!(Advice::new(
                format!("nothing new can be compiled: {failure}"),
                "check the store's disk; skc carries on by itself once it can"
            ));
        }
        most_pending = most_pending.max(progress.pending).max(progress.models_pending);
        let (doing, left, total) = match (progress.pending, progress.vectors_pending) {
            _ if until == Stage::Keywords && progress.keywords_pending == 0 => return Ok(()),
            (0, _) if until == Stage::Pages => return Ok(()),
            (0, 0) if progress.embedder_starting => ("Getting the embedder ready", 1, 1),
            (0, 0) if progress.models_pending > 0 => ("Reading with models", progress.models_pending, most_pending),
            (0, 0) => {
                bar.finish_and_clear();
                progress.notes.iter().for_each(|note| eprintln!("{note}"));
                return Ok(());
            }
            (0, vectors) => ("Embedding passages", vectors, progress.passages),
            (files, _) => ("Compiling files", files, most_pending),
        };
        bar.set_message(doing);
        bar.set_length(total as u64);
        bar.set_position((total - left) as u64);
        thread::sleep(POLL);
    }
}

pub fn fetching<T>(work: impl FnOnce(&dyn Fn(crate::infer::Download)) -> T) -> T {
    let bar = bar("{bytes}/{total_bytes}");
    bar.set_message("Checking");
    bar.enable_steady_tick(Duration::from_millis(100));
    work(&|download| {
        bar.set_message(format!("Fetching {}", download.what));
        bar.set_length(download.total);
        bar.set_position(download.bytes);
    })
}

pub fn setup(settings: &Settings) -> Result<()> {
    fetching(|report| settings.models.setup(report))?;
    let embedder = while_doing("Finding related words", || Meaning::load(&settings.models))?.embedder;
    if let Some(mut client) = Client::if_running(&settings.layout) {
        client.call(&calls::Recheck {})?;
    }
    say(format!("The embedder {} is ready. Downloads are kept in {}.", embedder.name, settings.models.cache.display()))
}

pub fn while_doing<T>(what: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(what).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}

pub fn bar(amount: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{msg}} {{wide_bar}} {amount} {{elapsed}}"));
    ProgressBar::new(1).with_style(style.expect("the template is a constant")).with_finish(ProgressFinish::AndClear)
}
