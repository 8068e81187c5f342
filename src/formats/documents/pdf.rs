//! PDF, with a heading for each page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, PlainTextOutput, output_doc_page};

use super::Draft;
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let is_encrypted = || memchr::memmem::find(bytes, b"/Encrypt").is_some();
    let mut document = Document::load_mem(bytes)
        .map_err(|error| if is_encrypted() { SkipReason::Locked } else { SkipReason::Damaged(error.to_string()) })?;
    // Many are encrypted only against editing, and open with no password.
    if document.is_encrypted() && document.decrypt("").is_err() {
        return Err(SkipReason::Locked);
    }
    let (mut draft, mut blank, mut broken) = (Draft::default(), Vec::new(), Vec::new());
    for number in document.get_pages().into_keys() {
        let mut text = String::new();
        let read =
            catch_unwind(AssertUnwindSafe(|| output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)));
        let has_text = text.contains(char::is_alphanumeric);
        match read {
            Ok(Ok(())) if has_text => {}
            Ok(Ok(())) => blank.push(number),
            _ => broken.push(number),
        }
        if has_text {
            draft.heading(2, &format!("Page {number}"));
            draft.paragraphs(&mended(&text));
        }
    }
    match (draft.body.is_empty(), &blank[..], &broken[..]) {
        (true, [_, ..], []) => return Err(SkipReason::Scanned),
        (true, ..) if is_encrypted() => return Err(SkipReason::Locked),
        (true, ..) => return Err(SkipReason::Damaged("no page of it can be read".into())),
        _ => {}
    }
    for (pages, fault) in [(blank, "have no text, and may be scanned"), (broken, "can't be read in full")] {
        draft.warnings.extend(
            pages.first().map(|first| format!("{} of its pages {fault}; the first is page {first}", pages.len())),
        );
    }
    draft.finish(ContentKind::Document)
}

/// Joins the words that were broken at the end of a line, and spells out ligatures.
fn mended(text: &str) -> String {
    let mut whole = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let start = whole
            .strip_suffix("-\n")
            .filter(|start| start.ends_with(char::is_lowercase) && line.starts_with(char::is_lowercase));
        whole.truncate(start.map_or(whole.len(), str::len));
        whole += line;
    }
    [("ﬀ", "ff"), ("ﬁ", "fi"), ("ﬂ", "fl"), ("ﬃ", "ffi"), ("ﬄ", "ffl")]
        .iter()
        .fold(whole, |text, (ligature, letters)| text.replace(ligature, letters))
}
