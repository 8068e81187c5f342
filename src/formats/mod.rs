//! Turns a file's bytes into a [`Document`], in two pure steps with the ledger between them.
//!
//! Extraction gives the masked [`Content`] that the ledger keeps. [`parse`] and [`render`] work from that alone, so a
//! rebuild needs no original. A doubt about a file is a warning beside the value, never a failure.

pub(crate) mod bundle;
pub(crate) mod chats;
mod code;
mod conversation;
pub(crate) mod dates;
pub(crate) mod documents;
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

use std::borrow::Cow;

use jiff::civil::Date;
use percent_encoding::percent_decode_str;

use crate::model::{Content, ContentKind, DocPath, Document, Metadata, SharedDocument};

pub(crate) use conversation::turns;
pub(crate) use extracted::{DocumentStream, Extracted, FileDocument, SkipReason};
pub(crate) use received::received;
pub(crate) use rewrite::{masked, rewrite, sample, texts};
pub(crate) use table::{Format, MAX_FILE_BYTES, PLAIN_TEXT, Reader, reader_of};
pub(crate) use text::{decode, extract_text};

/// Cuts recorded content into passages. `modified` is the date of whatever has no date in its text or its path.
pub fn parse(path: &DocPath, content: &Content, modified: Date) -> Document {
    let path_date = dates::in_path(path.relative());
    let date = path_date.unwrap_or(modified);
    let mut document = Document {
        date: path_date,
        metadata: Metadata { title: title_of(path), ..Metadata::default() },
        size: content.text.len() as u64,
        ..Document::default()
    };
    let text = &content.text;
    match content.kind {
        ContentKind::Markdown | ContentKind::Document | ContentKind::Foreign => {
            markdown::parse(text, date, &mut document)
        }
        ContentKind::Shared | ContentKind::SharedForeign => {
            let shared = SharedDocument::recorded(text);
            markdown::parse(&shared.text, date, &mut document);
            document.size = shared.text.len() as u64;
            document.metadata.projects = shared.project.into_iter().collect();
        }
        ContentKind::Text => {
            document.passages =
                code::passages(&path.extension(), text, date).unwrap_or_else(|| text::passages(text, date))
        }
        ContentKind::Conversation | ContentKind::Session => conversation::parse(text, date, &mut document),
    }
    if matches!(content.kind, ContentKind::Markdown | ContentKind::Text) {
        document.metadata.link = text::sole_link(&path.extension(), text);
    }
    document
}

/// Returns what a document says about itself, and its date if it states one.
pub(crate) fn describe(path: &DocPath, content: &Content) -> (Metadata, Option<Date>) {
    // Only the text that can hold metadata is parsed. A conversation has all of it on its first line.
    let text = match content.kind {
        ContentKind::Text => "",
        kind if kind.has_turns() => content.text.lines().next().unwrap_or_default(),
        _ => &content.text,
    };
    let document = parse(path, &Content { kind: content.kind, text: text.to_owned() }, Date::default());
    (document.metadata, document.date)
}

/// Returns the fields of a note's front matter, each with its key in lower case.
pub(crate) fn header_fields(text: &str) -> Vec<(String, Vec<String>)> {
    header::Header::parse(text).fields
}

/// Returns the text shown under `sources/`, whose lines the passages cite.
pub(crate) fn render(content: Content) -> String {
    match content.kind {
        kind if kind.has_turns() => conversation::render(&content.text),
        kind if kind.is_shared() => SharedDocument::recorded(&content.text).text,
        _ => content.text,
    }
}

/// Returns the title that a document has from its file's name.
///
/// Logseq spells the slash of a page's name as `___`, and other reserved characters with `%`.
pub(crate) fn title_of(path: &DocPath) -> String {
    let file = path.file();
    let stem = if path.is_history() { "git history" } else { file.stem() };
    let decoded = percent_decode_str(stem).decode_utf8().unwrap_or(Cow::Borrowed(stem));
    decoded.replace("___", "/")
}

#[cfg(test)]
mod tests;
