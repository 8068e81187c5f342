//! Generated files. A [`Page`] is one immutable version of a file, and its time rises exactly when its bytes change.

use std::{
    fs,
    num::NonZeroUsize,
    sync::{Arc, LazyLock},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use lru::LruCache;
use parking_lot::Mutex;

use crate::{
    engine::CachedPage,
    formats,
    model::{DocPath, EventId, Hash, Version},
    platform,
    store::{LedgerReader, Visibility},
};

/// The most text of long sources that is kept between one read and the next.
const MOST_KEPT_BYTES: usize = 96 << 20;
const MOST_KEPT_SOURCES: NonZeroUsize = NonZeroUsize::new(32).unwrap();
const MOST_KEPT_TIMES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

#[derive(Clone)]
pub(crate) struct Page {
    /// Two pages at one path with the same time have the same bytes.
    pub modified: SystemTime,
    pub size: u64,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Text(Arc<str>),
    /// It is read from the ledger when it is wanted.
    Source(DocPath, Version, Arc<Visibility>),
    Compiled(Arc<CachedPage>),
}

impl Page {
    pub(super) fn of(text: Arc<str>, modified: SystemTime) -> Self {
        Self { modified, size: text.len() as u64, body: Body::Text(text) }
    }

    pub(super) fn source(path: DocPath, version: Version, visibility: Arc<Visibility>, size: u64) -> Self {
        Self { modified: version.changed.time(), size, body: Body::Source(path, version, visibility) }
    }

    pub(super) fn compiled(page: Arc<CachedPage>) -> Self {
        Self { modified: page.modified, size: page.text.len() as u64, body: Body::Compiled(page) }
    }

    /// A page that changes only with the program.
    pub(super) fn built_in(text: &str) -> Self {
        static INSTALLED: LazyLock<SystemTime> = LazyLock::new(|| {
            let program = fs::metadata(platform::own_program());
            program.and_then(|program| program.modified()).unwrap_or_else(|_| SystemTime::now())
        });
        Self::of(text.into(), *INSTALLED)
    }

    /// Whether observers will be told when it goes out of date, so that a copy can be kept until then.
    pub(crate) fn is_watched(&self) -> bool {
        match &self.body {
            Body::Text(_) => false,
            Body::Source(..) => true,
            Body::Compiled(page) => !page.is_stale(),
        }
    }

    /// Whether it is a compiled page that has gone out of date.
    pub(crate) fn is_stale(&self) -> bool {
        matches!(&self.body, Body::Compiled(page) if page.is_stale())
    }
}

/// Gives times to the pages that are generated for each read, and keeps the text of long sources while they are being read.
pub(super) struct PageVersions {
    times: Mutex<Times>,
    long_sources: Mutex<LruCache<EventId, Arc<str>>>,
}

struct Times {
    /// The hash of the bytes and the time of each recent page, by the hash of its path.
    recent: LruCache<Hash, (Hash, SystemTime)>,
    latest: SystemTime,
}

impl Default for PageVersions {
    fn default() -> Self {
        Self {
            times: Mutex::new(Times { recent: LruCache::new(MOST_KEPT_TIMES), latest: SystemTime::UNIX_EPOCH }),
            long_sources: Mutex::new(LruCache::new(MOST_KEPT_SOURCES)),
        }
    }
}

impl PageVersions {
    /// A page with this text. It keeps its time if the page at this path last had the same text.
    pub(crate) fn generated(&self, path: &str, text: String) -> Page {
        let path = Hash::of(path);
        let bytes = Hash::of(&text);
        let Times { recent, latest } = &mut *self.times.lock();
        if let Some(&(known, modified)) = recent.get(&path)
            && known == bytes
        {
            return Page::of(text.into(), modified);
        }
        *latest = SystemTime::now().max(*latest + Duration::from_micros(1));
        recent.put(path, (bytes, *latest));
        Page::of(text.into(), *latest)
    }

    /// The kernel asks for a long file in pieces, so its text is kept while there is `more_to_come`.
    pub(crate) fn text(&self, page: &Page, ledger: &LedgerReader, more_to_come: bool) -> Result<Arc<str>> {
        let (path, version, visibility) = match &page.body {
            Body::Text(text) => return Ok(text.clone()),
            Body::Compiled(page) => return Ok(page.text.clone()),
            Body::Source(path, version, visibility) => (path, version, visibility),
        };
        let kept = self.long_sources.lock().get(&version.event).cloned();
        let text = match kept {
            Some(text) => text,
            None => {
                let content = ledger.unfiltered_content(version)?;
                formats::render(visibility.of(path).redacted(path, &content).unwrap_or(content)).into()
            }
        };
        let mut kept = self.long_sources.lock();
        if more_to_come {
            while kept.iter().map(|(_, text)| text.len()).sum::<usize>() > MOST_KEPT_BYTES {
                kept.pop_lru();
            }
            kept.put(version.event, text.clone());
        } else {
            kept.pop(&version.event);
        }
        Ok(text)
    }
}
