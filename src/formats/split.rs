//! Cuts a long stretch of text into passages, at the most natural places it offers.

use std::{borrow::Cow, iter, ops::Range};

use jiff::civil::Date;

use crate::model::{Lines, Passage, Precision};

/// This is about 250 tokens of English, which is as far as small sentence embedders were trained to read.
const MAX_PASSAGE_BYTES: usize = 1000;
/// No cut leaves less than this on either side.
const MIN_PASSAGE_BYTES: usize = 250;

/// A longer line is data. Search finds all of it, and only this much of it is parsed as Markdown and read for facts.
const MAX_LINE_BYTES: usize = 256 << 10;

/// Text may be cut after any of these. The best come first: paragraphs, then sentences, lines and words.
const SEPARATORS: [&[&str]; 5] =
    [&["\n\n"], &[".\n", "?\n", "!\n"], &[". ", "? ", "! ", "。"], &["\n"], &[" ", "、", "，"]];

/// A stretch of a document whose passages all have the same headings.
pub(super) struct Section {
    pub range: Range<usize>,
    /// The outermost heading comes first.
    pub headings: Vec<String>,
}

/// Where a block of the document starts, and how deeply it is nested.
#[derive(Clone, Copy)]
pub(super) struct BlockStart {
    pub offset: usize,
    pub depth: usize,
}

/// Cuts each section into passages, which carry its headings.
pub(super) fn passages(
    text: &str,
    sections: Vec<Section>,
    blocks: &[BlockStart],
    lines: &LineIndex,
    date: Date,
) -> Vec<Passage> {
    let mut passages = Vec::new();
    for Section { range, headings } in sections {
        for piece in pieces(text, range, blocks) {
            passages.push(Passage { headings: headings.clone(), ..lines.passage(piece, date) });
        }
    }
    passages
}

/// Cuts `range` into pieces that cover all its content. `blocks` are in order, and may lie outside it.
pub(super) fn pieces(text: &str, range: Range<usize>, blocks: &[BlockStart]) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let Range { mut start, end } = trim(text, range);
    while end - start > MAX_PASSAGE_BYTES {
        let earliest = text.ceil_char_boundary(start + MIN_PASSAGE_BYTES);
        let latest = text.floor_char_boundary((start + MAX_PASSAGE_BYTES).min(end - MIN_PASSAGE_BYTES));
        let cut = best_cut(text, earliest..latest, blocks);
        pieces.push(trim(text, start..cut));
        start = cut;
    }
    pieces.push(trim(text, start..end));
    pieces.retain(|piece| has_content(&text[piece.clone()]));
    pieces
}

/// Returns false for what is left of an unfilled template: bullets, empty checkboxes and rules.
pub(super) fn has_content(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim() != "1." && line.contains(|c: char| !c.is_whitespace() && !c.is_ascii_punctuation()))
}

/// Chooses where to cut within `window`: before the last of its least nested blocks, or else after the last separator
/// of the best kind, or else at its end.
fn best_cut(text: &str, window: Range<usize>, blocks: &[BlockStart]) -> usize {
    let count_before = |offset| blocks.partition_point(|block| block.offset < offset);
    let candidates = &blocks[count_before(window.start)..count_before(window.end)];
    if let Some(block) = candidates.iter().rev().min_by_key(|block| block.depth) {
        return block.offset;
    }
    let stretch = &text[window.clone()];
    for separators in SEPARATORS {
        let ends = separators.iter().filter_map(|separator| Some(stretch.rfind(separator)? + separator.len()));
        if let Some(last_end) = ends.max() {
            return window.start + last_end;
        }
    }
    window.end
}

/// Drops blank lines at both ends, but keeps the first line's indentation.
fn trim(text: &str, range: Range<usize>) -> Range<usize> {
    let stretch = text[range.clone()].trim_end();
    let blank = &stretch[..stretch.len() - stretch.trim_start().len()];
    let first_line = blank.rfind('\n').map_or(0, |newline| newline + 1);
    range.start + first_line..range.start + stretch.len()
}

/// Replaces the end of each overlong line with spaces, so that every offset still holds. Parsing takes many times the
/// memory of its input, which this bounds.
pub(super) fn with_short_lines(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_LINE_BYTES || text.split('\n').all(|line| line.len() <= MAX_LINE_BYTES) {
        return Cow::Borrowed(text);
    }
    let mut short = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.strip_suffix('\n').unwrap_or(line);
        let kept = content.floor_char_boundary(MAX_LINE_BYTES);
        short.push_str(&content[..kept]);
        short.extend(iter::repeat_n(' ', content.len() - kept));
        short.push_str(&line[content.len()..]);
    }
    Cow::Owned(short)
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

    /// Returns the index of the line that holds `offset`, counted from 0.
    fn line_of(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < offset)
    }

    pub(crate) fn start_of_line(&self, offset: usize) -> usize {
        match self.line_of(offset) {
            0 => 0,
            line => self.newlines[line - 1] + 1,
        }
    }

    /// Returns the first and the last line of a range, counted from 1. An empty range is on the line of its start.
    pub(crate) fn lines(&self, range: &Range<usize>) -> Lines {
        let last_byte = range.end.max(range.start + 1) - 1;
        Lines(self.line_of(range.start) as u32 + 1, self.line_of(last_byte) as u32 + 1)
    }

    /// Makes a passage of a range, with no headings and no speaker.
    pub(crate) fn passage(&self, range: Range<usize>, date: Date) -> Passage {
        Passage {
            lines: self.lines(&range),
            headings: Vec::new(),
            text: self.text[range].to_owned(),
            date,
            precision: Precision::Saved,
            speaker: None,
            turn: None,
            key: None,
            continues: false,
        }
    }
}
