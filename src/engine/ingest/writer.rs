//! The one thread that changes the ledger and the index.

use std::{
    collections::BTreeSet,
    fs, mem,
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
    purge_cleanup::{self, Stage, UnfinishedPurge},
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
    store::{Catalog, Change, Cleanup, FileNote, ForgetFilter, Ledger, Store, Survey},
};

/// How often the sources are checked, and how long things must be quiet before they are saved.
const TICK: Duration = Duration::from_secs(1);
/// How often the writer looks whether a child process has finished.
const CHILD_POLL: Duration = Duration::from_millis(10);
/// A source that can't be watched is scanned once in so many ticks.
const POLL_TICKS: u64 = 10;
/// How long a purge waits for readers of the ledger when the user asks for it, and otherwise.
const PURGE_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_PATIENCE: Duration = Duration::from_millis(20);
/// Once a purge has kept the writer for this long, other work comes before its next stage.
const PURGE_TURN: Duration = Duration::from_millis(300);
/// A start spends this long on documents that the index lacks, as after an upgrade. The rest are indexed behind.
const LONGEST_INDEXING_AT_START: Duration = Duration::from_secs(2);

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
        writer.open_index(Some(LONGEST_INDEXING_AT_START))?;
        writer.publish();
        if let Err(error) = writer.save_purged() {
            tracing::warn!("{error:#}");
        }
        if writer.store.layout.unfinished_purge().exists() {
            // All of `derived/` has been deleted.
            writer.purge = Some(UnfinishedPurge::new(Stage::OtherFiles, Vec::new()));
            writer.advance_purge(None)?;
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
        // A purge that is left unfinished costs the next start all of `derived/`.
        let finish = || {
            if self.is_purge_due() {
                self.advance_purge(None)?;
            }
            self.save(Occasion::Stop)
        };
        if let Err(error) = catch_panic(finish) {
            tracing::error!("saving: {error:#}");
        }
    }

    /// When there is next something to do, if no command comes first.
    fn next_deadline(&mut self) -> Instant {
        if self.jobs.has_work() || self.indexer.lacking() > 0 {
            return Instant::now();
        }
        if self.is_purge_due() {
            return Instant::now() + CHILD_POLL;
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
        let mut has_work = self.jobs.has_work()
            || self.indexer.lacking() > 0
            || commands.iter().any(|command| !matches!(command, Command::Wake));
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
            if self.jobs.has_urgent() || self.indexer.lacking() == 0 {
                self.read_batch()?;
            } else {
                self.indexer.add_some_lacking(&mut self.ledger, &mut self.state.catalog)?;
            }
            self.state.failure = None;
            self.publish();
            if !self.jobs.has_urgent() {
                self.ingest.changed_paths.set_published(self.examined);
            }
        }
        if self.is_purge_due() && !self.jobs.has_urgent() {
            self.advance_purge(Some(Duration::ZERO)).context("finishing a purge")?;
        }
        if Instant::now() >= self.next_tick {
            self.tick()?;
        }
        Ok(())
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Wake => {}
            Command::Record(changes, reply) => self.record(&changes, &reply)?,
            Command::Purge(Purge { changes, cleanup, trashed }, reply) => {
                let recorded = self.purge_ledger(&changes, &cleanup, &trashed);
                match (recorded, &mut self.purge) {
                    (Ok(catalog), Some(purge)) => {
                        purge.replies.push(reply);
                        self.adopt(catalog, Analyses::new())?;
                        self.advance_purge(Some(PURGE_TURN))?;
                    }
                    (recorded, _) => {
                        reply.send(recorded.map(drop)).ok();
                    }
                }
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

    /// If the ledger takes the changes and only what follows fails, the caller is told so, and the writer starts over.
    fn record(&mut self, changes: &[Change], reply: &Reply) -> Result<()> {
        let catalog = match self.ledger.record(&self.state.catalog, changes) {
            Ok(catalog) => catalog,
            Err(error) => {
                reply.send(Err(error)).ok();
                return Ok(());
            }
        };
        let outcome = self.adopt(catalog, Analyses::new()).and_then(|()| self.follow_up(changes));
        reply.send(outcome.as_ref().map(drop).map_err(unfinished)).ok();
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
            // Nothing is forgotten on this device, so only the documents with private text are touched.
            let survey = Survey { until: self.store.ledger.device()?.1, paths: private.keys().cloned().collect() };
            let surveyed = elsewhere.is_none().then_some(Change::Surveyed(survey));
            let changes = changes.chain(&surveyed).chain(&elsewhere);
            self.purge_ledger(changes, &Cleanup { remask: false, private }, &BTreeSet::new())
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
            self.advance_purge(Some(PURGE_TURN))?;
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

    /// It returns once the index is whole, or when `patience` is used up.
    fn open_index(&mut self, patience: Option<Duration>) -> Result<()> {
        let started = Instant::now();
        self.indexer.open(&self.state.catalog)?;
        while self.indexer.lacking() > 0 && patience.is_none_or(|patience| started.elapsed() < patience) {
            self.indexer.add_some_lacking(&mut self.ledger, &mut self.state.catalog)?;
        }
        // A new writer of the index knows of no merge that the last one began.
        if let Some(purge) = self.purge.as_mut().filter(|purge| purge.stage == Stage::Index) {
            purge.stage = Stage::Begin;
        }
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
        self.open_index(None)?;
        self.publish();
        self.ingest.rescan_everything();
        Ok(())
    }

    /// Records `changes`, and takes what is purged out of the ledger. [`Self::advance_purge`] does the rest.
    fn purge_ledger<'a>(
        &mut self,
        changes: impl IntoIterator<Item = &'a Change>,
        cleanup: &Cleanup,
        trashed: &BTreeSet<DocPath>,
    ) -> Result<Catalog> {
        purge_cleanup::note_unfinished_purge(&self.store.layout, trashed)?;
        let waiting = self.purge.take().map(|earlier| earlier.replies).unwrap_or_default();
        self.purge = Some(UnfinishedPurge::new(Stage::Begin, waiting));
        self.state.purge_failure = None;
        self.state.purges += 1;
        let (catalog, _) = self.ledger.purge(&self.state.catalog, changes, cleanup)?;
        Ok(catalog)
    }

    fn is_purge_due(&self) -> bool {
        self.indexer.is_open() && self.purge.as_ref().is_some_and(|purge| purge.due() <= Instant::now())
    }

    /// Removes from the disk the bytes of what has left the ledger. It does at least one stage, and goes on for as long as
    /// `turn` lasts. After a failure the purge is tried again later, and only a failure of the index is an error.
    fn advance_purge(&mut self, turn: Option<Duration>) -> Result<()> {
        let started = Instant::now();
        let time_left = || turn.map_or(Duration::MAX, |turn| turn.saturating_sub(started.elapsed()));
        while let Some(UnfinishedPurge { stage, replies, .. }) = &self.purge {
            let stage = *stage;
            let for_readers = if replies.is_empty() && turn.is_some() { RETRY_PATIENCE } else { PURGE_PATIENCE };
            let next = match self.do_stage(stage, time_left().min(PURGE_TURN), for_readers) {
                Ok(next) => next,
                Err(error) if matches!(stage, Stage::Begin | Stage::Index) => return Err(error),
                Err(error) => {
                    self.state.purge_failure = Some(format!("{error:#}"));
                    self.publish();
                    self.put_off_purge(&error);
                    break;
                }
            };
            if next == Stage::Done {
                let replies = self.purge.take().into_iter().flat_map(|purge| purge.replies);
                self.state.purge_failure = None;
                self.publish();
                replies.for_each(|reply| drop(reply.send(Ok(()))));
            } else if let Some(purge) = &mut self.purge {
                purge.stage = next;
            }
            if time_left().is_zero() {
                break;
            }
        }
        Ok(())
    }

    /// Gives the stage that is to come next. It waits no longer than it is told to for a merge, and for readers of the ledger.
    fn do_stage(&mut self, stage: Stage, for_merge: Duration, for_readers: Duration) -> Result<Stage> {
        Ok(match stage {
            Stage::Begin => {
                self.saved.delete()?;
                self.indexer.writer().context("the index is closed")?.begin_scrub()?;
                self.publish();
                Stage::Index
            }
            Stage::Index => {
                let mark = self.indexer.mark_of(&self.state.catalog);
                if !self.indexer.writer().context("the index is closed")?.scrub(mark, for_merge)? {
                    return Ok(Stage::Index);
                }
                self.publish();
                Stage::OtherFiles
            }
            Stage::OtherFiles => {
                self.followers.iter().try_for_each(|follower| follower.erase_saved())?;
                purge_cleanup::clean_files(&self.store, &self.state)?;
                Stage::Ledger
            }
            Stage::Ledger => {
                self.ledger.compact()?;
                Stage::Journal
            }
            Stage::Journal | Stage::Done => {
                self.ledger.empty_journal(for_readers)?;
                fs::remove_file(self.store.layout.unfinished_purge())?;
                Stage::Done
            }
        })
    }

    /// Tells those who wait for a purge why it can't end now.
    fn put_off_purge(&mut self, error: &anyhow::Error) {
        let Some(purge) = &mut self.purge else { return };
        purge.put_off();
        for reply in purge.replies.drain(..) {
            reply.send(Err(unfinished(error))).ok();
        }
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
        self.state.unindexed = self.indexer.lacking();
        self.state.backlog = self.jobs.len() + self.state.unindexed;
        self.state.is_purging = self.purge.is_some() && self.state.purge_failure.is_none();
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
            self.open_index(None)?;
            self.ingest.rescan_everything();
        }
        self.check_sources();
        if self.ticks.is_multiple_of(POLL_TICKS) {
            for source in self.state.sources().filter(|source| self.state.unwatched.contains_key(&source.name)) {
                self.ingest.rescan(source.root.clone());
            }
        }
        self.ticks += 1;
        let is_quiet = self.last_write.elapsed() >= TICK && !self.jobs.has_work();
        self.followers.iter().for_each(|follower| follower.tick(is_quiet));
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
        let mark = self.indexer.mark_of(&self.state.catalog);
        let Some(index) = self.indexer.writer() else { return self.ledger.sync() };
        if occasion == Occasion::Stop || (occasion == Occasion::Quiet && !index.is_committed()) {
            self.ledger.sync()?;
        }
        if self.saved.save(&mut self.state.catalog, index, mark, occasion)? {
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
        self.put_off_purge(error);
        self.jobs = FileJobs::default();
        self.next_tick = Instant::now() + TICK;
        self.state.generation += 1;
        self.state.failure = Some(failure);

        // The catalog may be ahead of the index, so readers stay with the last pair that agreed.
        let mut snapshot = Snapshot::clone(&self.snapshots.latest());
        snapshot.generation = self.state.generation;
        snapshot.failure = self.state.failure.clone();
        self.snapshots.publish(snapshot.clone());
        self.followers.iter().for_each(|follower| follower.published(&snapshot, &[]));
        self.ingest.changed_paths.set_writer_failing();
    }
}

fn unfinished(why: &anyhow::Error) -> anyhow::Error {
    anyhow!("it is recorded, and the rest follows when this is mended: {why:#}")
}
