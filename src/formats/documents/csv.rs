//! Converts CSV and TSV to Markdown tables.

use csv::{ReaderBuilder, StringRecord};

use super::{
    draft::Draft,
    tables::{self, Grid},
};
use crate::{
    formats::{self, Extracted, SkipReason},
    model::ContentKind,
};

/// This many rows are read to find which separator a file has.
const SAMPLE_ROWS: usize = 50;
/// Of the separators that fit a file equally well, the last in this list is chosen.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    let decoded = formats::decode(bytes, &mut draft.warnings)?;
    let text = without_separator_line(&decoded);
    let separator = SEPARATORS.into_iter().max_by_key(|&separator| fit(text, separator)).unwrap_or(b',');

    tables::add(&grid_of(text, separator)?, &mut draft)?;
    draft.finish(ContentKind::Document)
}

fn grid_of(text: &str, separator: u8) -> Result<Grid, SkipReason> {
    let mut grid = Grid::default();
    let mut number = 0;
    for record in records(text, separator) {
        number += 1 + usize::from(follows_empty_line(text, &record));
        for (column, cell) in record.iter().enumerate() {
            grid.set(number, column, cell)?;
        }
    }
    Ok(grid)
}

/// The reader skips empty lines, but they may separate two tables. It places a record among the line endings before it.
fn follows_empty_line(text: &str, record: &StringRecord) -> bool {
    let at = record.position().map_or(0, |position| position.byte() as usize);
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    let start = before.trim_end_matches(['\r', '\n']).len();
    let end = text.len() - after.trim_start_matches(['\r', '\n']).len();
    let endings = &text[start..end];
    endings.matches(if endings.contains('\n') { '\n' } else { '\r' }).count() > 1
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
    let rows = records(text, separator).filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    let widths: Vec<usize> = rows.take(SAMPLE_ROWS).map(|row| row.len()).collect();
    let fit_at = |width: usize| Fit { rows: widths.iter().filter(|&&other| other == width).count(), width };
    widths.iter().copied().filter(|&width| width > 1).map(fit_at).max()
}

/// Text can always be read as records, since their widths may differ.
fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok)
}
