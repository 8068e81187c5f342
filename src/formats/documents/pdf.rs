//! Converts a PDF, with a heading for each page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use memchr::memmem;
use pdf_extract::{Document, PlainTextOutput, output_doc_page};

use super::draft::Draft;
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

const LIGATURES: [(&str, &str); 5] = [("ﬀ", "ff"), ("ﬁ", "fi"), ("ﬂ", "fl"), ("ﬃ", "ffi"), ("ﬄ", "ffl")];

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let document = open(bytes)?;
    let mut draft = Draft::default();
    let mut blank_pages = Vec::new();
    let mut broken_pages = Vec::new();
    for number in document.get_pages().into_keys() {
        let Page { text, is_complete } = read_page(&document, number);
        let has_text = text.contains(char::is_alphanumeric);
        if !is_complete {
            broken_pages.push(number);
        } else if !has_text {
            blank_pages.push(number);
        }
        if has_text {
            draft.heading(2, &format!("Page {number}"));
            draft.paragraphs(&expand_ligatures(join_hyphenated_words(&text)));
        }
    }

    if draft.body.is_empty() {
        if !blank_pages.is_empty() && broken_pages.is_empty() {
            return Err(SkipReason::Scanned);
        }
        return Err(locked_or_damaged(bytes, "no page of it can be read"));
    }
    for (pages, fault) in [(blank_pages, "have no text, and may be scanned"), (broken_pages, "can't be read in full")] {
        if let Some(first) = pages.first() {
            draft.warnings.push(format!("{} of its pages {fault}; the first is page {first}", pages.len()));
        }
    }
    draft.finish(ContentKind::Document)
}

fn open(bytes: &[u8]) -> Result<Document, SkipReason> {
    let mut document = Document::load_mem(bytes).map_err(|error| locked_or_damaged(bytes, error))?;
    // Many PDFs are encrypted only against editing, and open with an empty password.
    if document.is_encrypted() && document.decrypt("").is_err() {
        return Err(SkipReason::Locked);
    }
    Ok(document)
}

/// A PDF that can't be read is taken to be locked if it mentions encryption, and otherwise to be damaged.
fn locked_or_damaged(bytes: &[u8], why: impl ToString) -> SkipReason {
    if memmem::find(bytes, b"/Encrypt").is_some() { SkipReason::Locked } else { SkipReason::damaged(why) }
}

struct Page {
    text: String,
    /// This is false if the parser failed or panicked. `text` then has what it had read until then.
    is_complete: bool,
}

fn read_page(document: &Document, number: u32) -> Page {
    let mut text = String::new();
    let result =
        catch_unwind(AssertUnwindSafe(|| output_doc_page(document, &mut PlainTextOutput::new(&mut text), number)));
    Page { text, is_complete: matches!(result, Ok(Ok(()))) }
}

/// Joins a word that was broken at the end of a line, if the letters on both sides of the break are in lower case.
fn join_hyphenated_words(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if let Some(before_hyphen) = joined.strip_suffix("-\n")
            && before_hyphen.ends_with(char::is_lowercase)
            && line.starts_with(char::is_lowercase)
        {
            joined.truncate(before_hyphen.len());
        }
        joined += line;
    }
    joined
}

fn expand_ligatures(mut text: String) -> String {
    for (ligature, letters) in LIGATURES {
        text = text.replace(ligature, letters);
    }
    text
}
