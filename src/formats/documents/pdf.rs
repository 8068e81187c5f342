//! Converts a PDF, with a heading for each page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use memchr::memmem;
use pdf_extract::{Document, ObjectId, PlainTextOutput, output_doc_page};

use super::draft::Draft;
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

const LIGATURES: [(&str, &str); 5] = [("ﬀ", "ff"), ("ﬁ", "fi"), ("ﬂ", "fl"), ("ﬃ", "ffi"), ("ﬄ", "ffl")];
/// A picture with fewer letters than this beside it may be a scan, with a page number or the scanner's stamp.
const MAX_STAMP_LETTERS: usize = 40;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    extract_with_ocr(bytes, |_| Err(SkipReason::Scanned))
}

/// `recognise` gives the text in the picture of a page, by the page's number.
pub(crate) fn extract_with_ocr(
    bytes: &[u8],
    mut recognise: impl FnMut(u32) -> Result<String, SkipReason>,
) -> Result<Extracted, SkipReason> {
    let document = open(bytes)?;
    let mut draft = Draft::default();
    let mut blank_pages = Vec::new();
    let mut broken_pages = Vec::new();
    let mut ocr_failure = None;
    for (number, id) in document.get_pages() {
        let mut page = read_page(&document, number);
        if may_be_scanned(&page, &document, id) {
            match recognise(number) {
                Ok(text) if count_letters(&text) > count_letters(&page.text) => page = Page { text, is_complete: true },
                Ok(_) => {}
                Err(reason) => ocr_failure = ocr_failure.or(Some(reason)),
            }
        }
        let has_text = page.text.contains(char::is_alphanumeric);
        if !page.is_complete {
            broken_pages.push(number);
        } else if !has_text {
            blank_pages.push(number);
        }
        if has_text {
            draft.heading(2, &format!("Page {number}"));
            draft.paragraphs(&expand_ligatures(join_hyphenated_words(&page.text)));
        }
    }

    if draft.body.is_empty() {
        if !blank_pages.is_empty() && broken_pages.is_empty() {
            return Err(ocr_failure.unwrap_or(SkipReason::NoText));
        }
        return Err(locked_or_damaged(bytes, "no page of it can be read"));
    }
    for (pages, fault) in [(blank_pages, blank_fault(ocr_failure)), (broken_pages, "can't be read in full".into())] {
        if let Some(first) = pages.first() {
            draft.warnings.push(format!("{} of its pages {fault}; the first is page {first}", pages.len()));
        }
    }
    draft.finish(ContentKind::Document)
}

fn may_be_scanned(page: &Page, document: &Document, id: ObjectId) -> bool {
    match count_letters(&page.text) {
        0 => true,
        1..MAX_STAMP_LETTERS => document.get_page_images(id).is_ok_and(|images| !images.is_empty()),
        _ => false,
    }
}

fn count_letters(text: &str) -> usize {
    text.matches(char::is_alphanumeric).count()
}

/// Says what is wrong with the pages that gave no text.
fn blank_fault(ocr_failure: Option<SkipReason>) -> String {
    match ocr_failure {
        None => "have no text".into(),
        Some(SkipReason::Scanned) => "have no text (to read scans, install tesseract-ocr and poppler-utils)".into(),
        Some(reason) => format!("have no text ({reason})"),
    }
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
