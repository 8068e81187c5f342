//! Keeps the ledger and the index in step with the user's files, and answers from snapshots of them.
//!
//! One thread, the [`writer`], makes every change. Everyone else leaves it a note in the [`mailbox`], and reads the
//! last [`Snapshot`] that it published.

mod answer;
mod asking;
mod asserting;
mod chores;
mod compile;
mod crawling;
mod deciding;
mod embedding;
mod fingerprinting;
mod following;
mod forgetting;
mod gaps;
mod identity;
mod knowing;
mod library;
mod made_private;
mod mailbox;
mod manage;
mod models;
mod naming;
mod pages;
mod past;
mod purging;
mod reverting;
mod snapshot;
mod status;
mod survey;
mod syncing;
mod tracing;
mod travelling;
mod upgrade;
mod working;
mod writer;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{Arc, Weak},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

pub use answer::Depth;
use anyhow::{Result, anyhow};
pub use crawling::Queued;
pub use deciding::Ruling;
pub use forgetting::Target;
pub use identity::{Me, Treatment};
pub use library::{Built, Edition};
use parking_lot::Mutex;
pub use past::Past;
pub use snapshot::{EmbedderState, Snapshot};
pub use syncing::Synced;
pub use working::LONGEST_NOTE;

use self::{
    answer::Memo,
    embedding::Lanes,
    gaps::Questions,
    knowing::{Knower, Pace},
    library::Library,
    mailbox::{Command, Mailbox},
    writer::Writer,
};
use crate::{
    infer::Models,
    model::{Clock, DocPath, Identity},
    sources::{
        Alert, Fence, Watcher,
        git::{self, Repositories},
    },
    store::{Crashes, Layout, LedgerReader, Projects, Trash},
};

/// The longest that a read waits for the writes before it.
const BARRIER: Duration = Duration::from_secs(2);

pub struct Engine {
    shared: Arc<Shared>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    memo: Memo,
    pasts: past::Pasts,
    last_answer: Mutex<Option<asking::LastAnswer>>,
    /// Whether much of the text was not English, when there were so many passages.
    other_languages: Mutex<(usize, bool)>,
    /// Held from checking a change of sources until it is made.
    managing: Mutex<()>,
}

/// Something that keeps copies of what snapshots hold, as the kernel does for a mount.
pub trait Observer: Send + Sync {
    /// These documents or sources changed. Must not block.
    fn changed(&self, paths: &[DocPath]);
    /// These compiled pages are out of date. Must not block.
    fn pages_changed(&self, paths: &[Arc<str>]);
    /// Returns once no copy from before those changes can be seen.
    fn settle(&self);
}

/// What the writer, the embedding threads and the readers all use.
struct Shared {
    layout: Layout,
    clock: Clock,
    models: Mutex<Arc<Models>>,
    naming: naming::Naming,
    asserting: asserting::Asserting,
    reranker: crate::infer::OnDemand<crate::infer::Reranker>,
    started: Instant,
    snapshot: Mutex<Arc<Snapshot>>,
    mailbox: Arc<Mailbox>,
    lanes: Lanes,
    questions: Questions,
    pace: Pace,
    library: Library,
    watcher: Watcher,
    fence: Fence,
    repositories: Arc<Repositories>,
    /// Who git says that the user is. It is asked when it is first needed.
    git_identity: Mutex<Option<Identity>>,
    projects: Arc<Projects>,
    crashes: Crashes,
    ledger: LedgerReader,
    trash: Trash,
    observers: Mutex<Vec<Weak<dyn Observer>>>,
}

