//! Makes a document of what another program has read: the output of a converter, or the pages that OCR gave.

use super::draft::Draft;
use crate::{
    formats::{self, Extracted, SkipReason},
    model::ContentKind,
};

/// Reads the output of a converter as plain text.
pub(crate) fn output(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    // Advice on how to save the file does not apply to a program's output.
    match formats::decode(bytes, &mut Vec::new()) {
        Ok(text) => draft.paragraphs(&text),
        Err(SkipReason::Empty) => return Err(SkipReason::Converter("printed no text".into())),
        Err(_) => return Err(SkipReason::Converter("printed binary data, and not text".into())),
    }
    draft.finish(ContentKind::Document)
}

/// Joins the pages of an image. They get headings if there are several.
pub(crate) fn pages(pages: &[String], warnings: Vec<String>) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    draft.warnings = warnings;
    for (text, number) in pages.iter().zip(1..) {
        if pages.len() > 1 && !text.is_empty() {
            draft.heading(2, &format!("Page {number}"));
        }
        draft.paragraphs(text);
    }
    draft.finish(ContentKind::Document)
}
