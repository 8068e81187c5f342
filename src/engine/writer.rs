//! The one thread that changes the store.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, mpsc::Sender},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, anyhow};

use super::{
    EmbedderState, Shared, Snapshot,
    compile::{self, Prepared},
    embedding::Embedded,
    guarded, made_private,
    mailbox::{Command, Marks},
    purging::{self, Purge, Unfinished},
    survey::Survey,
};
use crate::{
    model::{DocPath, EventId},
    search::IndexWriter,
    store::{Catalog, Cause, Change, Cleaning, Forgotten, Ledger, log},
};

/// How often roots are looked at, and how long things must be quiet before they are saved.
const TICK: Duration = Duration::from_secs(1);
const POLL_UNWATCHED_TICKS: u64 = 10;
const EXPIRE_TRASH_TICKS: u64 = 3600;
/// How long a purge waits for readers of the ledger when it is asked for, and when it is tried again.
const PURGE_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_PATIENCE: Duration = Duration::from_millis(20);

pub(super) struct Writer {
    shared: Arc<Shared>,
    ledger: Ledger,
    /// `None` after a failure, until it is opened again.
    index: Option<IndexWriter>,
    /// The next snapshot.
    state: Snapshot,
    survey: Survey,
    /// The last mark that was turned into jobs.
    examined: u64,
    changed: Vec<DocPath>,
    /// Versions that need vectors, once a snapshot shows them to the embedding threads.
    unembedded: Vec<EventId>,
    last_write: Instant,
    next_tick: Instant,
    /// The latest entry of the trash at the last two ticks. One may still have been copied at the first.
    trash_seen: (i64, i64),
    purge: Option<Unfinished>,
    ticks: u64,
    stopping: bool,
}

impl Writer {
    pub fn open(shared: Arc<Shared>) -> Result<Self> {
        let (ledger, catalog) = Ledger::open(&shared.layout.ledger(), shared.clock)?;
        let mut state = Snapshot::clone(&shared.snapshot());
        state.catalog = catalog;
        let mut writer = Self {
            shared,
            ledger,
            index: None,
            state,
            survey: Survey::default(),
            examined: 0,
            changed: Vec::new(),
            unembedded: Vec::new(),
            last_write: Instant::now(),
            next_tick: Instant::now() + TICK,
            purge: None,
            ticks: 0,
            trash_seen: (0, 0),
            stopping: false,
        };
        writer.open_index()?;
        writer.publish();
        writer.shared.reconfigure();
        writer.save_purged().unwrap_or_else(log);
        if writer.shared.layout.purge_mark().exists() {
            writer.purge = Some(Unfinished::new());
            writer.finish_purge(PURGE_PATIENCE);
        }
        Ok(writer)
    }

    pub fn run(mut self) {
        while !self.stopping {
            if let Err(error) = guarded(|| self.step()) {
                self.fail(&error);
            }
        }
        if let Err(error) = self.save() {
            log(error.context("saving"));
        }
    }

