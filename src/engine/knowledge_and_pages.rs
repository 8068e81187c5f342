//! The latest knowledge, and the pages that were built from it.
//!
//! A page is built when it is first read, and is kept with the inputs that it read. It is dropped when one of those changes,
//! and the oldest are dropped when they take up too much memory.

use std::{
    mem,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use anyhow::Result;
use lru::LruCache;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{observers::Observers, panics::catch_panic};
use crate::{
    knowledge::{Input, Knowledge, View},
    model::{Clock, Hash},
    pages,
    store::{Catalog, PageTimes},
};

pub(super) const BRIEF: &str = "MEMORY.md";

/// What a page costs beside its text and its inputs, here and in a mount's table of inodes.
const BYTES_PER_PAGE: usize = 600;

pub(crate) struct PageCache {
    clock: Clock,
    observers: Arc<Observers>,
    /// It is read-locked while a page is built, so that no page of older knowledge can slip in after an update.
    current: RwLock<Arc<KnowledgeSnapshot>>,
    pages: Mutex<KeptPages>,
    times: Mutex<PageTimes>,
}

struct KeptPages {
    by_path: LruCache<Arc<str>, Arc<CachedPage>>,
    bytes: usize,
    /// The pages take up no more than this, apart from the newest.
    most_bytes: usize,
}

impl KeptPages {
    fn remove(&mut self, path: &str) {
        if let Some(page) = self.by_path.pop(path) {
            self.bytes -= page.bytes();
            page.is_stale.store(true, Ordering::SeqCst);
        }
    }

    /// Drops the pages that were used longest ago until the rest fit, and gives their paths.
    fn trim(&mut self) -> Vec<Arc<str>> {
        let mut dropped = Vec::new();
        while self.bytes > self.most_bytes
            && self.by_path.len() > 1
            && let Some(path) = self.by_path.peek_lru().map(|(path, _)| path.clone())
        {
            self.remove(&path);
            dropped.push(path);
        }
        dropped
    }
}

/// All that is known at one moment. It trails the [`super::Snapshot`] of files while the compiler is busy.
pub(crate) struct KnowledgeSnapshot {
    /// It rises with each snapshot of knowledge.
    pub generation: u64,
    pub knowledge: Knowledge,
    /// The catalog that it was compiled from.
    pub catalog: Catalog,
    published: SystemTime,
}

/// A page, or the listing of a folder with a name on each line.
pub(crate) struct CachedPage {
    pub text: Arc<str>,
    /// When its text last changed.
    pub modified: SystemTime,
    pub built: SystemTime,
    /// What it was built from, in order.
    pub inputs: Vec<Input>,
    is_stale: AtomicBool,
}

/// A page that is saved with the knowledge that it was built from.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedPage {
    path: Arc<str>,
    text: Arc<str>,
    inputs: Vec<Input>,
}

impl CachedPage {
    /// Observers are told when this turns true, and are not told again.
    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::SeqCst)
    }

    fn bytes(&self) -> usize {
        BYTES_PER_PAGE + self.text.len() + size_of_val(&self.inputs[..])
    }

    fn depends_on_any(&self, changed: &FxHashSet<Input>) -> bool {
        if changed.len() < self.inputs.len() {
            changed.iter().any(|input| self.inputs.binary_search(input).is_ok())
        } else {
            self.inputs.iter().any(|input| changed.contains(input))
        }
    }
}

impl PageCache {
    /// `times` is the file that keeps when each page last changed.
    pub(super) fn open(clock: Clock, times: &Path, budget_mib: usize, observers: Arc<Observers>) -> Self {
        let empty = KnowledgeSnapshot {
            generation: 0,
            knowledge: Knowledge::default(),
            catalog: Catalog::default(),
            published: SystemTime::now(),
        };
        Self {
            clock,
            current: RwLock::new(Arc::new(empty)),
            observers,
            pages: Mutex::new(KeptPages { by_path: LruCache::unbounded(), bytes: 0, most_bytes: budget_mib << 20 }),
            times: Mutex::new(PageTimes::open(times)),
        }
    }

    pub(crate) fn knowledge(&self) -> Arc<KnowledgeSnapshot> {
        self.current.read().clone()
    }

    /// The page at a path, or the listing of a folder if the path ends with `/`. It is built if need be.
    pub(crate) fn page(&self, path: &str) -> Result<Option<Arc<CachedPage>>> {
        if let Some(page) = self.cached(path) {
            return Ok(Some(page));
        }
        let current = self.current.read();
        let view = View::new(&current.knowledge, self.clock);
        let Some(text) = catch_panic(|| Ok(pages::render(&view, path)))? else { return Ok(None) };
        let page = SavedPage { path: path.into(), text: text.into(), inputs: view.into_inputs() };
        Ok(Some(self.keep(page, &current)))
    }

