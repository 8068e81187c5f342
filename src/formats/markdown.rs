//! Markdown as Obsidian, Logseq and GitHub write it.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use jiff::civil::Date;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{
    dates,
    header::Header,
    split::{self, Block, LineIndex},
};
use crate::model::{Document, Metadata, Passage};

const TITLE: &[&str] = &["title"];
const TAGS: &[&str] = &["tags", "tag"];
const ALIASES: &[&str] = &["aliases", "alias"];
const PROJECTS: &[&str] = &["project", "projects"];
const AUTHORS: &[&str] = &["author", "authors"];
const DATE: &[&str] = &["date", "created", "created-at", "created_at", "published"];
/// Keys that editors keep for themselves.
const BOOKKEEPING: &[&str] =
    &["id", "updated", "updated-at", "modified", "cssclass", "cssclasses", "collapsed", "private"];
/// A heading or title is repeated in each passage below it, so its length is bounded.
const LONGEST_LABEL: usize = 200;

pub(super) fn parse(text: &str, date: Date, document: &mut Document) {
    let header = Header::parse(text);
    document.warnings.extend(header.warning.clone());
    match header.values(DATE).first().map(|value| (value, dates::parse(value))) {
        Some((_, Ok(stated))) => document.date = Some(stated),
        Some((value, Err(why))) => document.warnings.push(format!("the date {:?} {why}", label(value))),
        None => document.date = dateline(&text[header.end..]).or(document.date),
    }
    let date = document.date.unwrap_or(date);
    let lines = LineIndex::new(text);
    let outline = Outline::read(&split::with_short_lines(text), header.end, &lines);
    describe(&header, &outline, &mut document.metadata);

    let says_more = |(key, values): &(String, Vec<String>)| {
        !values.is_empty()
            && ![TITLE, TAGS, ALIASES, PROJECTS, AUTHORS, DATE, BOOKKEEPING]
                .iter()
                .any(|keys| keys.contains(&key.as_str()))
    };
    let body = sections(text, header.end, &outline, &lines, date);
    let is_all_there_is = body.is_empty() && outline.headings.is_empty();
    if header.fields.iter().any(says_more) || is_all_there_is {
        let pieces = split::pieces(text, header.range.clone(), &[]);
        document.passages.extend(pieces.into_iter().map(|range| lines.passage(range, date)));
    }
    document.passages.extend(body);
    if let Some(title) = header.values(TITLE).first().map(|title| label(title)) {
        let untitled = document.passages.iter_mut().filter(|passage| passage.headings.first() != Some(&title));
        untitled.for_each(|passage| passage.headings.insert(0, title.clone()));
    }
    document.links = distinct(outline.links);
}

/// `Date: 2026-03-14` just under the title, as decision records and minutes have it.
fn dateline(body: &str) -> Option<Date> {
    body.lines().filter(|line| !line.trim().is_empty()).take(5).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        let is_date = key.trim_matches(['-', '*', '_', ' ']).eq_ignore_ascii_case("date");
        dates::parse(value.trim_matches(['*', '_', ' '])).ok().filter(|_| is_date)
    })
}

fn describe(header: &Header, outline: &Outline, metadata: &mut Metadata) {
    let items = |keys| {
        let items = header.values(keys).iter().flat_map(|value| value.split(','));
        items.map(|item| item.trim_matches(|c: char| c.is_whitespace() || "[]\"'".contains(c)))
    };
    let top_heading =
        outline.headings.first().filter(|heading| heading.level == HeadingLevel::H1 && heading.opens_note);
    if let Some(title) = header.values(TITLE).first().map(|title| label(title)).or(top_heading.map(|h| h.text.clone()))
    {
        // The file's name is what links call the note, so it stays searchable.
        let file_name = std::mem::replace(&mut metadata.title, title);
        if !file_name.eq_ignore_ascii_case(&metadata.title) {
            metadata.aliases.push(file_name);
        }
    }
    metadata.aliases.extend(items(ALIASES).filter(|alias| !alias.is_empty()).take(20).map(label));
    let tags = items(TAGS).flat_map(|item| item.split(" #")).map(|tag| tag.trim_start_matches('#').trim());
    metadata.tags = distinct(tags.chain(outline.tags.iter().map(String::as_str)).map(str::to_lowercase));
    metadata.projects = distinct(items(PROJECTS).map(label));
    metadata.authors = distinct(items(AUTHORS).map(label));
}

