//! Tells editors that pages have changed, by having a child process [touch](super::touch) them.
//!
//! This has a thread of its own, which nothing waits for. A page is touched under its name, for the watchers of its
//! folder. Each version of it that the kernel holds is touched too, since a watch on a file stays with one inode.

use std::{
    io::{self, Read, Write},
    net::Shutdown,
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, Weak, atomic::Ordering, mpsc::Receiver},
    thread,
    time::Duration,
};

use fuser::{INodeNo, Notifier};
use lru::LruCache;

use super::{filesystem::Filesystem, inodes::Inodes, touch::VERSIONS_FOLDER, touch_view::VERSIONS};
use crate::platform;

/// Changes are gathered for this long before each child, which also limits how often one starts.
const GATHER_TIME: Duration = Duration::from_millis(200);
/// A child is given no more pages once it has this many touches to make.
const MOST_TOUCHES: usize = 256;
/// Further pages get no event. By default, inotify queues no more than this for a watcher either.
const MOST_WAITING: usize = 16_384;
/// A child that makes no progress for this long is killed.
const CHILD_TIMEOUT: Duration = Duration::from_secs(5);

/// Announces the pages that arrive on `changed`, until the mount ends. The kernel must have dropped their names.
pub(super) fn run(changed: &Receiver<Vec<Arc<str>>>, filesystem: &Weak<Filesystem>, point: &Path, kernel: &Notifier) {
    let mut waiting = Waiting::new();
    let mut is_failing = false;
    loop {
        if waiting.is_empty() {
            let Ok(paths) = changed.recv() else { return };
            waiting.add(paths);
        }
        thread::sleep(GATHER_TIME);
        waiting.add(changed.try_iter().flatten());

        let Some(filesystem) = filesystem.upgrade() else { return };
        let batch = waiting.take_batch(&filesystem.inodes.lock());
        let outcome = run_child(&filesystem, point, &batch.paths());
        if let Err(error) = &outcome
            && !is_failing
        {
            tracing::warn!("editors were not told of changed pages in {}: {error}", point.display());
        }
        is_failing = outcome.is_err();
        for version in batch.versions {
            // The name that the child used would keep the version in memory.
            kernel.inval_entry(VERSIONS, version.0.to_string().as_ref()).ok();
        }
    }
}

/// The pages that are yet to be announced, each once, and the oldest first.
struct Waiting(LruCache<Arc<str>, ()>);

impl Waiting {
    fn new() -> Self {
        Self(LruCache::unbounded())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, paths: impl IntoIterator<Item = Arc<str>>) {
        for path in paths {
            if self.0.len() < MOST_WAITING && !self.0.contains(&path) {
                self.0.put(path, ());
            }
        }
    }

    fn take_batch(&mut self, inodes: &Inodes) -> Batch {
        let mut batch = Batch::default();
        while batch.pages.len() + batch.versions.len() < MOST_TOUCHES
            && let Some((path, ())) = self.0.pop_lru()
        {
            batch.versions.extend(inodes.versions(&path));
            batch.pages.push(path);
        }
        batch
    }
}

/// What one child touches.
#[derive(Default)]
struct Batch {
    pages: Vec<Arc<str>>,
    versions: Vec<INodeNo>,
}

impl Batch {
    fn paths(&self) -> Vec<String> {
        let versions = self.versions.iter().map(|version| format!("{VERSIONS_FOLDER}/{}", version.0));
        versions.chain(self.pages.iter().map(|page| page.to_string())).collect()
    }
}

fn run_child(filesystem: &Filesystem, point: &Path, paths: &[String]) -> io::Result<()> {
    // Unlike a pipe, a socket has timeouts.
    let (socket, input) = UnixStream::pair()?;
    let mut child = Command::new(platform::own_program())
        .arg0("skc")
        .arg("touch")
        .arg(point)
        .stdin(OwnedFd::from(input))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    // The child enters the mount only once it has its input.
    filesystem.toucher.store(child.id(), Ordering::SeqCst);
    let outcome = send_and_wait(socket, paths);
    child.kill().ok();
    // Until the child has been waited for, its id can't go to another process.
    filesystem.toucher.store(0, Ordering::SeqCst);
    child.wait()?;
    outcome
}

/// Returns once the child's end of the socket has closed, as it does when the child exits.
fn send_and_wait(mut socket: UnixStream, paths: &[String]) -> io::Result<()> {
    socket.set_write_timeout(Some(CHILD_TIMEOUT))?;
    socket.set_read_timeout(Some(CHILD_TIMEOUT))?;
    socket.write_all(&serde_json::to_vec(paths)?)?;
    socket.shutdown(Shutdown::Write)?;
    socket.read_to_end(&mut Vec::new())?;
    Ok(())
}
