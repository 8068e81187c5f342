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

use anyhow::{Context as _, Result};
use jiff::civil::Date;

use super::{
    compiler_handle::{Compiler, Request},
    llm_pass::LlmPass,
    saved_knowledge::{self, Compiled, SavedKnowledge, Unfinished},
    sentence_pass::SentencePass,
};
use crate::{
    engine::{
        Engine,
        document_digests::{DigestSettings, Digests, MayRun},
        knowledge_and_pages::{BRIEF, PageCache, SavedPage},
        observers::Observers,
        panics::catch_panic,
        snapshot::{Snapshot, Snapshots},
        user::CurrentUser,
        worker::{Backoff, Priority, Scheduling},
    },
    extract::Digest,
    knowledge::{Input, Knowledge, KnowledgeBuilder},
    model::{DocPath, EventId},
    paged::{Activity, Checkpoint},
    platform,
    store::{Catalog, LedgerMark, Store},
};

/// A change of more documents than this is an import, which gives way to edits and to keywords.
const MOST_URGENT: usize = 64;
/// So are more parts of files than this, while files are still being read.
const MOST_URGENT_PARTS: usize = 2;
/// Of a small change, this many new sentences are read before its pages are published. The rest are read behind.
const MOST_READ_AT_ONCE: usize = 200;
const BATCH: usize = 256;
/// How often an import shows what it has so far.
const IMPORT_INTERVAL: Duration = Duration::from_secs(3);
/// Each showing builds the much-named entities again, so in a large store it waits this many times as long as the last took.
const REST_FACTOR: u32 = 4;
/// With nothing to do, it looks this often whether to save, and whether midnight has come.
const TICK: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(20);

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
        llm_pass: engine.scope.is_none().then(|| engine.llm_pass.clone()),
    };
    // Saved knowledge is likeliest to be of the catalog as it is before the first scan.
    let first = engine.snapshot().catalog.clone();
    engine.compiler.worker.threads().spawn(Scheduling::Normal, move || thread.run(first))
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
    /// A scope has none, since the compiler of the whole store has every document read.
    llm_pass: Option<Arc<LlmPass>>,
}

/// All that a rebuild throws away.
struct Build {
    settings: DigestSettings,
    builder: KnowledgeBuilder,
    compiled: Compiled,
    checkpoint: Checkpoint,
    /// The state of the ledger at the last checkpoint.
    saved_mark: Option<LedgerMark>,
    /// The briefs of the checkpoint, until the first pages are published.
    saved_briefs: Vec<SavedPage>,
    /// A panic may have left its work half done, so it is never saved.
    is_broken: bool,
    /// While this is set it is not saved. It is cleared once the build has caught up with the catalog.
    may_have_purged_text: bool,
    /// It was saved by other code or with other settings. It gives pages to serve until a new build is whole.
    is_outdated: bool,
    /// Some documents were compiled after the last pages were published.
    is_ahead_of_pages: bool,
    /// The last catalog that was seen.
    catalog: Catalog,
    /// The documents that are yet to be compiled.
    urgent: BTreeSet<DocPath>,
    imported: BTreeSet<DocPath>,
    /// The day for which the pages were last published.
    today: Date,
    /// When an import may next show what it has so far.
    next_showing: Instant,
    /// After a start or a rebuild, no page is published until all of them are whole.
    has_published: bool,
}

impl CompilerThread {
    fn run(&self, first: Catalog) {
        let mut build = self.new_build(&first);
        if let Err(error) = catch_panic(|| self.resume(&mut build, first)) {
            tracing::warn!("compiling from nothing: {error:#}");
            self.compiler.start_over_alone();
        }
        let mut deadline = Instant::now();
        let mut was_waiting = false;
        let mut backoff = Backoff::new(Duration::from_millis(10), LONGEST_BACKOFF);
        while let Some(requests) = self.compiler.worker.next_batch(deadline) {
            let is_quiet = was_waiting && requests.is_empty() && build.imported.is_empty();
            build = self.take_requests(build, requests);
            let has_more = match catch_panic(|| Ok(self.step(&mut build))) {
                Ok(has_more) => has_more,
                Err(error) => {
                    self.compiler.note_failure("wiki/", &error);
                    build.is_broken = true;
                    self.start_over_if_damaged(&mut build);
                    deadline = Instant::now() + backoff.next_pause();
                    continue;
                }
            };
            backoff.reset();
            let is_importing = !build.imported.is_empty() || self.sentence_pass.pending() > MOST_URGENT;
            let activity = if is_importing && !is_quiet { Activity::Importing } else { Activity::quiet_if(is_quiet) };
            if build.checkpoint.is_due(activity) {
                self.save(&mut build, is_quiet);
            }
            if is_quiet {
                self.tidy_up(&mut build);
            }
            deadline = Instant::now() + if has_more { Duration::ZERO } else { TICK };
            was_waiting = !has_more;
        }
        // A stop may have come between the writer's last change and its turn here.
        let queue_last_changes = || {
            self.queue_changes(&mut build, &self.snapshots.latest());
            Ok(())
        };
        build.is_broken |= catch_panic(queue_last_changes).is_err();
        if build.checkpoint.has_changes() || build.saved_mark != Some(build.catalog.mark()) {
            self.save(&mut build, true);
        }
    }

