//! What a reader needs of a hit: which sentences bear on the query, and the turn that it answers or is answered by.

use std::ops::Range;

use anyhow::Result;

use super::{Index, cues::QUESTION_MARKS, lexical::Lexical};
use crate::{
    extract::Matter,
    formats::{
        prose::is_list_item,
        terms::{self, Kind},
    },
    model::{Hash, HitLayout, HitMeasures, Passage},
};

/// A turn with fewer words than this seldom makes sense alone.
const TERSE_WORDS: u16 = 8;
/// A question with fewer words than this is shown with its answer.
const SHORT_QUESTION_WORDS: u16 = 2 * TERSE_WORDS;
/// A question or an answer is looked for up to this many passages away.
const REACH: usize = 2;
/// Nobody wraps text narrower than this.
const NARROWEST_WRAP: usize = 50;

/// `statements` are those of the passage.
pub(super) fn layout(
    index: &Index,
    lexical: &Lexical,
    slot: usize,
    passage: &Passage,
    statements: &[&Matter],
) -> Result<HitLayout> {
    let mut gist = passage.speaker.clone().unwrap_or_default();
    let weighed = |range: Range<usize>| {
        let text = &passage.text[range.clone()];
        // A statement has the name that its pronoun stands for.
        let is_its_own = |matter: &&&Matter| terms::is_same_sentence(text, &matter.quote.text);
        let share_of = |matter: &&Matter| lexical.share(|term| f32::from(term.is_among(&matter.terms)));
        let of_statements = statements.iter().filter(|matter| share_of(matter) > 0.0).filter(is_its_own).map(share_of);
        let of_words = lexical.weigh_and_visit(text, |term, kind| add_to_gist(&mut gist, term, kind));
        (range, of_words.max(lexical.total_weight * of_statements.fold(0.0, f32::max)))
    };
    let mut layout = HitLayout {
        sentences: sentence_ranges(&passage.text).into_iter().map(weighed).collect(),
        gist: Hash::of(gist),
        before: None,
        after: None,
        statements: statements.iter().map(|matter| (matter.quote.text.clone(), matter.quote.voice)).collect(),
        measures: HitMeasures::default(),
    };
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

/// Every word but an article can change what is said.
fn add_to_gist(gist: &mut String, term: &str, kind: Kind) {
    if kind != Kind::Stop || !matches!(term, "a" | "an" | "the") {
        gist.extend([" ", term]);
    }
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
            let line = before.rsplit('\n').next().unwrap_or_default();
            let next = after.trim_start_matches(' ');
            let is_full = line.len() >= NARROWEST_WRAP && line.ends_with(|c: char| c.is_alphanumeric() || c == ',');
            let goes_on = next.starts_with(char::is_lowercase) || (is_full && next.starts_with(char::is_alphanumeric));
            let is_wrapped_line = goes_on && !line.is_empty() && !before.ends_with('.') && !is_list_item(next);
            (!is_wrapped_line).then_some(end)
        }
        "。" => Some(end),
        // A stop after a digit may number a list, as in "1. Install". The space stays with the sentence that it ends.
        _ => {
            let before_number = before.trim_end_matches(|c: char| c.is_ascii_digit());
            let opens_line = before_number.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n');
            let numbers_item = before_number.len() < before.len() && opens_line;
            (after.starts_with(' ') && !numbers_item).then_some(end + 1)
        }
    }
}
