//! From a file's bytes to a [`Document`], in two pure steps with the ledger between them.
//!
//! Extraction gives the masked [`Content`] that the ledger keeps. [`parse`] and [`render`] work from that alone, so a
//! rebuild needs no original. A doubt about a file is a warning beside the value, never a failure.

pub mod chats;
mod code;
mod conversation;
pub mod dates;
pub mod documents;
mod header;
pub mod inert;
mod kinds;
mod markdown;
pub mod moments;
pub mod periods;
pub mod prose;
mod received;
mod rewrite;
mod split;
pub mod terms;
mod text;

use std::borrow::Cow;

pub use conversation::turns;
use jiff::civil::Date;
pub use kinds::{Extracted, Format, MAX_FILE_BYTES, Piece, Pieces, Refusal, Risky, recognise};
pub use received::received;
pub use rewrite::{masked, rewrite, sample, texts};

use crate::{
    model::{Content, ContentKind, DocPath, Document, Metadata, SharedDocument},
    privacy,
};

/// Rises whenever the same file would be read or parsed differently, so that both are done again.
pub const PARSER_VERSION: u32 = 3;

const NOT_UTF8: &str = "some bytes are not UTF-8 and show as \u{fffd}: save the file as UTF-8";

/// Markdown, or any other text, as it stands.
pub fn extract_text(kind: ContentKind, bytes: &[u8]) -> Result<Extracted, Refusal> {
    let mut warnings = Vec::new();
    let decoded = decode(bytes, &mut warnings)?;
    let text = text::clean(&decoded);
    if privacy::declares_private(header::extent(&text)) {
        return Err(Refusal::Private);
    }
    let masked = mask(&text, &mut warnings);
    Ok(Extracted { content: Content { kind, text: masked.text }, warnings, private: masked.private })
}

pub fn decode<'a>(bytes: &'a [u8], warnings: &mut Vec<String>) -> Result<Cow<'a, str>, Refusal> {
    let (decoded, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    warnings.extend(malformed.then(|| NOT_UTF8.into()));
    match decoded {
        _ if decoded.contains('\0') => Err(Refusal::Binary),
        _ if decoded.trim().is_empty() => Err(Refusal::Empty),
        _ => Ok(decoded),
    }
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
    let text = &content.text;
    match content.kind {
        ContentKind::Markdown | ContentKind::Document | ContentKind::Foreign => {
            markdown::parse(text, date, &mut document)
        }
        ContentKind::Shared | ContentKind::SharedForeign => {
            let shared = SharedDocument::recorded(text);
            markdown::parse(&shared.text, date, &mut document);
            (document.size, document.metadata.projects) =
                (shared.text.len() as u64, shared.project.into_iter().collect());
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

/// What a document says about itself, and its date if it states one.
pub fn describe(path: &DocPath, content: &Content) -> (Metadata, Option<Date>) {
    let text = match content.kind {
        ContentKind::Text => "",
        kind if kind.has_turns() => content.text.lines().next().unwrap_or_default(),
        _ => &content.text,
    };
    let document = parse(path, &Content { kind: content.kind, text: text.to_owned() }, Date::default());
    (document.metadata, document.date)
}

/// The fields of a note's front matter, each with its key in lower case.
pub fn header_fields(text: &str) -> Vec<(String, Vec<String>)> {
    header::Header::parse(text).fields
}

/// The text shown under `sources/`, whose lines the passages cite.
pub fn render(content: Content) -> String {
    match content.kind {
        kind if kind.has_turns() => conversation::render(&content.text),
        kind if kind.is_shared() => SharedDocument::recorded(&content.text).text,
        _ => content.text,
    }
}

fn mask(text: &str, warnings: &mut Vec<String>) -> privacy::Masked {
    let masked = privacy::mask(text);
    let warning = masked.unbalanced.as_ref().map(|fault| fault.to_string());
    warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
    masked
}

/// Logseq spells the slash of a page's name as `___`, and other reserved characters with `%`.
pub fn title_of(path: &DocPath) -> String {
    let file = path.file();
    let stem = if path.is_history() { "git history" } else { file.stem() };
    percent_encoding::percent_decode_str(stem).decode_utf8().unwrap_or(Cow::Borrowed(stem)).replace("___", "/")
}

#[cfg(test)]
mod tests;
