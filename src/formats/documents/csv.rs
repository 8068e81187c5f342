//! Converts CSV and TSV to a Markdown table.

use csv::ReaderBuilder;

use super::draft::Draft;
use crate::{
    formats::{self, Extracted, SkipReason},
    model::ContentKind,
};

/// This many rows are read to find which separator a file has, and how wide its table is.
const SAMPLE_ROWS: usize = 50;
/// Of the separators that fit a file equally well, the last in this list is chosen.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    let decoded = formats::decode(bytes, &mut draft.warnings)?;
    let text = without_separator_line(&decoded);
    let separator = SEPARATORS.into_iter().max_by_key(|&separator| fit(text, separator)).unwrap_or(b',');

    // Above a table of several columns, a row with only one cell filled is a title.
    let has_columns = rows(text, separator).take(SAMPLE_ROWS).filter(|row| filled_cells(row) > 1).count() > 1;
    let mut rows = rows(text, separator).peekable();
    while has_columns && let Some(title) = rows.next_if(|row| filled_cells(row) == 1) {
        draft.paragraph(&title.concat());
    }
    draft.table(rows);
    draft.finish(ContentKind::Document)
}

/// Excel may name the separator on a first line of its own, such as `sep=;`.
fn without_separator_line(text: &str) -> &str {
    if text.starts_with("sep=") { text.split_once('\n').map_or("", |(_, rest)| rest) } else { text }
}

/// How well a separator suits a file. The greater value is the better fit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How many rows of the sample have `width` cells.
    rows: usize,
    width: usize,
}

/// The right separator cuts the most rows to the same width. For example, `1,5;2,5` can be cut at commas or at
/// semicolons, but only one of those cuts the heading row to the same width. Returns `None` if no row is cut at all.
fn fit(text: &str, separator: u8) -> Option<Fit> {
    let widths: Vec<usize> = rows(text, separator).take(SAMPLE_ROWS).map(|row| row.len()).collect();
    let fit_at = |width: usize| Fit { rows: widths.iter().filter(|&&other| other == width).count(), width };
    widths.iter().copied().filter(|&width| width > 1).map(fit_at).max()
}

/// Iterates over the rows that are not blank, with their cells trimmed. It stops at a row that can't be read.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Vec<String>> {
    let reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader
        .into_records()
        .map_while(Result::ok)
        .map(|row| row.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>())
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
}

fn filled_cells(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}
