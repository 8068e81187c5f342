//! Weighs whether a row heads the rows below it, by the kinds of their cells and not by their words.

use super::grid::Row;
use crate::privacy;

/// A column is judged by this many rows.
pub(super) const SAMPLE_ROWS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    /// A year is a number that often heads a column of other numbers.
    Year,
    Number,
    Date,
    /// An email or web address.
    Address,
}

impl Kind {
    pub(super) fn of(cell: &str) -> Self {
        let groups: Vec<&str> = cell.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
        let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
        // A number may be followed by a short unit, as in `12 kg`, but `Q1` is a name.
        let is_numeric = !groups.is_empty() && letters <= 3 && !cell.starts_with(char::is_alphabetic);
        if !cell.contains(' ') && (cell.contains("://") || cell.find('@').is_some_and(|at| at > 0)) {
            Self::Address
        } else if !is_numeric {
            Self::Text
        } else if is_year(cell) {
            Self::Year
        } else if groups.len() > 1 && groups.iter().any(|group| is_year(group)) && cell.contains(['-', '/', ' ']) {
            Self::Date
        } else {
            Self::Number
        }
    }

    /// Returns the kind of more than half the filled cells of a column, or `Text`. It is `None` if none is filled.
    pub(super) fn of_column(rows: &[Row], column: usize) -> Option<Self> {
        let cells = rows.iter().take(SAMPLE_ROWS).map(|row| row.get(column));
        let kinds: Vec<Self> = cells.filter(|cell| !cell.is_empty()).map(Self::of).collect();
        let is_most = |kind: &Self| 2 * kinds.iter().filter(|other| *other == kind).count() > kinds.len();
        let most = [Self::Year, Self::Number, Self::Date, Self::Address].into_iter().find(is_most);
        if kinds.is_empty() { None } else { Some(most.unwrap_or(Self::Text)) }
    }
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Header,
    Data,
    /// Words above other words may be either.
    Unknown,
}

/// Judges a row by most of its cells. A row that names a credential is a header, since masking goes by headers.
pub(super) fn of_row(row: &Row, body: &[Row]) -> Verdict {
    let verdicts: Vec<Verdict> = row.cells().map(|(column, _)| of_cell(row, column, body)).collect();
    let count = |verdict| verdicts.iter().filter(|&&other| other == verdict).count();
    let is_all_words = row.cells().all(|(_, cell)| Kind::of(cell) == Kind::Text);
    let has_credentials = row.cells().any(|(_, cell)| privacy::heads_credentials(cell));
    if count(Verdict::Header) > count(Verdict::Data) || (has_credentials && (is_all_words || row.filled() > 2)) {
        Verdict::Header
    } else if count(Verdict::Data) > 0 {
        Verdict::Data
    } else {
        Verdict::Unknown
    }
}

/// A heading differs in kind from its column, and a cell that is like those below it is data.
pub(super) fn of_cell(row: &Row, column: usize, body: &[Row]) -> Verdict {
    let cell = row.get(column);
    let Some(below) = Kind::of_column(body, column).filter(|_| !cell.is_empty()) else { return Verdict::Unknown };
    // Files that were joined end to end repeat their whole header.
    let mut others = body.iter().take(SAMPLE_ROWS).filter(|other| !other.has_same_cells(row));
    match (Kind::of(cell), below) {
        (Kind::Text, Kind::Text) if others.any(|other| other.get(column) == cell) => Verdict::Data,
        (_, Kind::Text) => Verdict::Unknown,
        (Kind::Text, _) | (Kind::Date, Kind::Number) => Verdict::Header,
        (Kind::Year, Kind::Number) if row.cells().all(|(_, cell)| Kind::of(cell) != Kind::Number) => Verdict::Header,
        _ => Verdict::Data,
    }
}
