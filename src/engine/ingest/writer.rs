//! The one thread that changes the ledger and the index.

use std::{
    collections::BTreeSet,
    mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context as _, Result, anyhow};

use super::{
    Ingest,
    changed_paths::Changes,
    file_jobs::FileJobs,
    indexer::Indexer,
    newly_private,
    purge_cleanup::{self, UnfinishedPurge},
    read_files::{self, Analyses},
    saved_state::{Occasion, SavedState},
    trash_upkeep::TrashUpkeep,
    writer_messages::{Command, Follower, Purge, Reply},
};
use crate::{
    engine::{
        Engine,
        document_digests::Digests,
        panics::catch_panic,
        snapshot::{Snapshot, Snapshots},
        worker::Scheduling,
    },
    model::DocPath,
    platform,
    store::{Catalog, Change, Cleanup, FileNote, ForgetFilter, Ledger, Store},
};

/// How often the sources are checked, and how long things must be quiet before they are saved.
const TICK: Duration = Duration::from_secs(1);
/// How often the writer looks whether a child process has finished.
const CHILD_POLL: Duration = Duration::from_millis(10);
/// A source that can't be watched is scanned once in so many ticks.
const POLL_TICKS: u64 = 10;
/// How long a purge waits for readers of the ledger when the user asks for it, and when it is tried again.
const PURGE_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_PATIENCE: Duration = Duration::from_millis(20);

pub(crate) struct Writer {
    store: Arc<Store>,
    ingest: Arc<Ingest>,
    snapshots: Arc<Snapshots>,
    digests: Arc<Digests>,
    followers: Vec<Arc<dyn Follower>>,
    ledger: Ledger,
    indexer: Indexer,
    saved: SavedState,
    jobs: FileJobs,
    trash_upkeep: TrashUpkeep,
    /// The next snapshot.
    state: Snapshot,
    /// The number of the last change that was turned into jobs.
    examined: u64,
    /// The documents and sources that have changed since the last snapshot.
    changed: Vec<DocPath>,
    purge: Option<UnfinishedPurge>,
    last_write: Instant,
    next_tick: Instant,
    ticks: u64,
}

impl Writer {
    /// Opens the ledger and the index, and publishes the first snapshot.
    pub(crate) fn open(engine: &Engine, followers: Vec<Arc<dyn Follower>>) -> Result<Self> {
        let store = engine.store.clone();
        if store.crashes.has_suspects() {
            read_files::warm_up();
        }
        let (saved, records) = SavedState::open(&store.layout);
        let (ledger, catalog) = Ledger::open_with(&store.layout.ledger(), store.clock, records)?;
        let mut state = Snapshot::clone(&engine.snapshot());
        state.catalog = catalog;
        let mut writer = Self {
            ingest: engine.ingest.clone(),
            snapshots: engine.snapshots.clone(),
            digests: engine.digests.clone(),
            followers,
            ledger,
            indexer: Indexer::new(store.clone()),
            saved,
            jobs: FileJobs::default(),
            trash_upkeep: TrashUpkeep::default(),
            state,
            examined: 0,
            changed: Vec::new(),
            purge: None,
            last_write: Instant::now(),
            next_tick: Instant::now() + TICK,
            ticks: 0,
            store,
        };
        writer.open_index()?;
        writer.publish();
        if let Err(error) = writer.save_purged() {
            tracing::warn!("{error:#}");
        }
        if writer.store.layout.unfinished_purge().exists() {
            writer.purge = Some(UnfinishedPurge::new());
            writer.finish_purge(PURGE_PATIENCE);
        }
        Ok(writer)
    }

    pub(crate) fn start(self) -> Result<()> {
        let worker = self.ingest.worker.clone();
        worker.threads().spawn(Scheduling::Normal, move || self.run())
    }

    fn run(mut self) {
        let worker = self.ingest.worker.clone();
        while let Some(commands) = worker.next_batch(self.next_deadline()) {
            if let Err(error) = catch_panic(|| self.step(commands)) {
                self.fail(&error);
            }
        }
        if let Err(error) = catch_panic(|| self.save(Occasion::Stop)) {
            tracing::error!("saving: {error:#}");
        }
    }

    /// When there is next something to do, if no command comes first.
    fn next_deadline(&mut self) -> Instant {
        if self.jobs.has_work() {
            return Instant::now();
        }
        if self.jobs.has_children() {
            return Instant::now() + CHILD_POLL;
        }
        match self.ingest.changed_paths.due() {
            Some(due) if self.can_scan() => due.min(self.next_tick),
            _ => self.next_tick,
        }
    }

