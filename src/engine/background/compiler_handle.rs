//! How far knowledge has been compiled, for those who wait for it. `compiler_thread.rs` does the work.

use std::{
    collections::BTreeMap,
    mem,
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};
use crossbeam_channel::Sender;
use parking_lot::{Condvar, Mutex};

use crate::{
    engine::{
        ingest::{BARRIER, Follower, Ingest},
        knowledge_and_pages::{KnowledgeSnapshot, PageCache},
        models::SentenceModels,
        snapshot::Snapshot,
        worker::{Priority, Threads, Worker},
    },
    model::{DocPath, EventId},
};

/// How long after the start of an import a page still waits for it.
const PAGE_PATIENCE: Duration = Duration::from_secs(4);
/// How long after the start of the daemon a page waits for what the ledger held.
const LONGEST_START: Duration = Duration::from_secs(120);
const LONGEST_IMPORT: Duration = Duration::from_secs(3600);

pub(crate) struct Compiler {
    pub(super) worker: Worker<Request>,
    ingest: Arc<Ingest>,
    pages: Arc<PageCache>,
    started: Instant,
    state: Mutex<State>,
    progressed: Condvar,
    /// The compilers of the open scopes, if this is that of the whole store.
    of_scopes: Mutex<Vec<Weak<Self>>>,
    scope: Option<OfScope>,
}

struct OfScope {
    whole: Arc<Compiler>,
    /// The scope has the user's rules, which the compiler of the whole store finds.
    awaits_whole: AtomicBool,
    /// Where its knowledge is saved.
    folder: PathBuf,
}

pub(super) enum Request {
    /// The writer has published something new.
    Wake,
    /// The models have read this document since its digest was made.
    Redo(DocPath),
    /// Delete the saved knowledge and start again.
    Rebuild,
    /// Something was purged. The reply comes once the saved knowledge is deleted.
    EraseSaved(Sender<Result<()>>),
}

struct State {
    /// The revision of the latest catalog.
    wanted: u64,
    /// Whether the writer still has files to read.
    is_importing: bool,
    /// The revision that the pages show in full. `None` during a start or a rebuild.
    reached: Option<u64>,
    /// When the compiler last caught up, or last fell behind.
    since: Instant,
    /// How many documents the thread has yet to compile.
    queued: usize,
    /// How many requests of each kind the thread has yet to take.
    redos_requested: usize,
    rebuilds_requested: usize,
    sentence_models: SentenceModels,
    /// What the ledger held at the start is not yet in any page.
    is_starting: bool,
    /// What could not be compiled, and why.
    failures: BTreeMap<String, String>,
}

impl Compiler {
    pub(crate) fn new(ingest: Arc<Ingest>, pages: Arc<PageCache>) -> Self {
        let state = State {
            wanted: 0,
            is_importing: false,
            reached: None,
            since: Instant::now(),
            queued: 0,
            redos_requested: 0,
            rebuilds_requested: 0,
            sentence_models: SentenceModels::default(),
            is_starting: true,
            failures: BTreeMap::new(),
        };
        Self {
            worker: Worker::new("compiler"),
            ingest,
            pages,
            started: Instant::now(),
            state: Mutex::new(state),
            progressed: Condvar::new(),
            of_scopes: Mutex::default(),
            scope: None,
        }
    }

    /// A compiler for the pages of a scope. It is told of all that this one is told of, apart from new snapshots.
    pub(in crate::engine) fn for_scope(self: &Arc<Self>, pages: Arc<PageCache>, folder: PathBuf) -> Arc<Self> {
        let scope = Some(OfScope { whole: self.clone(), awaits_whole: false.into(), folder });
        let compiler = Arc::new(Self { scope, ..Self::new(self.ingest.clone(), pages) });
        let mut of_scopes = self.of_scopes.lock();
        of_scopes.retain(|compiler| compiler.strong_count() > 0);
        of_scopes.push(Arc::downgrade(&compiler));
        compiler
    }

    fn of_scopes(&self) -> Vec<Arc<Self>> {
        let all: Vec<Arc<Self>> = self.of_scopes.lock().iter().filter_map(Weak::upgrade).collect();
        all.into_iter().filter(|compiler| compiler.worker.threads().has_started()).collect()
    }

    pub(super) fn is_of_scope(&self) -> bool {
        self.scope.is_some()
    }

    /// Whether its scope has the user's rules, and those may be about to change.
    pub(super) fn awaits_rules(&self) -> bool {
        self.awaited_whole().is_some_and(|whole| whole.own_pending() > 0)
    }

    pub(super) fn folder_of_scope(&self) -> Option<&Path> {
        Some(&self.scope.as_ref()?.folder)
    }

    pub(in crate::engine) fn set_awaits_whole(&self, awaits: bool) {
        self.scope.iter().for_each(|scope| scope.awaits_whole.store(awaits, Ordering::SeqCst));
    }

    fn awaited_whole(&self) -> Option<&Self> {
        self.scope.as_ref().filter(|scope| scope.awaits_whole.load(Ordering::SeqCst)).map(|scope| &*scope.whole)
    }

