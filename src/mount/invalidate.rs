//! Tells the kernel to drop what it has cached.
//!
//! The kernel takes locks for this that a request in flight may hold, so it is done on a thread of its own, with none
//! of ours held.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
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
    inodes::{Name, Object},
};
use crate::{engine::Observer, model::DocPath, store::possible_names, tree::Node};

pub(super) enum Notice {
    /// These documents or sources changed.
    Sources(Vec<DocPath>),
    /// These compiled pages are out of date.
    Pages(Vec<Arc<str>>),
    /// A query's folder, which the kernel would otherwise keep for ever.
    Evict(Name),
    /// A write was refused, but is in the page cache all the same.
    Refused(INodeNo),
    /// Answered when all before it is done.
    Settle(Sender<()>),
}

/// What has gone out of date under `sources/`.
#[derive(Default)]
struct Stale {
    names: BTreeSet<Name>,
    listings: BTreeSet<INodeNo>,
}

/// An error here means that the kernel had nothing cached, or that the mount is gone.
pub(super) fn run(notices: &Receiver<Notice>, filesystem: &Weak<Filesystem>, kernel: &Notifier) {
    for notice in notices {
        match notice {
            Notice::Sources(paths) => {
                let Some(filesystem) = filesystem.upgrade() else { return };
                let stale = Stale::find(&filesystem, &paths);
                stale.names.iter().for_each(|(parent, name)| drop(kernel.inval_entry(*parent, name)));
                stale.listings.iter().for_each(|&folder| drop(kernel.inval_inode(folder, 0, 0)));
                filesystem.unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            Notice::Pages(paths) => {
                let Some(filesystem) = filesystem.upgrade() else { return };
                for path in paths.iter().filter(|path| !path.ends_with('/')) {
                    let (mut folders, inodes) = (path.split('/').map(OsStr::new), filesystem.inodes.lock());
                    let name = folders.next_back().unwrap_or_default();
                    let parent = folders
                        .try_fold(INodeNo::ROOT, |parent, folder| inodes.child(parent, folder))
                        .filter(|&parent| inodes.child(parent, name).is_some());
                    drop(inodes);
                    parent.into_iter().for_each(|parent| drop(kernel.inval_entry(parent, name)));
                }
                filesystem.unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            Notice::Evict((parent, name)) => drop(kernel.inval_entry(parent, &name)),
            Notice::Refused(ino) => drop(kernel.inval_inode(ino, 0, 0)),
            Notice::Settle(done) => drop(done.send(())),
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

    fn settle(&self) {
        if self.unsettled.load(Ordering::SeqCst) > 0 {
            let (done, answer) = mpsc::channel();
            self.notify(Notice::Settle(done));
            answer.recv_timeout(Duration::from_secs(1)).ok();
        }
    }
}

impl Stale {
    /// Checks what the kernel holds on the way to each of `paths` against the tree as it is now.
    fn find(filesystem: &Filesystem, paths: &[DocPath]) -> Self {
        let mut stale = Self::default();
        for path in paths {
            let inodes = filesystem.inodes.lock();
            let mut folder = inodes.child(INodeNo::ROOT, "sources".as_ref());
            for own_name in path.as_str().split('/') {
                let Some(parent) = folder.take() else { break };
                stale.listings.insert(parent);
                for name in possible_names(own_name).into_iter().map(std::ffi::OsString::from) {
                    let (Some(ino), Ok(Object::Folder(above))) = (inodes.child(parent, &name), inodes.object(parent))
                    else {
                        continue;
                    };
                    match (filesystem.tree.lookup(above, &name), inodes.object(ino)) {
                        (Ok(Node::Folder(now)), Ok(Object::Folder(then))) if now == *then => folder = Some(ino),
                        (Ok(Node::Page(now)), Ok(Object::Page(then))) if now.modified == then.modified => {}
                        (_, then) => {
                            // A shell may be standing in a folder that has gone, so what is below it is still looked after.
                            if matches!(then, Ok(Object::Folder(_))) {
                                stale.listings.insert(ino);
                                folder = Some(ino);
                            }
                            stale.names.insert((parent, name));
                        }
                    }
                }
            }
        }
        stale
    }
}
