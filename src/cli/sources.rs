//! `skc add`, `skc me`, `skc remove` and `skc crawl`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    args::Crawl,
    in_tree,
    progress::{self, Stage},
    say,
};
use crate::{
    daemon::{Client, calls},
    engine::{Me, Treatment},
    model::{Advice, SourceName, Trust, Voice},
    mount::point,
    pages::count,
};

pub fn add(client: &mut Client, path: &Path, name: Option<String>, trust: Trust) -> Result<()> {
    let name: Option<SourceName> = name.map(String::try_into).transpose()?;
    let name = match path
        .to_str()
        .filter(|path| ["http://", "https://"].iter().any(|scheme| path.to_lowercase().starts_with(scheme)))
    {
        Some(_) if trust == Trust::Own => {
            bail!(Advice::new(
                "a web page is never taken for your own word, since it can change",
                "save its text into inbox/"
            ))
        }
        Some(url) => progress::while_doing("Fetching", || client.call(&calls::AddPage { url: url.into(), name }))?,
        None => {
            let missing = |error| {
                Advice::new(format!("{}: {error}", path.display()), "give a folder or a file that exists, or a URL")
            };
            client.call(&calls::Add { path: path.canonicalize().map_err(missing)?, name, trust })?
        }
    };
    progress::wait(client, Stage::Keywords)?;
    let status = client.call(&calls::Status {})?;
    let source =
        status.sources.iter().find(|source| source.name == name).context("the source was removed meanwhile")?;
    say(format!("Following {} as sources/{name}: {}.", source.path.display(), count(source.documents, "document")))?;
    describe(&client.call(&calls::Treatment { name: name.clone() })?).iter().try_for_each(say)?;
    let warnings = status.problems.iter().filter(|problem| Path::new(&problem.origin) == source.path);
    warnings.map(|problem| format!("Warning: {}.", problem.reason)).try_for_each(say)?;
    if source.skipped > 0 {
        say(format!("Skipped {}: `skc status` says why.", count(source.skipped, "file")))?;
    }
    if status.progress.vectors_pending > 0 {
        say("Keywords work now. Search by meaning fills in behind: `skc wait` shows how far it is.")?;
    }
    status.progress.notes.iter().try_for_each(say)
}

/// Whose word each kind of file is taken for, and how to change that, a line each.
fn describe(treatment: &Treatment) -> Vec<String> {
    let how = |voice: Voice| match voice {
        Voice::User => {
            "your own word, apart from quotations and other speakers' lines. Your rules there reach the briefs. \
             If someone else wrote it, add it again with `--reference`."
        }
        Voice::Repository => {
            "a repository's word, since others wrote it or have committed to it. It gives facts and labelled decisions, and no rule. \
             If those authors are you, say so with `skc me NAME ADDRESS`, or add it again with `--own`."
        }
        Voice::Document => {
            "received, as a PDF or a download is. That gives facts, and no rule. If you wrote it, add it again with `--own`."
        }
        Voice::Assistant => "an assistant's word. That is searched, and gives no fact or rule.",
        Voice::Person | Voice::Unsure | Voice::Foreign => {
            "foreign, as mail, clippings and vendored files are. That is searched and labelled, and gives no rule."
        }
    };
    let files = treatment.files.iter().map(|(voice, files)| format!("  {}: {}", count(*files, "file"), how(*voice)));
    let conversations = (treatment.conversations > 0).then(|| {
        let number = count(treatment.conversations, "conversation");
        format!("  {number}: only what you typed is your word. A rule that may have been pasted waits in review.md.")
    });
    files.chain(conversations).collect()
}

/// With no `names`, it only says who the user is taken to be.
pub fn me(client: &mut Client, names: Option<Vec<String>>) -> Result<()> {
    let is_change = names.is_some();
    let Me { identity, is_from_git } = progress::while_doing("Compiling", || client.call(&calls::Me { names }))?;
    if is_change {
        progress::wait(client, Stage::Pages)?;
    }
    let names: Vec<String> = identity.names.iter().map(|name| format!("\"{name}\"")).collect();
    say(match (names.join(", "), is_from_git) {
        (none, _) if none.is_empty() => {
            "Nobody has said who you are, and git has no user.name. `skc me NAME ADDRESS` says so.".into()
        }
        (names, true) => format!("You are {names}, as git says."),
        (names, false) => format!("You are {names}."),
    })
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
