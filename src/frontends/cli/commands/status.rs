//! `skc status`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    frontends::cli::{context::Cli, paths},
    model::Voice,
    ops::{
        explain::{CompiledFile, Explain, Explained, Fate, Holds},
        status::GetStatus,
    },
    pages::{self, count},
};

/// Show the state of the store, or what became of one file
#[derive(clap::Args)]
pub(crate) struct Args {
    path: Option<PathBuf>,
    /// Print status.json and not status.md
    #[arg(long, conflicts_with = "path")]
    json: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let Some(path) = args.path else {
        let status = cli.call(GetStatus {})?;
        return cli.print(if args.json { pages::json(&status) } else { pages::status::page(&status) });
    };
    let Explained { fate, offline } = cli.call(Explain { path: paths::user_path(path.clone(), cli) })?;
    let offline = offline.map(|why| format!("offline: {why}"));
    let clauses: Vec<String> = fate.map(describe).into_iter().chain(offline).collect();
    cli.say(format!("{}: {}", path.display(), clauses.join("; ")))
}

fn describe(fate: Fate) -> String {
    match fate {
        Fate::Compiled(file) => describe_compiled(file),
        Fate::SharedBy { device } => format!("shared by the device {device}"),
        Fate::Forgotten => {
            "forgotten: `skc forget --undo` with its path, or with an id from `skc forget --list`, reads it again"
                .into()
        }
        Fate::Skipped { reason } => format!("skipped: {reason}"),
        Fate::PassedOver { reason } => format!("passed over: {reason}"),
        Fate::Folder { files } => format!("a folder with {}", count(files, "file")),
        Fate::Waiting => "waiting to be read".into(),
    }
}

fn describe_compiled(CompiledFile { mount_path, holds, passages, voice, warnings }: CompiledFile) -> String {
    let passages = count(passages, "passage");
    let mut text = match holds {
        Holds::OneDocument { versions } => {
            format!("compiled as {mount_path}: {passages}, {} on record", count(versions, "version"))
        }
        Holds::Documents(documents) => {
            format!("compiled into {mount_path}/: {}, {passages}", count(documents, "document"))
        }
    };
    if let Some(voice) = voice
        && voice != Voice::User
    {
        text += &format!("; its voice is `{}`", voice.as_str());
    }
    for warning in warnings {
        text += &format!("; warning: {warning}");
    }
    text
}
