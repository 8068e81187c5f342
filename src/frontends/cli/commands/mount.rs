//! `skc mount`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::{
    daemon::{self, Client, MountMode, Outcome, calls},
    error::Error,
    frontends::cli::{context::Cli, only::Only},
    mount::point::{self, State},
    store::{Access, scoped_mounts},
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
    #[command(flatten)]
    only: Only,
    /// Who a scoped mount's notes are filed under [default: the folder's name]
    #[arg(long, requires = "only")]
    author: Option<String>,
    /// Show all of memory in a folder that had a scope when the daemon last ended
    #[arg(long, conflicts_with = "only")]
    everything: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let settings = cli.settings()?;
    let folder = point::resolve(&args.dir)?;
    let writer = args.author.unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let access = match args.only.checked_scope(cli)? {
        Some(scope) => Some(Access { scope, writer }),
        None if args.everything => None,
        None => scoped_mounts::all(&settings.layout)?.remove(&folder),
    };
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
        cli.access = access.clone();
        cli.call(calls::Mount { point: folder.clone(), read_only: args.read_only })?;
        return finish(&folder, access.as_ref(), will_download, cli);
    }
    ensure!(own_mounts.is_empty(), daemon_is_in_use());
    Client::stop(&settings.layout)?;
    let outcome = daemon::run(settings, true, |daemon| {
        daemon.mount(&folder, MountMode { read_only: args.read_only, access: access.clone() })?;
        finish(&folder, access.as_ref(), will_download, cli)
    })?;
    ensure!(outcome == Outcome::Stopped, daemon_is_in_use());
    Ok(())
}

fn finish(folder: &Path, access: Option<&Access>, will_download: bool, cli: &mut Cli) -> Result<()> {
    scoped_mounts::set(&cli.layout()?, folder, access)?;
    if will_download {
        cli.warn("Downloading the embedder (up to 50 MB) in the background. Until then, search is by keywords.");
    }
    let only = access.map(|Access { scope, writer }| format!(", as {writer}, with only {scope}")).unwrap_or_default();
    cli.say(format!("Mounted on {}{only}. Start with its README.md.", folder.display()))
}

fn daemon_is_in_use() -> Error {
    Error::invalid(
        "this store's daemon is running with a mount of its own",
        "leave out `--foreground` to add a mount, or `skc stop` it",
    )
}
