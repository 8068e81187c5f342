//! The process that owns a store: its engine, its mounts, and an HTTP API on a Unix socket.
//!
//! Every operation is a [`calls::Call`], written once and reached through the [`Client`].

pub mod calls;
mod client;
mod schedule;
mod server;
mod settings;

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
pub use client::{Client, Pool, Started};
use parking_lot::Mutex;
pub use settings::Settings;
use tokio::{
    net::UnixListener,
    runtime::Handle,
    signal::unix::{SignalKind, signal},
    sync::Notify,
};

use crate::platform::skc_mounts;
use crate::{
    engine::Engine,
    model::Advice,
    mount::{self, point},
    store::log,
    tree::Tree,
};

const SOCKET: &str = "daemon.sock";
/// With no mount, no source to follow, no work and no call for this long, the daemon exits.
const IDLE: Duration = Duration::from_secs(60);

pub struct Daemon {
    settings: Settings,
    tree: Arc<Tree>,
    runtime: Handle,
    /// Whether each is read-only.
    mounts: Mutex<BTreeMap<PathBuf, bool>>,
    last_call: Mutex<Instant>,
    stop: Notify,
    /// In the foreground, the process is there for its mounts alone.
    ends_with_mounts: bool,
}

/// Whether the daemon got to run.
#[derive(PartialEq)]
pub enum Outcome {
    Stopped,
    AnotherIsRunning,
}

/// Runs a daemon until it is stopped. `ready` is called once it answers.
pub fn run(settings: Settings, foreground: bool, ready: impl FnOnce(&Arc<Daemon>) -> Result<()>) -> Result<Outcome> {
    let layout = settings.layout.clone();
    let Some(lock) = try_lock(&layout.daemon_lock())? else { return Ok(Outcome::AnotherIsRunning) };
    // The folder it was started in may be unmounted later, or be its own mount.
    std::env::set_current_dir("/")?;
    raise_file_limit();
    crate::platform::tune_allocator();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let engine = Arc::new(Engine::open(layout.clone(), settings.clock, settings.models.clone())?);
    let daemon = Arc::new(Daemon {
        settings,
        tree: Arc::new(Tree::new(engine.clone())),
        runtime: runtime.handle().clone(),
        mounts: Mutex::default(),
        last_call: Mutex::new(Instant::now()),
        stop: Notify::new(),
        ends_with_mounts: foreground,
    });
    let socket = layout.root().join(SOCKET);
    let served = runtime.block_on(async {
        fs::remove_file(&socket).ok();
        let listener = crate::platform::with_short_path(layout.root(), SOCKET, |path| UnixListener::bind(path))
            .context("opening the daemon's socket")?;
        let [mut terminate, mut interrupt, mut hang_up] =
            [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?];
        // A limit on the size of files is then an error like a full disk, and does not kill the process.
        let _file_too_large = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
        ready(&daemon)?;
        tokio::select! {
            ended = axum::serve(listener, server::router(daemon.clone())) => ended?,
            () = daemon.stop.notified() => {}
            () = daemon.until_unneeded(&socket) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
        Ok(Outcome::Stopped)
    });
    fs::remove_file(&socket).ok();
    let mounts = daemon.mounts.lock().clone();
    for point in mounts.keys() {
        point::unmount(point, true).unwrap_or_else(log);
    }
    engine.close();
    runtime.shutdown_background();
    // Threads may still write to `derived/`, so the lock is left for the end of the process to release.
    std::mem::forget(lock);
    served
}

impl Daemon {
    fn engine(&self) -> &Engine {
        self.tree.engine()
    }

    /// Mounts on a folder that a client has prepared.
    pub fn mount(self: &Arc<Self>, point: &Path, read_only: bool) -> Result<()> {
        let mut mounts = self.mounts.lock();
        if let Some(&existing) = mounts.get(point).filter(|_| skc_mounts().iter().any(|mount| mount == point)) {
            let mode = if existing { "read-only" } else { "writable" };
            ensure!(
                existing == read_only,
                Advice::new(format!("{} is mounted already, {mode}", point.display()), "`skc unmount` it first")
            );
            return Ok(());
        }
        if let Some(source) = self.engine().snapshot().sources().find(|source| source.location().starts_with(point)) {
            bail!(Advice::new(
                format!("a mount on {} would hide the source {}", point.display(), source.name),
                "mount somewhere else, or `skc remove` that source"
            ));
        }
        let (daemon, ended) = (self.clone(), point.to_owned());
        self.engine().fence().add_mount(point);
        let mounted = mount::mount(self.tree.clone(), point, read_only, self.runtime.clone(), move || {
            let mut mounts = daemon.mounts.lock();
            // The folder may have been mounted on again since.
            if !skc_mounts().contains(&ended) {
                mounts.remove(&ended);
                daemon.engine().fence().remove_mount(&ended);
            }
            if daemon.ends_with_mounts && mounts.is_empty() {
                daemon.stop.notify_one();
            }
        });
        mounted.inspect_err(|_| self.engine().fence().remove_mount(point))?;
        mounts.insert(point.to_owned(), read_only);
        self.engine().recheck_models(true);
        Ok(())
    }

    /// Ends when the daemon has been idle for long, or its store was deleted.
    async fn until_unneeded(&self, socket: &Path) {
        let mut schedule = schedule::Schedule::default();
        while socket.exists() {
            tokio::time::sleep(Duration::from_secs(2)).await;
            let progress = self.engine().progress();
            let is_working =
                progress.pending + progress.vectors_pending + progress.models_pending > 0 || progress.embedder_starting;
            if schedule.run(&self.settings.layout)
                || is_working
                || !self.mounts.lock().is_empty()
                || !self.engine().snapshot().catalog.sources.is_empty()
            {
                *self.last_call.lock() = Instant::now();
            } else if self.last_call.lock().elapsed() > IDLE {
                return;
            }
        }
    }
}

/// `None` while a daemon holds the lock.
fn try_lock(path: &Path) -> Result<Option<File>> {
    let file =
        File::options().create(true).append(true).open(path).with_context(|| format!("opening {}", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).context("locking the store"),
    }
}

/// Each file that was deleted while open costs a descriptor.
fn raise_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
}
