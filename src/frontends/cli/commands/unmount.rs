//! `skc unmount`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{
    error::Error,
    frontends::cli::context::Cli,
    mount::point::{self, State},
};

/// Unmount a folder
#[derive(clap::Args)]
#[command(alias = "umount")]
pub(crate) struct Args {
    dir: PathBuf,
}

pub(crate) fn run(args: Args, _: &mut Cli) -> Result<()> {
    let folder = point::resolve(&args.dir)?;
    let state = point::state(&folder);
    ensure!(
        state != State::Bare,
        Error::invalid(format!("skc is not mounted on {}", folder.display()), "`skc doctor` lists the mounts")
    );
    point::unmount(&folder, state == State::Dead)
}
