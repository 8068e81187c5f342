//! `skc daemon`.

use anyhow::Result;

use crate::{
    daemon::{self, Outcome, Started},
    frontends::cli::context::Cli,
};

/// What a client runs to start the daemon
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Args {}

/// It tells the client that started it how the start went, and then says no more on standard output.
pub(crate) fn run(_: Args, cli: &mut Cli) -> Result<()> {
    let outcome = cli.settings().and_then(|settings| {
        daemon::run(settings, false, |_| {
            tell(&Started::Ready, cli);
            Ok(())
        })
    });
    match &outcome {
        Ok(Outcome::Stopped) => {}
        Ok(Outcome::AnotherIsRunning) => tell(&Started::AnotherIsRunning, cli),
        Err(error) => tell(&Started::Failed(error.into()), cli),
    }
    outcome.map(drop)
}

/// The client may be gone, and the daemon must run all the same.
fn tell(started: &Started, cli: &mut Cli) {
    if let Ok(line) = serde_json::to_string(started) {
        cli.print(line + "\n").ok();
    }
}
