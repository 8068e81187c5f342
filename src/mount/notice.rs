//! The messages that the filesystem sends to the thread which invalidates the kernel's caches.

use std::sync::{Arc, mpsc::Sender};

use fuser::INodeNo;

use super::inodes::Name;
use crate::model::DocPath;

pub(super) enum Notice {
    /// These documents or sources changed.
    Sources(Vec<DocPath>),
    /// These compiled pages are out of date.
    Pages(Vec<Arc<str>>),
    /// These compiled pages are no longer kept, though they may not have changed.
    Dropped(Vec<Arc<str>>),
    /// This page went out of date while it was being looked up. The kernel does not keep its name.
    Missed(Arc<str>),
    /// The kernel should drop this folder of a query, which it would otherwise keep for ever.
    Evict(Name),
    /// A write to this inode was refused, but is in the page cache all the same.
    Refused(INodeNo),
    /// The sender gets an answer once every earlier notice has been handled.
    Settle(Sender<()>),
}
