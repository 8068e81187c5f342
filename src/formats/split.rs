//! Cuts a long stretch of text into passages, at the most natural places it offers.

use std::{borrow::Cow, ops::Range};

use jiff::civil::Date;

use crate::model::{Lines, Passage};

/// About 250 tokens of English, which is as far as small sentence embedders were trained to read.
const LONGEST: usize = 1000;
/// No cut leaves less than this on either side.
const SHORTEST: usize = 250;

/// A longer line is data. Search finds all of it, and only this much of it is parsed as Markdown and read for facts.
const LONGEST_LINE: usize = 256 << 10;

/// The text with the end of each overlong line blanked out, so that every offset still holds. Parsing takes many times
/// the memory of its input, which this bounds.
pub(super) fn with_short_lines(text: &str) -> Cow<'_, str> {
    if text.len() <= LONGEST_LINE || text.split('\n').all(|line| line.len() <= LONGEST_LINE) {
        return Cow::Borrowed(text);
    }
    let mut short = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let words = line.strip_suffix('\n').unwrap_or(line);
        let kept = words.floor_char_boundary(LONGEST_LINE);
        short.push_str(&words[..kept]);
        short.extend(std::iter::repeat_n(' ', words.len() - kept));
        short.push_str(&line[words.len()..]);
    }
    Cow::Owned(short)
}

/// Where a block of the document starts, and how deeply it is nested.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: usize,
    pub depth: usize,
}

/// Covers all the content of `range`. `blocks` are in order, and may lie outside it.
pub(super) fn pieces(text: &str, range: Range<usize>, blocks: &[Block]) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let Range { mut start, end } = trim(text, range);
    while end - start > LONGEST {
        let window =
            text.ceil_char_boundary(start + SHORTEST)..text.floor_char_boundary((start + LONGEST).min(end - SHORTEST));
        let cut = best_cut(text, window, blocks);
        pieces.push(trim(text, start..cut));
        start = cut;
    }
    pieces.push(trim(text, start..end));
    pieces.retain(|piece| has_content(&text[piece.clone()]));
    pieces
}

/// False for what is left of an unfilled template: bullets, empty checkboxes and rules.
pub(super) fn has_content(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim() != "1." && line.contains(|c: char| !c.is_whitespace() && !c.is_ascii_punctuation()))
}

fn best_cut(text: &str, window: Range<usize>, blocks: &[Block]) -> usize {
    let before = |offset| blocks.partition_point(|block| block.start < offset);
    if let Some(block) = blocks[before(window.start)..before(window.end)].iter().rev().min_by_key(|block| block.depth) {
        return block.start;
    }
    let stretch = &text[window.clone()];
    let breaks: [&[&str]; 5] =
        [&["\n\n"], &[".\n", "?\n", "!\n"], &[". ", "? ", "! ", "。"], &["\n"], &[" ", "、", "，"]];
    breaks
        .iter()
        .find_map(|marks| marks.iter().filter_map(|mark| Some(stretch.rfind(mark)? + mark.len())).max())
        .map_or(window.end, |offset| window.start + offset)
}

/// Drops blank lines at both ends, but keeps the first line's indentation.
fn trim(text: &str, range: Range<usize>) -> Range<usize> {
    let stretch = text[range.clone()].trim_end();
    let blank = &stretch[..stretch.len() - stretch.trim_start().len()];
    range.start + blank.rfind('\n').map_or(0, |newline| newline + 1)..range.start + stretch.len()
}

/// Turns byte ranges of a text into line numbers.
pub(super) struct LineIndex<'a> {
    text: &'a str,
    newlines: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < offset)
    }

    pub(crate) fn start_of_line(&self, offset: usize) -> usize {
        self.line_of(offset).checked_sub(1).map_or(0, |previous| self.newlines[previous] + 1)
    }

    pub(crate) fn lines(&self, range: &Range<usize>) -> Lines {
        Lines(self.line_of(range.start) as u32 + 1, self.line_of(range.end.max(range.start + 1) - 1) as u32 + 1)
    }

    pub(crate) fn passage(&self, range: Range<usize>, date: Date) -> Passage {
        Passage {
            lines: self.lines(&range),
            headings: Vec::new(),
            text: self.text[range].to_owned(),
            date,
            speaker: None,
            turn: None,
            key: None,
            continues: false,
        }
    }
}
