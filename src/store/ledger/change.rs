//! What can be recorded.

use std::sync::Arc;

use jiff::civil::Date;
use serde::Serialize;

use super::PreparedText;
use crate::model::{Asked, Authorship, Decision, DocPath, EventId, Source, SourceName, Stamp, Version};

/// Something that became true of a source or a file.
pub enum Change {
    Follow(Source),
    Unfollow(SourceName),
    /// A file was read, and has text.
    Put {
        path: DocPath,
        text: PreparedText,
        provenance: Provenance,
        note: FileNote,
    },
    /// How far a file of several documents has been read.
    Note(DocPath, FileNote),
    /// A file no longer holds this document.
    Retire(DocPath),
    Skip {
        path: DocPath,
        stamp: Option<Stamp>,
        cause: Cause,
        reason: String,
    },
    /// A file could not be read. What it said before still stands.
    Unreadable {
        path: DocPath,
        reason: String,
    },
    Delete(DocPath, Cause),
    Decide(Vec<Decision>),
    /// Takes a decision back, as if it had never been made.
    Retract(EventId),
    /// Memory goes back, and the file stays. It counts again when it next says something new.
    Revert(DocPath, Restored),
    Meet(Peer),
    Merge(Merge),
    /// An LLM has read a passage of this version. If that has gone meanwhile, so has the passage, perhaps for good.
    Assert(DocPath, EventId, Arc<Asked>),
}

/// When a text was written, and by whom, as far as its file tells.
#[derive(Clone, Copy, Default)]
pub struct Provenance {
    pub modified: Date,
    pub authorship: Authorship,
    /// git may write the file again with a text that it had before. That text then keeps its date.
    pub is_in_repository: bool,
}

#[derive(Clone, Default)]
pub struct FileNote {
    pub stamp: Option<Stamp>,
    pub warning: Option<String>,
    pub place: Option<Box<str>>,
}

/// Why a document left memory, which decides what its history may show.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Gone,
    Ignored,
    Private,
    /// It is empty now, or can't be compiled.
    Skipped,
    Unfollowed,
    Reverted,
}

/// What a revert brings back.
pub enum Restored {
    Text(Version),
    Absence,
}

/// What has been taken in of another device.
#[derive(Clone, Debug)]
pub struct Peer {
    pub id: String,
    /// Its folder under `sources/`.
    pub folder: DocPath,
    /// JSON that only sync reads.
    pub seen: String,
}

/// What merging the devices' decisions came to.
pub struct Merge {
    /// Each with the device that made it.
    pub made: Vec<(String, Decision)>,
    pub retracted: Vec<EventId>,
    pub replica: Vec<u8>,
}