    fn settings(&self, catalog: &Catalog) -> DigestSettings {
        DigestSettings { user: self.user.identity(catalog), models: self.compiler.sentence_models() }
    }

    fn new_build(&self, catalog: &Catalog) -> Build {
        let settings = self.settings(catalog);
        let mut build = Build {
            checkpoint: saved_knowledge::checkpoint(&self.store.layout, self.compiler.folder_of_scope()),
            settings,
            builder: KnowledgeBuilder::default(),
            compiled: Compiled::default(),
            saved_mark: None,
            saved_briefs: Vec::new(),
            is_broken: false,
            may_have_purged_text: false,
            is_outdated: false,
            is_ahead_of_pages: false,
            catalog: Catalog::default(),
            urgent: BTreeSet::new(),
            imported: BTreeSet::new(),
            today: self.store.clock.today(),
            next_showing: Instant::now() + IMPORT_INTERVAL,
            has_published: false,
        };
        // An empty store has no pages to keep whole, so its first import shows as it goes.
        if catalog.is_empty() {
            self.publish(&mut build, self.store.clock.today());
        }
        build
    }

    /// Takes up the checkpoint, if there is one, and queues what has changed since it was saved.
    fn resume(&self, build: &mut Build, catalog: Catalog) -> Result<()> {
        // The store is empty, and has its pages already.
        if build.has_published {
            return Ok(build.checkpoint.delete()?);
        }
        let Some(saved) = build.checkpoint.load::<SavedKnowledge>() else { return Ok(()) };
        let decisions = saved.decisions().context("its decisions can't be read")?;
        let outdated = saved.outdated(&catalog);
        build.is_outdated = saved.made_by != saved_knowledge::maker(&build.settings);
        for path in saved.compiled.unfinished(Unfinished::Unread).filter(|_| !build.is_outdated) {
            self.sentence_pass.add(path.clone(), Priority::Bulk);
        }
        if let Some(llm_pass) = &self.llm_pass {
            llm_pass.add(catalog.documents().map(|(path, _)| path.clone()), Priority::Bulk);
        }
        let has_same_decisions = catalog.decisions.iter().eq(&decisions);
        build.builder = KnowledgeBuilder::resume(saved.knowledge, decisions);
        if !has_same_decisions {
            build.builder.decide(catalog.decisions.iter().cloned().collect());
        }
        build.queue(outdated);
        build.compiled = saved.compiled;
        build.saved_mark = Some(saved.mark);
        build.saved_briefs = saved.briefs;
        build.today = saved.today;
        build.catalog = catalog;
        build.is_ahead_of_pages = true;
        Ok(())
    }

    /// Saves the knowledge, and carries on with a copy of which nothing is loaded. `has_time` lets it build the brief first.
    fn save(&self, build: &mut Build, has_time: bool) {
        if build.is_broken || build.may_have_purged_text || build.is_outdated {
            return;
        }
        let outcome = catch_panic(|| {
            // A build that is not whole has no pages yet, and those in the cache are of the one before.
            if !build.has_published {
                build.builder.settle();
                build.saved_briefs.clear();
            } else if build.is_ahead_of_pages {
                self.publish(build, self.store.clock.today());
            }
            if build.has_published && has_time {
                self.pages.page(BRIEF).ok();
            }
            let had_many_changes = build.checkpoint.has_many_changes();
            let saved = build.checkpoint.save(&SavedKnowledge {
                made_by: saved_knowledge::maker(&build.settings),
                knowledge: build.builder.knowledge().clone(),
                compiled: build.compiled.clone(),
                queued: build.urgent.union(&build.imported).cloned().collect(),
                mark: build.catalog.mark(),
                decisions: serde_json::to_string(&build.catalog.decisions.iter().collect::<Vec<_>>())?,
                briefs: if build.has_published { self.pages.briefs() } else { Vec::new() },
                today: build.today,
            })?;
            build.builder.adopt(saved.knowledge, had_many_changes);
            build.compiled = saved.compiled;
            build.saved_mark = Some(saved.mark);
            Ok(())
        });
        // A full disk is in the status already.
        if let Err(error) = outcome {
            tracing::debug!("{error:#}");
        }
        self.tidy_up(build);
        platform::release_memory();
    }

