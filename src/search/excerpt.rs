//! What a reader needs of a hit: which sentences bear on the query, and the turn that it answers or is answered by.

use std::{collections::HashSet, ops::Range};

use anyhow::Result;

use super::{Index, cues::QUESTION_MARKS, lexical::Lexical};
use crate::{
    formats::terms::{self, Kind},
    model::{Hash, HitLayout, Passage},
};

/// A turn with fewer words than this seldom makes sense alone.
const TERSE_WORDS: u16 = 8;
/// A question with fewer words than this is shown with its answer.
const SHORT_QUESTION_WORDS: u16 = 2 * TERSE_WORDS;
/// A question or an answer is looked for up to this many passages away.
const REACH: usize = 2;

pub(super) fn layout(index: &Index, lexical: &Lexical, slot: usize, passage: &Passage) -> Result<HitLayout> {
    let mut sentences = Vec::new();
    let mut gist = String::new();
    for range in sentence_ranges(&passage.text) {
        let mut counted = HashSet::new();
        let mut weight = 0.0;
        terms::each(&passage.text[range.clone()], |term, kind| {
            if let Some((term, term_weight)) = lexical.excerpt_weights.get_key_value(term)
                && counted.insert(term)
            {
                weight += term_weight;
            }
            // Every word but an article can change what is said.
            let is_article = kind == Kind::Stop && matches!(term, "a" | "an" | "the");
            if !is_article {
                gist.extend([term, " "]);
            }
        });
        sentences.push((range, weight));
    }
    gist.push_str(passage.speaker.as_deref().unwrap_or_default());

    let mut layout = HitLayout { sentences, gist: Hash::of(gist), before: None, after: None };
    if index.rows[slot].traits.speaker.is_some() {
        if let Some(question) = question_to_show(index, lexical, slot) {
            layout.before = Some(index.keywords.passage(question)?);
        }
        if let Some(answer) = answer_to_show(index, slot, passage) {
            layout.after = Some(index.keywords.passage(answer)?);
        }
    }
    Ok(layout)
}

/// The previous speaker's turn, if the hit is terse, or if that turn asks something in words of the query that the hit
/// lacks.
fn question_to_show(index: &Index, lexical: &Lexical, slot: usize) -> Option<usize> {
    let previous = index.neighbours(slot, REACH).find(|neighbour| neighbour.speaker_changes == -1)?.slot;
    let is_terse = index.rows[slot].traits.words < TERSE_WORDS;
    let adds_to_match = || lexical.terms.iter().any(|term| term.is_in(previous) && !term.is_in(slot));
    let is_needed = is_terse || (index.rows[previous].traits.manner.asks && adds_to_match());
    is_needed.then_some(previous)
}

/// The next speaker's turn, if the hit is a short question.
fn answer_to_show(index: &Index, slot: usize, passage: &Passage) -> Option<usize> {
    let next = index.neighbours(slot, REACH).find(|neighbour| neighbour.speaker_changes == 1)?.slot;
    let is_short_question =
        passage.text.trim_end().ends_with(QUESTION_MARKS) && index.rows[slot].traits.words < SHORT_QUESTION_WORDS;
    is_short_question.then_some(next)
}

/// Splits `text` into sentences and lines, which together cover it.
fn sentence_ranges(text: &str) -> Vec<Range<usize>> {
    let ends = text.match_indices(['.', '?', '!', '。', '\n']).filter_map(|(at, stop)| sentence_end(text, at, stop));
    let mut ranges = Vec::new();
    let mut start = 0;
    for end in ends.chain([text.len()]) {
        if start < end {
            ranges.push(start..end);
        }
        start = end;
    }
    ranges
}

/// Where the next sentence starts, if the punctuation or line break `stop`, which is at byte `at`, ends one.
fn sentence_end(text: &str, at: usize, stop: &str) -> Option<usize> {
    let end = at + stop.len();
    let before = &text[..at];
    let after = &text[end..];
    match stop {
        "\n" => {
            let is_wrapped_line = after.starts_with(char::is_lowercase) && !before.ends_with('.');
            (!is_wrapped_line).then_some(end)
        }
        "。" => Some(end),
        // A stop after a digit may number a list, as in "1. Install". The space stays with the sentence that it ends.
        _ => (after.starts_with(' ') && !before.ends_with(|c: char| c.is_ascii_digit())).then_some(end + 1),
    }
}
