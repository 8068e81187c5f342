//! What reading a file gives, and why a file may be skipped.

use std::io;

use serde::{Deserialize, Serialize};

use crate::model::{Content, Heading, Tombstone};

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
    #[error("a zip is read only if it is an export of ChatGPT, Claude.ai, Notion, Slack or WhatsApp: unzip it")]
    NoExport,
    #[error("its pages have no text, so it is probably scanned: install tesseract-ocr and poppler-utils to read it")]
    Scanned,
    #[error("it is an image: install tesseract-ocr to read the text in it")]
    NeedsOcr,
    #[error("it is damaged, or is no PNG, JPEG, TIFF, WebP, GIF or BMP image")]
    NoImage,
    #[error("it has more scanned pages than the limit of {0}")]
    TooManyPages(usize),
    #[error("its converter {0}")]
    Converter(String),
    #[error("it is locked with a password")]
    Locked,
    #[error("it is locked with DRM, which only its seller's reader can open")]
    Drm,
    #[error("a sheet of it is larger than the limit of {0}")]
    TableTooLarge(String),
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

/// The masked content of a file that holds one document.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Extracted {
    pub content: Content,
    pub warnings: Vec<String>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
}

/// One document of a file.
pub(crate) struct FileDocument {
    /// The document's name within the file. It is `None` for the document that stands for the file itself.
    pub member: Option<String>,
    pub content: Content,
}

/// A file that is being read, a document at a time.
pub(crate) trait DocumentStream: Send {
    /// Waits a moment, and returns whether [`Self::next`] can now answer without waiting.
    fn is_ready(&mut self) -> bool {
        true
    }

    /// Returns at once whether a child process is still working on the next document.
    fn awaits_child(&mut self) -> bool {
        false
    }

    /// Returns the next document, or `None` at the end of the file.
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason>;

    /// Returns the warnings about what has been read so far.
    fn warnings(&self) -> Vec<String>;

    /// Returns the sentences of the private spans that were read since the last call.
    fn take_private(&mut self) -> Vec<Tombstone> {
        Vec::new()
    }

    /// Returns the place where a later reading may start, if the file has only grown.
    fn bookmark(&self) -> Option<Bookmark> {
        None
    }
}

/// A place in a log, with all the state that is needed to read on from there. One is saved at the start of a part.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// How many bytes of the file come before this place.
    pub offset: u64,
    /// How many lines have been read.
    pub(super) line: usize,
    /// How many parts have been finished.
    pub(super) part: u32,
    pub(super) heading: Heading,
    /// Whether the log is a coding agent's session, and not a plain conversation.
    pub(super) is_agents: bool,
    /// Whether another agent started the session, so that no person typed its prompts.
    #[serde(default)]
    pub(super) is_delegated: bool,
    /// The last time that the log stated.
    pub(super) time: Option<String>,
    /// The lines that were not turns.
    pub(super) faults: LineCount,
    /// The records of an agent's log that hold text in a shape that is not known.
    #[serde(default)]
    pub(super) unknown: LineCount,
    pub(super) warnings: Vec<String>,
}

/// How many lines of some kind a log has, and the number of the first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct LineCount(pub usize, pub usize);

impl LineCount {
    pub(super) fn add(&mut self, line: usize) {
        if self.0 == 0 {
            self.1 = line;
        }
        self.0 += 1;
    }
}

impl Bookmark {
    /// The start of a log that was decoded with these warnings.
    pub(crate) fn with_warnings(warnings: Vec<String>) -> Self {
        Self { warnings, ..Self::default() }
    }
}
