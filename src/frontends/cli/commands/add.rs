//! `skc add`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::wait::{self, Stage};
use crate::{
    error::Error,
    frontends::cli::context::Cli,
    model::{SourceName, Trust, Voice},
    ops::{
        add_page::AddPage,
        add_source::AddSource,
        source_voices::{SourceVoices, VoiceCounts},
        status::GetStatus,
    },
    pages::count,
};

/// Follow a folder, a file or a web page, and wait until its words can be found
#[derive(clap::Args)]
pub(crate) struct Args {
    path: PathBuf,
    /// Its name under sources/ [default: the folder's own]
    #[arg(long)]
    name: Option<String>,
    /// It is someone else's word: searched and labelled, but never overruling your own
    #[arg(long)]
    reference: bool,
    /// You wrote its documents, and the files that git says others wrote. Mail, clippings and quotations stay foreign
    #[arg(long, conflicts_with = "reference")]
    own: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let name = follow(args, cli)?;
    wait::until(Stage::Keywords, cli)?;
    let status = cli.call(GetStatus {})?;
    let source =
        status.sources.iter().find(|source| source.name == name).context("the source was removed meanwhile")?;
    cli.say(format!(
        "Following {} as sources/{name}: {}.",
        source.path.display(),
        count(source.documents, "document")
    ))?;
    let voices = cli.call(SourceVoices { name })?;
    cli.say_each(describe(&voices))?;
    for problem in status.problems.iter().filter(|problem| Path::new(&problem.origin) == source.path) {
        cli.say(format!("Warning: {}.", problem.reason))?;
    }
    if source.skipped > 0 {
        cli.say(format!("Skipped {}: `skc status` says why.", count(source.skipped, "file")))?;
    }
    if status.progress.vectors_pending > 0 {
        cli.say("Keywords work now. Search by meaning fills in behind: `skc wait` shows how far it is.")?;
    }
    cli.say_each(&status.progress.notes)
}

fn follow(args: Args, cli: &mut Cli) -> Result<SourceName> {
    let name = args.name.map(SourceName::try_from).transpose()?;
    if let Some(url) = args.path.to_str().filter(|path| is_url(path)) {
        ensure!(
            !args.own,
            Error::invalid(
                "a web page is never taken for your own word, since it can change",
                "save its text into inbox/"
            )
        );
        return cli.call_showing("Fetching", AddPage { url: url.into(), name });
    }
    let trust = match (args.reference, args.own) {
        (true, _) => Trust::Reference,
        (false, true) => Trust::Own,
        (false, false) => Trust::Unstated,
    };
    let missing = |error| {
        Error::invalid(format!("{}: {error}", args.path.display()), "give a folder or a file that exists, or a URL")
    };
    cli.call(AddSource { path: args.path.canonicalize().map_err(missing)?, name, trust })
}

fn is_url(text: &str) -> bool {
    let text = text.to_lowercase();
    text.starts_with("http://") || text.starts_with("https://")
}

/// A line for each kind of file, which says whose word it is taken for and how to change that.
fn describe(voices: &VoiceCounts) -> Vec<String> {
    let mut lines = Vec::new();
    for (voice, files) in &voices.files {
        lines.push(format!("  {}: {}", count(*files, "file"), consequence(*voice)));
    }
    if voices.conversations > 0 {
        let conversations = count(voices.conversations, "conversation");
        lines.push(format!(
            "  {conversations}: only what you typed is your word. A rule that may have been pasted waits in review.md."
        ));
    }
    lines
}

fn consequence(voice: Voice) -> &'static str {
    match voice {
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
    }
}
