//! A document as blocks of running text, for the passes that read its sentences. Code is left out.

use std::ops::Range;

use jiff::civil::Date;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{
    conversation,
    header::Header,
    inert, markdown,
    split::{self, LineIndex},
};
use crate::model::{Content, Lines, TurnKey};

/// A paragraph with more spans than this, such as a whole exported chat, is cut into several blocks between its lines.
const MOST_SPANS: usize = 2000;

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
    /// Where the text after the front matter starts.
    pub body: usize,
    pub fields: Vec<Field>,
    pub blocks: Vec<Block>,
    lines_above: u32,
    index: LineIndex<'a>,
}

/// A top-level entry of YAML front matter, with a value or a list of them.
pub(crate) struct Field {
    pub key: String,
    pub values: Vec<String>,
    pub range: Range<usize>,
}

pub(crate) struct Block {
    pub role: Role,
    /// How many lists it is inside.
    pub depth: usize,
    /// It is in a block quote or struck out, so its author does not assert it.
    pub is_quoted: bool,
    pub range: Range<usize>,
    pub spans: Vec<(Span, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Heading(u8),
    /// A paragraph, or the text of a list item.
    #[default]
    Text,
    Task {
        is_done: bool,
    },
    Row {
        is_head: bool,
    },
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

pub(crate) fn each_part(content: &Content, mut visit: impl FnMut(&Part)) {
    if content.kind.has_turns() {
        for placed in conversation::placed_turns(&content.text) {
            let speaker = Some(placed.turn.speaker.as_str());
            visit(&Part {
                speaker,
                is_own: placed.turn.is_own,
                time: placed.turn.time.as_deref(),
                key: Some(placed.key),
                date: placed.date,
                lines_above: placed.lines_above,
                ..Part::of(&placed.turn.text, 0)
            });
        }
        return;
    }
    let (text, header) = (&content.text, Header::parse(&content.text));
    // Logseq's properties are lines of text like any others.
    let is_yaml = header.range.start > 0;
    let fields = if is_yaml { fields(text, &header) } else { Vec::new() };
    visit(&Part { fields, ..Part::of(text, if is_yaml { header.end } else { 0 }) });
}

impl<'a> Part<'a> {
    fn of(text: &'a str, start: usize) -> Self {
        let (blocks, index) = (blocks(text, start), LineIndex::new(text));
        Self {
            text,
            speaker: None,
            is_own: false,
            time: None,
            body: start,
            key: None,
            date: None,
            fields: Vec::new(),
            blocks,
            lines_above: 0,
            index,
        }
    }

    /// Where a range of the text is under `sources/`.
    pub(crate) fn lines(&self, range: &Range<usize>) -> Lines {
        let Lines(first, last) = self.index.lines(range);
        Lines(self.lines_above + first, self.lines_above + last)
    }

    /// A range of the text, as `sources/` spells it.
    pub(crate) fn shown(&self, range: Range<usize>) -> String {
        if self.speaker.is_some() { inert::within_quote(&self.text[range]) } else { self.text[range].to_owned() }
    }
}

/// The words and code spans of some Markdown. `link` spells each wikilink that leads somewhere, and `words` all else.
pub(crate) fn reworded(
    markdown: &str,
    words: impl Fn(&str) -> String,
    link: impl Fn(&str, &str) -> Option<String>,
) -> String {
    let (mut out, mut run) = (String::new(), String::new());
    for block in blocks(markdown, 0) {
        for (span, range) in &block.spans {
            match span {
                Span::Text | Span::Label(_) | Span::Html => run += &markdown[range.clone()],
                Span::Code(code) => {
                    out += &words(&std::mem::take(&mut run));
                    inert::push_code(&mut out, code);
                }
                Span::Link { target, label } => {
                    let label = if label.is_empty() { target } else { label };
                    match link(target, label) {
                        Some(link) => out += &(words(&std::mem::take(&mut run)) + &link),
                        // Escaped apart, two harmless pieces could join into markup.
                        None => run += label,
                    }
                }
                Span::LineBreak => run.push(' '),
                Span::CellEnd => run += " | ",
            }
        }
        run.push(' ');
    }
    match (out + &words(&run)).trim() {
        "" => words(markdown),
        text => text.to_owned(),
    }
}

/// Markdown for an agent to follow: its lists and its code are kept, and no heading, link, image or HTML is live.
pub(crate) fn instructions(markdown: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    let prose = |text: &str| {
        let line = |line: &str| match line.trim_start_matches('#') {
            title if line.starts_with('#') && title.starts_with(' ') => {
                format!("**{}**\n", inert::inline(title.trim()))
            }
            _ => with_code(line),
        };
        text.lines().map(line).collect::<String>()
    };
    let (mut code, mut line_start) = (None::<String>, 0);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => {
                (code, line_start) =
                    (Some(String::new()), markdown[..range.start].rfind('\n').map_or(0, |newline| newline + 1))
            }
            Event::Text(text) => code.iter_mut().for_each(|code| code.push_str(&text)),
            // It is fenced afresh at the margin, where nothing before it can change its meaning.
            Event::End(TagEnd::CodeBlock) => {
                let code = code.take().unwrap_or_default();
                let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
                out += &format!(
                    "{}{fence}\n{}\n{fence}\n",
                    prose(&markdown[done..line_start.max(done)]),
                    code.trim_end_matches('\n')
                );
                done = range.end
                    + usize::from(markdown[range.end..].starts_with('\n') && !markdown[..range.end].ends_with('\n'));
            }
            _ => {}
        }
    }
    out + &prose(&markdown[done..])
}

