//! Conversations as their tools save them, turned into the turns that the ledger keeps.
//!
//! They are streamed, and cut into *parts* that are each a document. So a log of any size takes little memory, and one
//! more turn costs its last part.

pub(crate) mod agents;
mod claude_code;
mod codex;
mod exports;
pub(crate) mod hook;
mod log;
mod shell;

pub(crate) use exports::Export;
pub(crate) use log::{Bookmark, Dialect, Log, ProjectOf, Workplace};

use super::text::{self, mask};
use crate::{
    model::{Content, ContentKind, Heading, Tombstone, Turn},
    privacy,
};

/// A part ends at the first good place after this much text.
pub(crate) const PART_BYTES: usize = 256 << 10;
const LONGEST_LABEL: usize = 200;

/// Masked turns, on their way to being a part.
#[derive(Default)]
struct Transcript {
    heading: Heading,
    turns: String,
    warnings: Vec<String>,
    /// The sentences that were in private spans.
    private: Vec<Tombstone>,
}

fn shortened(label: &str) -> Option<String> {
    Some(label[..label.floor_char_boundary(LONGEST_LABEL)].trim().to_owned()).filter(|label| !label.is_empty())
}

/// An id looks random, and must stay as it is to tell turns apart.
fn id_label(id: &str) -> Option<String> {
    shortened(&privacy::mask_id(&text::clean(id)))
}

impl Transcript {
    fn label(&mut self, text: &str) -> Option<String> {
        shortened(&mask(&text::clean(text), &mut self.warnings).text)
    }

    /// Masks the turn, and leaves it out if it then says nothing.
    fn push(&mut self, turn: Turn) {
        let masked = mask(&text::clean(&turn.text), &mut self.warnings);
        self.private.extend(masked.private);
        if masked.text.trim().is_empty() {
            return;
        }
        let turn = Turn {
            id: id_label(&turn.id).unwrap_or_default(),
            speaker: self.label(&turn.speaker).unwrap_or_default(),
            time: turn.time.and_then(|time| id_label(&time)),
            text: masked.text,
            is_own: turn.is_own,
        };
        self.turns += &serde_json::to_string(&turn).expect("a turn is only strings");
        self.turns.push('\n');
    }

    /// `None` if no turn came since the last part.
    fn take(&mut self, kind: ContentKind) -> Option<Content> {
        let turns = Some(std::mem::take(&mut self.turns)).filter(|turns| !turns.is_empty())?;
        let heading = serde_json::to_string(&self.heading).expect("a heading is only strings");
        Some(Content {
            kind,
            text: if self.heading == Heading::default() { turns } else { format!("{heading}\n{turns}") },
        })
    }
}

/// Chat APIs give a message either as a string or as a list of parts.
fn text_of(value: &serde_json::Value) -> Option<String> {
    use serde_json::Value;
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(parts) => Some(parts.iter().filter_map(text_of).collect::<Vec<_>>().join("\n")),
        Value::Object(part) => part.get("text").and_then(text_of),
        Value::Null | Value::Bool(_) => None,
    }
}
