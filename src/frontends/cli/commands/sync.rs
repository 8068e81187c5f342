//! `skc sync`.

use std::{fs::File, path::Path};

use anyhow::{Result, ensure};

use super::wait::{self, Stage};
use crate::{
    error::Error,
    frontends::cli::context::Cli,
    model::{Hash, SharedDocument},
    ops::sync::{SyncDevices, SyncReport},
    pages::count,
    privacy,
    store::copies,
    sync::Repository,
};

const MOST_REFUSALS_SHOWN: usize = 10;

/// Exchange shared facts and decisions with other devices, through a git remote
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Any address or path that git can push to
    remote: String,
    /// Show all that would leave, and send nothing
    #[arg(long)]
    dry_run: bool,
}

/// The client fetches and pushes, because git may have to ask for the user's credentials.
pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let layout = cli.settings()?.layout;
    // A daemon that is starting may delete `derived/`, where the lock and the repository are.
    cli.client()?;
    let remote = match Path::new(&args.remote).canonicalize() {
        Ok(path) => path.to_string_lossy().into_owned(),
        Err(_) => args.remote,
    };
    let lock = File::create(layout.derived().join("sync.lock"))?;
    lock.lock()?;
    let repository = Repository::of(&layout, Hash::of(&remote));
    repository.fetch(&remote)?;
    wait::until(Stage::Pages, cli)?;

    let report = cli.call_showing("Merging", SyncDevices { remote: Hash::of(&remote), dry_run: args.dry_run })?;
    if report.has_commit {
        let masked = privacy::mask(&remote).text;
        copies::note(&layout, format!("the history of the git remote {masked}, and the devices that sync with it"))?;
        repository.push(&remote, &report.id)?;
    }
    if report.has_purged {
        repository.discard()?;
    }
    if args.dry_run { show_what_would_leave(&report, cli) } else { show_what_was_done(&report, cli) }
}

fn show_what_would_leave(report: &SyncReport, cli: &mut Cli) -> Result<()> {
    for (path, document) in &report.sent {
        if let Some(document) = document {
            show_document(path, document, cli)?;
        }
    }
    cli.say_each(report.withdrawn.iter().map(|path| format!("withdraw {path}")))?;
    cli.say_each(report.decisions_sent.iter().map(|decision| format!("send, as hashes: {decision}")))?;
    cli.say(format!(
        "As @{}, this would send {}, and withdraw {}. Nothing was sent or taken in.",
        report.name,
        amount_sent(report),
        report.withdrawn.len()
    ))
}

fn show_document(path: &str, document: &SharedDocument, cli: &mut Cli) -> Result<()> {
    let project = document.project.as_ref().map(|project| format!(", in {project}")).unwrap_or_default();
    cli.say(format!("send {path}, of {}{project}", document.date))?;
    for fact in &document.facts {
        let not = if fact.negated { "not " } else { "" };
        let by = fact.by.as_ref().map(|by| format!(", said by {by}")).unwrap_or_default();
        cli.say(format!("  fact: {} | {not}{} | {}{by}", fact.subject, fact.predicate, fact.object))?;
    }
    cli.say_each(document.aliases.iter().map(|(alias, name)| format!("  alias: {alias} for {name}")))?;
    cli.say_each(document.text.lines().filter(|line| !line.is_empty()).map(|line| format!("  > {line}")))
}

fn show_what_was_done(report: &SyncReport, cli: &mut Cli) -> Result<()> {
    cli.say(format!("As @{}, sent {}, and withdrew {}.", report.name, amount_sent(report), report.withdrawn.len()))?;
    for (device, changes) in &report.received {
        cli.say(format!("Took in {} from {device}.", count(*changes, "change")))?;
    }
    if report.decisions_received > 0 {
        cli.say(format!("Took in {}.", count(report.decisions_received, "decision")))?;
    }
    cli.say_each(&report.notes)?;
    let refused = &report.refused[..report.refused.len().min(MOST_REFUSALS_SHOWN)];
    ensure!(
        refused.is_empty(),
        Error::failed(refused.join("\n"), "all else was synced; sync again on that device, or delete its branch")
    );
    Ok(())
}

fn amount_sent(report: &SyncReport) -> String {
    format!("{} and {}", count(report.sent.len(), "document"), count(report.decisions_sent.len(), "decision"))
}
