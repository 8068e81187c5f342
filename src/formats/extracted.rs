//! What reading a file gives, and why a file may be skipped.

use std::io;

use serde::{Deserialize, Serialize};

use super::chats::Bookmark;
use crate::model::{Content, Tombstone};

/// Why a file is not compiled.
#[derive(Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum SkipReason {
    #[error("the file is empty")]
    Empty,
    #[error("the file is binary, or UTF-16 with no byte-order mark")]
    Binary,
    #[error("skc does not read .{0} files")]
    Unsupported(String),
    #[error("the file is larger than the limit of {0} MiB")]
    TooLarge(u64),
    #[error("unzipped, it is larger than the limit of {0} MiB")]
    UnzipsTooLarge(u64),
    #[error("it nests deeper than the limit of {0} levels")]
    TooDeep(usize),
    #[error("the note is marked private")]
    Private,
    #[error("no line is a turn: a JSON object with `speaker` or `role`, and `text` or `content`")]
    NoTurns,
    #[error("the log has no turns, only the agent's own bookkeeping")]
    NothingSaid,
    #[error("it holds no text")]
    NoText,
    #[error("a zip is read only if it holds the conversations.json of an export: unzip it")]
    NoExport,
    #[error("its pages have no text, so it is probably scanned: run OCR on it")]
    Scanned,
    #[error("it is locked with a password")]
    Locked,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("its parser {0}")]
    Failed(String),
    /// The fault is the disk's or the system's, so what the file said before still stands.
    #[error("it can't be read: {0}")]
    Unreadable(String),
}

impl SkipReason {
    pub(crate) fn damaged(why: impl ToString) -> Self {
        Self::Damaged(why.to_string())
    }
}

impl From<io::Error> for SkipReason {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Extracted {
    pub content: Content,
    pub warnings: Vec<String>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
}

/// One document of a file.
pub(crate) struct FileDocument {
    /// Its name within the file. `None` for the file's own document.
    pub member: Option<String>,
    pub content: Content,
}

/// A file that is being read, a document at a time.
pub(crate) trait DocumentStream: Send {
    /// Waits a moment for [`Self::next`] to have something to give at once.
    fn is_ready(&mut self) -> bool {
        true
    }

    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason>;

    /// The doubts so far.
    fn warnings(&self) -> Vec<String>;

    /// The sentences of the private spans that were read since the last call.
    fn take_private(&mut self) -> Vec<Tombstone> {
        Vec::new()
    }

    /// Where a later reading may start, if the file has only grown.
    fn bookmark(&self) -> Option<Bookmark> {
        None
    }
}