    /// Lets readers go on to the latest copies of the knowledge and the catalog, and checks some of the checkpoint.
    fn tidy_up(&self, build: &mut Build) {
        if build.has_published && !build.is_ahead_of_pages {
            self.pages.swap_for_copies(build.builder.knowledge().clone(), build.catalog.clone());
        }
        self.start_over_if_damaged(build);
    }

    fn start_over_if_damaged(&self, build: &mut Build) {
        if build.checkpoint.finds_damage() || (build.is_broken && build.is_outdated) {
            self.compiler.start_over_alone();
        }
    }

    /// Gives the build to carry on with, which is a new one if a rebuild was asked for or the settings have changed.
    fn take_requests(&self, mut build: Build, requests: Vec<Request>) -> Build {
        let mut redos = Vec::new();
        let mut rebuilds = 0;
        for request in requests {
            match request {
                Request::Wake => {}
                Request::Redo(path) => redos.push(path),
                Request::Rebuild => rebuilds += 1,
                Request::EraseSaved(reply) => {
                    build.may_have_purged_text = true;
                    build.saved_mark = None;
                    build.checkpoint.note_rewrite();
                    self.withdraw_earlier_pages(&build);
                    reply.send(build.checkpoint.delete().context("deleting the saved knowledge")).ok();
                }
            }
        }
        self.compiler.note_taken(redos.len(), rebuilds);
        if rebuilds > 0 || build.settings != self.settings(&self.snapshots.latest().catalog) {
            if let Err(error) = build.checkpoint.delete() {
                tracing::warn!("deleting the saved knowledge: {error}");
            }
            return self.new_build(&self.snapshots.latest().catalog);
        }
        // The compiler of a scope is told of every document that was read.
        redos.retain(|path| build.catalog.version(path).is_some());
        build.imported.extend(redos);
        build
    }

    /// Compiles one batch, publishes it if that is due, and tells whether there is more to do at once.
    fn step(&self, build: &mut Build) -> bool {
        // Until the whole store is compiled, the rules that a scope has from it may have purged words.
        let awaits_rules = self.compiler.awaits_rules();
        build.may_have_purged_text |= awaits_rules;
        let snapshot = self.snapshots.latest();
        if build.settings != self.settings(&snapshot.catalog) {
            return true;
        }
        self.queue_changes(build, &snapshot);

        let is_urgent = !build.urgent.is_empty();
        // The backlog that a scope is told of is most likely another's.
        let ahead = if self.compiler.is_of_scope() { snapshot.unindexed } else { snapshot.backlog };
        let may_import = ahead == 0 || build.is_outdated;
        let batch = match (is_urgent, may_import) {
            (true, _) => take_batch(&mut build.urgent),
            (false, true) => take_batch(&mut build.imported),
            (false, false) => Vec::new(),
        };
        self.compile(build, &batch);

        let queued = build.urgent.len() + build.imported.len();
        let may_show_part = build.has_published && !batch.is_empty();
        if queued == 0 || (may_show_part && (is_urgent || Instant::now() >= build.next_showing)) {
            let (started, today) = (Instant::now(), self.store.clock.today());
            if build.is_ahead_of_pages || today != build.today || !build.has_published {
                self.publish(build, today);
            }
            build.next_showing = Instant::now() + IMPORT_INTERVAL.max(started.elapsed() * REST_FACTOR);
        }
        build.may_have_purged_text &= queued > 0 || awaits_rules;
        if build.is_outdated && build.has_published {
            self.compiler.start_over_alone();
        }
        self.compiler.note_progress(build.catalog.revision, queued, build.has_published);
        !build.urgent.is_empty() || (may_import && queued > 0)
    }

    /// Queues the documents in which the catalog differs from the last one.
    fn queue_changes(&self, build: &mut Build, Snapshot { catalog, backlog, .. }: &Snapshot) {
        let old = mem::replace(&mut build.catalog, catalog.clone());
        let mut changed = old.changed_in_mount(catalog);
        if let Some(llm_pass) = &self.llm_pass {
            llm_pass.add(changed.iter().cloned(), priority_of(changed.len()));
        }
        changed.extend(old.differing_llm_readings(catalog).cloned());
        let has_new_decisions = old.decision_events != catalog.decision_events || !old.hides_the_same_as(catalog);
        if has_new_decisions {
            build.builder.decide(catalog.decisions.iter().cloned().collect());
        }
        build.is_ahead_of_pages |= has_new_decisions || !changed.is_empty();
        // What leaves a scope must leave its pages at once, however much else there is to do.
        let has_left = |path: &DocPath| self.compiler.is_of_scope() && catalog.version(path).is_none();
        let left: Vec<DocPath> = changed.extract_if(.., has_left).collect();
        if !left.is_empty() {
            self.compile(build, &left);
        }
        if !left.is_empty() || !self.pages.knowledge().catalog.hides_the_same_as(catalog) {
            self.withdraw_earlier_pages(build);
        }
        if !left.is_empty() && build.has_published {
            self.publish(build, self.store.clock.today());
        }
        // A large file comes in steps, each with a few large parts.
        if *backlog > 0 && changed.iter().filter(|path| path.is_member()).count() > MOST_URGENT_PARTS {
            let (parts, others) = changed.into_iter().partition(DocPath::is_member);
            changed = others;
            build.imported.extend(parts);
        }
        build.queue(changed);
    }

