//! Parses Markdown as Obsidian, Logseq and GitHub write it.

mod outline;
mod sections;

use std::{collections::HashSet, mem};

use jiff::civil::Date;

use super::{
    dates,
    header::Header,
    split::{self, LineIndex},
};
use crate::model::{Document, Metadata};

pub(super) use outline::ends_in_bullet;
use outline::{Outline, label};

// The keys of the header that skc reads. Where a note has several spellings of one, the first listed here wins.
const TITLE: &[&str] = &["title"];
const TAGS: &[&str] = &["tags", "tag"];
const ALIASES: &[&str] = &["aliases", "alias"];
const PROJECTS: &[&str] = &["project", "projects"];
const AUTHORS: &[&str] = &["author", "authors"];
const DATE: &[&str] = &["date", "created", "created-at", "created_at", "published"];
/// Editors keep these keys for themselves.
const BOOKKEEPING: &[&str] =
    &["id", "updated", "updated-at", "modified", "cssclass", "cssclasses", "collapsed", "private"];

const MAX_ALIASES: usize = 20;
/// A `Date:` line counts only among this many lines at the top of the body, blank ones aside.
const DATELINE_LINES: usize = 5;

/// Fills in `document` from a note. Its passages have `default_date` if the note states no date.
pub(super) fn parse(text: &str, default_date: Date, document: &mut Document) {
    let header = Header::parse(text);
    document.warnings.extend(header.warning.clone());
    read_date(text, &header, document);
    let date = document.date.unwrap_or(default_date);

    let lines = LineIndex::new(text);
    let outline = Outline::read(&split::with_short_lines(text), header.end, &lines);
    read_metadata(&header, &outline, &mut document.metadata);

    let body = sections::passages(text, header.end, &outline, &lines, date);
    let is_only_header = body.is_empty() && outline.headings.is_empty();
    if has_custom_field(&header) || is_only_header {
        for range in split::pieces(text, header.range.clone(), &[]) {
            document.passages.push(lines.passage(range, date));
        }
    }
    document.passages.extend(body);

    if let Some(title) = stated_title(&header) {
        for passage in &mut document.passages {
            if passage.headings.first() != Some(&title) {
                passage.headings.insert(0, title.clone());
            }
        }
    }
    document.links = distinct(outline.links);
}

/// Sets the document's date from the header, or from a dateline if the header gives none.
fn read_date(text: &str, header: &Header, document: &mut Document) {
    let Some(value) = header.values(DATE).first() else {
        document.date = dateline(&text[header.end..]).or(document.date);
        return;
    };
    match dates::parse(value) {
        Ok(date) => document.date = Some(date),
        Err(why) => document.warnings.push(format!("the date {:?} {why}", label(value))),
    }
}

/// Finds a line such as `Date: 2026-03-14` just under the title, as decision records and minutes have it.
fn dateline(body: &str) -> Option<Date> {
    body.lines().filter(|line| !line.trim().is_empty()).take(DATELINE_LINES).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        if !key.trim_matches(['-', '*', '_', ' ']).eq_ignore_ascii_case("date") {
            return None;
        }
        dates::parse(value.trim_matches(['*', '_', ' '])).ok()
    })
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
    const KNOWN: [&[&str]; 7] = [TITLE, TAGS, ALIASES, PROJECTS, AUTHORS, DATE, BOOKKEEPING];
    let is_known = |key: &str| KNOWN.iter().any(|keys| keys.contains(&key));
    header.fields.iter().any(|(key, values)| !values.is_empty() && !is_known(key))
}

/// Drops empty and repeated names, and keeps the order of the rest.
fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().filter(|name| !name.is_empty() && seen.insert(name.clone())).collect()
}
