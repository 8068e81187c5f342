//! The thread that compiles knowledge. It follows the catalog, behind the writer, so it never delays a keyword.
//!
//! It compares each catalog with the last one that it saw. A start, an import and an edit are all that one step.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::civil::Date;
use parking_lot::{Condvar, Mutex};
use rayon::prelude::*;

use super::{Shared, Snapshot, guarded};
use crate::{
    compile::{self, Compiler, Digest, Input, Setting, voice::Placement},
    formats::PARSER_VERSION,
    model::{DocPath, EventId, Hash, Identity, Version},
    store::{Catalog, Tables, Work, log},
};

/// A change of more documents is an import, which gives way to edits and to keywords.
const MOST_URGENT: usize = 64;
const BATCH: usize = 256;
/// How long things must be quiet before they are saved, and how often an import shows what it has so far.
const PAUSE: Duration = Duration::from_secs(1);
/// The clock is looked at this often, for midnight.
const IDLE: Duration = Duration::from_secs(20);

/// How far the thread has got, for those who wait for it and wake it.
pub(super) struct Pace {
    state: Mutex<State>,
    for_thread: Condvar,
    for_readers: Condvar,
}

struct State {
    /// The revision of the latest catalog, and whether keywords are still being compiled.
    wanted: (u64, bool),
    reached: Option<u64>,
    /// When it last caught up, or had something new to catch up with.
    since: Instant,
    queued: usize,
    is_woken: bool,
    must_rebuild: bool,
    /// How often the saved digests have been deleted.
    removals: u64,
    /// The name finder to compile with, and the documents that it has read since they were compiled.
    finder: Option<Hash>,
    redo: Vec<DocPath>,
    /// What the ledger held at the start is not yet in any page.
    is_starting: bool,
    stopped: bool,
    /// What could not be compiled, and why.
    failures: BTreeMap<String, String>,
}

impl Default for Pace {
    fn default() -> Self {
        let state = State {
            wanted: (0, false),
            reached: None,
            since: Instant::now(),
            queued: 0,
            is_woken: true,
            must_rebuild: false,
            removals: 0,
            finder: None,
            redo: Vec::new(),
            is_starting: true,
            stopped: false,
            failures: BTreeMap::new(),
        };
        Self { state: Mutex::new(state), for_thread: Condvar::new(), for_readers: Condvar::new() }
    }
}

impl Pace {
    pub fn published(&self, snapshot: &Snapshot) {
        let (mut state, wanted) = (self.state.lock(), (snapshot.catalog.revision, snapshot.backlog > 0));
        if state.wanted != wanted {
            if state.reached == Some(state.wanted.0) {
                state.since = Instant::now();
            }
            (state.wanted, state.is_woken) = (wanted, true);
            self.for_thread.notify_one();
        }
    }

    /// How many documents are yet to be compiled. While it is behind, at least one.
    pub fn pending(&self) -> usize {
        let state = self.state.lock();
        (state.queued + state.redo.len()).max(usize::from(state.reached != Some(state.wanted.0)))
    }

    /// Whether it caught up with what is published. `patience` counts from when it fell behind, so a long import holds up
    /// only the readers at its start.
    pub fn wait(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        let (wanted, deadline) = (Some(state.wanted.0), state.since + patience);
        self.for_readers.wait_while_until(&mut state, |state| state.reached < wanted, deadline);
        state.reached >= wanted
    }

    pub fn is_starting(&self) -> bool {
        self.state.lock().is_starting
    }

    pub fn failures(&self) -> BTreeMap<String, String> {
        self.state.lock().failures.clone()
    }

    fn fail(&self, origin: &str, error: &anyhow::Error) {
        log(format!("compiling {origin}: {error:#}"));
        self.state
            .lock()
            .failures
            .insert(origin.to_owned(), format!("its facts may be missing until `skc rebuild`: {error:#}"));
    }

    pub fn rebuild(&self) {
        self.state.lock().failures.clear();
        self.tell(|state| (state.must_rebuild, state.reached, state.since) = (true, None, Instant::now()));
    }

    pub fn redo(&self, path: DocPath) {
        self.tell(|state| state.redo.push(path));
    }