    /// Waits until the open scopes have compiled what they were given, unless they are behind a long import.
    pub(crate) fn wait_for_scopes(&self) {
        for compiler in self.of_scopes() {
            compiler.wait_for_published(PAGE_PATIENCE);
        }
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.worker.threads()]
    }

    /// How many documents are yet to be compiled, here or for an open scope. It is at least one while a compiler is behind.
    pub(crate) fn pending(&self) -> usize {
        let own = self.own_pending();
        self.of_scopes().iter().map(|compiler| compiler.own_pending()).fold(own, usize::max)
    }

    fn own_pending(&self) -> usize {
        let state = self.state.lock();
        let is_behind = state.reached != Some(state.wanted);
        (state.queued + state.redos_requested).max(usize::from(is_behind))
    }

    /// Whether [`Self::wait_for_writes`] would have anything to wait for.
    pub(crate) fn is_busy(&self) -> bool {
        self.ingest.pending() + self.own_pending() > 0 || self.awaits_rules()
    }

    /// Waits until the writes that were noted so far are in the pages, unless they are behind a long import.
    pub(crate) fn wait_for_writes(&self) {
        self.ingest.flush(BARRIER);
        // Until what the ledger held at the start is loaded, there is nothing to show that would be true.
        let is_starting = |state: &mut State| state.is_starting;
        self.progressed.wait_while_until(&mut self.state.lock(), is_starting, self.started + LONGEST_START);
        self.wait_for_published(PAGE_PATIENCE);
    }

    /// The knowledge once it has all that was written so far, however long that takes.
    pub(crate) fn complete_knowledge(&self) -> Arc<KnowledgeSnapshot> {
        self.ingest.flush(LONGEST_START);
        self.wait_for_published(LONGEST_IMPORT);
        self.wait_for_scopes();
        self.pages.knowledge()
    }

    /// Waits for the latest snapshot to be compiled, and tells whether it was. `patience` counts from when the compiler fell
    /// behind, so a long import holds up only the readers at its start.
    pub(crate) fn wait_for_published(&self, patience: Duration) -> bool {
        if let Some(whole) = self.awaited_whole() {
            whole.wait_for_published(patience);
        }
        let mut state = self.state.lock();
        let wanted = Some(state.wanted);
        let deadline = state.since + patience;
        self.progressed.wait_while_until(&mut state, |state| state.reached < wanted, deadline);
        state.reached >= wanted
    }

    /// What could not be compiled, and why.
    pub(crate) fn failures(&self) -> BTreeMap<String, String> {
        self.state.lock().failures.clone()
    }

    /// Has every digest made again.
    pub(crate) fn start_over(&self) {
        self.of_scopes().iter().for_each(|compiler| compiler.start_over());
        self.start_over_alone();
    }

    /// The scopes keep their knowledge.
    pub(super) fn start_over_alone(&self) {
        let mut state = self.state.lock();
        state.failures.clear();
        state.rebuilds_requested += 1;
        state.reached = None;
        state.since = Instant::now();
        self.worker.push(Priority::Urgent, Request::Rebuild);
    }

    /// Has one digest made again.
    pub(super) fn redo(&self, path: DocPath) {
        self.of_scopes().iter().for_each(|compiler| compiler.redo(path.clone()));
        self.state.lock().redos_requested += 1;
        self.worker.push(Priority::Bulk, Request::Redo(path));
    }

    pub(super) fn sentence_models(&self) -> SentenceModels {
        self.scope.as_ref().map_or(self, |scope| &scope.whole).state.lock().sentence_models
    }

    pub(super) fn set_sentence_models(&self, models: SentenceModels) {
        let old = mem::replace(&mut self.state.lock().sentence_models, models);
        if old != models && self.worker.threads().has_started() {
            self.start_over();
        }
    }

    /// The thread has taken these requests from its queue.
    pub(super) fn note_taken(&self, redos: usize, rebuilds: usize) {
        let mut state = self.state.lock();
        state.redos_requested -= redos;
        state.queued += redos;
        state.rebuilds_requested -= rebuilds;
    }

    /// The thread has seen the catalog of this `revision`, and has `queued` documents left.
    pub(super) fn note_progress(&self, revision: u64, queued: usize, has_pages: bool) {
        let mut state = self.state.lock();
        state.queued = queued;
        state.is_starting &= !has_pages;
        if queued == 0 && state.rebuilds_requested == 0 && state.reached != Some(revision) {
            state.reached = Some(revision);
            state.since = Instant::now();
        }
        self.progressed.notify_all();
    }

    pub(super) fn note_failure(&self, origin: &str, error: &anyhow::Error) {
        tracing::error!("compiling {origin}: {error:#}");
        let reason = format!("its facts may be missing until `skc rebuild`: {error:#}");
        self.state.lock().failures.insert(origin.to_owned(), reason);
    }
}

impl Follower for Compiler {
    fn published(&self, snapshot: &Snapshot, _: &[EventId]) {
        let revision = snapshot.catalog.revision;
        let is_importing = snapshot.backlog > 0;
        let mut state = self.state.lock();
        if state.wanted == revision && state.is_importing == is_importing {
            return;
        }
        if state.reached == Some(state.wanted) {
            state.since = Instant::now();
        }
        state.wanted = revision;
        state.is_importing = is_importing;
        self.worker.push(Priority::Urgent, Request::Wake);
    }

    fn rebuild(&self) {
        self.start_over();
    }

    fn erase_saved(&self) -> Result<()> {
        // A purge that is finished during the start has had all of `derived/` deleted already.
        if !self.worker.threads().has_started() {
            return Ok(());
        }
        self.state.lock().failures.clear();
        self.worker.ask(Request::EraseSaved).context("the daemon is stopping")?
    }
}
