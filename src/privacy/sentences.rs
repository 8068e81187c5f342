//! Where sentences start and end, for forgetting. It needs no grammar, so it works in any language.

use std::ops::Range;

/// Nobody wraps text narrower than this, so a shorter line ends its sentence.
const WRAPPED: usize = 50;
const STOPS: [char; 5] = ['.', '!', '?', '。', '\n'];

/// Each without the bullet or the heading's mark before it, and without the stop after it.
pub(super) fn all(text: &str) -> impl Iterator<Item = Range<usize>> {
    let stops = text.match_indices(STOPS).filter(|&(at, stop)| ends_sentence(text, at, stop));
    let mut start = 0;
    stops.chain([(text.len(), "")]).filter_map(move |(end, stop)| {
        let sentence = text[start..end].trim_start_matches([' ', '\t', '-', '*', '#', '>']);
        start = end + stop.len();
        (!sentence.is_empty()).then(|| end - sentence.len()..end)
    })
}

fn ends_sentence(text: &str, at: usize, stop: &str) -> bool {
    if stop != "\n" {
        return stop == "。" || text[at + 1..].chars().next().is_none_or(char::is_whitespace);
    }
    let above = &text[text.floor_char_boundary(at.saturating_sub(WRAPPED))..at];
    above.len() < WRAPPED
        || above.contains('\n')
        || above.ends_with(['.', '!', '?'])
        || !text[at + 1..].starts_with(char::is_lowercase)
}

/// A range with the punctuation and emphasis that cling to its ends. What is left of a sentence keeps its stop, or it
/// would run into the next.
pub(super) fn with_attached(text: &str, range: Range<usize>) -> Range<usize> {
    const MOST: usize = 16;
    let is_attached = |c: &char| "*_~`[]().,;:!?\"'“”。".contains(*c);
    let before: usize = text[..range.start].chars().rev().take(MOST).take_while(is_attached).map(char::len_utf8).sum();
    let previous = text[..range.start - before].chars().rev().take(MOST).find(|c| !" \t-*#>".contains(*c));
    let starts_sentence = previous.is_none_or(|c| STOPS.contains(&c));
    let goes_along = |c: &char| is_attached(c) && (starts_sentence || !STOPS.contains(c));
    let after: usize = text[range.end..].chars().take(MOST).take_while(goes_along).map(char::len_utf8).sum();
    range.start - before..range.end + after
}
