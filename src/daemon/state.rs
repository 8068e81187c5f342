//! What a running daemon holds: the tree over its engine, and the folders that the tree is mounted on.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{runtime::Handle, sync::Notify};

use super::{scoped_trees::ScopedTrees, settings::Settings};
use crate::{
    engine::Engine,
    error::Error,
    mount::{self, point},
    platform,
    store::Access,
    tree::Tree,
};

pub(crate) struct Daemon {
    pub(super) settings: Settings,
    pub(super) tree: Arc<Tree>,
    pub(super) scoped_trees: ScopedTrees,
    pub(super) last_call: Mutex<Instant>,
    pub(super) stop: Notify,
    runtime: Handle,
    mounts: Mutex<BTreeMap<PathBuf, MountMode>>,
    /// In the foreground, the process is there for its mounts alone.
    ends_with_mounts: bool,
}

/// What a mount shows and allows.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MountMode {
    pub read_only: bool,
    /// With none, it shows all of memory.
    pub access: Option<Access>,
}

impl Daemon {
    pub(crate) fn new(settings: Settings, engine: Arc<Engine>, runtime: Handle, ends_with_mounts: bool) -> Arc<Self> {
        Arc::new(Self {
            settings,
            tree: Arc::new(Tree::new(engine)),
            scoped_trees: ScopedTrees::default(),
            last_call: Mutex::new(Instant::now()),
            stop: Notify::new(),
            runtime,
            mounts: Mutex::default(),
            ends_with_mounts,
        })
    }

    pub(super) fn engine(&self) -> &Engine {
        self.tree.engine()
    }

    pub(super) fn tree_for(&self, access: Option<&Access>) -> Result<Arc<Tree>> {
        match access {
            Some(access) => self.scoped_trees.get(self.engine(), access),
            None => Ok(self.tree.clone()),
        }
    }

    /// Mounts on a folder that a client has prepared.
    pub(crate) fn mount(self: &Arc<Self>, point: &Path, mode: MountMode) -> Result<()> {
        let tree = self.tree_for(mode.access.as_ref())?;
        let mut mounts = self.mounts.lock();
        if let Some(existing) = mounts.get(point)
            && is_mounted(point)
        {
            let how = match &existing.access {
                None if mode.access.is_some() => "with all of memory".into(),
                Some(own) if mode.access != existing.access => format!("for {}, as {}", own.scope, own.writer),
                _ if existing.read_only => "read-only".into(),
                _ => "writable".to_owned(),
            };
            ensure!(
                *existing == mode,
                Error::invalid(format!("{} is mounted already, {how}", point.display()), "`skc unmount` it first")
            );
            return Ok(());
        }
        if let Some(source) = self.engine().snapshot().sources().find(|source| source.location().starts_with(point)) {
            bail!(Error::invalid(
                format!("a mount on {} would hide the source {}", point.display(), source.name),
                "mount somewhere else, or `skc remove` that source"
            ));
        }

        let own_folders = &self.engine().ingest.own_folders;
        own_folders.add_mount(point);
        let on_end = {
            let daemon = self.clone();
            let point = point.to_owned();
            move || daemon.note_unmounted(&point)
        };
        if let Err(error) = mount::mount(tree, point, mode.read_only, self.runtime.clone(), on_end) {
            own_folders.remove_mount(point);
            return Err(error);
        }
        mounts.insert(point.to_owned(), mode);
        self.engine().config.retry_models(true);
        Ok(())
    }

    fn note_unmounted(&self, point: &Path) {
        let mut mounts = self.mounts.lock();
        // The folder may have been mounted on again since.
        if !is_mounted(point) {
            mounts.remove(point);
            self.engine().ingest.own_folders.remove_mount(point);
        }
        if self.ends_with_mounts && mounts.is_empty() {
            self.stop.notify_one();
        }
    }

    pub(super) fn mount_points(&self) -> Vec<PathBuf> {
        self.mounts.lock().keys().cloned().collect()
    }

    pub(super) fn mounts(&self) -> BTreeMap<PathBuf, MountMode> {
        let mut mounts = self.mounts.lock().clone();
        mounts.retain(|point, _| is_mounted(point));
        mounts
    }

    pub(super) fn unmount_all(&self) {
        for folder in self.mount_points() {
            if let Err(error) = point::unmount(&folder, true) {
                tracing::warn!("{error:#}");
            }
        }
    }
}

fn is_mounted(point: &Path) -> bool {
    platform::skc_mounts().iter().any(|mount| mount == point)
}
