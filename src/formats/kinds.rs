//! Which format a file is, what reading one gives, and why it may be refused.

use std::io;

use serde::{Deserialize, Serialize};

use super::{
    chats::{Bookmark, Dialect},
    documents,
};
use crate::model::{Content, ContentKind, DocPath, Tombstone};

/// A file that is read whole is refused unread past this size.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// And one that is streamed past this one.
pub const MAX_STREAM_BYTES: u64 = 16 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text(ContentKind),
    Table,
    Log(Dialect),
    /// An export of conversations, or else text.
    Json,
    Zip,
    Mailbox,
    Risky(Risky),
}

/// A format whose parser could hang or run out of stack on a bad file, and so runs in a process of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Risky {
    Pdf,
    Docx,
    Html,
    Mail,
}

impl Risky {
    pub fn extract(self, bytes: &[u8]) -> Result<Extracted, Refusal> {
        match self {
            Self::Pdf => documents::pdf::extract(bytes),
            Self::Docx => documents::docx::extract(bytes),
            Self::Html => documents::html::extract(bytes),
            Self::Mail => documents::mail::extract(bytes),
        }
    }
}

/// Why a file is not compiled.
#[derive(Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Refusal {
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

impl Refusal {
    pub fn damaged(why: impl ToString) -> Self {
        Self::Damaged(why.to_string())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub content: Content,
    pub warnings: Vec<String>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
}

/// One document of a file.
pub struct Piece {
    /// Its name within the file. `None` for the file's own document.
    pub member: Option<String>,
    pub content: Content,
}

/// A file that is being read, a document at a time.
pub trait Pieces: Send {
    /// Waits a moment for [`Self::next`] to have something to give at once.
    fn is_ready(&mut self) -> bool {
        true
    }

    fn next(&mut self) -> Result<Option<Piece>, Refusal>;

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

/// The format of a file of this name and size, before it is read.
pub fn recognise(path: &DocPath, size: u64) -> Result<Format, Refusal> {
    let (name, extension) = (path.name().trim_start_matches('.').to_ascii_lowercase(), path.extension());
    let format = match extension.as_str() {
        _ if ["bash_history", "zsh_history", "zhistory", "histfile", "fish_history"].contains(&name.as_str()) => {
            Format::Log(Dialect::Shell)
        }
        "md" | "markdown" | "mdown" | "mkd" | "mdx" => Format::Text(ContentKind::Markdown),
        "jsonl" | "ndjson" => Format::Log(Dialect::Json),
        "csv" | "tsv" => Format::Table,
        "json" => Format::Json,
        "zip" => Format::Zip,
        "mbox" => Format::Mailbox,
        "pdf" => Format::Risky(Risky::Pdf),
        "docx" => Format::Risky(Risky::Docx),
        "html" | "htm" | "xhtml" => Format::Risky(Risky::Html),
        "eml" => Format::Risky(Risky::Mail),
        // Some of these are text, but as plain text they are mostly markup or base64, which can hide a credential.
        "doc" | "odt" | "rtf" | "xlsx" | "pptx" | "epub" | "ipynb" | "svg" | "excalidraw" | "png" | "jpg" | "jpeg"
        | "gif" | "webp" | "heic" | "mp3" | "m4a" | "wav" | "mp4" | "mov" | "mkv" | "gz" | "xz" | "tar" => {
            return Err(Refusal::Unsupported(extension));
        }
        _ => Format::Text(ContentKind::Text),
    };
    let limit = if matches!(format, Format::Text(_) | Format::Table | Format::Risky(_)) {
        MAX_FILE_BYTES
    } else {
        MAX_STREAM_BYTES
    };
    match size {
        0 => Err(Refusal::Empty),
        _ if size > limit => Err(Refusal::TooLarge(limit >> 20)),
        _ => Ok(format),
    }
}
