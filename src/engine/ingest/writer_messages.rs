//! What the writer can be asked to do, and what it tells those who follow it.

use std::collections::BTreeSet;

use anyhow::Result;
use crossbeam_channel::Sender;

use crate::{
    engine::snapshot::{EmbedderState, Snapshot},
    inference::Vector,
    model::{DocPath, EventId, Hash},
    store::{Change, Cleanup},
};

pub(super) type Reply = Sender<Result<()>>;

pub(super) enum Command {
    /// There are changed paths to look at, or a reader is waiting for them.
    Wake,
    Record(Vec<Change>, Reply),
    Purge(Purge, Reply),
    Rebuild(Reply),
    CheckSources(Reply),
    SetEmbedder(EmbedderState, Reply),
    AddVectors(Vec<Embedded>),
}

/// Changes to record, together with removing from the store all that is purged once they hold.
pub(crate) struct Purge {
    pub changes: Vec<Change>,
    pub cleanup: Cleanup,
    /// The files and folders of which the trash is to keep no version.
    pub trashed: BTreeSet<DocPath>,
}

/// The vector of one passage.
pub(crate) struct Embedded {
    pub model: Hash,
    pub event: EventId,
    pub ordinal: usize,
    pub vector: Vector,
}

/// Background work that derives data from what the writer publishes. It is called on the writer's thread.
pub(crate) trait Follower: Send + Sync {
    /// `unembedded` are the versions that may lack vectors, oldest first. This must not block.
    fn published(&self, snapshot: &Snapshot, unembedded: &[EventId]);

    /// It is called about once a second. `is_quiet` says that nothing has been written since the last time.
    fn tick(&self, _is_quiet: bool) {}

    /// The user has asked for derived data to be made again. This must not block.
    fn rebuild(&self) {}

    /// Something was purged. This returns once all that the follower has saved is gone from the disk.
    fn erase_saved(&self) -> Result<()>;
}
