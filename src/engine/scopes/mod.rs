//! Gives each scope a view that is compiled from its own documents alone.
//!
//! A view has a catalog with only those documents, an index in which only they are live, and knowledge and pages of its own.
//! The code that serves it is the code that serves the whole store, and is never handed anything from outside the scope. The
//! writer brings every open view up to date whenever it publishes, so the barrier holds for them too.

mod membership;
mod narrowing;
mod shared_rules;
mod view;

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use anyhow::Result;
use parking_lot::Mutex;

pub(super) use self::view::Whole;
pub(crate) use self::{shared_rules::SharedRule, view::ScopedView};
use super::{ingest::Follower, snapshot::Snapshot};
use crate::{
    model::EventId,
    store::{Access, Config, Layout, Scope, ScopeDefinition},
};

/// What was saved for a view that has not changed for this long is deleted.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// The views that are open.
pub(crate) struct Scopes {
    layout: Layout,
    open: Mutex<Vec<Weak<ScopedView>>>,
    /// It is held while a view opens or closes, and while a purge deletes what views have saved, so that it misses none.
    folders: Mutex<()>,
}

impl Scopes {
    pub(super) fn new(layout: Layout) -> Self {
        Self { layout, open: Mutex::default(), folders: Mutex::default() }
    }

    /// `start` is to start the view's compiler. The view is kept up to date until it is closed.
    pub(super) fn open<T>(
        &self,
        whole: Whole,
        access: Access,
        definition: ScopeDefinition,
        start: impl FnOnce(Arc<ScopedView>) -> T,
    ) -> Result<T> {
        let _folders = self.folders.lock();
        let view = Arc::new(ScopedView::new(whole, access, definition)?);
        // The first look at every file takes long, and the writer would have to wait for it.
        view.follow();
        self.open.lock().push(Arc::downgrade(&view));
        let is_old = |folder: &PathBuf| {
            let modified = fs::metadata(folder).and_then(|found| found.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
        };
        self.closed_folders().filter(is_old).try_for_each(fs::remove_dir_all)?;
        Ok(start(view))
    }

    pub(super) fn close(&self, view: &Arc<ScopedView>) {
        let _folders = self.folders.lock();
        view.stop();
        self.open.lock().retain(|open| open.as_ptr() != Arc::as_ptr(view));
    }

    pub(super) fn all(&self) -> Vec<Arc<ScopedView>> {
        let mut open = self.open.lock();
        open.retain(|view| view.strong_count() > 0);
        open.iter().filter_map(Weak::upgrade).collect()
    }

    fn closed_folders(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let in_use: Vec<PathBuf> = self.all().iter().map(|view| view.folder().to_owned()).collect();
        let folders = fs::read_dir(self.layout.scoped_views()).into_iter().flatten().flatten();
        folders.map(|entry| entry.path()).filter(move |folder| !in_use.contains(folder))
    }
}

impl Follower for Scopes {
    fn published(&self, _: &Snapshot, _: &[EventId]) {
        self.all().iter().for_each(|view| view.follow());
    }

    /// A `config.toml` that can't be read leaves the named scopes as they are.
    fn tick(&self, is_quiet: bool) {
        let views = self.all();
        let has_named = views.iter().any(|view| matches!(view.access.scope, Scope::Named(_)));
        let config = has_named.then(|| Config::load(&self.layout).ok()).flatten();
        for view in views {
            if let Some(config) = &config {
                view.redefine(config.definition_of(&view.access.scope));
            }
            view.tidy_up(is_quiet);
        }
    }

    fn erase_saved(&self) -> Result<()> {
        let _folders = self.folders.lock();
        self.closed_folders().try_for_each(fs::remove_dir_all)?;
        self.all().iter().try_for_each(|view| view.erase_saved())
    }
}
