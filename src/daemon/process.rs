//! The life of the daemon's process, from taking the store's lock to its exit.

use std::{
    env, fs, mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
};

use super::{SOCKET, lock, log, scheduled_exports::ScheduledExports, server, settings::Settings, state::Daemon};
use crate::{engine::Engine, ops::progress, platform, sources::git};

/// With no mount, no source to follow, no work and no call for this long, the daemon exits.
const LONGEST_IDLE: Duration = Duration::from_secs(60);
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Whether the daemon got to run.
#[derive(PartialEq)]
pub(crate) enum Outcome {
    Stopped,
    AnotherIsRunning,
}

/// Runs a daemon until it is stopped. `ready` is called once it answers.
pub(crate) fn run(
    settings: Settings,
    foreground: bool,
    ready: impl FnOnce(&Arc<Daemon>) -> Result<()>,
) -> Result<Outcome> {
    let Some(lock) = lock::try_lock(&settings.layout)? else { return Ok(Outcome::AnotherIsRunning) };
    prepare_process()?;
    let socket = settings.layout.root().join(SOCKET);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let engine = Arc::new(Engine::start(
        settings.layout.clone(),
        settings.clock,
        settings.models.clone(),
        git::global_identity,
    )?);
    let daemon = Daemon::new(settings, engine.clone(), runtime.handle().clone(), foreground);

    let served = runtime.block_on(serve(&daemon, &socket, ready));

    fs::remove_file(&socket).ok();
    daemon.unmount_all();
    engine.stop();
    git::end_all();
    runtime.shutdown_background();
    // A thread that was not waited for may still write to `derived/`, so the lock is held until the process ends.
    mem::forget(lock);
    served.map(|()| Outcome::Stopped)
}

fn prepare_process() -> Result<()> {
    log::start();
    // The folder that it was started in may be unmounted later, or may be its own mount.
    env::set_current_dir("/")?;
    // Each file that is deleted while it is open costs a descriptor.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).ok();
    platform::tune_allocator();
    Ok(())
}

/// Answers calls until something ends the daemon.
async fn serve(daemon: &Arc<Daemon>, socket: &Path, ready: impl FnOnce(&Arc<Daemon>) -> Result<()>) -> Result<()> {
    fs::remove_file(socket).ok();
    let listener = platform::with_short_path(daemon.settings.layout.root(), SOCKET, |path| UnixListener::bind(path));
    let listener = listener.context("opening the daemon's socket")?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    // With this handler, a limit on the size of files gives an error as a full disk does, and does not kill the process.
    let _file_too_large = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
    ready(daemon)?;
    tokio::select! {
        ended = axum::serve(listener, server::router(daemon.clone())) => ended?,
        () = daemon.stop.notified() => {}
        () = until_unneeded(daemon, socket) => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = hang_up.recv() => {}
    }
    Ok(())
}

/// Runs the scheduled exports, closes the scopes that are no longer used, and ends when the daemon has been idle for long or its store was deleted.
async fn until_unneeded(daemon: &Arc<Daemon>, socket: &Path) {
    let mut exports = ScheduledExports::default();
    while socket.exists() {
        tokio::time::sleep(IDLE_CHECK_INTERVAL).await;
        let own = daemon.clone();
        tokio::task::spawn_blocking(move || own.scoped_trees.close_unused());
        let has_exports = exports.start_those_due(&daemon.settings.layout);
        if has_exports || has_work(daemon) {
            *daemon.last_call.lock() = Instant::now();
        } else if daemon.last_call.lock().elapsed() > LONGEST_IDLE {
            return;
        }
    }
}

fn has_work(daemon: &Daemon) -> bool {
    let progress = progress::now(daemon.engine());
    progress.pending + progress.vectors_pending + progress.models_pending > 0
        || progress.embedder_starting
        || !daemon.mount_points().is_empty()
        || !daemon.engine().snapshot().catalog.sources.is_empty()
}
