//! `skc mount`, `skc unmount`, and the daemon's own entry point.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::{print, say, with_daemon};
use crate::{
    daemon::{self, Client, Outcome, Settings, Started, calls},
    model::Advice,
    mount::point::{self, State},
};

pub fn mount(settings: Settings, dir: &Path, foreground: bool, read_only: bool) -> Result<()> {
    let point = point::resolve(dir)?;
    while point::state(&point) == State::Dead {
        point::unmount(&point, true)?;
        eprintln!("Cleared a dead mount at {}.", point.display());
    }
    // A daemon that is being killed still accepts a connection, and has no mounts.
    let own_mounts = Client::if_running(&settings.layout)
        .and_then(|mut client| client.call(&calls::Mounts {}).ok())
        .unwrap_or_default();
    if point::state(&point) == State::Bare {
        point::prepare(&point, settings.layout.root())?;
    } else if !own_mounts.contains(&point) {
        bail!(Advice::new(
            format!("another store is mounted on {}", point.display()),
            "`skc unmount` it first, or choose another folder"
        ));
    }
    let announce = |will_download: bool| {
        if will_download {
            eprintln!("Downloading the embedder (up to 50 MB) in the background. Until then, search is by keywords.");
        }
        say(format!("Mounted on {}. Start with its README.md.", point.display()))
    };
    let will_download = !settings.models.offline && settings.models.needs_setup();
    if !foreground {
        with_daemon(&settings, |client| client.call(&calls::Mount { point: point.clone(), read_only }))?;
        return announce(will_download);
    }
    let taken = || {
        Advice::new(
            "this store's daemon is running with a mount of its own",
            "leave out `--foreground` to add a mount, or `skc stop` it",
        )
    };
    ensure!(own_mounts.is_empty(), taken());
    Client::stop(&settings.layout)?;
    let outcome =
        daemon::run(settings, true, |daemon| daemon.mount(&point, read_only).and_then(|()| announce(will_download)))?;
    ensure!(outcome == Outcome::Stopped, taken());
    Ok(())
}

pub fn unmount(dir: &Path) -> Result<()> {
    let point = point::resolve(dir)?;
    match point::state(&point) {
        State::Bare => {
            bail!(Advice::new(format!("skc is not mounted on {}", point.display()), "`skc doctor` lists the mounts"))
        }
        state => point::unmount(&point, state == State::Dead),
    }
}

/// Tells the client that started it how the start went, then says no more on standard output.
pub fn daemon(settings: Result<Settings>) -> Result<()> {
    let tell = |started: Started| drop(serde_json::to_string(&started).map(|line| print(line + "\n")));
    let ready = |_: &_| {
        tell(Started::Ready);
        Ok(())
    };
    match settings.and_then(|settings| daemon::run(settings, false, ready)) {
        Ok(Outcome::Stopped) => {}
        Ok(Outcome::AnotherIsRunning) => tell(Started::AnotherIsRunning),
        Err(error) => {
            tell(Started::Failed((&error).into()));
            return Err(error);
        }
    }
    Ok(())
}
