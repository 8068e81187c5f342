//! Starts a mount.

use std::{path::Path, sync::Arc, thread};

use anyhow::Result;
use fuser::{Config, MountOption, Session};

use super::{adapter::Adapter, filesystem::Filesystem, invalidate, point};
use crate::{engine::Observer, error::Error, tree::Tree};

const THREADS: usize = 4;

/// Mounts `tree` at `point`, and calls `on_end` once it has been unmounted, by whatever means.
///
/// Lookups that run a query may wait, so they are handed to `waiters` and keep no FUSE thread.
pub(crate) fn mount(
    tree: Arc<Tree>,
    point: &Path,
    read_only: bool,
    waiters: tokio::runtime::Handle,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    let mut config = Config::default();
    config.n_threads = Some(THREADS);
    config.mount_options = vec![
        MountOption::FSName("skc".into()),
        MountOption::Subtype("skc".into()),
        MountOption::DefaultPermissions,
        MountOption::NoAtime,
        if read_only { MountOption::RO } else { MountOption::RW },
    ];
    let (filesystem, notices) = Filesystem::new(tree.clone());
    let observer: Arc<dyn Observer> = filesystem.clone();
    tree.engine().observers.add(Arc::downgrade(&observer));

    let point = point.to_owned();
    let session = Session::new(
        Adapter { filesystem: filesystem.clone(), listings: Arc::default(), waiters, skips_open: false },
        &point,
        &config,
    )
    .map_err(|error| {
        let advice = Error::failed(format!("{} can't be mounted: {error}", point.display()), point::WITHOUT_FUSE);
        point::check_fuse().err().unwrap_or(advice)
    })?;
    let (notifier, watched) = (session.notifier(), Arc::downgrade(&filesystem));
    thread::Builder::new().name("invalidate".into()).spawn(move || invalidate::run(&notices, &watched, &notifier))?;
    thread::Builder::new().name("mount".into()).spawn(move || {
        if let Err(error) = session.run() {
            tracing::error!("{}: {error}", point.display());
        }
        on_end();
    })?;
    Ok(())
}
