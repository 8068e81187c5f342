//! `skc forget`.

use std::{iter, path::PathBuf};

use anyhow::Result;

use crate::{
    frontends::cli::{context::Cli, paths},
    model::UserDecision,
    ops::{
        UserPath,
        forget::{Forget, ForgetReport, ForgetTarget, RemainingCopy, Subject},
        list_forgets::ListForgets,
        undo_forget::UndoForget,
    },
    pages::count,
};

const LONGEST_TEXT: usize = 1 << 20;
const SPINNER: &str = "Looking through history";

/// Hide a fact, an entity or a document from every page, search and date
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["target", "text", "remask", "list"]))]
pub(crate) struct Args {
    /// A prefix of a fact's id, an entity's name, or a path such as inbox/a.md
    target: Option<PathBuf>,
    /// Forget these words wherever they stand, or - to read them from standard input
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
    /// Also remove its bytes from the store. This can't be undone
    #[arg(long)]
    purge: bool,
    /// Mask all history again by today's rules, and purge what they find
    #[arg(long)]
    remask: bool,
    /// Don't ask before a purge
    #[arg(long)]
    yes: bool,
    /// Show which files have it, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Bring it back
    #[arg(long, requires = "target", conflicts_with_all = ["purge", "dry_run", "text", "remask", "list"])]
    undo: bool,
    /// List what is forgotten
    #[arg(long)]
    list: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    if args.list {
        let forgets = cli.call(ListForgets {})?;
        return cli.say_each(forgets.iter().map(UserDecision::to_string));
    }
    let target = match (args.target, args.text) {
        (Some(name), _) if args.undo => {
            let id = cli.call_showing(SPINNER, UndoForget { target: name_or_path(name, cli) })?;
            return cli.say(format!("{id} is no longer forgotten."));
        }
        (Some(name), _) => ForgetTarget::Named(name_or_path(name, cli)),
        (None, Some(text)) => ForgetTarget::Words(cli.text_or_input(&[text], LONGEST_TEXT)?),
        (None, None) => ForgetTarget::Secrets,
    };
    let purge = args.purge || args.remask;

    if args.dry_run || (purge && !args.yes) {
        let report = cli.call_showing(SPINNER, Forget { target: target.clone(), purge, dry_run: true })?;
        cli.say(format!("This would {} {}:", if purge { "purge" } else { "forget" }, scope(&report)))?;
        cli.say_each(report.files.iter().map(|file| format!("  {file}")))?;
        if args.dry_run {
            return Ok(());
        }
        cli.confirm_deletion("nothing was purged")?;
    }
    let report = cli.call_showing(SPINNER, Forget { target, purge, dry_run: false })?;
    cli.say_each(if purge { purge_receipt(&report) } else { forget_receipt(&report) })
}

/// Inside a mount, a name must not be taken for a file in the shell's folder unless there is such a file.
fn name_or_path(name: PathBuf, cli: &Cli) -> UserPath {
    if name.components().count() == 1 && name.symlink_metadata().is_err() {
        return UserPath { on_disk: None, in_tree: name };
    }
    paths::user_path(name, cli)
}

fn scope(report: &ForgetReport) -> String {
    let subject = match &report.subject {
        Subject::Statement(text) => format!("\"{text}\""),
        Subject::Entity(name) => format!("{name} and every sentence that names it"),
        Subject::Document(path) if path.is_remote() => format!("{path}, on this device only"),
        Subject::Document(path) => path.to_string(),
        Subject::Words => "those words".into(),
        Subject::Secrets => "what today's rules mask".into(),
        Subject::Earlier(name) => name.clone(),
    };
    format!("{subject}, in {}", count(report.files.len(), "file"))
}

fn forget_receipt(report: &ForgetReport) -> Vec<String> {
    let undo = report.id.map(|id| format!(" `skc forget --undo {id}` brings it back.")).unwrap_or_default();
    let done = format!("Forgot {}. Your files were not touched.{undo}", scope(report));
    iter::once(done).chain(lookalikes(report)).collect()
}

fn purge_receipt(report: &ForgetReport) -> Vec<String> {
    let places = "the ledger and its journal, the indexes, the caches, captured hooks and pages, and the trash";
    let mut lines = vec![format!("Purged {}, from {places}.", scope(report))];
    if let Some(id) = report.id {
        lines.push(format!("Its tombstone, {id}, has only hashes, and keeps it from being read in again."));
    }
    lines.extend(lookalikes(report));
    lines.push("skc can't remove these copies:".into());
    for copy in &report.remaining_copies {
        lines.push(match copy {
            RemainingCopy::Noted(what) => format!("  {what}"),
            RemainingCopy::Device(name) => format!("  the device {name}"),
            RemainingCopy::OriginalOf(path) => format!("  the original of {path}"),
            RemainingCopy::OwnFile(path) => format!("  your own file {path}"),
        });
    }
    lines.push("  the disk's own snapshots and free blocks".into());
    lines
}

fn lookalikes(report: &ForgetReport) -> impl Iterator<Item = String> {
    report.lookalikes.iter().map(|path| format!("{path} says much the same, and was left as it is."))
}