    pub fn name_with(&self, finder: Option<Hash>) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.finder, finder) != finder && !state.is_starting {
            drop(state);
            self.rebuild();
        }
    }

    /// Starts a rebuild, and returns once the saved digests are gone.
    pub fn scrub(&self) {
        let before = self.state.lock().removals;
        self.rebuild();
        self.for_readers.wait_while_for(
            &mut self.state.lock(),
            |state| state.removals == before && !state.stopped,
            Duration::from_secs(60),
        );
    }

    pub fn stop(&self) {
        self.tell(|state| state.stopped = true);
    }

    /// There is something to save.
    pub fn nudge(&self) {
        self.tell(|_| ());
    }

    fn tell(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.is_woken = true;
        self.for_thread.notify_one();
    }
}

pub(super) struct Knower {
    shared: Arc<Shared>,
    compiler: Compiler,
    finder: Option<Hash>,
    /// Who the user was taken to be when the digests were made.
    user: Identity,
    catalog: Catalog,
    urgent: BTreeSet<DocPath>,
    imported: BTreeSet<DocPath>,
    /// Digests by event. Without them, a start only takes longer.
    saved: Option<Tables>,
    unsaved: Vec<(EventId, Vec<u8>)>,
    outdated: Vec<EventId>,
    today: Date,
    last_shown: Instant,
    /// After a start or a rebuild, no page is shown until all are whole.
    is_rebuilding: bool,
}

impl Knower {
    pub fn new(shared: Arc<Shared>) -> Self {
        let finder = shared.pace.state.lock().finder;
        let user = shared.identity(&shared.snapshot().catalog);
        let Hash([a, b, c, d, ..]) =
            Hash::of(format!("{finder:?} {:?} {PARSER_VERSION} {}", user.names, Digest::VERSION));
        // SQLite's version is a signed number, and zero stands for a new file.
        let version = u32::from_be_bytes([a >> 1, b, c, d | 1]);
        let open = || Tables::open(&shared.layout.digests(), version);
        let saved =
            open().or_else(|_| Tables::remove(&shared.layout.digests()).and_then(|()| open())).map_err(log).ok();
        let live: BTreeSet<EventId> = shared.snapshot().catalog.documents().map(|(_, version)| version.event).collect();
        let outdated = saved
            .iter()
            .flat_map(|saved| saved.events().unwrap_or_default())
            .filter(|event| !live.contains(event))
            .collect();
        Self {
            compiler: Compiler::default(),
            finder,
            user,
            catalog: Catalog::default(),
            urgent: BTreeSet::new(),
            imported: BTreeSet::new(),
            unsaved: Vec::new(),
            today: shared.clock.today(),
            last_shown: Instant::now(),
            is_rebuilding: shared.snapshot().catalog.documents().next().is_some(),
            saved,
            outdated,
            shared,
        }
    }

    pub fn run(mut self) {
        let shared = self.shared.clone();
        let mut has_more = true;
        loop {
            let is_saved =
                self.unsaved.is_empty() && self.outdated.is_empty() && shared.library.times.lock().is_saved();
            let mut state = shared.pace.state.lock();
            let pause = if is_saved { IDLE } else { PAUSE };
            let is_quiet = !has_more
                && shared.pace.for_thread.wait_while_for(&mut state, |state| !state.is_woken, pause).timed_out();
            let (stopped, must_rebuild) =
                (state.stopped, std::mem::take(&mut state.must_rebuild) || state.finder != self.finder);
            let redo = std::mem::take(&mut state.redo);
            state.queued += redo.len();
            state.is_woken = false;
            drop(state);
            if must_rebuild || self.user != shared.identity(&shared.snapshot().catalog) {
                self = self.afresh();
            }
            self.imported.extend(redo);
            if stopped || is_quiet || self.unsaved.len() >= 8 * BATCH {
                self.save();
            }
            if stopped {
                return;
            }
            has_more = guarded(|| Ok(self.step())).unwrap_or_else(|error| {
                shared.pace.fail("wiki/", &error);
                true
            });
        }
    }

