//! Starts a mount.

use std::{
    io,
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

use anyhow::Result;
use fuser::{Config, MountOption, Session};
use tokio::runtime::Handle;

use super::{adapter::Adapter, announce, filesystem::Filesystem, invalidate, point};
use crate::{
    engine::Observer,
    error::Error,
    tree::{Tree, Writable},
};

const THREADS: usize = 4;

/// Mounts `tree` at `point`, and calls `on_end` once it has been unmounted, by whatever means.
///
/// Lookups that run a query may wait, so they are handed to `runtime` and keep no FUSE thread.
pub(crate) fn mount(
    tree: Arc<Tree>,
    point: &Path,
    read_only: bool,
    runtime: Handle,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    Writable::DotNames.made(tree.engine())?;
    let (filesystem, notices) = Filesystem::new(tree.clone());
    let observer: Arc<dyn Observer> = filesystem.clone();
    tree.engine().observers.add(Arc::downgrade(&observer));

    let point = point.to_owned();
    let adapter = Adapter::new(filesystem.clone(), runtime);
    let session = Session::new(adapter, &point, &config(read_only)).map_err(|error| explain_failure(&point, &error))?;

    let (announcer, changed) = mpsc::channel();
    // On a read-only mount the kernel refuses a touch, and sends no event.
    if !read_only {
        let notifier = session.notifier();
        let weak_filesystem = Arc::downgrade(&filesystem);
        let point = point.clone();
        thread::Builder::new()
            .name("announce".into())
            .spawn(move || announce::run(&changed, &weak_filesystem, &point, &notifier))?;
    }
    let notifier = session.notifier();
    let weak_filesystem = Arc::downgrade(&filesystem);
    thread::Builder::new()
        .name("invalidate".into())
        .spawn(move || invalidate::run(&notices, &weak_filesystem, &notifier, &announcer))?;
    thread::Builder::new().name("mount".into()).spawn(move || {
        if let Err(error) = session.run() {
            tracing::error!("{}: {error}", point.display());
        }
        on_end();
    })?;
    Ok(())
}

fn config(read_only: bool) -> Config {
    let mut config = Config::default();
    config.n_threads = Some(THREADS);
    config.mount_options = vec![
        MountOption::FSName("skc".into()),
        MountOption::Subtype("skc".into()),
        MountOption::DefaultPermissions,
        MountOption::NoAtime,
        if read_only { MountOption::RO } else { MountOption::RW },
    ];
    config
}

/// If FUSE is not available at all, that says more than the error of the mount does.
fn explain_failure(point: &Path, error: &io::Error) -> Error {
    match point::check_fuse() {
        Err(unavailable) => unavailable,
        Ok(()) => Error::failed(format!("{} can't be mounted: {error}", point.display()), point::WITHOUT_FUSE),
    }
}
