//! The thread that compiles knowledge. It runs behind the writer, so it never delays a keyword.
//!
//! It compares each catalog with the last one that it saw. A start, an import and an edit are all that one step.

use std::{
    collections::BTreeSet,
    iter, mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::civil::Date;

use super::{
    compiler_handle::{Compiler, Request},
    llm_pass::LlmPass,
    saved_digests::SavedDigests,
    sentence_pass::SentencePass,
};
use crate::{
    engine::{
        Engine,
        document_digests::{DigestSettings, Digests, MayRun},
        ingest::BARRIER,
        knowledge_and_pages::PageCache,
        observers::Observers,
        panics::catch_panic,
        snapshot::{Snapshot, Snapshots},
        user::CurrentUser,
        worker::{Backoff, Priority, Scheduling},
    },
    extract::Digest,
    knowledge::{Input, KnowledgeBuilder},
    model::DocPath,
    store::{Catalog, Store},
};

/// A change of more documents than this is an import, which gives way to edits and to keywords.
const MOST_URGENT: usize = 64;
/// So are more parts of files than this, while files are still being read.
const MOST_URGENT_PARTS: usize = 2;
/// Of a small change, this many new sentences are read before its pages are published. The rest are read behind.
const MOST_READ_AT_ONCE: usize = 200;
const BATCH: usize = 256;
/// Digests are saved when things have been quiet for this long, or when there are this many.
const QUIET: Duration = Duration::from_secs(1);
const MOST_UNSAVED: usize = 8 * BATCH;
/// How often an import shows what it has so far.
const IMPORT_INTERVAL: Duration = Duration::from_secs(3);
/// How often the clock is looked at, to notice midnight.
const IDLE: Duration = Duration::from_secs(20);

pub(crate) fn start(engine: &Engine) -> Result<()> {
    let thread = CompilerThread {
        store: engine.store.clone(),
        snapshots: engine.snapshots.clone(),
        observers: engine.observers.clone(),
        user: engine.user.clone(),
        digests: engine.digests.clone(),
        compiler: engine.compiler.clone(),
        pages: engine.pages.clone(),
        sentence_pass: engine.sentence_pass.clone(),
        llm_pass: engine.llm_pass.clone(),
    };
    let ingest = engine.ingest.clone();
    engine.compiler.worker.threads().spawn(Scheduling::Normal, move || {
        // The first query waits for the first scan, which needs the cores more.
        ingest.flush(BARRIER);
        thread.run();
    })
}

struct CompilerThread {
    store: Arc<Store>,
    snapshots: Arc<Snapshots>,
    observers: Arc<Observers>,
    user: Arc<CurrentUser>,
    digests: Arc<Digests>,
    compiler: Arc<Compiler>,
    pages: Arc<PageCache>,
    sentence_pass: Arc<SentencePass>,
    llm_pass: Arc<LlmPass>,
}

/// All that a rebuild throws away.
struct Build {
    settings: DigestSettings,
    builder: KnowledgeBuilder,
    saved: SavedDigests,
    /// The last catalog that was seen.
    catalog: Catalog,
    /// The documents that are yet to be compiled.
    urgent: BTreeSet<DocPath>,
    imported: BTreeSet<DocPath>,
    /// The day for which the pages were last published.
    today: Date,
    last_published: Instant,
    /// After a start or a rebuild, no page is published until all of them are whole.
    has_published: bool,
}

impl CompilerThread {
    fn run(&self) {
        let mut build = self.new_build();
        let mut deadline = Instant::now();
        let mut was_waiting = false;
        let mut backoff = Backoff::new(Duration::from_millis(10), IDLE);
        while let Some(requests) = self.compiler.worker.next_batch(deadline) {
            let is_quiet = was_waiting && requests.is_empty();
            build = self.take_requests(build, requests);
            if is_quiet || build.saved.unsaved() >= MOST_UNSAVED {
                build.saved.save();
            }
            let has_more = match catch_panic(|| Ok(self.step(&mut build))) {
                Ok(has_more) => has_more,
                Err(error) => {
                    self.compiler.note_failure("wiki/", &error);
                    deadline = Instant::now() + backoff.next_pause();
                    continue;
                }
            };
            backoff.reset();
            let pause = match (has_more, build.saved.is_saved()) {
                (true, _) => Duration::ZERO,
                (false, false) => QUIET,
                (false, true) => IDLE,
            };
            deadline = Instant::now() + pause;
            was_waiting = !has_more;
        }
        build.saved.save();
    }

    fn settings(&self, catalog: &Catalog) -> DigestSettings {
        DigestSettings { user: self.user.identity(catalog), models: self.compiler.sentence_models() }
    }

    fn new_build(&self) -> Build {
        let snapshot = self.snapshots.latest();
        let settings = self.settings(&snapshot.catalog);
        let mut build = Build {
            saved: SavedDigests::open(&self.store.layout, &settings, &snapshot.catalog),
            settings,
            builder: KnowledgeBuilder::default(),
            catalog: Catalog::default(),
            urgent: BTreeSet::new(),
            imported: BTreeSet::new(),
            today: self.store.clock.today(),
            last_published: Instant::now(),
            has_published: false,
        };
        // An empty store has no pages to keep whole, so its first import shows as it goes.
        if snapshot.catalog.documents().next().is_none() {
            self.publish(&mut build, self.store.clock.today());
        }
        build
    }

    /// Gives the build to carry on with, which is a new one if a rebuild was asked for or the settings have changed.
    fn take_requests(&self, mut build: Build, requests: Vec<Request>) -> Build {
        let mut redos = Vec::new();
        let mut rebuilds = Vec::new();
        for request in requests {
            match request {
                Request::Wake => {}
                Request::Redo(path) => redos.push(path),
                Request::Rebuild(reply) => rebuilds.push(reply),
            }
        }
        self.compiler.note_taken(redos.len(), rebuilds.len());
        if !rebuilds.is_empty() || build.settings != self.settings(&self.snapshots.latest().catalog) {
            build.saved.delete(&self.store.layout);
            for reply in rebuilds.into_iter().flatten() {
                reply.send(()).ok();
            }
            return self.new_build();
        }
        build.imported.extend(redos);
        build
    }

    /// Compiles one batch, publishes it if that is due, and tells whether there is more to do at once.
    fn step(&self, build: &mut Build) -> bool {
        let snapshot = self.snapshots.latest();
        if build.settings != self.settings(&snapshot.catalog) {
            return true;
        }
        let has_changes = self.queue_changes(build, &snapshot);

        let is_urgent = !build.urgent.is_empty();
        let may_import = snapshot.backlog == 0;
        let batch = match (is_urgent, may_import) {
            (true, _) => take_batch(&mut build.urgent),
            (false, true) => take_batch(&mut build.imported),
            (false, false) => Vec::new(),
        };
        self.compile(build, &batch);

        let queued = build.urgent.len() + build.imported.len();
        let may_show_part = build.has_published && !batch.is_empty();
        if queued == 0 || (may_show_part && (is_urgent || build.last_published.elapsed() >= IMPORT_INTERVAL)) {
            let today = self.store.clock.today();
            if has_changes || !batch.is_empty() || today != build.today || !build.has_published {
                self.publish(build, today);
            }
            build.last_published = Instant::now();
        }
        self.compiler.note_progress(build.catalog.revision, queued, build.has_published);
        !build.urgent.is_empty() || (may_import && queued > 0)
    }

    /// Queues the documents in which the catalog differs from the last one, and tells whether anything differs.
    fn queue_changes(&self, build: &mut Build, Snapshot { catalog, backlog, .. }: &Snapshot) -> bool {
        let old = mem::replace(&mut build.catalog, catalog.clone());
        let mut changed = old.changed_in_mount(catalog);
        self.llm_pass.add(changed.iter().cloned(), priority_of(changed.len()));
        changed.extend(old.differing_llm_readings(catalog).cloned());
        for path in &changed {
            if let Some(version) = old.version(path)
                && catalog.version(path) != Some(version)
            {
                build.saved.remove(version.event);
            }
        }
        let has_new_decisions = old.decision_events != catalog.decision_events;
        if has_new_decisions {
            build.builder.decide(catalog.decisions.iter().cloned().collect());
        }
        let has_changes = has_new_decisions || !changed.is_empty();
        // A large file comes in steps, each with a few large parts.
        if *backlog > 0 && changed.iter().filter(|path| path.is_member()).count() > MOST_URGENT_PARTS {
            let (parts, others) = changed.into_iter().partition(DocPath::is_member);
            changed = others;
            build.imported.extend(parts);
        }
        match priority_of(changed.len()) {
            Priority::Urgent => build.urgent.extend(changed),
            Priority::Bulk => build.imported.extend(changed),
        }
        has_changes
    }

    fn compile(&self, build: &mut Build, paths: &[DocPath]) {
        let Build { settings, builder, saved, catalog, .. } = build;
        let mut live = Vec::new();
        for path in paths {
            match catalog.version(path) {
                Some(version) => live.push((path, version)),
                None => builder.remove(path),
            }
        }
        let jobs = live.iter().map(|&(path, version)| {
            let id = Digests::work_id(path, version);
            (id, (path, version, saved.get(version.event), self.store.crashes.is_suspect(id)))
        });
        let priority = priority_of(paths.len());
        let sentences_read = AtomicUsize::new(0);
        // A document is blamed for a crash or a kill that comes while it is worked on. So nothing slow is done for one
        // that is already suspected, and the cache, which is slow to open after a kill, is opened first.
        let most_read = if priority == Priority::Urgent { MOST_READ_AT_ONCE } else { 0 };
        if !live.is_empty() {
            self.digests.sentence_cache();
        }
        let outcomes = self.store.crashes.map(jobs.collect(), |(path, version, bytes, is_suspect)| {
            if let Some(digest) = bytes.and_then(|bytes| load_if_current(&bytes, path, catalog)) {
                return Ok((digest, None));
            }
            let may_read = || !is_suspect && sentences_read.fetch_add(1, Ordering::Relaxed) < most_read;
            let may_run = MayRun { reader: &may_read, ..MayRun::ONLY_READER };
            let made = self.digests.make(catalog, path, version, settings, may_run)?;
            if made.is_partial {
                self.sentence_pass.add(path.clone(), priority);
                return Ok((made.digest, None));
            }
            let bytes = made.digest.to_bytes().ok();
            Ok((made.digest, bytes))
        });

        for ((path, version), outcome) in live.into_iter().zip(outcomes) {
            let (digest, to_save) = outcome.flatten().unwrap_or_else(|error| {
                self.compiler.note_failure(path.as_str(), &error);
                (Digest::default(), None)
            });
            if let Some(bytes) = to_save {
                saved.add(version.event, bytes);
            }
            builder.put(path.clone(), catalog.mount_path(path), digest);
        }
    }

    fn publish(&self, build: &mut Build, today: Date) {
        let mut changed = build.builder.settle();
        if today != build.today {
            changed.insert(Input::Today);
            build.today = today;
        }
        // The first knowledge of a build replaces every page of the build before it.
        let changed = build.has_published.then_some(&changed);
        let stale = self.pages.publish(build.builder.knowledge().clone(), build.catalog.clone(), changed);
        build.has_published = true;
        if !stale.is_empty() {
            for observer in self.observers.all() {
                observer.pages_changed(&stale);
            }
        }
    }
}

fn priority_of(documents: usize) -> Priority {
    if documents <= MOST_URGENT { Priority::Urgent } else { Priority::Bulk }
}

fn take_batch(queue: &mut BTreeSet<DocPath>) -> Vec<DocPath> {
    iter::from_fn(|| queue.pop_first()).take(BATCH).collect()
}

/// A saved digest is out of date if the LLM has said more of its document since.
fn load_if_current(bytes: &[u8], path: &DocPath, catalog: &Catalog) -> Option<Digest> {
    let last_reading = catalog.llm_readings(path).map(|readings| readings.last).unwrap_or_default();
    Digest::from_bytes(bytes).ok().filter(|digest| digest.last_llm_reading == last_reading)
}
