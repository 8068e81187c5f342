//! A document as it is recorded, and as it is understood.

use std::num::NonZeroU32;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Hash, speakers};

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
    /// JSON Lines of [`Turn`].
    Conversation,
    /// The same, from an agent's log. Agents delete their logs in time, so a followed one is an archive.
    Session,
    /// Markdown that was made from a PDF, a DOCX or a table.
    Document,
    /// Markdown that was made from a web page or a mail, and so is someone else's word.
    Foreign,
    /// A [`super::SharedDocument`] from another device, and one that is foreign there.
    Shared,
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

/// What is known of a conversation as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Heading {
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub session: Option<String>,
}

/// Tells whether turns of two documents are one turn: in two exports, in a resumed session, or from a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TurnKey {
    /// A hash of its speaker and its text.
    pub words: u32,
    time: u32,
    session: Option<NonZeroU32>,
}

impl TurnKey {
    pub fn of(turn: &Turn, session: Option<&str>) -> Self {
        let short = |text: &str| {
            u32::from_le_bytes(std::array::from_fn({
                let hash = Hash::of(text);
                move |at| hash.0[at]
            }))
        };
        // A hook and a log may word a call's outcome differently.
        let is_named_call = turn.speaker == speakers::TOOL && turn.id.len() > 12;
        let words = short(&turn.speaker) ^ short(if is_named_call { &turn.id } else { turn.text.trim() });
        Self {
            words,
            time: short(turn.time.as_deref().unwrap_or(&turn.id)),
            session: session.map(short).and_then(NonZeroU32::new),
        }
    }

    pub fn is_same(self, other: Self) -> bool {
        self.words == other.words
            && (self.time == other.time || (self.session.is_some() && self.session == other.session))
    }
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
    /// The speaker is the user under a name of their own, as in a commit made with their address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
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
    /// Set where the file is only a link.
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
    pub speaker: Option<String>,
    pub turn: Option<String>,
    #[serde(skip)]
    pub key: Option<TurnKey>,
    /// Whether it carries on the turn that the passage before it began.
    pub continues: bool,
}

/// The first and last line in the text under `sources/`, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines(pub u32, pub u32);
