//! Finds the titles and the header rows at the top of one table.

use super::{
    evidence::{self, Kind, SAMPLE_ROWS, Verdict},
    grid::{self, Row},
};
use crate::privacy;

/// A header is looked for in this many rows below short titles.
const MAX_REMARK_ROWS: usize = 4;

/// The rows of a table, by their roles.
pub(super) struct Parts<'a> {
    pub titles: &'a [Row],
    /// There are none, one or two of these.
    pub header: &'a [Row],
    pub body: &'a [Row],
}

pub(super) fn parts(rows: &[Row]) -> Parts<'_> {
    let top = first_row_of_table(rows);
    let (start, height) = if top > 0 && is_double(&rows[top - 1..]) {
        (top - 1, 2)
    } else if is_double(&rows[top..]) {
        (top, 2)
    } else if top + 1 == rows.len() || verdict_at(rows, top) == Verdict::Data {
        (top, 0)
    } else {
        (top, 1)
    };
    Parts { titles: &rows[..start], header: &rows[start..start + height], body: &rows[start + height..] }
}

fn verdict_at(rows: &[Row], index: usize) -> Verdict {
    evidence::of_row(&rows[index], &rows[index + 1..])
}

/// A row of one cell is a title. So is a short one like `Exported,2026-03-01`, if a clear header follows it.
fn first_row_of_table(rows: &[Row]) -> usize {
    let Some(first) = rows.iter().position(|row| row.filled() > 1) else { return 0 };
    let sample = &rows[first..rows.len().min(first + SAMPLE_ROWS)];
    if sample.len() == 1 {
        // One row with a stray separator does not make titles of a whole list.
        return if first > 2 { 0 } else { first };
    }
    let mut widths: Vec<usize> = sample.iter().map(Row::filled).collect();
    widths.sort_unstable();
    let usual_width = widths[widths.len() / 2];
    let full = first + sample.iter().position(|row| 3 * row.filled() > 2 * usual_width).unwrap_or_default();
    // Remarks above a table may fill most of a row, but its header fills as much as its body.
    let is_whole_header =
        |&index: &usize| rows[index].filled() >= usual_width && verdict_at(rows, index) == Verdict::Header;
    if full > first
        && let Some(index) = (full..rows.len()).take(MAX_REMARK_ROWS).find(is_whole_header)
        && !is_double(&rows[index - 1..])
    {
        return index;
    }
    let is_set_apart = full > first && rows[full].number > rows[full - 1].number + 1;
    match verdict_at(rows, full) {
        Verdict::Header if !is_double(&rows[first..]) => full,
        Verdict::Unknown if is_set_apart => full,
        _ => first,
    }
}

/// Whether the first two rows are one header: groups above their columns' names, or names above their units.
fn is_double(rows: &[Row]) -> bool {
    let [upper, lower, body @ ..] = rows else { return false };
    let is_heading = |column| evidence::of_cell(lower, column, body) == Verdict::Header;
    let verdict = evidence::of_row(lower, body);
    if body.is_empty() || lower.number != upper.number + 1 || verdict == Verdict::Data {
        return false;
    }
    if upper.cells().any(|(_, cell)| matches!(Kind::of(cell), Kind::Number | Kind::Address)) {
        return false;
    }
    let columns = grid::filled_columns(&rows[..2]);
    let groups = groups(upper, lower, body, &columns);
    let spanned: Vec<usize> = (1..columns.len())
        .filter(|&at| !groups[at].is_empty() && groups[at] == groups[at - 1])
        .map(|at| columns[at])
        .collect();
    let (upper_corner, lower_corner) = (upper.get(columns[0]), lower.get(columns[0]));
    let is_corner_merged = lower_corner.is_empty() || lower_corner == upper_corner;

    if upper.filled() == 1 {
        return upper_corner.is_empty() && !spanned.is_empty() && spanned.into_iter().all(is_heading);
    }
    if spanned.is_empty() {
        return is_corner_merged && verdict == Verdict::Header && !upper.has_same_cells(lower);
    }
    is_corner_merged || upper_corner.is_empty() || spanned.into_iter().any(is_heading)
}

/// Returns the upper row's heading of each column. A merged one is only in its first cell, so it reaches to the right
/// over columns that are like its first.
fn groups<'a>(upper: &'a Row, lower: &Row, body: &[Row], columns: &[usize]) -> Vec<&'a str> {
    let likeness = |column| (lower.get(column).is_empty(), Kind::of(lower.get(column)), Kind::of_column(body, column));
    let mut groups: Vec<&str> = Vec::new();
    for (at, &column) in columns.iter().enumerate() {
        let is_covered = at > 0 && upper.get(column).is_empty() && likeness(column) == likeness(columns[at - 1]);
        groups.push(if is_covered { groups[at - 1] } else { upper.get(column) });
    }
    groups
}

/// The name of each column of a table.
#[derive(Default)]
pub(super) struct Headings {
    pub names: Vec<String>,
    /// The full names of the columns that are headed by a credential's label alone, so that they are masked.
    pub shortened: Vec<String>,
}

impl Parts<'_> {
    /// Two header rows are joined, so `Cost` over `2025` gives `Cost 2025`. With no header there are no names.
    pub(super) fn headings(&self, columns: &[usize]) -> Headings {
        let mut headings = Headings::default();
        match self.header {
            [row] => headings.names = columns.iter().map(|&column| row.get(column).to_owned()).collect(),
            [upper, lower] => {
                for (group, &column) in groups(upper, lower, self.body, columns).into_iter().zip(columns) {
                    headings.push_joined(group, lower.get(column));
                }
            }
            _ => {}
        }
        headings
    }
}

impl Headings {
    fn push_joined(&mut self, group: &str, name: &str) {
        let joined = if group == name { name.to_owned() } else { format!("{group} {name}").trim().to_owned() };
        match [name, group].into_iter().find(|part| privacy::may_head_credentials(part)) {
            Some(label) if label != joined => {
                self.names.push(label.to_owned());
                self.shortened.push(joined);
            }
            _ => self.names.push(joined),
        }
    }
}
