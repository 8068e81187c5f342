//! Divides a document into the parts that have one author each: a whole note, or the turns of a conversation.

use std::ops::Range;

use jiff::civil::Date;

use super::{block::Block, parser::blocks};
use crate::{
    formats::{conversation, header::Header, inert, split::LineIndex},
    model::{Content, Lines, TurnKey},
};

/// A whole note, or one turn of a conversation.
pub(crate) struct Part<'a> {
    pub text: &'a str,
    pub speaker: Option<&'a str>,
    /// The log itself says that the speaker is the user.
    pub is_own: bool,
    /// The date of a turn, if it or one before it has a time.
    pub date: Option<Date>,
    pub time: Option<&'a str>,
    pub key: Option<TurnKey>,
    /// The offset at which the text after the front matter starts.
    pub body: usize,
    pub fields: Vec<Field>,
    pub blocks: Vec<Block>,
    /// The number of lines that come before `text` in the file under `sources/`.
    lines_above: u32,
    index: LineIndex<'a>,
}

/// A top-level entry of YAML front matter, with a value or a list of them.
pub(crate) struct Field {
    pub key: String,
    pub values: Vec<String>,
    pub range: Range<usize>,
}

/// Calls `visit` with each turn of a conversation, or once with a whole note.
pub(crate) fn each_part(content: &Content, mut visit: impl FnMut(&Part)) {
    if !content.kind.has_turns() {
        visit(&Part::of_note(&content.text));
        return;
    }
    for placed in conversation::placed_turns(&content.text) {
        visit(&Part {
            speaker: Some(&placed.turn.speaker),
            is_own: placed.turn.is_own,
            time: placed.turn.time.as_deref(),
            key: Some(placed.key),
            date: placed.date,
            lines_above: placed.lines_above,
            ..Part::new(&placed.turn.text, 0)
        });
    }
}

impl<'a> Part<'a> {
    fn new(text: &'a str, body: usize) -> Self {
        Self {
            text,
            speaker: None,
            is_own: false,
            date: None,
            time: None,
            key: None,
            body,
            fields: Vec::new(),
            blocks: blocks(text, body),
            lines_above: 0,
            index: LineIndex::new(text),
        }
    }

    fn of_note(text: &'a str) -> Self {
        let header = Header::parse(text);
        // Only YAML has a fence before its fields. Logseq's properties are read as lines of text like any others.
        let is_yaml = header.range.start > 0;
        if !is_yaml {
            return Self::new(text, 0);
        }
        Self { fields: fields(text, &header), ..Self::new(text, header.end) }
    }

    /// Returns the lines that a range of the text has in the file under `sources/`.
    pub(crate) fn lines(&self, range: &Range<usize>) -> Lines {
        let Lines(first, last) = self.index.lines(range);
        Lines(self.lines_above + first, self.lines_above + last)
    }

    /// Returns a range of the text as `sources/` spells it. A turn is quoted there, so its markup is escaped.
    pub(crate) fn shown(&self, range: Range<usize>) -> String {
        let text = &self.text[range];
        if self.speaker.is_some() { inert::within_quote(text) } else { text.to_owned() }
    }
}

/// Returns the entries of YAML front matter, without those that are empty or hold a mapping.
fn fields(text: &str, header: &Header) -> Vec<Field> {
    entry_ranges(text, header).into_iter().filter_map(|range| field_at(text, header, range)).collect()
}

/// Finds each top-level entry of the front matter, with the indented lines and list items below it.
fn entry_ranges(text: &str, header: &Header) -> Vec<Range<usize>> {
    let mut entries: Vec<Range<usize>> = Vec::new();
    let mut offset = header.range.start;
    for line in text[header.range.clone()].split_inclusive('\n') {
        let range = offset..offset + line.trim_end().len();
        offset += line.len();
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        match entries.last_mut() {
            Some(entry) if line.starts_with([' ', '\t', '-']) => entry.end = range.end,
            _ => entries.push(range),
        }
    }
    entries
}

fn field_at(text: &str, header: &Header, range: Range<usize>) -> Option<Field> {
    let (key, rest) = text[range.clone()].split_once(':')?;
    let key = key.trim_matches([' ', '"', '\'']).to_lowercase();
    let is_mapping = rest.trim_start().starts_with('{') || rest.lines().skip(1).any(|line| line.contains(": "));
    let values = header.values(&[&key]).to_vec();
    if is_mapping || values.is_empty() {
        return None;
    }
    Some(Field { key, values, range })
}
