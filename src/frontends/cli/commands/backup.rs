//! `skc backup`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::{
    daemon::{Client, Settings},
    error::Error,
    frontends::cli::{context::Cli, progress},
    mount::point,
    ops::progress::GetProgress,
    pages::count,
    platform,
    store::{backup, copies},
};

/// Write the store into one file, or make a store from one
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write all that can't be rebuilt. The store may be in use
    Create { file: PathBuf },
    /// Make the store, which must be new or empty, from a backup
    Restore {
        file: PathBuf,
        /// Sync as the device that the backup came from, which must no longer be in use
        #[arg(long)]
        same_device: bool,
    },
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    match args.action {
        Action::Create { file } => create(&file, cli),
        Action::Restore { file, same_device } => restore(&file, same_device, cli),
    }
}

fn create(file: &Path, cli: &mut Cli) -> Result<()> {
    let layout = cli.layout()?;
    let file = point::resolve_parent(file)?;
    let is_in_mount = platform::skc_mounts().iter().any(|mount| file.starts_with(mount));
    ensure!(
        !file.starts_with(layout.root()) && !is_in_mount,
        Error::invalid(
            "a backup can't be kept in the store or a mount",
            "write it somewhere else, on another disk if you can"
        )
    );
    // After this call the ledger exists, and has all that was written so far.
    Client::connect(&layout)?.call(GetProgress { awaits_models: false })?;
    let files = progress::while_doing("Writing", || backup::create(&layout, &file))?;
    copies::note(&layout, format!("the backup {}", file.display()))?;
    cli.say(format!("Wrote {} to {}. Like inbox/, it is not masked.", count(files, "file"), file.display()))
}

fn restore(file: &Path, same_device: bool, cli: &mut Cli) -> Result<()> {
    let store = std::path::absolute(Settings::store_path(cli.store.clone())?)?;
    progress::while_doing("Unpacking", || backup::restore(file, &store, same_device))?;
    copies::note(&cli.layout()?, format!("the backup {}", file.display()))?;
    cli.say(format!("Restored to {}. Its index is built when it is first used.", store.display()))?;
    if !same_device {
        cli.say(
            "It is a new device, which shares nothing and exports nothing. \
             To take the old one's place, restore with `--same-device`.",
        )?;
    }
    Ok(())
}
