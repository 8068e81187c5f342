//! Finds the headings, blocks, wikilinks and tags in the body of a note.

use std::{ops::Range, sync::LazyLock};

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::formats::split::{BlockStart, LineIndex};

/// A heading or title is repeated in each passage below it, so its length is bounded.
const MAX_LABEL_BYTES: usize = 200;

/// What the CommonMark parser finds in the body.
#[derive(Default)]
pub(super) struct Outline {
    pub headings: Vec<Heading>,
    pub blocks: Vec<BlockStart>,
    /// The targets of the wikilinks.
    pub links: Vec<String>,
    pub tags: Vec<String>,
}

pub(super) struct Heading {
    pub level: HeadingLevel,
    pub text: String,
    /// `text` lacks some of what was written, such as the address of a link. The heading then stays in the passage too.
    pub is_abridged: bool,
    /// Nothing comes before the heading in the body.
    opens_note: bool,
    pub range: Range<usize>,
}

impl Outline {
    /// Reads the body, which begins at the offset `start`.
    pub(super) fn read(text: &str, start: usize, lines: &LineIndex) -> Self {
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
        let mut builder = OutlineBuilder {
            text,
            body_start: start,
            lines,
            outline: Self::default(),
            open_heading: None,
            depth: 0,
            quote_depth: 0,
            in_code_block: false,
        };
        for (event, range) in Parser::new_ext(&text[start..], options).into_offset_iter() {
            builder.handle(event, start + range.start..start + range.end);
        }
        builder.outline
    }

    /// Returns the text of the level-one heading that opens the note, if one does.
    pub(super) fn title(&self) -> Option<&str> {
        let first = self.headings.first()?;
        (first.level == HeadingLevel::H1 && first.opens_note).then_some(&first.text)
    }
}

struct OutlineBuilder<'a> {
    text: &'a str,
    body_start: usize,
    lines: &'a LineIndex<'a>,
    outline: Outline,
    open_heading: Option<Heading>,
    /// The number of open elements of any kind.
    depth: usize,
    quote_depth: usize,
    in_code_block: bool,
}

impl OutlineBuilder<'_> {
    fn handle(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start_element(&tag, range),
            Event::End(tag) => self.end_element(tag),
            Event::Text(words) if !self.in_code_block => {
                self.outline.tags.extend(inline_tags(self.text, range));
                self.add_to_heading(&words);
            }
            Event::Code(words) => self.add_to_heading(&words),
            Event::SoftBreak => self.add_to_heading(" "),
            _ => {}
        }
    }

    fn start_element(&mut self, tag: &Tag, range: Range<usize>) {
        let line_start = self.lines.start_of_line(range.start).max(self.body_start);
        match tag {
            Tag::Heading { level, .. } if self.quote_depth == 0 && !ends_in_bullet(&self.text[range.clone()]) => {
                self.start_heading(*level, line_start..range.end);
            }
            Tag::BlockQuote(_) => self.quote_depth += 1,
            Tag::CodeBlock(_) => self.in_code_block = true,
            Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }
            | Tag::Image { link_type: LinkType::WikiLink { .. }, dest_url, .. } => {
                self.add_wikilink(dest_url, range.start);
            }
            _ => {}
        }
        if is_block(tag) {
            self.outline.blocks.push(BlockStart { offset: line_start, depth: self.depth });
        }
        self.depth += 1;
    }

    fn end_element(&mut self, tag: TagEnd) {
        self.depth -= 1;
        match tag {
            TagEnd::Heading(_) => self.end_heading(),
            TagEnd::BlockQuote(_) => self.quote_depth -= 1,
            TagEnd::CodeBlock => self.in_code_block = false,
            _ => {}
        }
    }

    fn start_heading(&mut self, level: HeadingLevel, range: Range<usize>) {
        let opens_note = self.outline.headings.is_empty() && self.text[self.body_start..range.start].trim().is_empty();
        self.open_heading = Some(Heading { level, text: String::new(), is_abridged: false, opens_note, range });
    }

    fn add_to_heading(&mut self, words: &str) {
        if let Some(heading) = &mut self.open_heading {
            heading.text.push_str(words);
        }
    }

    fn end_heading(&mut self) {
        let Some(mut heading) = self.open_heading.take() else { return };
        heading.text = label(&heading.text);
        let mut written_words = self.text[heading.range.clone()].split(|c: char| !c.is_alphanumeric());
        heading.is_abridged = !written_words.all(|word| heading.text.contains(word));
        self.outline.headings.push(heading);
    }

    fn add_wikilink(&mut self, address: &str, offset: usize) {
        let target = address.split('#').next().unwrap_or_default().trim_end_matches('\\').trim();
        self.outline.links.push(target.to_owned());
        // Logseq writes a tag of several words as `#[[Q1 plan]]`.
        if self.text[..offset].ends_with('#') {
            self.outline.tags.push(target.to_owned());
        }
    }
}

/// Tells whether a long section may be cut just before this element.
fn is_block(tag: &Tag) -> bool {
    matches!(
        tag,
        Tag::Paragraph
            | Tag::Item
            | Tag::CodeBlock(_)
            | Tag::BlockQuote(_)
            | Tag::Table(_)
            | Tag::TableRow
            | Tag::HtmlBlock
            | Tag::List(_)
    )
}

/// Tells whether a heading's underline is a single `-`. CommonMark reads that as a heading, but in an outline it is an
/// empty bullet under a line of text.
pub(in crate::formats) fn ends_in_bullet(heading: &str) -> bool {
    heading.trim_end().lines().next_back().is_some_and(|underline| underline.trim() == "-")
}

/// Finds the `#tags` that start in `range`. The parser breaks text at `_`, so they are read from the source.
fn inline_tags(text: &str, range: Range<usize>) -> impl Iterator<Item = String> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w/-]+").expect("a constant pattern"));
    text[range.clone()].match_indices('#').filter_map(move |(offset, _)| {
        let at = range.start + offset;
        let tag = TAG.find(&text[at + 1..])?.as_str();
        let starts_word = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        (starts_word && tag.contains(char::is_alphabetic)).then(|| label(tag))
    })
}

/// Trims a heading, title, tag or other name, and cuts it to [`MAX_LABEL_BYTES`].
pub(super) fn label(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(MAX_LABEL_BYTES)].to_owned()
}
