//! The turns of a conversation, and how one turn is recognised in two documents.

use std::{num::NonZeroU32, ops::Not};

use serde::{Deserialize, Serialize};

use super::{Hash, speakers};

/// A tool call's id that is longer than this is taken to identify the call. A shorter one may be a line number.
const LONGEST_LOCAL_ID: usize = 12;

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The turn's own id, or its line number where it has none.
    pub id: String,
    pub speaker: String,
    /// The time is kept as the source spelled it, so that the speaker's own offset decides the date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    pub text: String,
    /// Whether the speaker is the user under a name of their own, as in a commit made with their address.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_own: bool,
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
    /// A hash of its time, or of its id if it has no time.
    time: u32,
    session: Option<NonZeroU32>,
}

impl TurnKey {
    pub fn of(turn: &Turn, session: Option<&str>) -> Self {
        // A hook and a log may word the outcome of a tool call differently, so a call is known by its id.
        let is_identified_call = turn.speaker == speakers::TOOL && turn.id.len() > LONGEST_LOCAL_ID;
        let content = if is_identified_call { &turn.id } else { turn.text.trim() };
        Self {
            words: short_hash(&turn.speaker) ^ short_hash(content),
            time: short_hash(turn.time.as_deref().unwrap_or(&turn.id)),
            session: session.map(short_hash).and_then(NonZeroU32::new),
        }
    }

    /// Two turns are one if they have the same words, and either the same time or the same session.
    pub fn is_same(self, other: Self) -> bool {
        let is_same_session = self.session.is_some() && self.session == other.session;
        self.words == other.words && (self.time == other.time || is_same_session)
    }
}

fn short_hash(text: &str) -> u32 {
    Hash::of(text).as_u32()
}
