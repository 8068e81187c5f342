//! Cuts a sheet into its tables. Empty rows and columns also space out a single table, so a gap alone is not enough.

use super::{
    evidence::{self, Kind, SAMPLE_ROWS, Verdict},
    grid::{self, Row},
    header,
};

/// Returns the tables that are one below another, each with the titles above it, and then the notes below the last.
pub(super) fn stacked(rows: &[Row]) -> (Vec<&[Row]>, &[Row]) {
    let mut tables = Vec::new();
    let mut start = 0;
    // The rows from `start` to `end` are in the open table. Those from there to `next` have one cell each.
    let mut end = 0;
    let mut next = 0;
    for band in rows.chunk_by(|above, below| below.number == above.number + 1) {
        next += band.len();
        let Some(first) = band.iter().position(|row| row.filled() > 1) else { continue };
        if end > start && starts_table(&rows[start..end], band, first) {
            tables.push(&rows[start..end]);
            start = end;
        }
        end = next;
    }
    if end == 0 {
        end = rows.len();
    }
    tables.push(&rows[start..end]);
    (tables, &rows[end..])
}

/// Whether a band of rows after a gap has a header of its own. `first` is its first row with several cells.
fn starts_table(above: &[Row], band: &[Row], first: usize) -> bool {
    let (top, body) = (&band[first], &band[first + 1..]);
    let earlier = &above[above.len().saturating_sub(SAMPLE_ROWS)..];
    let mut wide_rows = earlier.iter().filter(|row| row.filled() > 1);
    if body.is_empty() {
        return false;
    }
    match evidence::of_row(top, body) {
        Verdict::Header => true,
        // A header with a gap below it is not a table yet.
        _ if wide_rows.clone().count() < 2 => false,
        Verdict::Data => wide_rows.all(|row| row.extent().1 < top.extent().0 || top.extent().1 < row.extent().0),
        Verdict::Unknown if evidence::of_row(top, header::parts(earlier).body) == Verdict::Header => true,
        Verdict::Unknown => wide_rows.all(|row| row.extent() != top.extent()),
    }
}

/// Cuts off the leftmost of several tables that are side by side, and returns it and the rest.
pub(super) fn side_by_side(rows: &[Row]) -> Option<[Vec<Row>; 2]> {
    /// Each gap that is tried costs a pass over the rows.
    const MAX_GAPS: usize = 4;
    let columns = grid::filled_columns(rows);
    // Each side has two columns or more.
    let gaps = (2..columns.len().saturating_sub(1)).filter(|&at| columns[at] > columns[at - 1] + 1);
    gaps.take(MAX_GAPS).map(|at| split_at(rows, columns[at])).find(|[left, right]| are_separate(left, right))
}

fn split_at(rows: &[Row], column: usize) -> [Vec<Row>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    for row in rows {
        for (side, half) in sides.iter_mut().zip(row.split_at(column)) {
            if half.filled() > 0 {
                side.push(half);
            }
        }
    }
    sides
}

/// The right side is a table of its own if it opens with a full column of names, and its rows are not the left's.
fn are_separate(left: &[Row], right: &[Row]) -> bool {
    let (left, right) = (header::parts(left), header::parts(right));
    let (Some(left_header), Some(right_header)) = (left.header.first(), right.header.first()) else { return false };
    let first_column = right_header.extent().0;
    let has_names = Kind::of_column(right.body, first_column) == Some(Kind::Text)
        && right.body.iter().all(|row| !row.get(first_column).is_empty());
    let is_solid = right.body.len() > 1 && right.body.windows(2).all(|pair| pair[1].number == pair[0].number + 1);
    let has_other_rows = left_header.number != right_header.number || left.body.len() != right.body.len();
    let repeats_heading = left_header.get(left_header.extent().0) == right_header.get(first_column);
    has_names && (repeats_heading || (is_solid && has_other_rows))
}
