//! The changes that the ledger can be asked to record.

use std::sync::Arc;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{PreparedText, Survey};
use crate::model::{Authorship, DocPath, EventId, LlmReading, Source, SourceName, Stamp, UserDecision, Version};

/// Something that became true of a source or a file.
pub(crate) enum Change {
    Follow(Source),
    Unfollow(SourceName),
    /// A file was read, and has text.
    Put {
        path: DocPath,
        text: PreparedText,
        provenance: Provenance,
        note: FileNote,
    },
    /// A file of several documents has been read this far.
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
    /// Says which documents the decisions after it bear on. Without it, a new forget has every text read again.
    Surveyed(Survey),
    Decide(Vec<UserDecision>),
    /// Takes a decision back, as if it had never been made.
    Retract(EventId),
    /// Memory goes back to an earlier state, and the file stays. The file counts again when it next says something new.
    Revert(DocPath, Restored),
    RecordPeer(Peer),
    Merge(Merge),
    /// An LLM has read a passage of the version with this event. If that version has gone meanwhile, nothing is
    /// recorded, because the passage may have gone for good.
    Assert(DocPath, EventId, Arc<LlmReading>),
}

/// When a text was written, and by whom, as far as its file tells.
#[derive(Clone, Copy, Default)]
pub(crate) struct Provenance {
    pub modified: Date,
    pub authorship: Authorship,
    /// git may write the file again with a text that it had before. That text then keeps its date.
    pub is_in_repository: bool,
}

/// What is recorded about the reading of a file, beside its text.
#[derive(Clone, Default)]
pub(crate) struct FileNote {
    pub stamp: Option<Stamp>,
    pub warning: Option<String>,
    pub resume_point: Option<Box<str>>,
}

/// Why a document left memory, which decides what its history may show.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cause {
    Gone,
    Ignored,
    Private,
    /// It is empty now, or can't be compiled.
    Skipped,
    Unfollowed,
    Reverted,
}

impl Cause {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Gone => "gone",
            Self::Ignored => "ignored",
            Self::Private => "private",
            Self::Skipped => "skipped",
            Self::Unfollowed => "unfollowed",
            Self::Reverted => "reverted",
        }
    }
}

/// What a revert brings back.
pub(crate) enum Restored {
    Text(Version),
    Absence,
}

/// Another device, and how much of its data this one has taken in.
#[derive(Clone, Debug)]
pub(crate) struct Peer {
    pub id: String,
    /// Its folder under `sources/`.
    pub folder: DocPath,
    /// How much has been taken in, as JSON that only sync reads.
    pub seen: String,
}

/// The result of merging the decisions of all devices.
pub(crate) struct Merge {
    /// The decisions that are new here, each with the device that made it.
    pub made: Vec<(String, UserDecision)>,
    pub retracted: Vec<EventId>,
    /// The merged decisions, as an Automerge document.
    pub replica: Vec<u8>,
}
