//! Keeps the ledger, the index and the knowledge in step with the user's files.
//!
//! [`Engine`] starts the threads and stops them. Each of its fields is a handle to one part of the work, and an operation
//! names the handles that it needs.
//!
//! - `ingest/` notices changed files and records them. Its one thread, the writer, makes every change to the ledger and the
//!   index, and publishes a [`Snapshot`] after each.
//! - `background/` follows the snapshots with slower work: knowledge, vectors, optional models and web pages.
//! - `scopes/` derives from each snapshot those of the open scopes. A scope is served by an [`Engine`] of its own, which
//!   shares the threads of the whole store, and has only a compiler to itself.
//! - `forgetting/` works out how to recognise forgotten text, for both `skc forget` and `<private>` spans.
//!
//! # The order of locks
//!
//! A thread that holds one of these locks may take only those that come after it.
//!
//! 1. [`Ingest::exclusive`], held by an operation from its checks until its change is recorded. No thread of the engine
//!    takes it, so its holder may wait for any of them.
//! 2. The lock in [`ConfigWatcher`], held while a new configuration is applied.
//! 3. The lock on each of the [`Caches`], held while a missing value is computed.
//! 4. The lock on the folders of the scopes, held while one opens or closes and while a purge cleans them. Its holder may
//!    wait for the compiler of a scope, which never takes it.
//! 5. The state of each [`ScopedView`].
//! 6. The current knowledge in [`PageCache`], read while a page is built.
//! 7. The list of recent documents in [`Embeddings`], and the answers of git in [`Ingest::repositories`].
//! 8. Every other lock. Each guards one value, and no other lock of the engine is taken while it is held.

mod background;
mod caches;
mod document_digests;
pub(crate) mod forgetting;
mod ingest;
mod knowledge_and_pages;
mod models;
mod observers;
mod panics;
mod scopes;
mod snapshot;
mod upgrade;
mod user;
mod worker;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;

use self::{
    background::{compiler_thread, sentence_pass::SentencePass, sentence_sweep::SentenceSweep},
    ingest::{Follower, Writer},
    scopes::{Scopes, Whole},
};
use crate::{
    inference::Models,
    model::{Clock, Identity},
    store::{Access, Layout, Questions, ScopeDefinition, Store},
};

pub(crate) use self::{
    background::{
        compiler_handle::Compiler, config_and_chores::ConfigWatcher, embeddings::Embeddings, llm_pass::LlmPass,
        web_pages::WebPages,
    },
    caches::{Caches, Past},
    document_digests::Digests,
    ingest::{Ingest, Purge, is_plain_text, own_files_with},
    knowledge_and_pages::{CachedPage, KnowledgeSnapshot, PageCache},
    models::ActiveModels,
    observers::{Observer, Observers},
    panics::catch_panic,
    scopes::{ScopedView, SharedRule},
    snapshot::{EmbedderState, Snapshot, Snapshots},
    user::CurrentUser,
};

/// How long a stop waits for threads that may be waiting for a server, or for a free core.
const STOP_PATIENCE: Duration = Duration::from_secs(1);

const PAGES_BUDGET_MIB: usize = 32;

pub(crate) struct Engine {
    pub store: Arc<Store>,
    pub snapshots: Arc<Snapshots>,
    pub observers: Arc<Observers>,
    pub user: Arc<CurrentUser>,
    pub models: Arc<ActiveModels>,
    pub ingest: Arc<Ingest>,
    pub digests: Arc<Digests>,
    pub compiler: Arc<Compiler>,
    pub pages: Arc<PageCache>,
    pub embeddings: Arc<Embeddings>,
    pub sentence_pass: Arc<SentencePass>,
    pub sentence_sweep: Arc<SentenceSweep>,
    pub llm_pass: Arc<LlmPass>,
    pub web_pages: Arc<WebPages>,
    pub config: Arc<ConfigWatcher>,
    pub caches: Caches,
    pub questions: Arc<Questions>,
    /// Set if this engine serves a scope.
    pub scope: Option<Arc<ScopedView>>,
    scopes: Arc<Scopes>,
}

impl Engine {
    /// Returns once all that the ledger holds can be searched. Whatever has changed on disk is read afterwards.
    ///
    /// `ask_git` says who the user is, for as long as they have not said so themselves.
    pub(crate) fn start(layout: Layout, clock: Clock, models: Models, ask_git: fn() -> Identity) -> Result<Self> {
        let store = Arc::new(Store::open(layout, clock)?);
        upgrade::run(&store)?;
        ingest::drop_derived_after_unfinished_purge(&store.layout)?;
        let engine = Self::create_handles(store, models, ask_git)?;
        engine.start_threads()?;
        Ok(engine)
    }

