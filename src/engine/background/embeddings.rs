//! Loads the embedder, and fills in vectors behind the keyword index.
//!
//! An edit is embedded at once and at normal priority, so that the query after it can match its meaning. An import is embedded
//! on every core, but only when the core has nothing else to do.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use crate::{
    engine::{
        ingest::{Embedded, Follower, Ingest},
        models::ActiveModels,
        panics::catch_panic,
        snapshot::{EmbedderState, Snapshot, Snapshots},
        worker::{Priority, Scheduling, Threads, Worker},
    },
    error::Error,
    inference::{EmbedderConfig, ModelConfig, Models, Role, Vector},
    model::EventId,
    search::{SemanticModel, embedding_input},
    store::{BuildCache, Config, Store},
};

/// Up to this many passages are embedded at once, as edits.
const MOST_EDITED_PASSAGES: usize = 64;
/// A change of up to this many passages goes ahead of a larger import that is under way.
const MOST_URGENT_PASSAGES: usize = 4096;
const PASSAGES_PER_JOB: usize = 4;
const MOST_THREADS: usize = 8;
/// An import's vectors are handed to the writer this often, so that it need not publish a snapshot for each.
const IMPORT_INTERVAL: Duration = Duration::from_millis(250);
/// The cache has room for the live passages about twice, so the vectors of old edits don't pile up in it.
const CACHE_BYTES_PER_PASSAGE: u64 = 2048;
const LEAST_CACHE_BYTES: u64 = 8 << 20;
/// A daemon that a query has just started is given until this age to load its embedder.
const WARM_UP: Duration = Duration::from_millis(400);

pub(crate) struct Embeddings {
    store: Arc<Store>,
    snapshots: Arc<Snapshots>,
    models: Arc<ActiveModels>,
    ingest: Arc<Ingest>,
    loader: Worker<Load>,
    edits: Worker<Job>,
    imports: Worker<Job>,
    started: Instant,
    /// How many loads were asked for and have not yet shown in a snapshot.
    loads_pending: AtomicUsize,
    /// The edited documents whose vectors are not yet published, each with its number of passages.
    recent: Mutex<Vec<(EventId, usize)>>,
    published: Condvar,
    /// It is opened when it is first needed, and closed by a purge.
    cache: Mutex<Option<Cache>>,
}

#[derive(Clone)]
struct Cache {
    vectors: Arc<BuildCache>,
    /// The limit in `config.toml`.
    most_bytes: u64,
}

struct Load {
    may_download: bool,
}

/// Some passages of one document.
struct Job {
    event: EventId,
    ordinals: Vec<usize>,
}

/// The settings that decide which embedder is used: its table in `config.toml`, and the model that is chosen.
type EmbedderSettings = (EmbedderConfig, Option<String>);

pub(super) fn embedder_settings(config: &ModelConfig) -> EmbedderSettings {
    (config.embedder.clone(), config.chosen(Role::Embedder).map(str::to_owned))
}

