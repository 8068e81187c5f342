//! `skc add`, `skc remove` and `skc crawl`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{
    args::Crawl,
    in_tree,
    progress::{self, Stage},
    say,
};
use crate::{
    daemon::{Client, calls},
    model::{Advice, SourceName},
    mount::point,
    pages::count,
};

pub fn add(client: &mut Client, path: &Path, name: Option<String>, is_reference: bool) -> Result<()> {
    let name: Option<SourceName> = name.map(String::try_into).transpose()?;
    let name = match path
        .to_str()
        .filter(|path| ["http://", "https://"].iter().any(|scheme| path.to_lowercase().starts_with(scheme)))
    {
        Some(url) => progress::while_doing("Fetching", || client.call(&calls::AddPage { url: url.into(), name }))?,
        None => {
            let missing = |error| {
                Advice::new(format!("{}: {error}", path.display()), "give a folder or a file that exists, or a URL")
            };
            client.call(&calls::Add { path: path.canonicalize().map_err(missing)?, name, is_reference })?
        }
    };
    progress::wait(client, Stage::Keywords)?;
    let status = client.call(&calls::Status {})?;
    let source =
        status.sources.iter().find(|source| source.name == name).context("the source was removed meanwhile")?;
    say(format!("Following {} as sources/{name}: {}.", source.path.display(), count(source.documents, "document")))?;
    if source.skipped > 0 {
        say(format!("Skipped {}: `skc status` says why.", count(source.skipped, "file")))?;
    }
    if status.progress.vectors_pending > 0 {
        say("Keywords work now. Search by meaning fills in behind: `skc wait` shows how far it is.")?;
    }
    status.progress.notes.iter().try_for_each(say)
}

/// `wanted` is the source's name, path or URL.
pub fn remove(client: &mut Client, wanted: &str) -> Result<()> {
    let (path, sources) = (point::resolve(Path::new(wanted))?, client.call(&calls::Status {})?.sources);
    let by_place = || sources.iter().find(|source| source.path == path || source.path == Path::new(wanted));
    let source = sources.iter().find(|source| source.name.as_str() == wanted).or_else(by_place);
    let name = source
        .ok_or_else(|| Advice::new(format!("there is no source {wanted}"), "`skc sources` lists them"))?
        .name
        .clone();
    client.call(&calls::Remove { name: name.clone() })?;
    say(format!("No longer following {name}. Its files were not touched."))
}

pub fn crawl(client: &mut Client, action: Option<Crawl>) -> Result<()> {
    let queued = client.call(&calls::QueuedLinks {})?;
    let urls: Vec<String> = match action {
        None if queued.is_empty() => {
            return say("No link is waiting. Drop a link file into inbox/, or `skc add` a URL.");
        }
        None => return queued.iter().try_for_each(|link| say(format!("{}  {}", link.url, link.origin))),
        Some(Crawl::Approve { links }) => {
            let is_named = |link: &crate::engine::Queued, name: &String| {
                link.url.trim_end_matches('/') == name.trim_end_matches('/')
                    || in_tree(name.into()) == Path::new(&link.origin)
            };
            let unknown = links.iter().find(|name| !queued.iter().any(|link| is_named(link, name)));
            ensure!(
                unknown.is_none(),
                Advice::new(
                    format!("{} is not waiting", unknown.map_or("", String::as_str)),
                    "`skc crawl` lists the links that are"
                )
            );
            queued
                .into_iter()
                .filter(|link| links.is_empty() || links.iter().any(|name| is_named(link, name)))
                .map(|link| link.url)
                .collect()
        }
        Some(Crawl::Refresh) => {
            client.call(&calls::Status {})?.sources.into_iter().filter_map(|source| source.url).collect()
        }
    };
    let mut failures = Vec::new();
    for url in urls {
        match progress::while_doing("Fetching", || client.call(&calls::AddPage { url: url.clone(), name: None })) {
            Ok(name) => say(format!("Fetched {url} as sources/{name}."))?,
            Err(error) => failures.push(error.to_string()),
        }
    }
    progress::wait(client, Stage::Keywords)?;
    ensure!(
        failures.is_empty(),
        Advice::new(failures.join("\n"), "a page that was fetched before keeps its last text")
    );
    Ok(())
}
