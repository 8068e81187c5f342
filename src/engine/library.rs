//! The latest knowledge, and the pages that were built from it.
//!
//! A page is built when it is first read, and kept with the inputs that it read. It goes when one of those changes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use anyhow::Result;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::guarded;
use crate::{
    compile::{Input, Knowledge, View},
    model::{Clock, Hash},
    pages::compiled,
    store::{Catalog, Layout, PageTimes},
};

pub(super) struct Library {
    clock: Clock,
    /// Read while a page is built, so that none is kept that an update has already passed over.
    edition: RwLock<Arc<Edition>>,
    built: Mutex<FxHashMap<Arc<str>, Arc<Built>>>,
    pub times: Mutex<PageTimes>,
}

pub struct Edition {
    /// Rises with each edition.
    pub number: u64,
    pub knowledge: Knowledge,
    /// What it was compiled from, once the compiler has caught up.
    pub(super) catalog: Catalog,
    published: SystemTime,
}

/// A page, or the listing of a folder with a name on each line.
pub struct Built {
    pub text: Arc<str>,
    pub modified: SystemTime,
    pub(super) inputs: Vec<Input>,
    pub(super) built: SystemTime,
    is_stale: AtomicBool,
}

impl Built {
    /// Observers are told when this turns true, and not again.
    pub fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::SeqCst)
    }
}

/// The text at a path. That of a folder ends with `/`.
pub(super) fn render(view: &View, path: &str) -> Option<String> {
    match path.strip_suffix('/') {
        Some(folder) => compiled::listing(view, folder).map(|names| names.join("\n")),
        None => compiled::page(view, path),
    }
}

impl Library {
    pub fn open(layout: &Layout, clock: Clock) -> Self {
        let empty = Edition {
            number: 0,
            knowledge: Knowledge::default(),
            catalog: Catalog::default(),
            published: SystemTime::now(),
        };
        Self {
            clock,
            edition: RwLock::new(Arc::new(empty)),
            built: Mutex::default(),
            times: Mutex::new(PageTimes::open(&layout.page_times())),
        }
    }

    pub fn edition(&self) -> Arc<Edition> {
        self.edition.read().clone()
    }

    pub fn kept(&self, path: &str) -> Option<Arc<Built>> {
        self.built.lock().get(path).cloned()
    }

    pub fn get(&self, path: &str) -> Result<Option<Arc<Built>>> {
        if let Some(built) = self.kept(path) {
            return Ok(Some(built));
        }
        let edition = self.edition.read();
        let view = View::new(&edition.knowledge, self.clock);
        let Some(text) = guarded(|| Ok(render(&view, path)))? else { return Ok(None) };
        let modified = self.times.lock().of(path, Hash::of(&text), edition.published);
        let built = Built {
            text: text.into(),
            modified,
            inputs: view.into_inputs(),
            built: SystemTime::now(),
            is_stale: false.into(),
        };
        Ok(Some(self.built.lock().entry(path.into()).or_insert(Arc::new(built)).clone()))
    }

    /// Gives the paths of the pages that `changed` puts out of date. `None` stands for everything.
    pub fn publish(&self, knowledge: Knowledge, catalog: Catalog, changed: Option<&FxHashSet<Input>>) -> Vec<Arc<str>> {
        let mut edition = self.edition.write();
        let new = Edition { number: edition.number + 1, knowledge, catalog, published: SystemTime::now() };
        let old = std::mem::replace(&mut *edition, Arc::new(new));
        let is_touched = |built: &Built| match changed {
            Some(changed) if changed.len() < built.inputs.len() => {
                changed.iter().any(|input| built.inputs.binary_search(input).is_ok())
            }
            Some(changed) => built.inputs.iter().any(|input| changed.contains(input)),
            None => true,
        };
        let stale: Vec<_> = self.built.lock().extract_if(|_, built| is_touched(built)).collect();
        stale.iter().for_each(|(_, built)| built.is_stale.store(true, Ordering::SeqCst));
        // What is freed here is freed outside the lock.
        drop((edition, old));
        stale.into_iter().map(|(path, _)| path).collect()
    }
}