    /// The pages of an earlier build are served until this one is whole, unless they may show what is now to be hidden.
    fn withdraw_earlier_pages(&self, build: &Build) {
        if build.has_published || self.pages.knowledge().catalog.is_empty() {
            return;
        }
        let stale = self.pages.publish(Knowledge::default(), Catalog::default(), None);
        self.tell_observers(&Knowledge::default(), &stale);
    }

    fn tell_observers(&self, knowledge: &Knowledge, stale: &[Arc<str>]) {
        for observer in self.observers.all() {
            observer.knowledge_changed(knowledge);
            if !stale.is_empty() {
                observer.pages_changed(stale);
            }
        }
    }

    fn compile(&self, build: &mut Build, paths: &[DocPath]) {
        build.is_ahead_of_pages |= !paths.is_empty();
        build.checkpoint.note_changes(paths.len());
        let Build { settings, builder, compiled, catalog, .. } = build;
        let mut live = Vec::new();
        for path in paths {
            if let Some(version) = catalog.version(path) {
                live.push((path, version));
            } else {
                builder.remove(path);
                compiled.note(catalog, path, None);
            }
        }
        let jobs = live.iter().map(|&(path, version)| {
            let id = Digests::work_id(path, version);
            (id, (path, version, self.store.crashes.is_suspect(id)))
        });
        let priority = priority_of(paths.len());
        let sentences_read = AtomicUsize::new(0);
        // A document is blamed for a crash or a kill that comes while it is worked on. So nothing slow is done for one
        // that is already suspected, and the cache, which is slow to open after a kill, is opened first.
        let most_read = if priority == Priority::Urgent { MOST_READ_AT_ONCE } else { 0 };
        if !live.is_empty() {
            self.digests.sentence_cache();
        }
        let outcomes = self.store.crashes.map(jobs.collect(), |(path, version, is_suspect)| {
            // The reader's own pass knows only what the ledger has.
            let is_unrecorded = version.event < EventId::default();
            let may_read =
                || !is_suspect && (is_unrecorded || sentences_read.fetch_add(1, Ordering::Relaxed) < most_read);
            let may_run = MayRun { reader: &may_read, ..MayRun::ONLY_READER };
            let made = self.digests.make(catalog, path, version, settings, may_run)?;
            if made.is_partial {
                self.sentence_pass.add(path.clone(), priority);
            }
            Ok((made.digest, made.is_partial))
        });

        for ((path, _), outcome) in live.into_iter().zip(outcomes) {
            let (digest, progress) = match outcome.flatten() {
                Ok((digest, true)) => (digest, Some(Unfinished::Unread)),
                Ok((digest, false)) => (digest, None),
                Err(error) => {
                    self.compiler.note_failure(path.as_str(), &error);
                    (Digest::default(), Some(Unfinished::Failed))
                }
            };
            compiled.note(catalog, path, progress);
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
        let known_changes = build.has_published.then_some(&changed);
        let stale = self.pages.publish(build.builder.knowledge().clone(), build.catalog.clone(), known_changes);
        self.pages.restore(mem::take(&mut build.saved_briefs), &changed);
        build.has_published = true;
        build.is_ahead_of_pages = false;
        self.tell_observers(build.builder.knowledge(), &stale);
    }
}

impl Build {
    fn queue(&mut self, paths: BTreeSet<DocPath>) {
        match priority_of(paths.len()) {
            Priority::Urgent => self.urgent.extend(paths),
            Priority::Bulk => self.imported.extend(paths),
        }
    }
}

fn priority_of(documents: usize) -> Priority {
    if documents <= MOST_URGENT { Priority::Urgent } else { Priority::Bulk }
}

fn take_batch(queue: &mut BTreeSet<DocPath>) -> Vec<DocPath> {
    iter::from_fn(|| queue.pop_first()).take(BATCH).collect()
}