    fn keep(&self, SavedPage { path, text, inputs }: SavedPage, current: &KnowledgeSnapshot) -> Arc<CachedPage> {
        let modified = self.modified(&path, &text, current.published);
        let page = CachedPage { modified, text, inputs, built: SystemTime::now(), is_stale: false.into() };
        let mut pages = self.pages.lock();
        if let Some(known) = pages.by_path.get(&path) {
            return known.clone();
        }
        let page = Arc::new(page);
        pages.bytes += page.bytes();
        pages.by_path.put(path, page.clone());
        let dropped = pages.trim();
        drop(pages);
        if !dropped.is_empty() {
            self.observers.all().iter().for_each(|observer| observer.pages_dropped(&dropped));
        }
        page
    }

    /// The briefs that are current. An agent asks for one first of all, and they draw on the whole store.
    pub(super) fn briefs(&self) -> Vec<SavedPage> {
        let pages = self.pages.lock();
        let briefs = pages.by_path.iter().filter(|(path, _)| &***path == BRIEF || path.starts_with("projects/"));
        let saved = |(path, page): (&Arc<str>, &Arc<CachedPage>)| SavedPage {
            path: path.clone(),
            text: page.text.clone(),
            inputs: page.inputs.clone(),
        };
        briefs.map(saved).collect()
    }

    /// Takes back those of the saved pages that have read none of the `changed` inputs.
    pub(super) fn restore(&self, pages: Vec<SavedPage>, changed: &FxHashSet<Input>) {
        let current = self.current.read();
        for page in pages.into_iter().filter(|page| !page.inputs.iter().any(|input| changed.contains(input))) {
            self.keep(page, &current);
        }
    }

    /// Puts equal copies in the place of the knowledge and its catalog, so that what the old ones have loaded is freed. It
    /// does nothing while a page is being built.
    pub(super) fn swap_for_copies(&self, knowledge: Knowledge, catalog: Catalog) {
        let Some(mut current) = self.current.try_write() else { return };
        let KnowledgeSnapshot { generation, published, .. } = **current;
        let old =
            mem::replace(&mut *current, Arc::new(KnowledgeSnapshot { generation, knowledge, catalog, published }));
        drop(current);
        drop(old);
    }

    /// The page at a path, if it has been built and is still current.
    pub(crate) fn cached(&self, path: &str) -> Option<Arc<CachedPage>> {
        self.pages.lock().by_path.get(path).cloned()
    }

    /// The mtime of a page: the one that it had if its text is unchanged, and otherwise `changed`.
    pub(crate) fn modified(&self, path: &str, text: &str, changed: SystemTime) -> SystemTime {
        self.times.lock().of(path, Hash::of(text), changed)
    }

    /// A failure only makes an unchanged page look changed after a restart, so it is not reported.
    pub(super) fn save_times(&self) {
        let mut times = self.times.lock();
        if !times.is_saved() {
            times.save().ok();
        }
    }

    /// Makes this the current knowledge, and gives the paths of the pages that are now out of date. With no list of
    /// `changed` inputs, all pages are.
    pub(super) fn publish(
        &self,
        knowledge: Knowledge,
        catalog: Catalog,
        changed: Option<&FxHashSet<Input>>,
    ) -> Vec<Arc<str>> {
        let mut current = self.current.write();
        let new =
            KnowledgeSnapshot { generation: current.generation + 1, knowledge, catalog, published: SystemTime::now() };
        let old = mem::replace(&mut *current, Arc::new(new));
        let is_stale = |page: &CachedPage| changed.is_none_or(|changed| page.depends_on_any(changed));
        let mut pages = self.pages.lock();
        let stale: Vec<_> =
            pages.by_path.iter().filter(|(_, page)| is_stale(page)).map(|(path, _)| path.clone()).collect();
        stale.iter().for_each(|path| pages.remove(path));
        drop(pages);
        // Freeing the old knowledge takes time, so the lock is released first.
        drop(current);
        drop(old);
        stale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_that_does_not_fit_is_dropped_and_comes_back_with_its_time() {
        let folder = tempfile::tempdir().unwrap();
        let pages = PageCache::open(Clock::default(), &folder.path().join("times.db"), 0, Arc::default());
        let page = |path| pages.page(path).unwrap().unwrap();
        let (decisions, tasks) = (page("decisions.md"), page("tasks.md"));
        assert!(decisions.is_stale() && !tasks.is_stale() && pages.cached("decisions.md").is_none());
        let again = page("decisions.md");
        assert_eq!((&again.text, again.modified), (&decisions.text, decisions.modified));
    }
}
