//! Fills in vectors behind the keyword index.
//!
//! A small write takes the *express* lane, at normal priority, so that the query after it can match its meaning. All
//! else is *bulk*: newest first, on every core, but only when the core has nothing else to do.

use std::{
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use super::{EmbedderState, Shared, Snapshot, guarded, mailbox::Command};
use crate::{
    infer::{EmbedderConfig, Role, Vector},
    model::{Advice, EventId, Hash},
    search::{Meaning, embedding_input},
    store::{BuildCache, Config},
};

const EXPRESS_PASSAGES: usize = 64;
const JOB_PASSAGES: usize = 16;
/// Bulk vectors are handed over this often, so that snapshots are not published for each.
const BULK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Embedded {
    pub model: Hash,
    pub event: EventId,
    pub ordinal: usize,
    pub vector: Vector,
}

#[derive(Default)]
pub(super) struct Lanes {
    state: Mutex<State>,
    for_express: Condvar,
    for_bulk: Condvar,
    for_readers: Condvar,
    /// Held while an embedder is fetched or loaded. It has the settings of the one that works.
    loading: Mutex<Option<(EmbedderConfig, Option<String>)>>,
    workers: OnceLock<()>,
    /// Opened when it is first wanted.
    pub cache: Mutex<Option<Arc<BuildCache>>>,
}

#[derive(Default)]
struct State {
    express: Vec<Job>,
    bulk: Vec<Job>,
    /// The documents in the express lane whose vectors are not yet published.
    awaited: Vec<(EventId, usize)>,
    /// Loads that were asked for and have not ended, and the states that they sent and the writer has yet to publish.
    starting: usize,
    stopped: bool,
}

struct Job {
    event: EventId,
    ordinals: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Express,
    Bulk,
}

impl Lanes {
    /// Queues what `events` lack in a snapshot that was just published.
    pub fn published(&self, snapshot: &Snapshot, events: &[EventId]) {
        let index = &snapshot.index;
        let lacking = |event| Some(index.unembedded(index.entry(event).filter(|_| snapshot.meaning().is_some())?));
        let mut jobs = Vec::new();
        for &event in events {
            let ordinals: Vec<usize> = lacking(event).into_iter().flatten().collect();
            jobs.extend(ordinals.chunks(JOB_PASSAGES).map(|ordinals| Job { event, ordinals: ordinals.to_vec() }));
        }
        let mut state = self.state.lock();
        state.awaited.retain(|&(event, _)| lacking(event).is_some_and(|mut ordinals| ordinals.next().is_some()));
        let sizes = jobs.iter().map(|job| (job.event, job.ordinals.len()));
        if state.awaited.iter().copied().chain(sizes.clone()).map(|(_, size)| size).sum::<usize>() > EXPRESS_PASSAGES {
            state.bulk.extend(jobs);
            self.for_bulk.notify_all();
        } else if !jobs.is_empty() {
            state.awaited.extend(sizes);
            state.express.extend(jobs);
            self.for_express.notify_one();
        }
        self.for_readers.notify_all();
    }

    /// The writer has published one of the states that a load sent.
    pub fn announce(&self) {
        self.state.lock().starting -= 1;
        self.for_readers.notify_all();
    }

    pub fn is_starting(&self) -> bool {
        self.state.lock().starting > 0
    }

    /// Waits for the express lane, and for an embedder that is loading. True if there was anything to wait for.
    pub fn await_recent(&self, shared: &Shared, patience: Duration) -> bool {
        let is_busy = |state: &mut State| {
            !state.awaited.is_empty() || matches!(shared.snapshot().embedder, EmbedderState::Loading)
        };
        let mut state = self.state.lock();
        let was_busy = is_busy(&mut state);
        self.for_readers.wait_while_for(&mut state, is_busy, patience);
        was_busy
    }

    pub fn stop(&self) {
        self.state.lock().stopped = true;
        self.for_express.notify_all();
        self.for_bulk.notify_all();
    }

    /// `None` once stopped, or if there is no job and the caller won't `wait`.
    fn take(&self, lane: Lane, wait: bool) -> Option<Job> {
        let mut state = self.state.lock();
        while !state.stopped {
            let (job, signal) = match lane {
                Lane::Express => (state.express.pop(), &self.for_express),
                Lane::Bulk => (state.bulk.pop(), &self.for_bulk),
            };
            if job.is_some() || !wait {
                return job;
            }
            signal.wait(&mut state);
        }
        None
    }
}

/// Loads the configured embedder on another thread, unless it works already. Until then the old one serves.
pub(super) fn load(shared: &Arc<Shared>, download: bool) {
    let shared = shared.clone();
    shared.lanes.state.lock().starting += 1;
    thread::spawn(move || {
        let (mut loaded, models) = (shared.lanes.loading.lock(), shared.models());
        let wanted = Some((models.config.embedder.clone(), models.config.chosen(Role::Embedder).map(str::to_owned)));
        if *loaded != wanted {
            let must_download = download && !models.offline && models.needs_setup();
            if must_download {
                set_state(&shared, EmbedderState::Downloading);
            }
            let setup = if must_download { models.setup(&|_| ()) } else { Ok(()) };
            *loaded = match setup.and_then(|()| guarded(|| Meaning::load(&models))) {
                Ok(meaning) => {
                    set_state(&shared, EmbedderState::On(Arc::new(meaning)));
                    shared.lanes.workers.get_or_init(|| start_workers(&shared));
                    wanted
                }
                Err(error) => {
                    switch_off(&shared, &error);
                    None
                }
            };
        }
        shared.lanes.announce();
    });
}

fn start_workers(shared: &Arc<Shared>) {
    let cores = thread::available_parallelism().map_or(1, usize::from).min(8);
    for lane in [Lane::Express].into_iter().chain(std::iter::repeat_n(Lane::Bulk, cores)) {
        let shared = shared.clone();
        thread::spawn(move || {
            if lane == Lane::Bulk {
                crate::platform::give_way();
            }
            while let Some(first) = shared.lanes.take(lane, true) {
                if let Err(error) = guarded(|| work(lane, first, &shared)) {
                    *shared.lanes.loading.lock() = None;
                    switch_off(&shared, &Advice::new(format!("{error:#}"), "`skc wait` tries it again").into());
                }
            }
        });
    }
}

fn work(lane: Lane, first: Job, shared: &Shared) -> Result<()> {
    let cache = shared
        .lanes
        .cache
        .lock()
        .get_or_insert_with(|| {
            Arc::new({
                let limits = Config::load(&shared.layout).unwrap_or_default().limits;
                BuildCache::open(&shared.layout.build_cache(), u64::from(limits.embedding_cache_mib) << 20)
            })
        })
        .clone();
    let (mut done, since, mut next) = (Vec::new(), Instant::now(), Some(first));
    while let Some(job) = next {
        done.extend(embed(&job, shared, &cache)?);
        next =
            (lane == Lane::Bulk && since.elapsed() < BULK_INTERVAL).then(|| shared.lanes.take(lane, false)).flatten();
    }
    shared.mailbox.send(Command::Vectors(done));
    if lane == Lane::Bulk {
        cache.flush();
    }
    Ok(())
}

fn switch_off(shared: &Shared, error: &anyhow::Error) {
    let Advice { error, hint } = error.into();
    set_state(shared, EmbedderState::Off(format!("{error}; {hint}")));
}

fn set_state(shared: &Shared, state: EmbedderState) {
    shared.lanes.state.lock().starting += 1;
    shared.mailbox.send(Command::Embedder(state));
}

fn embed(job: &Job, shared: &Shared, cache: &BuildCache) -> Result<Vec<Embedded>> {
    let Some(meaning) = shared.snapshot().meaning().cloned() else { return Ok(Vec::new()) };
    let embedder = &meaning.embedder;
    let inputs: Result<Vec<String>> = {
        let index = &shared.snapshot().index;
        let Some(entry) = index.entry(job.event) else { return Ok(Vec::new()) };
        job.ordinals.iter().map(|&ordinal| Ok(embedding_input(&index.passage(entry, ordinal)?))).collect()
    };
    let embed = |(&ordinal, input): (&usize, String)| {
        let compute = || embedder.passage(&input).map(|vector| Vector::to_bytes(&vector.components).collect());
        let vector = Vector::from_bytes(&cache.get_or_compute(embedder.identity, &input, compute)?);
        Ok(Embedded { model: embedder.identity, event: job.event, ordinal, vector })
    };
    job.ordinals.iter().zip(inputs?).map(embed).collect()
}