    /// One round of urgent jobs is finished before the next is begun, so that constant writing can't starve the barrier.
    fn can_scan(&self) -> bool {
        self.indexer.is_open() && !self.jobs.has_urgent()
    }

    fn step(&mut self, commands: Vec<Command>) -> Result<()> {
        let mut has_work = self.jobs.has_work() || commands.iter().any(|command| !matches!(command, Command::Wake));
        // Each command must be carried out or answered, whatever becomes of the others.
        let outcomes: Vec<Result<()>> = commands.into_iter().map(|command| self.obey(command)).collect();
        outcomes.into_iter().collect::<Result<()>>()?;

        let changes = if self.can_scan() { self.ingest.changed_paths.take_if_due() } else { None };
        if let Some(changes) = &changes {
            self.examine(changes);
            has_work = true;
        }
        if has_work && self.indexer.is_open() {
            if changes.is_none() {
                self.jobs.compare_next_source(&self.ingest, &mut self.state);
            }
            self.read_batch()?;
            self.state.failure = None;
            self.publish();
            if !self.jobs.has_urgent() {
                self.ingest.changed_paths.set_published(self.examined);
            }
        }
        if Instant::now() >= self.next_tick {
            self.tick()?;
        }
        Ok(())
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Wake => {}
            Command::Record(changes, reply) => {
                let recorded = self.ledger.record(&self.state.catalog, &changes);
                self.finish_command(recorded, &reply, |writer| writer.follow_up(&changes))?;
            }
            Command::Purge(Purge { changes, cleanup, trashed }, reply) => {
                let recorded = self.purge_ledger(&changes, &cleanup, &trashed);
                self.finish_command(recorded, &reply, |writer| writer.erase_purged(PURGE_PATIENCE))?;
            }
            Command::Rebuild(reply) => {
                reply.send(self.rebuild()).ok();
            }
            Command::CheckSources(reply) => {
                self.check_sources();
                reply.send(Ok(())).ok();
            }
            Command::SetEmbedder(embedder, reply) => {
                self.state.embedder = embedder;
                self.indexer.use_embedder(&self.state.embedder);
                self.publish();
                reply.send(Ok(())).ok();
            }
            Command::AddVectors(vectors) => {
                if self.indexer.is_open() {
                    self.indexer.add_vectors(&vectors);
                    self.last_write = Instant::now();
                    self.publish();
                }
            }
        }
        Ok(())
    }

    /// Answers a command that has tried to write the ledger. If that worked and only what follows fails, the caller is told
    /// so, and the writer starts over.
    fn finish_command(
        &mut self,
        recorded: Result<Catalog>,
        reply: &Reply,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let catalog = match recorded {
            Ok(catalog) => catalog,
            Err(error) => {
                reply.send(Err(error)).ok();
                return Ok(());
            }
        };
        let was_purge_failing = self.state.purge_failure.is_some();
        let outcome = self.adopt(catalog, Analyses::new()).and_then(|()| then(self));
        let failure = match &outcome {
            Err(error) => Some(format!("{error:#}")),
            Ok(()) if !was_purge_failing => self.state.purge_failure.clone(),
            Ok(()) => None,
        };
        let answer = match failure {
            Some(why) => Err(anyhow!("it is recorded, and the rest follows when this is mended: {why}")),
            None => Ok(()),
        };
        reply.send(answer).ok();
        outcome
    }

    /// Starts or stops watching the sources that `changes` have added or removed.
    fn follow_up(&mut self, changes: &[Change]) -> Result<()> {
        for change in changes {
            match change {
                Change::Follow(source) => {
                    self.changed.push(source.name.root());
                    self.ingest.rescan(source.root.clone());
                }
                Change::Unfollow(name) => {
                    self.changed.push(name.root());
                    self.jobs.drop_within(&name.root(), &mut self.state);
                    self.state.unwatched.remove(name);
                    self.ingest.watcher.unwatch(|folder| !self.is_in_a_source(folder));
                }
                _ => {}
            }
        }
        self.publish();
        self.ledger.sync()
    }

    fn is_in_a_source(&self, folder: &Path) -> bool {
        self.state.sources().any(|source| folder.starts_with(&source.root))
    }

    fn examine(&mut self, changes: &Changes) {
        self.jobs.add(changes, &self.ingest, &mut self.state);
        self.examined = changes.last;
    }

    /// Reads the next batch of files, records it in one transaction, and indexes it.
    fn read_batch(&mut self) -> Result<()> {
        let was_urgent = self.jobs.has_urgent();
        let jobs = self.jobs.next_batch();
        if jobs.is_empty() {
            return Ok(());
        }
        let files = read_files::read(jobs, &self.store, &self.ingest, &self.state);
        let changes = files.iter().flat_map(|file| &file.changes);
        let private = newly_private::find(&self.store, &self.state, &files)?;
        let has_private = !private.is_empty();
        let recorded = if has_private {
            let elsewhere =
                newly_private::forget_for_other_devices(&self.store, &self.digests, &self.state.catalog, &private)?;
            self.purge_ledger(changes.chain(&elsewhere), &Cleanup { remask: false, private }, &BTreeSet::new())
        } else {
            self.ledger.record(&self.state.catalog, changes)
        };
        let catalog = recorded.context("writing the ledger")?;

        let mut analyses = Analyses::new();
        for file in files {
            analyses.extend(file.analyses);
            if let Some(reader) = file.rest {
                self.jobs.read_on(reader, was_urgent);
            }
        }
        self.adopt(catalog, analyses)?;
        if has_private {
            self.erase_purged(RETRY_PATIENCE)?;
        }
        Ok(())
    }

    /// Makes `catalog` the current one, and brings the index to it.
    fn adopt(&mut self, catalog: Catalog, mut analyses: Analyses) -> Result<()> {
        let forgets_have_changed = !Arc::ptr_eq(&catalog.visibility, &self.state.catalog.visibility);
        if forgets_have_changed {
            // They were made from text that the old forgets had filtered.
            analyses.clear();
        }
        let before = mem::replace(&mut self.state.catalog, catalog);
        // The hook goes by this file, so it is saved even if the index fails, and the other way round.
        let saved = if forgets_have_changed { self.save_purged() } else { Ok(()) };
        self.indexer.update(&before, &self.state.catalog, analyses, &mut self.changed)?;
        self.last_write = Instant::now();
        saved
    }

    fn open_index(&mut self) -> Result<()> {
        self.indexer.open(&mut self.ledger, &mut self.state.catalog)?;
        self.indexer.use_embedder(&self.state.embedder);
        Ok(())
    }

    /// Readers keep the old snapshot until the new index is whole.
    fn rebuild(&mut self) -> Result<()> {
        self.store.crashes.clear();
        self.ingest.repositories.clear();
        for follower in &self.followers {
            follower.rebuild();
        }
        // Logs are read from the top again. An edit in the middle of a log that has also grown can't be seen otherwise.
        let logs = self.state.catalog.files().filter(|(_, record)| record.resume_point.is_some());
        let start_over: Vec<Change> = logs.map(|(path, _)| Change::Note(path.clone(), FileNote::default())).collect();
        self.state.catalog = self.ledger.record(&self.state.catalog, &start_over)?;
        self.indexer.discard()?;
        self.open_index()?;
        self.publish();
        self.ingest.rescan_everything();
        Ok(())
    }

    /// Records `changes`, and takes what is purged out of the ledger. [`Self::erase_purged`] must follow.
    fn purge_ledger<'a>(
        &mut self,
        changes: impl IntoIterator<Item = &'a Change>,
        cleanup: &Cleanup,
        trashed: &BTreeSet<DocPath>,
    ) -> Result<Catalog> {
        purge_cleanup::note_unfinished_purge(&self.store.layout, trashed)?;
        self.purge = Some(UnfinishedPurge::new());
        self.state.purge_failure = None;
        let (catalog, _) = self.ledger.purge(&self.state.catalog, changes, cleanup)?;
        Ok(catalog)
    }

    /// Removes from the disk the bytes of what has left the ledger. Only a failure of the index is an error.
    fn erase_purged(&mut self, patience: Duration) -> Result<()> {
        if self.purge.as_ref().is_some_and(|purge| !purge.is_compacted()) {
            self.saved.delete()?;
            self.indexer.writer().context("the index is closed")?.scrub(self.state.catalog.mark())?;
            self.publish();
        }
        self.finish_purge(patience);
        Ok(())
    }

    /// After a failure the purge stays unfinished, and a later tick tries it again.
    fn finish_purge(&mut self, patience: Duration) {
        let Some(purge) = &mut self.purge else { return };
        let outcome = purge.finish(&self.store, &self.ledger, &self.state, &self.followers, patience);
        if outcome.is_ok() {
            self.purge = None;
        }
        self.state.purge_failure = outcome.err().map(|error| format!("{error:#}"));
        self.publish();
    }

    fn save_purged(&self) -> Result<()> {
        ForgetFilter::save_purged(&self.store.layout, self.state.catalog.decisions.iter()).context("saving purged.json")
    }

    fn publish(&mut self) {
        let now = SystemTime::now();
        let changed = mem::take(&mut self.changed);
        for path in &changed {
            self.state.touch_folders_above(path, now);
        }
        if let Some(index) = self.indexer.index() {
            self.state.index = index.clone();
        }
        self.state.backlog = self.jobs.len();
        self.state.uncompared = self.jobs.uncompared();
        self.state.background_images = self.jobs.background_images();
        self.state.backlog_by_source = self.jobs.backlog_by_source(self.state.sources()).collect();
        self.state.generation += 1;
        self.snapshots.publish(self.state.clone());

        if !changed.is_empty() {
            for observer in self.ingest.observers.all() {
                observer.sources_changed(&changed);
            }
        }
        let unembedded = self.indexer.take_unembedded();
        for follower in &self.followers {
            follower.published(&self.state, &unembedded);
        }
    }

    fn tick(&mut self) -> Result<()> {
        self.next_tick = Instant::now() + TICK;
        // This comes first, because it may free the space that the rest needs.
        self.trash_upkeep.tick(&self.store, &self.state.catalog.visibility.purged);
        self.drop_damaged()?;
        if !self.indexer.is_open() {
            self.open_index()?;
            self.ingest.rescan_everything();
        }
        self.check_sources();
        if self.ticks.is_multiple_of(POLL_TICKS) {
            for source in self.state.sources().filter(|source| self.state.unwatched.contains_key(&source.name)) {
                self.ingest.rescan(source.root.clone());
            }
        }
        self.ticks += 1;
        if self.purge.as_ref().is_some_and(UnfinishedPurge::is_due) {
            self.erase_purged(RETRY_PATIENCE).context("finishing a purge")?;
        }
        let is_quiet = self.last_write.elapsed() >= TICK && !self.jobs.has_work();
        self.save(if is_quiet { Occasion::Quiet } else { Occasion::Busy })
    }

    /// What is saved is checked a little at each tick. Whatever is damaged is made again from the ledger.
    fn drop_damaged(&mut self) -> Result<()> {
        if self.saved.finds_damage() {
            self.state.catalog = self.ledger.read_again(&self.state.catalog)?;
            self.saved.delete()?;
            self.publish();
            self.followers.iter().for_each(|follower| follower.rebuild());
        }
        if self.indexer.writer().is_some_and(|index| index.finds_damage()) {
            self.indexer.discard()?;
        }
        Ok(())
    }

    /// Looks for the changes that no watch tells of: sources that came or went, and new commits.
    fn check_sources(&mut self) {
        let user = self.state.catalog.identity().cloned().unwrap_or_default();
        self.ingest.repositories.refresh(&user, |folder| self.is_in_a_source(folder));
        for path in self.jobs.unwatched_changes(&self.state.catalog) {
            self.ingest.rescan(path);
        }
    }

    fn save(&mut self, occasion: Occasion) -> Result<()> {
        let Some(index) = self.indexer.writer() else { return self.ledger.sync() };
        if occasion == Occasion::Stop || (occasion == Occasion::Quiet && !index.is_committed()) {
            self.ledger.sync()?;
        }
        if self.saved.save(&mut self.state.catalog, index, occasion)? {
            self.publish();
            platform::release_memory();
        }
        Ok(())
    }

    /// The user's files are the record of what is left to do, so the writer recovers by starting over at the next tick.
    fn fail(&mut self, error: &anyhow::Error) {
        let failure = format!("{error:#}");
        if self.state.failure.as_ref() != Some(&failure) {
            tracing::error!("{failure}");
        }
        self.indexer.close();
        self.jobs = FileJobs::default();
        self.next_tick = Instant::now() + TICK;
        self.state.generation += 1;
        self.state.failure = Some(failure);

        // The catalog may be ahead of the index, so readers stay with the last pair that agreed.
        let mut snapshot = Snapshot::clone(&self.snapshots.latest());
        snapshot.generation = self.state.generation;
        snapshot.failure = self.state.failure.clone();
        self.snapshots.publish(snapshot);
        self.ingest.changed_paths.set_writer_failing();
    }
}
