//! Web pages as sources. Each is a folder in the store that holds its masked text, and is followed like any other.

use std::{fs, path::Path, sync::Arc, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Engine, Shared, following::FAILURE_FILE, mailbox::Command};
use crate::{
    model::{Advice, ContentKind, Source, SourceName},
    privacy,
    sources::web::{self, Reach, Validators},
    store::{Change, log},
};

const STATE_FILE: &str = ".state.json";
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(24);
/// After a failure. It doubles with each further one, up to about five days.
const FIRST_RETRY: SignedDuration = SignedDuration::from_hours(1);
const LOOK_EVERY: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
struct State {
    reach: Reach,
    validators: Validators,
    due: Timestamp,
    failures: u32,
}

impl State {
    fn first(reach: Reach) -> Self {
        Self { reach, validators: Validators::default(), due: Timestamp::MIN, failures: 0 }
    }
}

/// A link file in the inbox that nobody has approved.
#[derive(Serialize, Deserialize)]
pub struct Queued {
    pub origin: String,
    pub url: String,
}

impl Engine {
    /// Fetches a page now, and keeps it fresh. For one that is followed already, it only fetches.
    pub fn follow_page(&self, address: &str, name: Option<SourceName>) -> Result<SourceName> {
        let _one_at_a_time = self.managing.lock();
        let unusable = |why: String| {
            Advice::new(format!("that address can't be followed: {why}"), "save the page into inbox/ instead")
        };
        let url = parse(address).map_err(|error| unusable(error.to_string()))?;
        ensure!(
            url.password().is_none() && privacy::mask(url.as_str()).text == url.as_str(),
            unusable("it holds a credential, which would be stored".into())
        );
        let snapshot = self.snapshot();
        let known = snapshot.catalog.sources.values().find(|source| source.url.as_deref() == Some(url.as_str()));
        let source = match known {
            Some(known) => known.clone(),
            None => {
                let name =
                    name.map_or_else(|| natural_name(&url, |name| snapshot.source(name).is_none()).try_into(), Ok)?;
                self.check_free(&name)?;
                Source {
                    is_reference: true,
                    url: Some(url.to_string()),
                    ..Source::new(name.clone(), self.layout().web().join(name.as_str()))
                }
            }
        };
        let first = State::first(Reach::of(&url));
        fs::create_dir_all(&source.root)?;
        let fetched =
            refresh(&self.shared, &source, read_state(&source.root).filter(|_| known.is_some()).unwrap_or(first));
        if known.is_none() && fetched.is_err() {
            fs::remove_dir_all(&source.root).ok();
        }
        fetched.map_err(|error| {
            Advice::new(format!("{url} can't be fetched: {error:#}"), "check the address, or save the page into inbox/")
        })?;
        if known.is_none() {
            self.ask(|reply| Command::Record(vec![Change::Follow(source.clone())], reply))?;
        }
        Ok(source.name)
    }

    /// Whoever can write to the inbox may not be trusted with the network, so its links wait for the user.
    pub fn queued_links(&self) -> Vec<Queued> {
        let snapshot = self.snapshot();
        let is_followed =
            |url: &Url| snapshot.catalog.sources.values().any(|source| source.url.as_deref() == Some(url.as_str()));
        let notes = snapshot
            .catalog
            .within(&SourceName::inbox().root())
            .filter_map(|(_, record)| snapshot.index.entry(record.version()?.event));
        let links = notes.filter_map(|entry| Some((entry, parse(entry.metadata.link.as_ref()?).ok()?)));
        links
            .filter(|(_, url)| !is_followed(url))
            .map(|(entry, url)| Queued { origin: entry.path.to_string(), url: url.into() })
            .collect()
    }
}

fn parse(address: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse(address)?;
    url.set_fragment(None);
    Ok(url)
}

fn natural_name(url: &Url, is_free: impl Fn(&str) -> bool) -> String {
    let words = format!("{}{}", url.host_str().unwrap_or_default().trim_start_matches("www."), url.path());
    let name = words
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let name = &name[..name.len().min(80)];
    if is_free(name) { name.to_owned() } else { format!("{name}-{}", crate::model::Hash::of(url.as_str()).short()) }
}

/// Fetches each page when it is due, for as long as the engine lives.
pub(super) fn keep_fresh(shared: &Arc<Shared>) {
    let shared = Arc::downgrade(shared);
    thread::spawn(move || {
        while let Some(shared) = shared.upgrade() {
            let pages: Vec<Source> =
                shared.snapshot().catalog.sources.values().filter(|source| source.url.is_some()).cloned().collect();
            for source in pages {
                // A page that was removed meanwhile has no state either.
                let lost = || source.root.exists().then(|| State::first(Reach::Public));
                let due = read_state(&source.root).or_else(lost).filter(|state| {
                    state.due <= shared.clock.now() && !(shared.models().offline && state.reach == Reach::Public)
                });
                if let Some(Err(error)) = due.map(|state| refresh(&shared, &source, state)) {
                    log(error.context(format!("fetching {}", source.name)));
                }
            }
            drop(shared);
            thread::sleep(LOOK_EVERY);
        }
    });
}

fn read_state(folder: &Path) -> Option<State> {
    serde_json::from_slice(&fs::read(folder.join(STATE_FILE)).ok()?).ok()
}

/// After a failure the page is flagged, and its last text is kept.
fn refresh(shared: &Shared, source: &Source, mut state: State) -> Result<()> {
    let (folder, now) = (&source.root, shared.clock.now());
    let put = |name: &str, bytes: &[u8]| crate::store::replace_file(&folder.join(name), bytes);
    let fetched = web::fetch(
        &parse(source.url.as_deref().context("the source is not a page")?)?,
        state.reach,
        &state.validators,
        shared.models().offline,
    );
    match &fetched {
        Ok(page) => {
            if let Some((page, validators)) = page {
                let (name, other) = if page.content.kind == ContentKind::Text {
                    ("page.txt", "page.md")
                } else {
                    ("page.md", "page.txt")
                };
                let (path, discretion) = (source.name.root().join(name), shared.snapshot().catalog.discretion.clone());
                let text = discretion.purged.redact(&page.content.text, &path);
                if !discretion.purged.covers_last_at(&path)
                    && fs::read(folder.join(name)).ok().as_deref() != Some(text.as_bytes())
                {
                    put(name, text.as_bytes())?;
                }
                fs::remove_file(folder.join(other)).ok();
                state.validators = validators.clone();
            }
            fs::remove_file(folder.join(FAILURE_FILE)).ok();
            (state.failures, state.due) = (0, now + FRESH_FOR);
        }
        Err(error) => {
            put(FAILURE_FILE, format!("{error:#}").as_bytes())?;
            (state.failures, state.due) = (state.failures + 1, now + FIRST_RETRY * (1 << state.failures.min(7)));
        }
    }
    put(STATE_FILE, &serde_json::to_vec(&state)?)?;
    shared.mailbox.mark(folder.clone());
    fetched.map(drop)
}