    fn step(&mut self) -> Result<()> {
        let deadline = if self.survey.len() > 0 { Instant::now() } else { self.next_tick };
        // Finishing one round of urgent jobs before the next keeps a busy writer from starving the barrier.
        let (commands, marks) =
            self.shared.mailbox.receive(deadline, self.index.is_some() && !self.survey.has_urgent());
        let has_work = !commands.is_empty() || marks.is_some() || self.survey.len() > 0;
        // Each must be carried out or answered, whatever becomes of the others.
        commands.into_iter().map(|command| self.obey(command)).fold(Ok(()), Result::and)?;
        if let Some(marks) = marks {
            self.examine(&marks);
        }
        if has_work && self.index.is_some() && !self.stopping {
            self.compile_batch()?;
            self.state.failure = None;
            self.publish();
            if !self.survey.has_urgent() {
                self.shared.mailbox.set_published(self.examined);
            }
        }
        if Instant::now() >= self.next_tick { self.tick() } else { Ok(()) }
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Record(changes, reply) => {
                let after = self.ledger.record(&self.state.catalog, &changes);
                return self.conclude(after, &reply, |writer| writer.follow_up(&changes));
            }
            Command::Purge(Purge { changes, cleaning, trashed }, reply) => {
                let after = self.purge_ledger(&changes, &cleaning, &trashed);
                return self.conclude(after, &reply, |writer| writer.scrub(PURGE_PATIENCE));
            }
            Command::Rebuild(reply) => drop(reply.send(self.rebuild())),
            Command::CheckRoots(reply) => {
                self.mark_changed_roots();
                reply.send(Ok(())).ok();
            }
            Command::Embedder(embedder) => {
                self.state.embedder = embedder;
                let adopted = self.adopt_embedder().map(|()| self.publish());
                self.shared.lanes.announce();
                adopted?;
            }
            Command::Vectors(vectors) => self.store_vectors(&vectors),
            Command::Stop => self.stopping = true,
        }
        Ok(())
    }

    fn examine(&mut self, marks: &Marks) {
        self.survey.examine(marks, &self.shared, &mut self.state);
        self.examined = marks.last;
    }

    /// Answers a command that has tried to write the ledger. If only what follows fails, the writer starts over.
    fn conclude(
        &mut self,
        after: Result<Catalog>,
        reply: &Sender<Result<()>>,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let after = match after {
            Ok(after) => after,
            Err(error) => {
                reply.send(Err(error)).ok();
                return Ok(());
            }
        };
        let was_purging = self.state.purge_failure.is_some();
        let outcome = self.adopt(after, HashMap::new()).and_then(|()| then(self));
        let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let failure =
            failure.or_else(|| self.state.purge_failure.clone().filter(|_| self.purge.is_some() && !was_purging));
        let answer = failure
            .map_or(Ok(()), |why| Err(anyhow!("it is recorded, and the rest follows when this is mended: {why}")));
        reply.send(answer).ok();
        outcome
    }

    fn follow_up(&mut self, changes: &[Change]) -> Result<()> {
        for change in changes {
            match change {
                Change::Follow(source) => {
                    self.changed.push(source.name.root());
                    self.shared.mailbox.mark(source.root.clone());
                }
                Change::Unfollow(name) => {
                    self.changed.push(name.root());
                    self.survey.forget(&name.root(), &mut self.state);
                    self.state.unwatched.remove(name);
                    self.shared
                        .watcher
                        .unwatch(|folder| !self.state.sources().any(|source| folder.starts_with(&source.root)));
                }
                _ => {}
            }
        }
        self.publish();
        self.ledger.sync()
    }

    /// Records `changes`, and takes what is purged out of the ledger. [`Self::scrub`] is then due.
    fn purge_ledger<'a>(
        &mut self,
        changes: impl IntoIterator<Item = &'a Change>,
        cleaning: &Cleaning,
        trashed: &BTreeSet<DocPath>,
    ) -> Result<Catalog> {
        purging::begin(&self.shared.layout, trashed)?;
        (self.purge, self.state.purge_failure) = (Some(Unfinished::new()), None);
        Ok(self.ledger.purge(&self.state.catalog, changes, cleaning)?.0)
    }

    /// Removes the bytes of what has left the ledger. Only a failure of the index is an error.
    fn scrub(&mut self, patience: Duration) -> Result<()> {
        if self.purge.as_ref().is_some_and(|purge| !purge.is_compacted) {
            self.index.as_mut().context("the index is closed")?.scrub()?;
            self.publish();
            self.shared.pace.scrub();
        }
        self.finish_purge(patience);
        Ok(())
    }

    /// After a failure the purge stays unfinished, and is tried again after a pause that doubles.
    fn finish_purge(&mut self, patience: Duration) {
        let Some(purge) = &mut self.purge else { return };
        let mut attempt = || {
            if !purge.is_compacted {
                purging::scrub_files(&self.shared, &self.state.catalog)?;
                self.ledger.compact()?;
                purge.is_compacted = true;
            }
            self.ledger.empty_journal(patience)?;
            anyhow::Ok(std::fs::remove_file(self.shared.layout.purge_mark())?)
        };
        self.state.purge_failure = attempt().err().map(|error| format!("{error:#}"));
        match self.state.purge_failure {
            Some(_) => purge.back_off(),
            None => self.purge = None,
        }
        self.publish();
    }

    fn save_purged(&self) -> Result<()> {
        Forgotten::save_purged(&self.shared.layout, self.state.catalog.decisions.iter()).context("saving purged.json")
    }

    /// Brings the index to a new catalog. `prepared` has the documents that are analysed already.
    fn adopt(&mut self, after: Catalog, mut prepared: HashMap<DocPath, Prepared>) -> Result<()> {
        let forgets_have_changed = !Arc::ptr_eq(&after.discretion, &self.state.catalog.discretion);
        if forgets_have_changed {
            prepared.clear();
        }
        let (before, after, shared) =
            (std::mem::replace(&mut self.state.catalog, after), &self.state.catalog, &*self.shared);
        let index = self.index.as_mut().context("the index is closed")?;
        let changed: Vec<&DocPath> =
            before.differing(after).filter(|path| before.version(path) != after.version(path)).collect();
        let mut unprepared = Vec::new();
        for path in changed {
            before.version(path).into_iter().for_each(|old| index.remove(old.event));
            self.changed.push(path.clone());
            let Some(version) = after.version(path) else { continue };
            self.unembedded.push(version.event);
            match prepared.remove(path).filter(|document| version.is_of(document.text, document.modified)) {
                Some(document) => index.add(path.clone(), version.event, document.analysed)?,
                None => unprepared.push((path, version)),
            }
        }
        for batch in unprepared.chunks(256) {
            let documents = compile::from_ledger(batch, shared, after);
            batch
                .iter()
                .zip(documents)
                .try_for_each(|((path, version), document)| index.add((*path).clone(), version.event, document?))?;
        }
        self.last_write = Instant::now();
        if index.must_save() {
            index.save()?;
        }
        if forgets_have_changed { self.save_purged() } else { Ok(()) }
    }

    fn compile_batch(&mut self) -> Result<()> {
        let was_urgent = self.survey.has_urgent();
        let jobs = self.survey.next_batch();
        if jobs.is_empty() {
            return Ok(());
        }
        let compiled = compile::batch(jobs, &self.shared, &self.state);
        let changes = compiled.iter().flat_map(|file| &file.changes);
        let private = made_private::find(&self.shared, &self.state.catalog, &compiled)?;
        let has_private = !private.is_empty();
        let after = if has_private {
            let elsewhere = made_private::for_other_devices(&self.shared, &self.state.catalog, &private)?;
            self.purge_ledger(changes.chain(&elsewhere), &Cleaning { remask: false, private }, &BTreeSet::new())
        } else {
            self.ledger.record(&self.state.catalog, changes)
        };
        let after = after.context("writing the ledger")?;
        let mut prepared = HashMap::new();
        for file in compiled {
            prepared.extend(file.documents);
            file.rest.into_iter().for_each(|reading| self.survey.carry_on(reading, was_urgent));
        }
        self.adopt(after, prepared)?;
        if has_private { self.scrub(RETRY_PATIENCE) } else { Ok(()) }
    }

    /// Opens what is in `derived/`, and compiles from the ledger whatever it lacks.
    fn open_index(&mut self) -> Result<()> {
        let mut index = IndexWriter::open(&self.shared.layout.compiled(), &self.state.catalog)?;
        let missing: Vec<_> = self
            .state
            .catalog
            .documents()
            .filter(|(_, version)| index.index().entry(version.event).is_none())
            .collect();
        let (mut damaged, shared, catalog) = (Vec::new(), &*self.shared, &self.state.catalog);
        // The parts of a log are large, so fewer of them are held at once.
        for batch in missing
            .chunk_by(|a, b| a.0.is_member() == b.0.is_member())
            .flat_map(|run| run.chunks(if run[0].0.is_member() { 16 } else { 512 }))
        {
            let documents = compile::from_ledger(batch, shared, catalog);
            for (&(path, version), document) in batch.iter().zip(documents) {
                match document {
                    Ok(document) => index.add(path.clone(), version.event, document)?,
                    // With no stamp, the next scan reads the file again.
                    Err(error) => damaged.push(Change::Skip {
                        path: path.file(),
                        stamp: None,
                        cause: Cause::Skipped,
                        reason: format!("{error:#}"),
                    }),
                }
            }
            if index.must_save() {
                index.save()?;
            }
        }
        self.state.catalog = self.ledger.record(&self.state.catalog, &damaged)?;
        self.index = Some(index);
        self.adopt_embedder()
    }

    /// Readers keep the old snapshot until the new index is whole.
    fn rebuild(&mut self) -> Result<()> {
        self.shared.crashes.clear();
        self.shared.repositories.clear();
        self.shared.pace.rebuild();
        // Logs are read from the top again, since an edit in the middle of one that also grew can't be seen otherwise.
        let logs = self.state.catalog.files().filter(|(_, record)| record.place.is_some());
        let forgotten: Vec<Change> = logs.map(|(path, _)| Change::Note(path.clone(), Default::default())).collect();
        self.state.catalog = self.ledger.record(&self.state.catalog, &forgotten)?;
        self.index.take().map_or(Ok(()), IndexWriter::discard)?;
        self.open_index()?;
        self.publish();
        self.shared.mailbox.mark_everything();
        Ok(())
    }

    fn adopt_embedder(&mut self) -> Result<()> {
        let (EmbedderState::On(meaning), Some(index)) = (&self.state.embedder, &mut self.index) else { return Ok(()) };
        index.use_model(meaning.embedder.identity)?;
        self.unembedded = index.index().entries().map(|entry| entry.event).collect();
        Ok(())
    }

    fn store_vectors(&mut self, vectors: &[Embedded]) {
        if let Some(index) = &mut self.index {
            for embedded in vectors {
                index.set_vector(embedded.model, embedded.event, embedded.ordinal, &embedded.vector);
            }
            self.publish();
        }
    }

    fn publish(&mut self) {
        let now = SystemTime::now();
        self.changed.iter().for_each(|path| self.state.touch_folders_above(path, now));
        if let Some(index) = &self.index {
            self.state.index = index.index().clone();
        }
        self.state.backlog = self.survey.len();
        let waiting = self
            .state
            .sources()
            .filter(|_| self.state.backlog > 0)
            .map(|source| (source.name.clone(), self.survey.backlog_of(&source.name)));
        self.state.waiting = waiting.filter(|(_, files)| *files > 0).collect();
        self.state.generation += 1;
        // The old snapshot is freed outside the lock.
        let _old = std::mem::replace(&mut *self.shared.snapshot.lock(), Arc::new(self.state.clone()));
        if !self.changed.is_empty() {
            self.shared.observers().iter().for_each(|observer| observer.changed(&self.changed));
            self.changed.clear();
        }
        self.shared.pace.published(&self.state);
        self.shared.lanes.published(&self.state, &std::mem::take(&mut self.unembedded));
    }

    fn tick(&mut self) -> Result<()> {
        self.next_tick = Instant::now() + TICK;
        self.shared.trash.give_way(0);
        if self.index.is_none() {
            self.open_index()?;
            self.shared.mailbox.mark_everything();
        }
        self.mark_changed_roots();
        if self.ticks.is_multiple_of(POLL_UNWATCHED_TICKS) {
            let unwatched = self.state.sources().filter(|source| self.state.unwatched.contains_key(&source.name));
            unwatched.for_each(|source| self.shared.mailbox.mark(source.root.clone()));
        }
        if self.ticks.is_multiple_of(EXPIRE_TRASH_TICKS) {
            self.shared.trash.expire().unwrap_or_else(|error| log(format!("emptying the trash: {error}")));
            self.shared.trash.sweep_scratch().unwrap_or_else(|error| log(format!("sweeping scratch/: {error}")));
        }
        if self.purge.as_ref().is_some_and(|purge| purge.due <= Instant::now()) {
            self.scrub(RETRY_PATIENCE).context("finishing a purge")?;
        }
        // Deleting a file that still has what was purged must not bring that back into the store.
        let (purged, latest) = (&self.state.catalog.discretion.purged, self.shared.trash.latest());
        if !purged.is_empty() && latest != self.trash_seen.1 {
            purging::scrub_trash(&self.shared, purged, self.trash_seen.1).unwrap_or_else(log);
        }
        self.trash_seen = (latest, self.trash_seen.0);
        self.shared.questions.save();
        self.shared.reconfigure();
        self.shared.unload_idle_models();
        self.ticks += 1;
        if self.last_write.elapsed() >= TICK && self.index.as_ref().is_some_and(|index| !index.is_saved()) {
            self.save()?;
            self.publish();
        }
        Ok(())
    }

    fn mark_changed_roots(&self) {
        let user = self.state.catalog.identity().cloned().unwrap_or_default();
        let is_followed =
            |folder: &std::path::Path| self.state.sources().any(|source| folder.starts_with(&source.root));
        self.shared.repositories.refresh(&user, is_followed);
        self.survey.changed_roots(&self.state).for_each(|root| self.shared.mailbox.mark(root));
    }

    fn save(&mut self) -> Result<()> {
        self.ledger.sync()?;
        self.index.as_mut().map_or(Ok(()), IndexWriter::save)
    }

    /// The user's files are the record of what is left to do, so recovery is to start over at the next tick.
    fn fail(&mut self, error: &anyhow::Error) {
        let failure = format!("{error:#}");
        if self.state.failure.as_ref() != Some(&failure) {
            log(&failure);
        }
        (self.index, self.survey) = (None, Survey::default());
        self.next_tick = Instant::now() + TICK;
        // The catalog may be ahead of the index, so readers stay with the last pair that agreed.
        let mut snapshot = Snapshot::clone(&self.shared.snapshot());
        self.state.generation += 1;
        self.state.failure = Some(failure);
        (snapshot.generation, snapshot.failure) = (self.state.generation, self.state.failure.clone());
        *self.shared.snapshot.lock() = Arc::new(snapshot);
        self.shared.mailbox.set_failing();
    }
}