    fn create_handles(store: Arc<Store>, models: Models, ask_git: fn() -> Identity) -> Result<Self> {
        let snapshots = Arc::new(Snapshots::new(&store.layout));
        let observers = Arc::new(Observers::default());
        let user = Arc::new(CurrentUser::new(ask_git));
        let models = Arc::new(ActiveModels::new(models));
        let ingest = Arc::new(Ingest::new(&store.layout, observers.clone())?);
        let digests = Arc::new(Digests::new(store.clone(), user.clone(), models.clone()));
        let pages =
            Arc::new(PageCache::open(store.clock, &store.layout.page_times(), PAGES_BUDGET_MIB, observers.clone()));
        let compiler = Arc::new(Compiler::new(ingest.clone(), pages.clone()));
        let embeddings = Arc::new(Embeddings::new(store.clone(), snapshots.clone(), models.clone(), ingest.clone()));
        let sentence_pass =
            Arc::new(SentencePass::new(snapshots.clone(), models.clone(), digests.clone(), compiler.clone()));
        let sentence_sweep = Arc::new(SentenceSweep::new(snapshots.clone(), digests.clone(), sentence_pass.clone()));
        let llm_pass =
            Arc::new(LlmPass::new(store.clone(), snapshots.clone(), models.clone(), ingest.clone(), compiler.clone()));
        let web_pages = Arc::new(WebPages::new(store.clone(), snapshots.clone(), models.clone(), ingest.clone()));
        let config = Arc::new(ConfigWatcher::new(
            store.clone(),
            ingest.clone(),
            models.clone(),
            compiler.clone(),
            embeddings.clone(),
            sentence_pass.clone(),
            llm_pass.clone(),
        ));
        let caches = Caches::default();
        Ok(Self {
            questions: store.questions.clone(),
            scope: None,
            scopes: Arc::new(Scopes::new(store.layout.clone())),
            store,
            snapshots,
            observers,
            user,
            models,
            ingest,
            digests,
            compiler,
            pages,
            embeddings,
            sentence_pass,
            sentence_sweep,
            llm_pass,
            web_pages,
            config,
            caches,
        })
    }

    fn start_threads(&self) -> Result<()> {
        // The embedder loads while the index is opened.
        self.embeddings.start()?;
        let followers: Vec<Arc<dyn Follower>> =
            vec![self.compiler.clone(), self.embeddings.clone(), self.scopes.clone()];
        // A damaged checkpoint that is read is given up, so each try starts with one fewer. The writer has two.
        let open = || catch_panic(|| Ok(Writer::open(self, followers.clone())));
        let writer = open().or_else(|_| open()).or_else(|_| open())??;
        self.config.start(self.pages.clone())?;
        self.ingest.rescan_everything();
        // The first scan can lead to a purge, which needs the compiler to delete what it has saved.
        compiler_thread::start(self)?;
        writer.start()?;
        self.sentence_pass.start()?;
        self.sentence_sweep.start()?;
        self.llm_pass.start()?;
        self.web_pages.start()
    }

    /// An engine that sees only a scope. No two may be open at once for the same `access` and `definition`.
    pub(crate) fn narrowed(&self, access: Access, definition: ScopeDefinition) -> Result<Self> {
        let whole = Whole {
            store: self.store.clone(),
            snapshots: self.snapshots.clone(),
            pages: self.pages.clone(),
            compiler: self.compiler.clone(),
        };
        let (engine, started) = self.scopes.open(whole, access, definition, |view| {
            let engine = self.serving(view);
            let started = compiler_thread::start(&engine);
            (engine, started)
        })?;
        started.map(|()| engine)
    }

    fn serving(&self, view: Arc<ScopedView>) -> Self {
        let observer: Arc<dyn Observer> = view.clone();
        self.observers.add(Arc::downgrade(&observer));
        view.catch_up();
        Self {
            snapshots: view.snapshots.clone(),
            observers: view.observers.clone(),
            compiler: view.compiler.clone(),
            pages: view.pages.clone(),
            questions: view.questions.clone(),
            caches: Caches::default(),
            scope: Some(view),
            store: self.store.clone(),
            user: self.user.clone(),
            models: self.models.clone(),
            ingest: self.ingest.clone(),
            digests: self.digests.clone(),
            embeddings: self.embeddings.clone(),
            sentence_pass: self.sentence_pass.clone(),
            sentence_sweep: self.sentence_sweep.clone(),
            llm_pass: self.llm_pass.clone(),
            web_pages: self.web_pages.clone(),
            config: self.config.clone(),
            scopes: self.scopes.clone(),
        }
    }

    /// Stops every thread, and saves what is unsaved. Nothing is lost without this, but the next start has more to do.
    pub(crate) fn stop(&self) {
        if let Some(view) = &self.scope {
            return self.scopes.close(view);
        }
        // These are told first, so that they end while the writer and the compiler save.
        let helpers = [
            self.config.threads(),
            self.embeddings.threads(),
            self.sentence_pass.threads(),
            self.sentence_sweep.threads(),
            self.llm_pass.threads(),
            self.web_pages.threads(),
        ]
        .concat();
        for threads in &helpers {
            threads.stop();
        }
        // The writer ends first, since it needs the compiler to finish a purge.
        for threads in [self.ingest.threads(), self.compiler.threads()].concat() {
            threads.stop();
            threads.join(None);
        }
        self.scopes.all().iter().for_each(|view| self.scopes.close(view));
        let deadline = Instant::now() + STOP_PATIENCE;
        for threads in helpers {
            threads.join(Some(deadline));
        }
        self.digests.save_sentences();
        self.store.questions.save();
        self.pages.save_times();
    }

    /// The latest snapshot. Taking it never waits for the writer.
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshots.latest()
    }

    /// Waits until every write that was noticed so far can be read. It gives false if that takes too long.
    pub(crate) fn barrier(&self) -> bool {
        self.ingest.barrier()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.stop();
    }
}
