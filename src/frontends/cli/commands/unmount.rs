//! `skc unmount`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{
    daemon::Settings,
    error::Error,
    frontends::cli::context::Cli,
    mount::point::{self, State},
    store::scoped_mounts,
};

/// Unmount a folder
#[derive(clap::Args)]
#[command(alias = "umount")]
pub(crate) struct Args {
    dir: PathBuf,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let folder = point::resolve(&args.dir)?;
    let state = point::state(&folder);
    ensure!(
        state != State::Bare,
        Error::invalid(format!("skc is not mounted on {}", folder.display()), "`skc doctor` lists the mounts")
    );
    point::unmount(&folder, state == State::Dead)?;
    // A dead mount is cleared in order to be made again. Unmounting makes no store where there is none.
    if state != State::Dead && Settings::store_path(cli.store.clone()).is_ok_and(|store| store.is_dir()) {
        scoped_mounts::set(&cli.layout()?, &folder, None)?;
    }
    Ok(())
}