/// One line in which only code spans are live, so that a command reads as it was written.
fn with_code(line: &str) -> String {
    const GAP: &str = "\u{fffc}";
    let (mut rest, mut spans) = (line.replace(GAP, ""), Vec::new());
    let indent = rest.len() - rest.trim_start().len();
    for (event, range) in Parser::new(&rest[indent..]).into_offset_iter() {
        if let Event::Code(code) = event {
            spans.push((indent + range.start..indent + range.end, code.into_string()));
        }
    }
    spans.iter().rev().for_each(|(range, _)| rest.replace_range(range.clone(), GAP));
    let quoted = inert::quote(&rest.replace('`', "'"));
    let text = quoted.strip_prefix('>').map_or("\n", |quoted| quoted.strip_prefix(' ').unwrap_or(quoted));
    let mut out = String::new();
    for (at, piece) in text.split(GAP).enumerate() {
        out += piece;
        spans.get(at).into_iter().for_each(|(_, code)| inert::push_code(&mut out, code));
    }
    out
}

fn fields(text: &str, header: &Header) -> Vec<Field> {
    let (mut ranges, mut at) = (Vec::<Range<usize>>::new(), header.range.start);
    for line in text[header.range.clone()].split_inclusive('\n') {
        let range = at..at + line.trim_end().len();
        at += line.len();
        match ranges.last_mut() {
            _ if line.trim().is_empty() || line.starts_with('#') => {}
            Some(above) if line.starts_with([' ', '\t', '-']) => above.end = range.end,
            _ => ranges.push(range),
        }
    }
    let field = |range: Range<usize>| {
        let (key, rest) = text[range.clone()].split_once(':')?;
        let key = key.trim_matches([' ', '"', '\'']).to_lowercase();
        let is_nested = rest.trim_start().starts_with('{') || rest.lines().skip(1).any(|line| line.contains(": "));
        let values = header.values(&[&key]).to_vec();
        (!is_nested && !values.is_empty()).then_some(Field { key, values, range })
    };
    ranges.into_iter().filter_map(field).collect()
}

/// Those of the Markdown from `start` on.
pub(crate) fn blocks(text: &str, start: usize) -> Vec<Block> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let text = &split::with_short_lines(text);
    let mut walk = Walk { text, role: Role::Text, ..Walk::default() };
    for (event, range) in Parser::new_ext(&text[start..], options).into_offset_iter() {
        walk.step(event, start + range.start..start + range.end);
    }
    walk.flush();
    walk.blocks
}

#[derive(Default)]
struct Walk<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    spans: Vec<(Span, Range<usize>)>,
    role: Role,
    row: Option<Range<usize>>,
    depth: usize,
    quotes: usize,
    is_struck: bool,
    /// Inside a code block or an image.
    muted: usize,
    /// The link that is open, and its range.
    link: Option<(Span, Range<usize>)>,
}

