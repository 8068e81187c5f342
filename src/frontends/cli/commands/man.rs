//! `skc man`.

use std::{fs, path::PathBuf};

use anyhow::Result;
use clap::CommandFactory;

use crate::{
    error::Error,
    frontends::cli::{CommandLine, context::Cli},
};

/// Write the man pages into a folder, or print the first of them
#[derive(clap::Args)]
pub(crate) struct Args {
    dir: Option<PathBuf>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let Some(dir) = args.dir else {
        let mut page = Vec::new();
        clap_mangen::Man::new(CommandLine::command()).render(&mut page)?;
        return cli.print(page);
    };
    let written = fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(CommandLine::command(), &dir));
    Ok(written.map_err(|error| {
        Error::invalid(format!("{}: {error}", dir.display()), "give a folder that you can write to")
    })?)
}
