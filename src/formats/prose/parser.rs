//! Turns the events of the CommonMark parser into [`Block`]s.

use std::{mem, ops::Range};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::block::{Block, Role, Span};
use crate::formats::{markdown, split, titles};

/// A paragraph with more spans than this, such as a whole exported chat, is cut into several blocks between its lines.
const MAX_SPANS: usize = 2000;

/// Parses the Markdown from the offset `start` on. The blocks' ranges count from the start of `text`.
pub(crate) fn blocks(text: &str, start: usize) -> Vec<Block> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let text = &split::with_short_lines(text);
    let mut builder = BlockBuilder { text, ..BlockBuilder::default() };
    for (event, range) in Parser::new_ext(&text[start..], options).into_offset_iter() {
        builder.handle(event, start + range.start..start + range.end);
    }
    builder.finish_block();
    builder.blocks
}

#[derive(Default)]
struct BlockBuilder<'a> {
    text: &'a str,
    /// The blocks that are finished.
    blocks: Vec<Block>,
    /// The spans of the current block.
    spans: Vec<(Span, Range<usize>)>,
    role: Role,
    /// The range of the current table row. A row's block covers its outer bars, which no span does.
    row: Option<Range<usize>>,
    list_depth: usize,
    quote_depth: usize,
    is_struck: bool,
    /// The number of open code blocks and images. Nothing inside them is prose.
    skip_depth: usize,
    /// The link that is open, and its range.
    link: Option<(Span, Range<usize>)>,
}

impl BlockBuilder<'_> {
    fn handle(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. }) => self.skip_depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Image) => self.skip_depth -= 1,
            _ if self.skip_depth > 0 => {}
            Event::Start(Tag::Link { link_type, dest_url, .. }) => self.start_link(link_type, &dest_url, range),
            Event::End(TagEnd::Link) => self.end_link(),
            Event::Start(Tag::Strikethrough) => self.is_struck = true,
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::TableCell)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => {}
            Event::End(TagEnd::TableCell) => self.spans.push((Span::CellEnd, range.end..range.end)),
            Event::Start(tag) => self.start_element(tag, range),
            Event::End(tag) => self.end_element(tag),
            Event::Text(words) | Event::Code(words) if let Some((Span::Link { label, .. }, _)) = &mut self.link => {
                label.push_str(&words)
            }
            Event::Text(_) => self.push_text(range),
            Event::Code(code) => self.push_code(code.into_string(), range),
            Event::InlineHtml(_) if self.link.is_none() => self.spans.push((Span::Html, range)),
            Event::SoftBreak | Event::HardBreak if self.link.is_none() => self.break_line(range),
            Event::TaskListMarker(is_done) => self.role = Role::Task { is_done },
            _ => {}
        }
    }

    fn start_link(&mut self, link_type: LinkType, address: &str, range: Range<usize>) {
        let span = match linked_note(link_type, address) {
            Some(target) => Span::Link { target, label: String::new() },
            None => Span::Label(range.clone()),
        };
        self.link = Some((span, range));
    }

    fn end_link(&mut self) {
        match self.link.take() {
            // The label of a link to the web was added as its text arrived.
            Some((Span::Label(_), _)) | None => {}
            Some(link) => self.spans.push(link),
        }
    }

    fn start_element(&mut self, tag: Tag, range: Range<usize>) {
        self.finish_block();
        match tag {
            Tag::Heading { level, .. } if !markdown::ends_in_bullet(&self.text[range.clone()]) => {
                self.role = Role::Heading(level as u8);
            }
            Tag::TableHead | Tag::TableRow => {
                self.role = Role::Row { is_head: tag == Tag::TableHead };
                self.row = Some(range);
            }
            Tag::List(_) => self.list_depth += 1,
            Tag::BlockQuote(_) => self.quote_depth += 1,
            _ => {}
        }
    }

    fn end_element(&mut self, tag: TagEnd) {
        self.finish_block();
        self.role = Role::Text;
        match tag {
            TagEnd::List(_) => self.list_depth -= 1,
            TagEnd::BlockQuote(_) => self.quote_depth -= 1,
            _ => {}
        }
    }

    fn push_text(&mut self, range: Range<usize>) {
        let span = match &self.link {
            Some((label, _)) => label.clone(),
            None => Span::Text,
        };
        // The parser breaks text at each character that could have been markup, so adjacent pieces are joined again.
        match self.spans.last_mut() {
            Some((last, last_range)) if *last == span && last_range.end == range.start => last_range.end = range.end,
            _ => self.spans.push((span, range)),
        }
    }

    /// Adds a code span. Inside a link to the web, it takes the range of the whole link.
    fn push_code(&mut self, code: String, range: Range<usize>) {
        let range = match &self.link {
            Some((_, link_range)) => link_range.clone(),
            None => range,
        };
        self.spans.push((Span::Code(code), range));
    }

    fn break_line(&mut self, range: Range<usize>) {
        if self.spans.len() >= MAX_SPANS {
            self.finish_block();
        } else {
            self.spans.push((Span::LineBreak, range));
        }
    }

    /// Makes a block of the spans so far, if there are any.
    fn finish_block(&mut self) {
        let (Some((_, first)), Some((_, last))) = (self.spans.first(), self.spans.last()) else { return };
        let untrimmed = self.row.take().unwrap_or(first.start..last.end.max(first.start));
        let range = untrimmed.start..untrimmed.start + self.text[untrimmed].trim_end().len();
        // `#+BEGIN_` opens one of Org's blocks, which Logseq keeps. They hold examples and queries.
        let is_org_block = self.text[range.clone()].contains("#+BEGIN_");
        let is_struck = mem::take(&mut self.is_struck);
        let is_quoted = self.quote_depth > 0 || is_struck || is_org_block;
        let spans = mem::take(&mut self.spans);
        self.blocks.push(Block { role: self.role, depth: self.list_depth, is_quoted, range, spans });
    }
}

/// Returns the name of the note that a link leads to, or `None` if it leads elsewhere.
fn linked_note(link_type: LinkType, address: &str) -> Option<String> {
    let path = address.split('#').next()?.trim_end_matches('\\').trim();
    let file_name = path.rsplit('/').next()?;
    let name = match link_type {
        // `C#` is a name, and `Harbor#Ports` a heading of one.
        LinkType::WikiLink { .. } if address.strip_prefix(path) == Some("#") => address.to_owned(),
        // Obsidian spells out the folder and gives the name as the label. In Logseq a slash is a part of the name, as in
        // `Whiteboard/Tool`. A folder is told from that by its lower case or its plural.
        LinkType::WikiLink { has_pothole: has_label } => {
            let folder = path.rsplit('/').nth(1).unwrap_or_default();
            let is_collection = folder.starts_with(char::is_lowercase) || folder.ends_with('s') || folder == "People";
            let has_folder = has_label || (is_collection && file_name.starts_with(char::is_uppercase));
            let name = if has_folder { file_name } else { path };
            name.strip_suffix(".md").unwrap_or(name).to_owned()
        }
        _ if path.contains(':') => return None,
        _ => percent_decode_str(file_name.strip_suffix(".md")?).decode_utf8().ok()?.into_owned(),
    };
    let name = titles::without_notion_id(&name);
    if name.is_empty() { None } else { Some(name.to_owned()) }
}
