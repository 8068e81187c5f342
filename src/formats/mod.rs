//! From a file's bytes to a [`Document`], in two pure steps with the ledger between them.
//!
//! [`extract`] gives the masked [`Content`] that the ledger keeps. [`parse`] and [`render`] work from that alone, so a
//! rebuild needs no original. A doubt about a file is a warning beside the value, never a failure.

mod conversation;
pub mod dates;
mod header;
pub mod inert;
mod markdown;
pub mod periods;
pub mod prose;
mod split;
pub mod terms;
mod text;

use std::borrow::Cow;

use jiff::civil::Date;

use crate::{
    model::{Content, ContentKind, DocPath, Document, Metadata},
    privacy,
};

/// Rises whenever the same content would parse differently, so that `derived/` is built again.
pub const PARSER_VERSION: u32 = 1;

/// Files past this size are refused unread.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

/// Why a file is not compiled.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the file is empty")]
    Empty,
    #[error("the file is binary, or UTF-16 with no byte-order mark")]
    Binary,
    #[error("skc does not read .{0} files")]
    Unsupported(String),
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("the note is marked private")]
    Private,
    #[error("no line is a turn: a JSON object with `speaker` or `role`, and `text` or `content`")]
    NoTurns,
}

#[derive(Debug)]
pub struct Extracted {
    pub content: Content,
    pub warnings: Vec<String>,
}

/// The kind of content that a file of this name and size would give, before it is read.
pub fn recognise(path: &DocPath, size: u64) -> Result<ContentKind, Refusal> {
    let extension = path.extension();
    let kind = match extension.as_str() {
        "md" | "markdown" | "mdown" | "mkd" | "mdx" => ContentKind::Markdown,
        "jsonl" | "ndjson" => ContentKind::Conversation,
        // Some of these are text, but as plain text they are mostly markup or base64, which can hide a credential.
        "pdf" | "doc" | "docx" | "odt" | "rtf" | "xlsx" | "pptx" | "epub" | "html" | "htm" | "eml" | "mbox"
        | "ipynb" | "svg" | "excalidraw" | "png" | "jpg" | "jpeg" | "gif" | "webp" | "heic" | "mp3" | "m4a" | "wav"
        | "mp4" | "mov" | "mkv" | "zip" | "gz" | "xz" | "tar" => return Err(Refusal::Unsupported(extension)),
        _ => ContentKind::Text,
    };
    if size > MAX_FILE_BYTES { Err(Refusal::TooLarge) } else { Ok(kind) }
}

pub fn extract(kind: ContentKind, bytes: &[u8]) -> Result<Extracted, Refusal> {
    let mut warnings = Vec::new();
    let (decoded, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if decoded.contains('\0') {
        return Err(Refusal::Binary);
    }
    if decoded.trim().is_empty() {
        return Err(Refusal::Empty);
    }
    if malformed {
        warnings.push("some bytes are not UTF-8 and show as \u{fffd}: save the file as UTF-8".into());
    }
    let text = match kind {
        ContentKind::Conversation => conversation::extract(&decoded, &mut warnings)?,
        ContentKind::Markdown | ContentKind::Text => {
            let text = text::clean(&decoded);
            if privacy::declares_private(header::extent(&text)) {
                return Err(Refusal::Private);
            }
            mask(&text, &mut warnings)
        }
    };
    Ok(Extracted { content: Content { kind, text }, warnings })
}

/// `modified` dates whatever has no date of its own.
pub fn parse(path: &DocPath, content: &Content, modified: Date) -> Document {
    let named = dates::in_path(path.relative());
    let date = named.unwrap_or(modified);
    let mut document = Document {
        date: named,
        metadata: Metadata { title: title_of(path), ..Metadata::default() },
        size: content.text.len() as u64,
        ..Document::default()
    };
    match content.kind {
        ContentKind::Markdown => markdown::parse(&content.text, date, &mut document),
        ContentKind::Text => document.passages = text::passages(&content.text, date),
        ContentKind::Conversation => conversation::parse(&content.text, date, &mut document),
    }
    document
}

/// What a document says about itself, and its date if it states one.
pub fn describe(path: &DocPath, content: &Content) -> (Metadata, Option<Date>) {
    let text = if content.kind == ContentKind::Markdown { content.text.clone() } else { String::new() };
    let document = parse(path, &Content { kind: content.kind, text }, Date::default());
    (document.metadata, document.date)
}

/// The text shown under `sources/`, whose lines the passages cite.
pub fn render(content: Content) -> String {
    match content.kind {
        ContentKind::Markdown | ContentKind::Text => content.text,
        ContentKind::Conversation => conversation::render(&content.text),
    }
}

fn mask(text: &str, warnings: &mut Vec<String>) -> String {
    let masked = privacy::mask(text);
    let warning = masked.unbalanced.map(|fault| fault.to_string()).filter(|warning| !warnings.contains(warning));
    warnings.extend(warning);
    masked.text
}

/// Logseq spells the slash of a page's name as `___`, and other reserved characters with `%`.
pub fn title_of(path: &DocPath) -> String {
    let stem = path.stem();
    percent_encoding::percent_decode_str(stem).decode_utf8().unwrap_or(Cow::Borrowed(stem)).replace("___", "/")
}

#[cfg(test)]
mod tests;
