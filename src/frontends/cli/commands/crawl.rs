//! `skc crawl`.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::wait::{self, Stage};
use crate::{
    error::Error,
    frontends::cli::{context::Cli, paths},
    ops::{
        add_page::AddPage,
        queued_links::{QueuedLink, QueuedLinks},
        status::GetStatus,
    },
};

/// List the links in inbox/ that wait for your approval, or fetch pages
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Fetch and follow the links that are waiting
    Approve {
        /// Their addresses or files [default: all]
        links: Vec<String>,
    },
    /// Fetch every followed page now
    Refresh,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let queued = cli.call(QueuedLinks {})?;
    match args.action {
        None if queued.is_empty() => cli.say("No link is waiting. Drop a link file into inbox/, or `skc add` a URL."),
        None => cli.say_each(queued.iter().map(|link| format!("{}  {}", link.url, link.file))),
        Some(Action::Approve { links }) => fetch(approved(queued, &links, cli)?, cli),
        Some(Action::Refresh) => {
            let sources = cli.call(GetStatus {})?.sources;
            fetch(sources.into_iter().filter_map(|source| source.url).collect(), cli)
        }
    }
}

/// The addresses of the links that are named. With no names, all are approved.
fn approved(mut queued: Vec<QueuedLink>, names: &[String], cli: &Cli) -> Result<Vec<String>> {
    if let Some(unknown) = names.iter().find(|name| !queued.iter().any(|link| is_named(link, name, cli))) {
        bail!(Error::invalid(format!("{unknown} is not waiting"), "`skc crawl` lists the links that are"));
    }
    queued.retain(|link| names.is_empty() || names.iter().any(|name| is_named(link, name, cli)));
    Ok(queued.into_iter().map(|link| link.url).collect())
}

fn is_named(link: &QueuedLink, name: &str, cli: &Cli) -> bool {
    link.url.trim_end_matches('/') == name.trim_end_matches('/')
        || paths::in_tree(name.into(), cli) == Path::new(link.file.as_str())
}

/// A page that fails does not keep the others from being fetched.
fn fetch(urls: Vec<String>, cli: &mut Cli) -> Result<()> {
    let mut failures = Vec::new();
    for url in urls {
        match cli.call_showing("Fetching", AddPage { url: url.clone(), name: None }) {
            Ok(name) => cli.say(format!("Fetched {url} as sources/{name}."))?,
            Err(error) => failures.push(error.to_string()),
        }
    }
    wait::until(Stage::Keywords, cli)?;
    ensure!(
        failures.is_empty(),
        Error::failed(failures.join("\n"), "a page that was fetched before keeps its last text")
    );
    Ok(())
}
