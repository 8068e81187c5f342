//! Turns a file's bytes into a [`Document`], in two pure steps with the ledger between them.
//!
//! Extraction gives the masked [`Content`] that the ledger keeps. [`parse`] and [`render`] work from that alone, so a
//! rebuild needs no original. A doubt about a file is a warning beside the value, never a failure.

pub(crate) mod bundle;
pub(crate) mod chats;
mod code;
mod conversation;
mod date_phrases;
pub(crate) mod dates;
mod dating;
pub(crate) mod documents;
mod embedded;
mod encoding;
mod entities;
mod extracted;
mod header;
pub(crate) mod inert;
mod markdown;
pub(crate) mod moments;
pub(crate) mod notion;
mod org;
pub(crate) mod periods;
pub(crate) mod prose;
mod received;
mod rewrite;
mod split;
mod table;
pub(crate) mod terms;
mod text;
mod titles;

use jiff::civil::Date;

use crate::model::{Content, ContentKind, DocPath, Document, Metadata, Passage, SharedDocument, When};

pub(crate) use conversation::{parse_heading, turns};
pub(crate) use dating::Dating;
pub(crate) use encoding::decode;
pub(crate) use extracted::{DocumentStream, Extracted, FileDocument, SkipReason};
pub(crate) use received::received;
pub(crate) use rewrite::{masked, rewrite, sample, texts};
pub(crate) use table::{Format, MAX_FILE_BYTES, PLAIN_TEXT, Reader, reader_of};
pub(crate) use text::extract_text;
pub(crate) use titles::{folder_described_by, folders_of, title_of};

/// A note is also found by the names of this many of the folders above it.
const FOLDERS_NAMED: usize = 2;

/// Cuts recorded content into passages. `modified` is the date of whatever has no date in its text or its path.
pub fn parse(path: &DocPath, content: &Content, modified: Date) -> Document {
    let mut document = Document {
        metadata: Metadata { title: title_of(path), ..Metadata::default() },
        size: content.text.len() as u64,
        ..Document::default()
    };
    let text = &content.text;
    match content.kind {
        ContentKind::Markdown | ContentKind::Document | ContentKind::Foreign => {
            markdown::parse(path, text, modified, &mut document)
        }
        ContentKind::Shared | ContentKind::SharedForeign => {
            let shared = SharedDocument::recorded(text);
            markdown::parse(path, &shared.text, modified, &mut document);
            document.size = shared.text.len() as u64;
            document.metadata.projects = shared.project.into_iter().collect();
        }
        ContentKind::Text => parse_text(path, text, modified, &mut document),
        ContentKind::Conversation | ContentKind::Session => {
            conversation::parse(text, date_of_path(path, modified), &mut document)
        }
    }
    if !content.kind.has_turns() {
        document.metadata.folders = folders_of(path).into_iter().rev().take(FOLDERS_NAMED).collect();
    }
    if matches!(content.kind, ContentKind::Markdown | ContentKind::Text) {
        document.metadata.link = text::sole_link(&path.extension(), text);
    }
    document
}

/// Cuts source code at its definitions, and any other text at its dated lines and its paragraphs.
fn parse_text(path: &DocPath, text: &str, modified: Date, document: &mut Document) {
    let When { date, precision } = date_of_path(path, modified);
    if let Some(passages) = code::passages(&path.extension(), text, date) {
        document.passages = passages.into_iter().map(|passage| Passage { precision, ..passage }).collect();
        return;
    }
    let dating = Dating::of(path, text);
    let whole = split::Section { range: 0..text.len(), headings: Vec::new() };
    document.passages = dating.passages(text, &whole, &[], &split::LineIndex::new(text), modified);
    document.warnings = dating.warnings;
}

/// The date in a document's path, or else the day on which it was saved.
pub(crate) fn date_of_path(path: &DocPath, modified: Date) -> When {
    date_phrases::in_path(path.relative()).unwrap_or(When::saved(modified))
}

/// Returns what a document says about itself.
pub(crate) fn describe(path: &DocPath, content: &Content) -> Metadata {
    // Only the text that can hold metadata is parsed. A conversation has all of it on its first line.
    let text = match content.kind {
        ContentKind::Text => "",
        kind if kind.has_turns() => content.text.lines().next().unwrap_or_default(),
        _ => &content.text,
    };
    parse(path, &Content { kind: content.kind, text: text.to_owned() }, Date::default()).metadata
}

/// Returns the fields of a note's front matter, each with its key in lower case.
pub(crate) fn header_fields(text: &str) -> Vec<(String, Vec<String>)> {
    header::Header::parse(text).fields
}

/// Returns the offset at which a note's body starts, after any front matter or properties.
pub(crate) fn body_start(text: &str) -> usize {
    header::Header::parse(text).end
}

/// Returns the text shown under `sources/`, whose lines the passages cite.
pub(crate) fn render(content: Content) -> String {
    match content.kind {
        kind if kind.has_turns() => conversation::render(&content.text),
        kind if kind.is_shared() => SharedDocument::recorded(&content.text).text,
        _ => content.text,
    }
}

#[cfg(test)]
mod tests;