    fn afresh(mut self) -> Self {
        self.saved = None;
        Tables::remove(&self.shared.layout.digests()).unwrap_or_else(log);
        self.shared.pace.state.lock().removals += 1;
        self.shared.pace.for_readers.notify_all();
        Self { is_rebuilding: true, ..Self::new(self.shared) }
    }

    /// Whether there is more to do at once.
    fn step(&mut self) -> bool {
        let snapshot = self.shared.snapshot();
        if self.user != self.shared.identity(&snapshot.catalog) {
            return true;
        }
        let mut changed = self.catalog.shown_differently(&snapshot.catalog);
        if self.shared.compiles_with_llm() {
            self.shared.asserting.chores.add(changed.iter().cloned(), changed.len() <= MOST_URGENT);
        }
        changed.extend(self.catalog.asked_differently(&snapshot.catalog).cloned());
        let mut is_news = !changed.is_empty() || self.catalog.decided != snapshot.catalog.decided;
        self.outdated.extend(
            changed
                .iter()
                .filter_map(|path| self.catalog.version(path).filter(|old| snapshot.catalog.version(path) != Some(old)))
                .map(|old| old.event),
        );
        if self.catalog.decided != snapshot.catalog.decided {
            self.compiler.decide(snapshot.catalog.decisions.iter().cloned().collect());
        }
        self.catalog = snapshot.catalog.clone();
        if changed.len() > MOST_URGENT { &mut self.imported } else { &mut self.urgent }.extend(changed);

        let (is_urgent, may_import) = (!self.urgent.is_empty(), snapshot.backlog == 0);
        let queue = if is_urgent { &mut self.urgent } else { &mut self.imported };
        let batch: Vec<DocPath> =
            std::iter::from_fn(|| queue.pop_first()).take(if is_urgent || may_import { BATCH } else { 0 }).collect();
        self.compile(&batch);
        is_news |= !batch.is_empty();

        let (queued, today) = (self.urgent.len() + self.imported.len(), self.shared.clock.today());
        let is_due = queued == 0
            || (!self.is_rebuilding && !batch.is_empty() && (is_urgent || self.last_shown.elapsed() >= 3 * PAUSE));
        if is_due && (is_news || today != self.today || self.is_rebuilding) {
            let mut changed = self.compiler.settle();
            changed.extend((std::mem::replace(&mut self.today, today) != today).then_some(Input::Today));
            let changed = Some(&changed).filter(|_| !std::mem::take(&mut self.is_rebuilding));
            let stale = self.shared.library.publish(self.compiler.knowledge().clone(), self.catalog.clone(), changed);
            self.shared
                .observers()
                .iter()
                .filter(|_| !stale.is_empty())
                .for_each(|observer| observer.pages_changed(&stale));
        }
        if is_due {
            self.last_shown = Instant::now();
        }
        let mut state = self.shared.pace.state.lock();
        state.queued = queued;
        state.is_starting &= self.is_rebuilding;
        if queued == 0
            && !state.must_rebuild
            && state.reached.replace(self.catalog.revision) != Some(self.catalog.revision)
        {
            state.since = Instant::now();
            self.shared.pace.for_readers.notify_all();
        }
        !self.urgent.is_empty() || (may_import && queued > 0)
    }

