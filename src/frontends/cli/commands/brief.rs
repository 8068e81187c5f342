//! `skc brief`.

use anyhow::{Result, ensure};

use crate::{
    daemon::calls::List, error::Error, formats::inert, frontends::cli::context::Cli, ops::brief::Brief, sources::git,
};

/// Print the brief of the project in this folder, or MEMORY.md if there is none
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Another project
    #[arg(long)]
    project: Option<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    if let Some(name) = &args.project {
        let file = format!("{}.md", inert::file_stem(name)).to_lowercase();
        let is_known = cli.call(List { path: "projects".into() })?.iter().any(|own| own.to_lowercase() == file);
        ensure!(
            is_known,
            Error::invalid(format!("nothing is known of a project {name}"), "`skc ls projects` lists them")
        );
    }
    let page = cli.call(Brief { project: args.project, here: git::project_here(), keeps_to_project: false })?;
    cli.print(page)
}
