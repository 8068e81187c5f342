//! `skc mount`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::{
    daemon::{self, Client, Outcome, calls},
    error::Error,
    frontends::cli::context::Cli,
    mount::point::{self, State},
};

/// Mount the memory on a folder
#[derive(clap::Args)]
pub(crate) struct Args {
    dir: PathBuf,
    /// Run the daemon in this process, until it is unmounted or interrupted
    #[arg(long)]
    foreground: bool,
    /// Refuse every write
    #[arg(long)]
    read_only: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let settings = cli.settings()?;
    let folder = point::resolve(&args.dir)?;
    while point::state(&folder) == State::Dead {
        point::unmount(&folder, true)?;
        cli.warn(format!("Cleared a dead mount at {}.", folder.display()));
    }
    // A daemon that is being killed still accepts a connection, and has no mounts.
    let own_mounts = Client::if_running(&settings.layout)
        .and_then(|mut client| client.call(calls::Mounts {}).ok())
        .unwrap_or_default();
    if point::state(&folder) == State::Bare {
        point::prepare(&folder, settings.layout.root())?;
    } else if !own_mounts.contains(&folder) {
        bail!(Error::invalid(
            format!("another store is mounted on {}", folder.display()),
            "`skc unmount` it first, or choose another folder"
        ));
    }

    let will_download = !settings.models.offline && settings.models.needs_setup();
    if !args.foreground {
        cli.call(calls::Mount { point: folder.clone(), read_only: args.read_only })?;
        return announce(&folder, will_download, cli);
    }
    ensure!(own_mounts.is_empty(), daemon_is_in_use());
    Client::stop(&settings.layout)?;
    let outcome = daemon::run(settings, true, |daemon| {
        daemon.mount(&folder, args.read_only)?;
        announce(&folder, will_download, cli)
    })?;
    ensure!(outcome == Outcome::Stopped, daemon_is_in_use());
    Ok(())
}

fn announce(folder: &Path, will_download: bool, cli: &mut Cli) -> Result<()> {
    if will_download {
        cli.warn("Downloading the embedder (up to 50 MB) in the background. Until then, search is by keywords.");
    }
    cli.say(format!("Mounted on {}. Start with its README.md.", folder.display()))
}

fn daemon_is_in_use() -> Error {
    Error::invalid(
        "this store's daemon is running with a mount of its own",
        "leave out `--foreground` to add a mount, or `skc stop` it",
    )
}