    fn compile(&mut self, paths: &[DocPath]) {
        let mut jobs = Vec::new();
        for path in paths {
            match self.catalog.version(path) {
                Some(version) => {
                    jobs.push((path, version, self.saved.as_ref().and_then(|saved| saved.document(version.event))))
                }
                None => self.compiler.remove(path),
            }
        }
        let (shared, catalog) = (&*self.shared, &self.catalog);
        let (finder, is_recent) = (self.finder, paths.len() <= MOST_URGENT);
        let user = &self.user;
        let work = |(path, version, saved): &(&DocPath, &Version, Option<Vec<u8>>)| {
            let asserted = catalog.asked_of(path).map(|asked| asked.last).unwrap_or_default();
            if let Some(digest) = saved
                .as_deref()
                .and_then(|bytes| Digest::from_bytes(bytes).ok())
                .filter(|digest| digest.asserted == asserted)
            {
                return (digest, None);
            }
            let (digest, is_final) = digest(shared, catalog, path, version, user, finder).unwrap_or_else(|error| {
                shared.pace.fail(path.as_str(), &error);
                (Digest::default(), false)
            });
            shared.naming.chores.add((!is_final && digest != Digest::default()).then(|| (*path).clone()), is_recent);
            let bytes = digest.to_bytes().ok().filter(|_| is_final);
            (digest, bytes)
        };
        let keyed = jobs.iter().map(|job| (Work::new("digest", job.0, &job.1.hash.0), job));
        let digests = shared.crashes.map(keyed.collect(), work);
        for ((path, version, _), outcome) in jobs.into_iter().zip(digests) {
            let (digest, bytes) = outcome.unwrap_or_else(|error| {
                shared.pace.fail(path.as_str(), &error);
                (Digest::default(), None)
            });
            self.unsaved.extend(bytes.map(|bytes| (version.event, bytes)));
            put(&mut self.compiler, &self.catalog, path, digest);
        }
    }

    fn save(&mut self) {
        let (mut outdated, mut unsaved) = (std::mem::take(&mut self.outdated), std::mem::take(&mut self.unsaved));
        outdated.sort_unstable();
        unsaved.retain(|(event, _)| outdated.binary_search(event).is_err());
        let digests =
            self.saved.as_mut().map_or(Ok(()), |saved| saved.save(&outdated, unsaved.into_iter(), std::iter::empty()));
        // A full disk is in the status already, and is not worth a line in the log each second.
        drop((digests, self.shared.library.times.lock().save()));
    }
}

/// With whether the name finder has read all that it should.
fn digest(
    shared: &Shared,
    catalog: &Catalog,
    path: &DocPath,
    version: &Version,
    user: &Identity,
    finder: Option<Hash>,
) -> Result<(Digest, bool)> {
    let is_final = Cell::new(true);
    let known = |words: &[&str]| {
        let names = shared.known_names(finder?, words);
        is_final.set(is_final.get() && names.is_some());
        names
    };
    Ok((digest_with(shared, catalog, path, version, user, finder.map(|_| &known as _))?, is_final.get()))
}

pub(super) fn digest_with(
    shared: &Shared,
    catalog: &Catalog,
    path: &DocPath,
    version: &Version,
    user: &Identity,
    find_names: Option<compile::FindNames>,
) -> Result<Digest> {
    let asked_of = catalog.asked_of(path).filter(|asked| asked.last != EventId::default());
    let asked = |passage| asked_of?.passages.get(&passage).cloned();
    let setting = Setting {
        modified: version.modified,
        project: catalog.project(path),
        placement: Placement::new(catalog.sources.get(path.source()), version),
        user: Some(user),
        find_names,
        asked: asked_of.map(|_| &asked as _),
    };
    let digest = guarded(|| Ok(compile::digest(path, &shared.ledger.content(catalog, path, version)?, setting)))?;
    Ok(Digest { asserted: asked_of.map(|asked| asked.last).unwrap_or_default(), ..digest })
}

fn put(compiler: &mut Compiler, catalog: &Catalog, path: &DocPath, digest: Digest) {
    compiler.put(path.clone(), catalog.shown_path(path), digest);
}

/// Brings a compiler to `catalog`, in one go and from the ledger alone. `paths` are all in which the two differ.
pub(super) fn build(
    shared: &Shared,
    catalog: &Catalog,
    mut compiler: Compiler,
    paths: &[DocPath],
) -> Result<compile::Knowledge> {
    let finder = shared.name_finder();
    let user = shared.identity(catalog);
    let digest =
        |path| catalog.version(path).map(|version| digest(shared, catalog, path, version, &user, finder)).transpose();
    compiler.decide(catalog.decisions.iter().cloned().collect());
    for (path, digest) in paths.iter().zip(paths.par_iter().map(digest).collect::<Result<Vec<_>>>()?) {
        match digest {
            Some((digest, _)) => put(&mut compiler, catalog, path, digest),
            None => compiler.remove(path),
        }
    }
    compiler.settle();
    Ok(compiler.knowledge().clone())
}