impl Shared {
    fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.lock().clone()
    }

    fn observers(&self) -> Vec<Arc<dyn Observer>> {
        let mut observers = self.observers.lock();
        observers.retain(|observer| observer.strong_count() > 0);
        observers.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Engine {
    /// Returns once all that the ledger holds can be searched. What changed on disk meanwhile follows.
    pub fn open(layout: Layout, clock: Clock, models: Models) -> Result<Self> {
        let projects = Arc::new(Projects::open(&layout)?);
        upgrade::run(&layout, clock, &projects)?;
        purging::drop_derived_if_unfinished(&layout)?;
        let mailbox = Arc::new(Mailbox::default());
        let watcher = Watcher::start(layout.derived().join("cookies"), {
            let mailbox = mailbox.clone();
            move |alert| match alert {
                Alert::Changed(path) => mailbox.mark(path),
                Alert::Overflow => mailbox.mark_everything(),
            }
        })?;
        let shared = Arc::new(Shared {
            started: Instant::now(),
            snapshot: Mutex::new(Arc::new(Snapshot::empty(&layout))),
            lanes: Lanes::default(),
            questions: Questions::open(layout.questions()),
            pace: Pace::default(),
            library: Library::open(&layout, clock),
            fence: Fence::new(layout.root()),
            repositories: Repositories::new({
                let mailbox = mailbox.clone();
                move |folder| mailbox.mark(folder)
            }),
            git_identity: Mutex::default(),
            projects,
            crashes: Crashes::open(&layout),
            ledger: LedgerReader::new(layout.ledger()),
            trash: Trash::open(&layout, clock)?,
            observers: Mutex::default(),
            layout,
            clock,
            models: Mutex::new(Arc::new(models)),
            naming: Default::default(),
            asserting: Default::default(),
            reranker: Default::default(),
            mailbox,
            watcher,
        });
        if shared.crashes.has_suspects() {
            compile::warm_up();
        }
        embedding::load(&shared, false);
        let writer = Writer::open(shared.clone())?;
        shared.mailbox.mark_everything();
        let writer = thread::Builder::new().name("writer".into()).spawn(move || writer.run())?;
        crawling::keep_fresh(&shared);
        naming::start(&shared);
        asserting::start(&shared);
        shared.pace.name_with(shared.name_finder());
        let knower = thread::Builder::new().name("knowledge".into()).spawn({
            let shared = shared.clone();
            move || {
                // The first query waits for the first scan, which needs the cores more.
                shared.mailbox.flush(BARRIER);
                Knower::new(shared).run();
            }
        })?;
        Ok(Self {
            shared,
            threads: Mutex::new(vec![writer, knower]),
            memo: Memo::default(),
            pasts: Default::default(),
            last_answer: Mutex::default(),
            other_languages: Mutex::default(),
            managing: Mutex::new(()),
        })
    }

    /// Saves what is unsaved. Nothing is lost without it, but the next start has more to do.
    pub fn close(&self) {
        self.shared.mailbox.send(Command::Stop);
        self.shared.pace.stop();
        self.shared.naming.chores.stop();
        self.shared.asserting.chores.stop();
        self.threads.lock().drain(..).for_each(|thread| drop(thread.join()));
        git::end_all();
        self.shared.questions.save();
        self.shared.lanes.stop();
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.shared.snapshot()
    }

    pub fn clock(&self) -> Clock {
        self.shared.clock
    }

    pub fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    pub fn ledger(&self) -> &LedgerReader {
        &self.shared.ledger
    }

    pub fn trash(&self) -> &Trash {
        &self.shared.trash
    }

    pub fn fence(&self) -> &Fence {
        &self.shared.fence
    }

    pub fn observe(&self, observer: Weak<dyn Observer>) {
        self.shared.observers.lock().push(observer);
    }

    /// Notes a change that was just made at `path` on disk, so that every later query waits for it.
    pub fn touched(&self, path: &Path) {
        if path.starts_with(self.shared.layout.inbox()) {
            self.shared.mailbox.mark(path.to_owned());
        }
    }

    /// Notes every change made so far to files that were not reached through a mount.
    pub fn look_for_changes(&self) {
        self.shared.watcher.catch_up();
    }

    /// Waits until the writes noted so far can be read. False if that takes too long.
    pub fn barrier(&self) -> bool {
        let fresh = self.shared.mailbox.flush(BARRIER);
        self.shared.observers().iter().for_each(|observer| observer.settle());
        fresh
    }
}

/// Makes a panic cost one piece of work, and not the thread that does it.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("skc hit a bug, and daemon.log in the store has the details")))
}
