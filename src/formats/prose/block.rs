//! A block of running text, and the spans that it is made of.

use std::ops::Range;

/// A heading, a paragraph, a list item or a table row. Its ranges are byte offsets into the text that was parsed.
pub(crate) struct Block {
    pub role: Role,
    /// The number of lists that the block is inside.
    pub depth: usize,
    /// The block is in a block quote or struck out, so its author does not assert it.
    pub is_quoted: bool,
    pub range: Range<usize>,
    pub spans: Vec<(Span, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// A heading, with its level from 1 to 6.
    Heading(u8),
    /// A paragraph, or the text of a list item.
    #[default]
    Text,
    /// A list item with a checkbox.
    Task { is_done: bool },
    /// A row of a table.
    Row { is_head: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    Text,
    /// The label of a link to the web, with the range of the whole link.
    Label(Range<usize>),
    Code(String),
    /// A wikilink, or a link to another Markdown file.
    Link {
        target: String,
        label: String,
    },
    Html,
    LineBreak,
    CellEnd,
}
