//! A document as it is recorded, and as it is understood.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// What the ledger keeps of a file: masked text, in one of a few canonical shapes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub kind: ContentKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContentKind {
    Markdown,
    Text,
    /// JSON Lines of [`Turn`].
    Conversation,
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The turn's own id, or its line number where it has none.
    pub id: String,
    pub speaker: String,
    /// As the source spelled it, so that the speaker's own offset decides the date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    pub text: String,
}

/// A parsed [`Content`].
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub metadata: Metadata,
    /// The date that it or its path states.
    pub date: Option<Date>,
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
}

/// The unit of search: a section, or a part of a long one, or of a turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    pub lines: Lines,
    /// The title that the document states, if any, and the headings above the passage, outermost first.
    pub headings: Vec<String>,
    pub text: String,
    pub date: Date,
    pub speaker: Option<String>,
    pub turn: Option<String>,
    /// Whether it carries on the turn that the passage before it began.
    pub continues: bool,
}

/// The first and last line in the text under `sources/`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines(pub u32, pub u32);