impl Walk<'_> {
    fn step(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. }) => self.muted += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Image) => self.muted -= 1,
            _ if self.muted > 0 => {}
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let target = note_named(link_type, &dest_url);
                let span =
                    target.map_or(Span::Label(range.clone()), |target| Span::Link { target, label: String::new() });
                self.link = Some((span, range));
            }
            Event::End(TagEnd::Link) => {
                self.spans.extend(self.link.take().filter(|(span, _)| !matches!(span, Span::Label(_))))
            }
            Event::Start(Tag::Strikethrough) => self.is_struck = true,
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::TableCell)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => {}
            Event::End(TagEnd::TableCell) => self.spans.push((Span::CellEnd, range.end..range.end)),
            Event::Start(tag) => {
                self.flush();
                match tag {
                    Tag::Heading { level, .. } if !markdown::ends_in_bullet(&self.text[range.clone()]) => {
                        self.role = Role::Heading(level as u8)
                    }
                    Tag::TableHead | Tag::TableRow => {
                        (self.role, self.row) = (Role::Row { is_head: tag == Tag::TableHead }, Some(range))
                    }
                    Tag::List(_) => self.depth += 1,
                    Tag::BlockQuote(_) => self.quotes += 1,
                    _ => {}
                }
            }
            Event::End(tag) => {
                self.flush();
                self.role = Role::Text;
                self.depth -= usize::from(matches!(tag, TagEnd::List(_)));
                self.quotes -= usize::from(matches!(tag, TagEnd::BlockQuote(_)));
            }
            Event::Text(words) | Event::Code(words) if let Some((Span::Link { label, .. }, _)) = &mut self.link => {
                label.push_str(&words)
            }
            Event::Text(_) => {
                let span = self.link.as_ref().map_or(Span::Text, |(label, _)| label.clone());
                // The parser breaks text at each character that could have been markup.
                match self.spans.last_mut() {
                    Some((last, before)) if *last == span && before.end == range.start => before.end = range.end,
                    _ => self.spans.push((span, range)),
                }
            }
            Event::Code(code) => self
                .spans
                .push((Span::Code(code.into_string()), self.link.as_ref().map_or(range, |(_, whole)| whole.clone()))),
            Event::InlineHtml(_) if self.link.is_none() => self.spans.push((Span::Html, range)),
            Event::SoftBreak | Event::HardBreak if self.link.is_none() && self.spans.len() >= MOST_SPANS => {
                self.flush()
            }
            Event::SoftBreak | Event::HardBreak if self.link.is_none() => self.spans.push((Span::LineBreak, range)),
            Event::TaskListMarker(is_done) => self.role = Role::Task { is_done },
            _ => {}
        }
    }

    fn flush(&mut self) {
        let (Some((_, first)), Some((_, last))) = (self.spans.first(), self.spans.last()) else { return };
        let range = self.row.take().unwrap_or(first.start..last.end.max(first.start));
        let range = range.start..range.start + self.text[range].trim_end().len();
        // Org's blocks, which Logseq keeps, hold examples and queries.
        let is_quoted =
            self.quotes > 0 || std::mem::take(&mut self.is_struck) || self.text[range.clone()].contains("#+BEGIN_");
        self.blocks.push(Block {
            role: self.role,
            depth: self.depth,
            is_quoted,
            range,
            spans: std::mem::take(&mut self.spans),
        });
    }
}

/// The name of the note that a link leads to.
fn note_named(kind: LinkType, address: &str) -> Option<String> {
    let path = address.split('#').next()?.trim_end_matches('\\').trim();
    let last = path.rsplit('/').next()?;
    let name = match kind {
        // `C#` is a name, and `Harbor#Ports` a heading of one.
        LinkType::WikiLink { .. } if address.strip_prefix(path) == Some("#") => address.to_owned(),
        // Obsidian spells out the folder and gives the name as the label. In Logseq a slash is a part of the name.
        LinkType::WikiLink { has_pothole } => {
            let is_folder =
                has_pothole || (path.starts_with(char::is_lowercase) && last.starts_with(char::is_uppercase));
            let name = if is_folder { last } else { path };
            name.strip_suffix(".md").unwrap_or(name).to_owned()
        }
        _ if path.contains(':') => return None,
        _ => percent_encoding::percent_decode_str(last.strip_suffix(".md")?).decode_utf8().ok()?.into_owned(),
    };
    Some(name).filter(|name| !name.is_empty())
}