/// One or more passages for each section that has something in it.
fn sections(text: &str, start: usize, outline: &Outline, lines: &LineIndex, date: Date) -> Vec<Passage> {
    let headings = &outline.headings;
    let body_end = |next: usize| headings.get(next).map_or(text.len(), |heading| heading.range.start);
    let mut filled: Vec<(Range<usize>, Vec<String>)> = Vec::new();
    if split::has_content(&text[start..body_end(0)]) {
        filled.push((start..body_end(0), Vec::new()));
    }
    // An empty section is no passage, but its heading may be all that the author had to say: it joins a neighbour.
    let mut unclaimed = None;
    let mut trail: Vec<&Heading> = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        trail.retain(|above| above.level < heading.level);
        trail.push(heading);
        let body = heading.range.end.min(body_end(index + 1))..body_end(index + 1);
        let is_parent = headings.get(index + 1).is_some_and(|next| next.level > heading.level);

        let own_start = if heading.is_cut { heading.range.start } else { body.start };
        if split::has_content(&text[own_start..body.end]) {
            let names = trail.iter().map(|heading| heading.text.clone()).collect();
            filled.push((unclaimed.take().unwrap_or(own_start)..body.end, names));
        } else if !is_parent {
            match filled.last_mut() {
                Some((previous, _)) => previous.end = body.end,
                None => unclaimed = unclaimed.or(Some(trail[0].range.start)),
            }
        }
    }
    if let ([], [only]) = (&filled[..], &headings[..]) {
        filled.push((only.range.clone(), Vec::new()));
    }
    let passages = filled.into_iter().flat_map(|(range, headings)| {
        let pieces = split::pieces(text, range, &outline.blocks).into_iter();
        pieces.map(move |piece| Passage { headings: headings.clone(), ..lines.passage(piece, date) })
    });
    passages.collect()
}

struct Heading {
    level: HeadingLevel,
    text: String,
    /// Whether `text` lacks some of what was written, such as the address of a link. It then stays in the passage too.
    is_cut: bool,
    opens_note: bool,
    range: Range<usize>,
}

/// What the CommonMark parser finds in the body.
#[derive(Default)]
struct Outline {
    headings: Vec<Heading>,
    blocks: Vec<Block>,
    links: Vec<String>,
    tags: Vec<String>,
}

impl Outline {
    fn read(text: &str, start: usize, lines: &LineIndex) -> Self {
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
        let mut outline = Self::default();
        let mut heading: Option<Heading> = None;
        let (mut depth, mut quotes, mut in_code) = (0, 0, false);
        for (event, range) in Parser::new_ext(&text[start..], options).into_offset_iter() {
            let range = start + range.start..start + range.end;
            match event {
                Event::Start(tag) => {
                    let line = lines.start_of_line(range.start).max(start);
                    match &tag {
                        // In an outline, an empty bullet under a line of text is not meant to underline it.
                        Tag::Heading { level, .. } if quotes == 0 && !ends_in_bullet(&text[range.clone()]) => {
                            let opens_note = outline.headings.is_empty() && text[start..line].trim().is_empty();
                            heading = Some(Heading {
                                level: *level,
                                text: String::new(),
                                is_cut: false,
                                opens_note,
                                range: line..range.end,
                            });
                        }
                        Tag::BlockQuote(_) => quotes += 1,
                        Tag::CodeBlock(_) => in_code = true,
                        Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }
                        | Tag::Image { link_type: LinkType::WikiLink { .. }, dest_url, .. } => {
                            let target = dest_url.split('#').next().unwrap_or_default().trim_end_matches('\\').trim();
                            outline.links.push(target.to_owned());
                            if text[..range.start].ends_with('#') {
                                outline.tags.push(target.to_owned());
                            }
                        }
                        _ => {}
                    }
                    if matches!(
                        tag,
                        Tag::Paragraph
                            | Tag::Item
                            | Tag::CodeBlock(_)
                            | Tag::BlockQuote(_)
                            | Tag::Table(_)
                            | Tag::TableRow
                            | Tag::HtmlBlock
                            | Tag::List(_)
                    ) {
                        outline.blocks.push(Block { start: line, depth });
                    }
                    depth += 1;
                }
                Event::End(tag) => {
                    depth -= 1;
                    match tag {
                        TagEnd::Heading(_) => {
                            outline.headings.extend(heading.take().map(|heading| heading.finish(text)))
                        }
                        TagEnd::BlockQuote(_) => quotes -= 1,
                        TagEnd::CodeBlock => in_code = false,
                        _ => {}
                    }
                }
                Event::Text(words) if !in_code => {
                    outline.tags.extend(inline_tags(text, range));
                    heading.iter_mut().for_each(|heading| heading.text.push_str(&words));
                }
                Event::Code(words) => heading.iter_mut().for_each(|heading| heading.text.push_str(&words)),
                Event::SoftBreak => heading.iter_mut().for_each(|heading| heading.text.push(' ')),
                _ => {}
            }
        }
        outline
    }
}

impl Heading {
    fn finish(self, note: &str) -> Self {
        let text = label(&self.text);
        let mut written = note[self.range.clone()].split(|c: char| !c.is_alphanumeric());
        Self { is_cut: !written.all(|word| text.contains(word)), text, ..self }
    }
}

pub(super) fn ends_in_bullet(heading: &str) -> bool {
    heading.trim_end().lines().next_back().is_some_and(|underline| underline.trim() == "-")
}

/// The `#tags` that start in `range`. The parser breaks text at `_`, so they are read from the source.
fn inline_tags(text: &str, range: Range<usize>) -> impl Iterator<Item = String> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w/-]+").expect("a constant pattern"));
    text[range.clone()].match_indices('#').filter_map(move |(offset, _)| {
        let at = range.start + offset;
        let tag = TAG.find(&text[at + 1..])?.as_str();
        let starts_word = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        (starts_word && tag.contains(char::is_alphabetic)).then(|| label(tag))
    })
}

fn label(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(LONGEST_LABEL)].to_owned()
}

fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().filter(|name| !name.is_empty() && seen.insert(name.clone())).collect()
}
