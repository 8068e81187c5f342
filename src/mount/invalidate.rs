//! Tells the kernel to drop what it has cached.
//!
//! For this the kernel takes locks that a request in flight may hold. So it is done on a thread of its own, while none
//! of skc's locks is held.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    sync::{
        Arc, Weak,
        atomic::Ordering,
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

use fuser::{INodeNo, Notifier};

use super::{
    filesystem::Filesystem,
    inodes::{Inodes, Name, Object},
    notice::Notice,
};
use crate::{
    engine::Observer,
    model::DocPath,
    store::possible_names,
    tree::{Node, Tree},
};

/// The engine waits no longer than this for the kernel to hear of its changes.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Handles notices until the filesystem is dropped. The pages that the kernel held go on to `announcer`.
pub(super) fn run(
    notices: &Receiver<Notice>,
    filesystem: &Weak<Filesystem>,
    kernel: &Notifier,
    announcer: &Sender<Vec<Arc<str>>>,
) {
    let announce = |pages: Vec<Arc<str>>| {
        if !pages.is_empty() {
            // A read-only mount has no receiver.
            announcer.send(pages).ok();
        }
    };
    for notice in notices {
        match notice {
            Notice::Sources(paths) => {
                let Some(filesystem) = filesystem.upgrade() else { return };
                announce(invalidate_sources(&filesystem, &paths, kernel));
                filesystem.unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            Notice::Pages(paths) => {
                let Some(filesystem) = filesystem.upgrade() else { return };
                announce(invalidate_pages(&filesystem, &paths, kernel));
                filesystem.unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            Notice::Dropped(paths) => {
                let Some(filesystem) = filesystem.upgrade() else { return };
                invalidate_pages(&filesystem, &paths, kernel);
                filesystem.unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            Notice::Missed(path) => announce(vec![path]),
            Notice::Evict(Name { parent, name }) => invalidate_name(kernel, parent, &name),
            Notice::Refused(ino) => invalidate_contents(kernel, ino),
            Notice::Settle(done) => {
                done.send(()).ok();
            }
        }
    }
}

impl Observer for Filesystem {
    fn sources_changed(&self, paths: &[DocPath]) {
        self.unsettled.fetch_add(1, Ordering::SeqCst);
        self.notify(Notice::Sources(paths.to_vec()));
    }

    fn pages_changed(&self, paths: &[Arc<str>]) {
        self.unsettled.fetch_add(1, Ordering::SeqCst);
        self.notify(Notice::Pages(paths.to_vec()));
    }

    fn pages_dropped(&self, paths: &[Arc<str>]) {
        self.unsettled.fetch_add(1, Ordering::SeqCst);
        self.notify(Notice::Dropped(paths.to_vec()));
    }

    fn settle(&self) {
        if self.unsettled.load(Ordering::SeqCst) > 0 {
            let (done, answer) = mpsc::channel();
            self.notify(Notice::Settle(done));
            answer.recv_timeout(SETTLE_TIMEOUT).ok();
        }
    }
}

/// An error is ignored, since it means that the kernel had nothing cached, or that the mount is gone.
fn invalidate_name(kernel: &Notifier, parent: INodeNo, name: &OsStr) {
    kernel.inval_entry(parent, name).ok();
}

/// Drops all of a file's bytes, or a folder's listing. An error is ignored, as in [`invalidate_name`].
fn invalidate_contents(kernel: &Notifier, ino: INodeNo) {
    kernel.inval_inode(ino, 0, 0).ok();
}

/// Returns the pages of which the kernel held a version.
fn invalidate_pages(filesystem: &Filesystem, paths: &[Arc<str>], kernel: &Notifier) -> Vec<Arc<str>> {
    let mut held = Vec::new();
    for path in paths.iter().filter(|path| !path.ends_with('/')) {
        let inodes = filesystem.inodes.lock();
        let cached = cached_name(&inodes, path);
        if !inodes.versions(path).is_empty() {
            held.push(path.clone());
        }
        // The lock is released before the kernel is called.
        drop(inodes);
        if let Some((parent, name)) = cached {
            invalidate_name(kernel, parent, name);
        }
    }
    held
}

/// Returns the folder and the last name of `path`, if the kernel has an inode for it.
fn cached_name<'a>(inodes: &Inodes, path: &'a str) -> Option<(INodeNo, &'a OsStr)> {
    let mut names = path.split('/').map(OsStr::new);
    let name = names.next_back().unwrap_or_default();
    let mut parent = INodeNo::ROOT;
    for folder in names {
        parent = inodes.child(parent, folder)?;
    }
    inodes.child(parent, name)?;
    Some((parent, name))
}

/// Returns the pages of which the kernel held an old version.
fn invalidate_sources(filesystem: &Filesystem, paths: &[DocPath], kernel: &Notifier) -> Vec<Arc<str>> {
    let mut stale = Stale::default();
    for path in paths {
        stale.check_path(&filesystem.tree, &filesystem.inodes.lock(), path);
    }
    for Name { parent, name } in &stale.names {
        invalidate_name(kernel, *parent, name);
    }
    for &folder in &stale.listings {
        invalidate_contents(kernel, folder);
    }
    stale.pages
}

/// What has gone out of date under `sources/`.
#[derive(Default)]
struct Stale {
    names: BTreeSet<Name>,
    listings: BTreeSet<INodeNo>,
    pages: Vec<Arc<str>>,
}

impl Stale {
    /// Checks what the kernel holds on the way to `path` against the tree as it is now.
    fn check_path(&mut self, tree: &Tree, inodes: &Inodes, path: &DocPath) {
        let mut next_folder = inodes.child(INodeNo::ROOT, "sources".as_ref());
        for component in path.as_str().split('/') {
            let Some(parent) = next_folder.take() else { break };
            self.listings.insert(parent);
            for name in possible_names(component) {
                if let Some(folder) = self.check_name(tree, inodes, parent, OsString::from(name)) {
                    next_folder = Some(folder);
                }
            }
        }
    }

    /// Notes a name that the kernel holds if it is out of date. Returns its inode if the kernel holds it as a folder.
    fn check_name(&mut self, tree: &Tree, inodes: &Inodes, parent: INodeNo, name: OsString) -> Option<INodeNo> {
        let ino = inodes.child(parent, &name)?;
        let Ok(Object::Folder(parent_folder)) = inodes.object(parent) else { return None };
        let cached = inodes.object(ino);
        let is_current = match (tree.lookup(parent_folder, &name), &cached) {
            (Ok(Node::Folder(current)), Ok(Object::Folder(cached))) => current == *cached,
            (Ok(Node::Page(current)), Ok(Object::Page(cached))) => current.modified == cached.modified,
            _ => false,
        };
        let is_folder = matches!(cached, Ok(Object::Folder(_)));
        if !is_current {
            self.names.insert(Name { parent, name });
            self.pages.extend(inodes.page_path(ino));
            if is_folder {
                self.listings.insert(ino);
            }
        }
        // A shell may be standing in a folder that has gone, so what is below such a folder is checked too.
        is_folder.then_some(ino)
    }
}