impl Embeddings {
    pub(crate) fn new(
        store: Arc<Store>,
        snapshots: Arc<Snapshots>,
        models: Arc<ActiveModels>,
        ingest: Arc<Ingest>,
    ) -> Self {
        Self {
            store,
            snapshots,
            models,
            ingest,
            loader: Worker::new("embedder-load"),
            edits: Worker::new("embed-edits"),
            imports: Worker::new("embed-imports"),
            started: Instant::now(),
            loads_pending: AtomicUsize::new(0),
            recent: Mutex::default(),
            published: Condvar::new(),
            cache: Mutex::default(),
        }
    }

    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        self.load(false);
        let own = self.clone();
        self.loader.threads().spawn(Scheduling::Normal, move || own.run_loader())?;
        let own = self.clone();
        self.edits.threads().spawn(Scheduling::Normal, move || own.edits.for_each(|job| own.embed_edit(&job)))?;
        for scheduling in Scheduling::for_bulk_work(MOST_THREADS) {
            let own = self.clone();
            let run = move || own.imports.for_each(|job| own.embed_import(job, scheduling));
            self.imports.threads().spawn(scheduling, run)?;
        }
        Ok(())
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.loader.threads(), self.edits.threads(), self.imports.threads()]
    }

    /// Loads the configured embedder in the background, unless it works already. Until then the old one serves.
    pub(super) fn load(&self, may_download: bool) {
        self.loads_pending.fetch_add(1, Ordering::SeqCst);
        self.loader.push(Priority::Urgent, Load { may_download });
    }

    /// Whether an embedder is being downloaded or loaded.
    pub(crate) fn is_loading(&self) -> bool {
        self.loads_pending.load(Ordering::SeqCst) > 0
    }

    /// Waits for the vectors of the latest edits, and for the first load of the embedder. It tells whether there was anything to
    /// wait for.
    pub(crate) fn wait_for_edits(&self, patience: Duration) -> bool {
        let patience = patience.max(WARM_UP.saturating_sub(self.started.elapsed()));
        let is_busy = |recent: &mut Vec<_>| {
            !recent.is_empty() || matches!(self.snapshots.latest().embedder, EmbedderState::Loading)
        };
        let mut recent = self.recent.lock();
        let was_busy = is_busy(&mut recent);
        self.published.wait_while_for(&mut recent, is_busy, patience);
        was_busy
    }

    fn run_loader(&self) {
        let mut loaded: Option<EmbedderSettings> = None;
        self.loader.for_each(|Load { may_download }| {
            let models = self.models.current();
            let wanted = Some(embedder_settings(&models.config));
            let is_on = self.snapshots.latest().semantic_model().is_some();
            if !is_on || loaded != wanted {
                match self.load_model(&models, may_download) {
                    Ok(model) => self.ingest.set_embedder(EmbedderState::On(Arc::new(model))),
                    Err(error) => self.switch_off(&Error::from(&error)),
                }
                loaded = wanted;
            }
            self.loads_pending.fetch_sub(1, Ordering::SeqCst);
        });
    }

    fn load_model(&self, models: &Models, may_download: bool) -> Result<SemanticModel> {
        if may_download && !models.offline && models.needs_setup() {
            self.ingest.set_embedder(EmbedderState::Downloading);
            models.setup(&|_| ())?;
        }
        catch_panic(|| SemanticModel::load(models))
    }

    fn switch_off(&self, error: &Error) {
        self.ingest.set_embedder(EmbedderState::Off(error.with_hint()));
    }

    fn embed_edit(&self, job: &Job) {
        self.hand_over(catch_panic(|| self.embed(job)));
    }

    /// Embeds `first`, and more jobs for a little while, and hands their vectors over together.
    fn embed_import(&self, first: Job, scheduling: Scheduling) {
        let Some(first) = self.imports.if_turn_of(scheduling, first) else { return };
        let deadline = Instant::now() + IMPORT_INTERVAL;
        let embed_some = || {
            let mut vectors = self.embed(&first)?;
            while Instant::now() < deadline
                && let Some(job) = self.imports.try_next()
            {
                vectors.extend(self.embed(&job)?);
            }
            Ok(vectors)
        };
        self.hand_over(catch_panic(embed_some));
        self.cache().flush();
    }

    fn hand_over(&self, vectors: Result<Vec<Embedded>>) {
        match vectors {
            Ok(vectors) => self.ingest.add_vectors(vectors),
            Err(error) => self.switch_off(&Error::failed(format!("{error:#}"), "`skc wait` tries it again")),
        }
    }

    fn embed(&self, job: &Job) -> Result<Vec<Embedded>> {
        let snapshot = self.snapshots.latest();
        let Some(model) = snapshot.semantic_model().cloned() else { return Ok(Vec::new()) };
        let Some(entry) = snapshot.index.entry(job.event) else { return Ok(Vec::new()) };
        let inputs = job.ordinals.iter().map(|&ordinal| Ok(embedding_input(&snapshot.index.passage(entry, ordinal)?)));
        let inputs: Vec<String> = inputs.collect::<Result<_>>()?;
        // An idle thread may take long, and an old snapshot holds much memory.
        drop(snapshot);

        let embedder = &model.embedder;
        let cache = self.cache();
        let mut vectors = Vec::new();
        for (&ordinal, input) in job.ordinals.iter().zip(&inputs) {
            let compute = || embedder.passage(input).map(|vector| Vector::to_bytes(&vector.components).collect());
            let vector = Vector::from_bytes(&cache.get_or_compute(embedder.identity, input, compute)?);
            vectors.push(Embedded { model: embedder.identity, event: job.event, ordinal, vector });
        }
        Ok(vectors)
    }

    fn cache(&self) -> Arc<BuildCache> {
        let open = || {
            let limits = Config::load(&self.store.layout).unwrap_or_default().limits;
            let most_bytes = u64::from(limits.embedding_cache_mib) << 20;
            Cache { vectors: Arc::new(BuildCache::open(&self.store.layout.build_cache(), most_bytes)), most_bytes }
        };
        let Cache { vectors, most_bytes } = self.cache.lock().get_or_insert_with(open).clone();
        let passages = self.snapshots.latest().index.passage_count() as u64;
        vectors.set_limit(most_bytes.min(LEAST_CACHE_BYTES + CACHE_BYTES_PER_PASSAGE * passages));
        vectors
    }
}

impl Follower for Embeddings {
    fn published(&self, snapshot: &Snapshot, unembedded: &[EventId]) {
        let mut jobs = Vec::new();
        for &event in unembedded.iter().rev() {
            let ordinals: Vec<usize> = passages_without_vectors(snapshot, event).collect();
            jobs.extend(ordinals.chunks(PASSAGES_PER_JOB).map(|ordinals| Job { event, ordinals: ordinals.to_vec() }));
        }
        let new_passages: usize = jobs.iter().map(|job| job.ordinals.len()).sum();

        let mut recent = self.recent.lock();
        recent.retain(|&(event, _)| passages_without_vectors(snapshot, event).next().is_some());
        let recent_passages: usize = recent.iter().map(|(_, passages)| passages).sum();
        let is_edit = recent_passages + new_passages <= MOST_EDITED_PASSAGES;
        let is_small = new_passages <= MOST_URGENT_PASSAGES && snapshot.backlog == 0;
        for job in jobs {
            if is_edit {
                recent.push((job.event, job.ordinals.len()));
                self.edits.push(Priority::Urgent, job);
            } else {
                self.imports.push(if is_small { Priority::Urgent } else { Priority::Bulk }, job);
            }
        }
        self.published.notify_all();
    }

    fn erase_saved(&self) -> Result<()> {
        let mut cache = self.cache.lock();
        *cache = None;
        let folder = self.store.layout.build_cache();
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }
}

/// The ordinals of a document's passages that the embedder has yet to reach. There are none while it is off.
fn passages_without_vectors(snapshot: &Snapshot, event: EventId) -> impl Iterator<Item = usize> {
    let entry = snapshot.semantic_model().and(snapshot.index.entry(event));
    entry.into_iter().flat_map(|entry| snapshot.index.unembedded(entry))
}
