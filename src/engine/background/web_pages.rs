//! Fetches the web pages that the user follows, and fetches each again when it is due.
//!
//! A page is a folder in the store that holds its masked text. That folder is followed like any other.

use std::{convert::Infallible, fs, sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    engine::{
        ingest::{FETCH_FAILURE_FILE, Ingest},
        models::ActiveModels,
        snapshot::Snapshots,
        worker::{Scheduling, Threads, Worker},
    },
    model::{Content, ContentKind, Source},
    sources::web::{self, Network, Validators},
    store::{Store, replace_file},
};

const STATE_FILE: &str = ".state.json";
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(24);
/// The pause after a failure. It doubles after each further one, up to about five days.
const FIRST_RETRY: SignedDuration = SignedDuration::from_hours(1);
const MOST_DOUBLINGS: u32 = 7;
/// How often it looks for pages that are due.
const INTERVAL: Duration = Duration::from_secs(300);

pub(crate) struct WebPages {
    worker: Worker<Infallible>,
    store: Arc<Store>,
    snapshots: Arc<Snapshots>,
    models: Arc<ActiveModels>,
    ingest: Arc<Ingest>,
}

/// What is kept beside a page between fetches.
#[derive(Serialize, Deserialize)]
struct FetchState {
    reach: Network,
    validators: Validators,
    due: Timestamp,
    failures: u32,
}

impl FetchState {
    fn new(reach: Network) -> Self {
        Self { reach, validators: Validators::default(), due: Timestamp::MIN, failures: 0 }
    }

    fn read(source: &Source) -> Option<Self> {
        serde_json::from_slice(&fs::read(source.root.join(STATE_FILE)).ok()?).ok()
    }
}

impl WebPages {
    pub(crate) fn new(
        store: Arc<Store>,
        snapshots: Arc<Snapshots>,
        models: Arc<ActiveModels>,
        ingest: Arc<Ingest>,
    ) -> Self {
        Self { worker: Worker::new("web-pages"), store, snapshots, models, ingest }
    }

    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        let own = self.clone();
        self.worker.threads().spawn(Scheduling::Normal, move || own.worker.repeat(INTERVAL, || own.fetch_those_due()))
    }

    pub(crate) fn threads(&self) -> Vec<&Threads> {
        vec![self.worker.threads()]
    }

    /// Fetches a page that the user has asked for. Only this may reach an address on the user's own network for the first time.
    pub(crate) fn fetch_now(&self, source: &Source, url: &Url, is_followed: bool) -> Result<()> {
        fs::create_dir_all(&source.root)?;
        let known = if is_followed { FetchState::read(source) } else { None };
        self.fetch(source, known.unwrap_or_else(|| FetchState::new(Network::of(url))))
    }

    fn fetch_those_due(&self) {
        let sources = self.snapshots.latest().catalog.sources.clone();
        for source in sources.values().filter(|source| source.url.is_some()) {
            // The page may have been removed meanwhile.
            if self.worker.threads().is_stopped() || !source.root.exists() {
                continue;
            }
            let state = FetchState::read(source).unwrap_or_else(|| FetchState::new(Network::Public));
            let is_forbidden = self.models.current().offline && state.reach == Network::Public;
            if state.due <= self.store.clock.now()
                && !is_forbidden
                && let Err(error) = self.fetch(source, state)
            {
                tracing::warn!("fetching {}: {error:#}", source.name);
            }
        }
    }

    /// After a failure the source is offline, and its last text is kept.
    fn fetch(&self, source: &Source, mut state: FetchState) -> Result<()> {
        let url = web::parse_address(source.url.as_deref().context("the source is not a page")?)?;
        let now = self.store.clock.now();
        let failure_file = source.root.join(FETCH_FAILURE_FILE);
        let fetched = web::fetch(&url, state.reach, &state.validators, self.models.current().offline);
        match &fetched {
            Ok(changed) => {
                if let Some((page, validators)) = changed {
                    self.save_text(source, &page.content)?;
                    state.validators = validators.clone();
                }
                fs::remove_file(failure_file).ok();
                state.failures = 0;
                state.due = now + FRESH_FOR;
            }
            Err(error) => {
                replace_file(&failure_file, format!("{error:#}").as_bytes())?;
                state.due = now + FIRST_RETRY * (1 << state.failures.min(MOST_DOUBLINGS));
                state.failures += 1;
            }
        }
        replace_file(&source.root.join(STATE_FILE), &serde_json::to_vec(&state)?)?;
        self.ingest.rescan(source.root.clone());
        fetched.map(drop)
    }

    /// Writes the text of a page into its folder, without anything that is purged.
    fn save_text(&self, source: &Source, content: &Content) -> Result<()> {
        let (name, other_name) = match content.kind {
            ContentKind::Text => ("page.txt", "page.md"),
            _ => ("page.md", "page.txt"),
        };
        let path = source.name.root().join(name);
        let visibility = self.snapshots.latest().catalog.visibility.clone();
        let text = visibility.purged.redact(&content.text, &path);
        let file = source.root.join(name);
        let is_unchanged = fs::read(&file).is_ok_and(|old| old == text.as_bytes());
        if !is_unchanged && !visibility.purged.covers_last_at(&path) {
            replace_file(&file, text.as_bytes())?;
        }
        fs::remove_file(source.root.join(other_name)).ok();
        Ok(())
    }
}
