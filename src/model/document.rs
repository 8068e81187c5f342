//! A document as it is recorded, and as it is understood.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Hash, Precision, TurnKey, When};

/// What the ledger keeps of a file: masked text, in one of a few canonical shapes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub kind: ContentKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContentKind {
    Markdown,
    Text,
    /// JSON Lines, with a [`super::Turn`] on each line.
    Conversation,
    /// A conversation from an agent's log. Agents delete their logs in time, so a followed one is an archive.
    Session,
    /// Markdown that was made from a PDF, a DOCX or a table.
    Document,
    /// Markdown that was made from a web page or a mail, and so was written by someone else.
    Foreign,
    /// A [`super::SharedDocument`] from another device.
    Shared,
    /// A shared document that is foreign on the device that sent it.
    SharedForeign,
}

impl ContentKind {
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Shared | Self::SharedForeign)
    }

    pub fn has_turns(self) -> bool {
        matches!(self, Self::Conversation | Self::Session)
    }
}

/// A parsed [`Content`].
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub metadata: Metadata,
    /// The targets of its wikilinks, in order of first use.
    pub links: Vec<String>,
    pub passages: Vec<Passage>,
    /// The length of its text under `sources/`.
    pub size: u64,
    pub warnings: Vec<String>,
}

/// What a document says about itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metadata {
    pub title: String,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    pub projects: Vec<String>,
    pub authors: Vec<String>,
    /// The nearest folders that it is in.
    pub folders: Vec<String>,
    /// Whether it is a template that is not filled in.
    pub is_template: bool,
    /// This is set if the file is only a link.
    pub link: Option<String>,
}

/// The unit of search: a section, or a part of a long one, or of a turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    pub lines: Lines,
    /// The title that the document states, if any, and the headings above the passage, outermost first.
    pub headings: Vec<String>,
    pub text: String,
    pub date: Date,
    pub precision: Precision,
    pub speaker: Option<String>,
    pub turn: Option<String>,
    #[serde(skip)]
    pub key: Option<TurnKey>,
    /// Whether it carries on the turn that the passage before it began.
    pub continues: bool,
}

impl Passage {
    pub fn when(&self) -> When {
        When { date: self.date, precision: self.precision }
    }

    /// Returns a hash of the speaker and the words, which stays the same wherever the passage moves to.
    pub fn identity(&self) -> Hash {
        Hash::of(format!("{}\n{}", self.speaker.as_deref().unwrap_or_default(), self.text))
    }
}

/// The first and last line in the text under `sources/`, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines(pub u32, pub u32);
