//! Generated files. A [`Page`] is one immutable version, and its time rises exactly when its bytes change.

use std::{
    num::NonZeroUsize,
    sync::{Arc, LazyLock},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use lru::LruCache;
use parking_lot::Mutex;

use crate::{
    engine::Built,
    formats,
    model::DocPath,
    model::{EventId, Hash, Version},
    store::Discretion,
};

const KEPT_BYTES: usize = 96 << 20;

#[derive(Clone)]
pub struct Page {
    /// Two pages at one path with the same time have the same bytes.
    pub modified: SystemTime,
    pub size: u64,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Text(Arc<str>),
    /// Read from the ledger when it is wanted.
    Source(DocPath, Version, Arc<Discretion>),
    Compiled(Arc<Built>),
}

impl Page {
    pub(super) fn source(path: DocPath, version: Version, discretion: Arc<Discretion>, size: u64) -> Self {
        Self { modified: version.changed.time(), size, body: Body::Source(path, version, discretion) }
    }

    pub(super) fn compiled(built: Arc<Built>) -> Self {
        Self { modified: built.modified, size: built.text.len() as u64, body: Body::Compiled(built) }
    }

    /// Whether observers will be told when it goes out of date, so that a copy can be kept until then.
    pub fn is_watched(&self) -> bool {
        match &self.body {
            Body::Text(_) => false,
            Body::Source(..) => true,
            Body::Compiled(built) => !built.is_stale(),
        }
    }

    /// A page that changes only with the program.
    pub(super) fn built_in(text: &str) -> Self {
        static INSTALLED: LazyLock<SystemTime> = LazyLock::new(|| {
            std::fs::metadata(crate::platform::own_program())
                .and_then(|program| program.modified())
                .unwrap_or(SystemTime::now())
        });
        Self::of(text.into(), *INSTALLED)
    }

    pub(super) fn of(text: Arc<str>, modified: SystemTime) -> Self {
        Self { modified, size: text.len() as u64, body: Body::Text(text) }
    }
}

pub(super) struct Pages {
    versions: Mutex<Versions>,
    long_sources: Mutex<LruCache<EventId, Arc<str>>>,
}

struct Versions {
    /// For recent pages, by the hash of the path: the hash of the bytes, and the time.
    recent: LruCache<Hash, (Hash, SystemTime)>,
    latest: SystemTime,
}

impl Default for Pages {
    fn default() -> Self {
        let size = |entries| NonZeroUsize::new(entries).expect("not zero");
        Self {
            versions: Mutex::new(Versions { recent: LruCache::new(size(4096)), latest: SystemTime::UNIX_EPOCH }),
            long_sources: Mutex::new(LruCache::new(size(32))),
        }
    }
}

impl Pages {
    pub fn generated(&self, path: &[u8], text: String) -> Page {
        let (path, hash) = (Hash::of(path), Hash::of(&text));
        let Versions { recent, latest } = &mut *self.versions.lock();
        let modified = match recent.get(&path) {
            Some(&(known, modified)) if known == hash => modified,
            _ => {
                *latest = SystemTime::now().max(*latest + Duration::from_micros(1));
                recent.put(path, (hash, *latest));
                *latest
            }
        };
        Page::of(text.into(), modified)
    }

    /// The kernel asks for a long file in pieces, so its text is kept while there is `more_to_come`.
    pub fn text(&self, page: &Page, engine: &crate::engine::Engine, more_to_come: bool) -> Result<Arc<str>> {
        let (path, version, discretion) = match &page.body {
            Body::Text(text) => return Ok(text.clone()),
            Body::Compiled(built) => return Ok(built.text.clone()),
            Body::Source(path, version, discretion) => (path, version, discretion),
        };
        let kept = if more_to_come {
            self.long_sources.lock().get(&version.event).cloned()
        } else {
            self.long_sources.lock().pop(&version.event)
        };
        let text = kept.map_or_else(
            || {
                engine.ledger().whole(version).map(|content| {
                    formats::render(discretion.of(path).redacted(path, &content).unwrap_or(content)).into()
                })
            },
            Ok,
        )?;
        if more_to_come {
            let mut kept = self.long_sources.lock();
            while kept.iter().map(|(_, text)| text.len()).sum::<usize>() > KEPT_BYTES {
                kept.pop_lru();
            }
            kept.put(version.event, text.clone());
        }
        Ok(text)
    }
}
