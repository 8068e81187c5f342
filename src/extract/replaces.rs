//! Reads `replaces: f-17ab04e9` in a note's front matter.

use std::sync::Arc;

use jiff::civil::Date;

use super::digest::{Quote, Replaces};
use crate::{
    formats::{self, Dating},
    model::{DocPath, Lines, ShortId, Voice, When},
};

const LONGEST_QUOTE: usize = 700;

/// Only a note in the user's voice replaces anything, and only if it has a body.
pub(super) fn in_note(path: &DocPath, text: &str, voice: Voice, modified: Date) -> Option<Box<Replaces>> {
    if voice != Voice::User {
        return None;
    }
    let fields = formats::header_fields(text);
    let values = fields.iter().filter(|(key, _)| key == "replaces").flat_map(|(_, values)| values);
    let ids: Vec<ShortId> = values.filter_map(|value| ShortId::parse(value)).collect();
    if ids.is_empty() {
        return None;
    }

    let body = text[formats::body_start(text)..].trim_start();
    let line = body.lines().next()?.trim_end();
    let number = text[..text.len() - body.len()].matches('\n').count() as u32 + 1;
    let When { date, precision } = Dating::of(path, text).whole.unwrap_or(formats::date_of_path(path, modified));
    let quote = Quote {
        text: line[..line.floor_char_boundary(LONGEST_QUOTE)].into(),
        lines: Lines(number, number),
        date,
        precision,
        states_fact: true,
        by: None,
        voice,
        turn: None,
        names: Box::default(),
        llm_wording: None,
    };
    Some(Box::new(Replaces { ids, quote: Arc::new(quote) }))
}
