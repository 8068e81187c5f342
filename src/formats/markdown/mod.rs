//! Parses Markdown as Obsidian, Logseq and GitHub write it.

mod outline;
mod sections;

use std::{collections::HashSet, mem};

use jiff::civil::Date;

use super::{
    dating::{DATE_KEYS, Dating, is_placeholder},
    header::Header,
    split::{self, LineIndex, Section},
};
use crate::model::{DocPath, Document, Metadata, ShortId};

pub(super) use outline::ends_in_bullet;
use outline::{Outline, label};

// The keys of the header that skc reads. Where a note has several spellings of one, the first listed here wins.
const TITLE: &[&str] = &["title"];
const TAGS: &[&str] = &["tags", "tag"];
const ALIASES: &[&str] = &["aliases", "alias"];
const PROJECTS: &[&str] = &["project", "projects"];
const AUTHORS: &[&str] = &["author", "authors"];
/// Editors keep these keys for themselves.
const BOOKKEEPING: &[&str] =
    &["id", "updated", "updated-at", "modified", "cssclass", "cssclasses", "collapsed", "private"];

const MAX_ALIASES: usize = 20;

/// Fills in `document` from a note. A passage for which it states no date has the day `saved`.
pub(super) fn parse(path: &DocPath, text: &str, saved: Date, document: &mut Document) {
    let header = Header::parse(text);
    document.warnings.extend(header.warning.clone());
    let dating = Dating::of(path, text);
    document.warnings.extend(dating.warnings.clone());

    let lines = LineIndex::new(text);
    let outline = Outline::read(&split::with_short_lines(text), header.end, &lines);
    read_metadata(&header, &outline, &mut document.metadata);
    document.metadata.is_template = is_template(text, &header, &outline);
    if document.metadata.is_template {
        // Its placeholders are neither YAML nor dates, and that is as it should be.
        document.warnings.clear();
    }

    let mut sections = sections::with_content(text, header.end, &outline.headings);
    let is_only_header = sections.is_empty() && outline.headings.is_empty();
    if has_custom_field(&header) || is_only_header {
        sections.insert(0, Section { range: header.range.clone(), headings: Vec::new() });
    }
    for section in &sections {
        document.passages.extend(dating.passages(text, section, &outline.blocks, &lines, saved));
    }

    if let Some(title) = stated_title(&header) {
        for passage in &mut document.passages {
            if passage.headings.first() != Some(&title) {
                passage.headings.insert(0, title.clone());
            }
        }
    }
    document.links = distinct(outline.links);
}

/// A note is a template if its title or its date is still a placeholder.
fn is_template(text: &str, header: &Header, outline: &Outline) -> bool {
    let opens_with_placeholder = |line: &str| {
        let Some((key, value)) = line.split_once(':') else { return false };
        let is_title_or_date = TITLE.iter().chain(DATE_KEYS).any(|known| known.eq_ignore_ascii_case(key.trim()));
        is_title_or_date && is_placeholder(value)
    };
    let title_starts_with_one =
        outline.title().is_some_and(|title| title.starts_with(['{', '<']) && is_placeholder(title));
    title_starts_with_one || text[header.range.clone()].lines().any(opens_with_placeholder)
}

fn read_metadata(header: &Header, outline: &Outline, metadata: &mut Metadata) {
    if let Some(title) = stated_title(header).or_else(|| outline.title().map(str::to_owned)) {
        // The file's name is what links call the note, so it stays searchable.
        let file_name = mem::replace(&mut metadata.title, title);
        if !file_name.eq_ignore_ascii_case(&metadata.title) {
            metadata.aliases.push(file_name);
        }
    }
    let aliases = list_items(header, ALIASES).filter(|alias| !alias.is_empty());
    metadata.aliases.extend(aliases.take(MAX_ALIASES).map(label));

    let header_tags =
        list_items(header, TAGS).flat_map(|item| item.split(" #")).map(|tag| tag.trim_start_matches('#').trim());
    let body_tags = outline.tags.iter().map(String::as_str);
    metadata.tags = distinct(header_tags.chain(body_tags).map(str::to_lowercase));
    metadata.projects = distinct(list_items(header, PROJECTS).map(label));
    metadata.authors = distinct(list_items(header, AUTHORS).map(label));
}

fn stated_title(header: &Header) -> Option<String> {
    header.values(TITLE).first().map(|title| label(title))
}

/// Splits a field's values at commas, and strips brackets and quotes: `[[PM]], "Planning"` gives `PM` and `Planning`.
fn list_items<'a>(header: &'a Header, keys: &[&str]) -> impl Iterator<Item = &'a str> {
    let items = header.values(keys).iter().flat_map(|value| value.split(','));
    items.map(|item| item.trim_matches(|c: char| c.is_whitespace() || "[]\"'".contains(c)))
}

/// Tells whether the header says something that the metadata does not hold. It is then worth a passage of its own.
fn has_custom_field(header: &Header) -> bool {
    const KNOWN: [&[&str]; 7] = [TITLE, TAGS, ALIASES, PROJECTS, AUTHORS, DATE_KEYS, BOOKKEEPING];
    let is_known = |key: &str| KNOWN.iter().any(|keys| keys.contains(&key));
    let is_text = |value: &String| ShortId::parse(value).is_none();
    header.fields.iter().any(|(key, values)| values.iter().any(is_text) && !is_known(key))
}

/// Drops empty and repeated names, and keeps the order of the rest.
fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().filter(|name| !name.is_empty() && seen.insert(name.clone())).collect()
}
