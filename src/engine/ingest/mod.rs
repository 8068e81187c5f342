//! From a change on disk to the ledger and the index.
//!
//! The mount and the watcher note changed paths. The writer turns those into jobs, reads the files on all cores, records each
//! batch in one transaction, updates the index, and publishes a snapshot. [`Ingest`] is how everyone else reaches it.

mod changed_paths;
mod child_jobs;
mod file_jobs;
mod indexer;
mod newly_private;
mod purge_cleanup;
mod read_files;
mod saved_state;
mod source_presence;
mod trash_upkeep;
mod writer;
mod writer_messages;

use std::{
    mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context as _, Result};
use parking_lot::{Mutex, MutexGuard};

use self::{
    changed_paths::ChangedPaths,
    writer_messages::{Command, Reply},
};
use super::{
    observers::Observers,
    snapshot::EmbedderState,
    worker::{Priority, Threads, Worker},
};
use crate::{
    sources::{Alert, Converters, OwnFolders, Watcher, git::Repositories},
    store::{Change, Config, Layout},
};

pub(super) use self::{
    purge_cleanup::{drop_derived_after_unfinished_purge, note_unfinished_purge},
    source_presence::FETCH_FAILURE_FILE,
    writer::Writer,
    writer_messages::{Embedded, Follower},
};
pub(crate) use self::{
    purge_cleanup::{is_plain_text, own_files_with},
    writer_messages::Purge,
};

/// The longest that a read waits for the writes before it.
pub(super) const BARRIER: Duration = Duration::from_secs(2);

pub(crate) struct Ingest {
    worker: Arc<Worker<Command>>,
    changed_paths: Arc<ChangedPaths>,
    observers: Arc<Observers>,
    watcher: Watcher,
    inbox: PathBuf,
    exclusive: Mutex<()>,
    converters: Mutex<Arc<Converters>>,
    /// The store and the mounts, which no scan may enter.
    pub own_folders: OwnFolders,
    pub repositories: Arc<Repositories>,
}

impl Ingest {
    pub(super) fn new(layout: &Layout, observers: Arc<Observers>) -> Result<Self> {
        let worker = Arc::new(Worker::new("writer"));
        let changed_paths = Arc::new(ChangedPaths::new(worker.clone()));
        let watcher = Watcher::start(layout.derived().join("cookies"), {
            let changed_paths = changed_paths.clone();
            move |alert| match alert {
                Alert::Changed(path) => changed_paths.add(path),
                Alert::Closed(path) => changed_paths.add_closed(path),
                Alert::Overflow => changed_paths.add_everything(),
            }
        })?;
        let repositories = Repositories::new({
            let changed_paths = changed_paths.clone();
            move |folder| changed_paths.add(folder)
        });
        Ok(Self {
            worker,
            changed_paths,
            observers,
            watcher,
            inbox: layout.inbox(),
            exclusive: Mutex::default(),
            converters: Mutex::new(Arc::new(Converters::find(&Config::load(layout).unwrap_or_default()))),
            own_folders: OwnFolders::new(layout.root()),
            repositories,
        })
    }

    pub(super) fn threads(&self) -> Vec<&Threads> {
        vec![self.worker.threads()]
    }

    /// Notes that a file in the store was just written. If it is in the inbox, every later query waits for it.
    pub(crate) fn note_write(&self, path: &Path) {
        if path.starts_with(&self.inbox) {
            self.rescan(path.to_owned());
        }
    }

    /// Has a file or a folder of any source looked at again.
    pub(crate) fn rescan(&self, path: PathBuf) {
        self.changed_paths.add(path);
    }

    pub(crate) fn rescan_everything(&self) {
        self.changed_paths.add_everything();
    }

    fn converters(&self) -> Arc<Converters> {
        self.converters.lock().clone()
    }

    /// Looks for the programs that read files. If they have changed, the files that they bear on are read again.
    pub(super) fn find_converters(&self, config: &Config) {
        let new = Arc::new(Converters::find(config));
        let old = mem::replace(&mut *self.converters.lock(), new.clone());
        if old != new {
            self.rescan_everything();
        }
    }

    /// Notes every change that was made so far to files that were not reached through a mount.
    pub(crate) fn catch_up_with_watcher(&self) {
        self.watcher.catch_up();
    }

    /// How many changed paths are not yet in a snapshot or in its backlog. It is at least one while any is being looked at.
    pub(crate) fn pending(&self) -> usize {
        self.changed_paths.pending()
    }

    /// Waits until the changes that were noted so far are in a snapshot. It gives false if that takes longer than `patience`.
    pub(super) fn flush(&self, patience: Duration) -> bool {
        self.changed_paths.flush(patience)
    }

    /// Waits until the changes that were noted so far can be read, through a mount too. It gives false if that takes too long.
    pub(crate) fn barrier(&self) -> bool {
        let is_fresh = self.flush(BARRIER);
        for observer in self.observers.all() {
            observer.settle();
        }
        is_fresh
    }

    /// Keeps other operations from changing sources or forgets between a check and the change that relies on it.
    pub(crate) fn exclusive(&self) -> MutexGuard<'_, ()> {
        self.exclusive.lock()
    }

    /// Records changes that do not come from reading a file, and returns once they can be read.
    pub(crate) fn record(&self, changes: Vec<Change>) -> Result<()> {
        self.ask_and_settle(|reply| Command::Record(changes, reply))
    }

    pub(crate) fn purge(&self, purge: Purge) -> Result<()> {
        self.ask_and_settle(|reply| Command::Purge(purge, reply))
    }

    /// Builds all derived data again from the ledger. It returns once the index is whole.
    pub(crate) fn rebuild(&self) -> Result<()> {
        self.ask_and_settle(Command::Rebuild)
    }

    /// Notices at once, and not within the second, a source that has gone or has come back.
    pub(crate) fn check_sources(&self) -> Result<()> {
        self.ask_and_settle(Command::CheckSources)
    }

    /// Returns once a snapshot shows the new state.
    pub(super) fn set_embedder(&self, state: EmbedderState) {
        // A failure of the index shows in the status, and the state is taken up when the index is opened again.
        self.ask(|reply| Command::SetEmbedder(state, reply)).ok();
    }

    pub(super) fn add_vectors(&self, vectors: Vec<Embedded>) {
        self.worker.push(Priority::Bulk, Command::AddVectors(vectors));
    }

    /// Like [`Self::record`], for background work that nobody is about to read.
    pub(super) fn record_quietly(&self, changes: Vec<Change>) -> Result<()> {
        self.ask(|reply| Command::Record(changes, reply))
    }

    fn ask_and_settle(&self, command: impl FnOnce(Reply) -> Command) -> Result<()> {
        self.ask(command)?;
        self.barrier();
        Ok(())
    }

    fn ask(&self, command: impl FnOnce(Reply) -> Command) -> Result<()> {
        self.worker.ask(command).context("the daemon is stopping")?
    }
}
