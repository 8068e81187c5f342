//! CSV and TSV, as a table.

use csv::ReaderBuilder;

use super::Draft;
use crate::{
    formats::{self, Extracted, SkipReason},
    model::ContentKind,
};

/// So many rows show which separator a file has, and how wide its table is.
const SAMPLE: usize = 50;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    let text = formats::decode(bytes, &mut draft.warnings)?;
    // Excel may name the separator on a line of its own.
    let text = if text.starts_with("sep=") { text.split_once('\n').map_or("", |(_, rest)| rest) } else { &text };
    let rows = |separator: u8| {
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
        let cells = reader
            .into_records()
            .map_while(Result::ok)
            .map(|row| row.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>());
        cells.filter(|row| row.iter().any(|cell| !cell.is_empty()))
    };
    // The right one cuts the most rows to the same width. `1,5;2,5` is cut evenly by both, but its heading row is not.
    let fit = |separator: u8| {
        let widths: Vec<usize> = rows(separator).take(SAMPLE).map(|row| row.len()).collect();
        widths
            .iter()
            .filter(|&&width| width > 1)
            .map(|width| (widths.iter().filter(|other| *other == width).count(), *width))
            .max()
    };
    let separator = [b'|', b',', b';', b'\t'].into_iter().max_by_key(|&separator| fit(separator)).unwrap_or(b',');
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_wide = rows(separator).take(SAMPLE).filter(|row| filled(row) > 1).count() > 1;
    let mut rows = rows(separator).peekable();
    while let Some(title) = rows.next_if(|row| is_wide && filled(row) == 1) {
        draft.paragraph(&title.concat());
    }
    draft.table(rows);
    draft.finish(ContentKind::Document)
}
