//! Masks turns, and collects them until they make a part.

use std::mem;

use crate::{
    formats::text,
    model::{Content, ContentKind, Heading, Tombstone, Turn},
    privacy,
};

/// A part ends at the first good place after this much text.
pub(crate) const PART_BYTES: usize = 256 << 10;
/// A label, such as a speaker, a title or an id, is cut to this length.
const MAX_LABEL_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Transcript {
    pub heading: Heading,
    /// The masked turns of the current part, as one JSON object a line.
    pub turns: String,
    pub warnings: Vec<String>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
}

impl Transcript {
    /// Masks the turn and adds it. A turn that has no text left after masking is left out.
    pub(super) fn push(&mut self, turn: Turn) {
        let masked = text::mask(&text::clean(&turn.text), &mut self.warnings);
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

    /// Ends the current part and returns it. Returns `None` if no turn came since the last part.
    pub(super) fn take_part(&mut self, kind: ContentKind) -> Option<Content> {
        let turns = mem::take(&mut self.turns);
        if turns.is_empty() {
            return None;
        }
        if self.heading == Heading::default() {
            return Some(Content { kind, text: turns });
        }
        let heading = serde_json::to_string(&self.heading).expect("a heading is only strings");
        Some(Content { kind, text: format!("{heading}\n{turns}") })
    }

    /// Masks and shortens a label that is made of words. Returns `None` if nothing is left of it.
    pub(super) fn label(&mut self, label: &str) -> Option<String> {
        shorten(&text::mask(&text::clean(label), &mut self.warnings).text)
    }
}

/// Masks and shortens an id. An id is not masked merely for looking random, since it is needed to tell turns apart.
pub(super) fn id_label(id: &str) -> Option<String> {
    shorten(&privacy::mask_id(&text::clean(id)))
}

fn shorten(label: &str) -> Option<String> {
    let label = label[..label.floor_char_boundary(MAX_LABEL_BYTES)].trim();
    if label.is_empty() { None } else { Some(label.to_owned()) }
}
