//! The filled cells of a sheet. Empty ones take no memory, so one far cell costs no more than a near one.

use std::collections::BTreeSet;

use crate::formats::SkipReason;

const MAX_ROWS: usize = 5_000_000;
pub(super) const MAX_CELLS: usize = 30_000_000;
/// Shared strings, merged cells and repeated cells let a small file hold the same text many times.
const MAX_TEXT_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(crate) struct Grid {
    pub(super) rows: Vec<Row>,
    cells: usize,
    text_bytes: usize,
}

#[derive(Default)]
pub(super) struct Row {
    /// The row's place in its sheet.
    pub number: usize,
    /// The texts of all the cells, end to end.
    text: String,
    /// The column of each cell, and where its text starts and ends. They are in the order of their columns.
    cells: Vec<(u32, u32, u32)>,
}

impl Grid {
    /// Fills a cell, unless `text` is blank. It is quickest to fill them in the order of reading.
    pub(crate) fn set(&mut self, row: usize, column: usize, text: &str) -> Result<(), SkipReason> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(());
        }
        self.cells += 1;
        self.text_bytes += text.len();
        if self.cells > MAX_CELLS || self.rows.len() > MAX_ROWS || self.text_bytes > MAX_TEXT_BYTES {
            return Err(too_large());
        }
        let index = self.index_of(row);
        if self.rows.get(index).is_none_or(|found| found.number != row) {
            self.rows.insert(index, Row { number: row, ..Row::default() });
        }
        self.rows[index].set(column, text);
        Ok(())
    }

    /// Repeats a cell that is merged downwards in each row that it covers, since it belongs to each of them.
    pub(crate) fn merge_down(&mut self, top: usize, bottom: usize, column: usize) -> Result<(), SkipReason> {
        let covered = self.index_of(top)..self.index_of(bottom.saturating_add(1));
        let Some(first) = self.rows.get(covered.start).filter(|row| row.number == top) else { return Ok(()) };
        let text = first.get(column).to_owned();
        for index in covered.skip(1) {
            self.set(self.rows[index].number, column, &text)?;
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn index_of(&self, number: usize) -> usize {
        self.rows.partition_point(|row| row.number < number)
    }
}

impl Row {
    /// A cell that is filled already keeps its text.
    fn set(&mut self, column: usize, text: &str) {
        if let Err(index) = self.find(column) {
            let start = self.text.len() as u32;
            self.text.push_str(text);
            self.cells.insert(index, (column as u32, start, self.text.len() as u32));
        }
    }

    /// Returns the text of a cell, which is empty if the cell is not filled.
    pub(super) fn get(&self, column: usize) -> &str {
        self.find(column).map_or("", |index| self.cell(&self.cells[index]).1)
    }

    /// Iterates over the filled cells, each with its column.
    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| self.cell(cell))
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.len()
    }

    /// Returns the first and last columns that are filled.
    pub(super) fn extent(&self) -> (usize, usize) {
        let column = |cell: Option<(usize, &str)>| cell.map_or(0, |(column, _)| column);
        (column(self.cells().next()), column(self.cells().next_back()))
    }

    pub(super) fn has_same_cells(&self, other: &Self) -> bool {
        self.cells().eq(other.cells())
    }

    /// Returns the cells to the left of `column`, and the rest.
    pub(super) fn split_at(&self, column: usize) -> [Self; 2] {
        let mut sides = [(); 2].map(|()| Self { number: self.number, ..Self::default() });
        for (at, text) in self.cells() {
            sides[usize::from(at >= column)].set(at, text);
        }
        sides
    }

    fn find(&self, column: usize) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&column, |&(at, ..)| at as usize)
    }

    fn cell(&self, &(column, start, end): &(u32, u32, u32)) -> (usize, &str) {
        (column as usize, &self.text[start as usize..end as usize])
    }
}

/// Returns the columns in which any of the rows has a cell, in order.
pub(super) fn filled_columns(rows: &[Row]) -> Vec<usize> {
    let mut columns = BTreeSet::new();
    columns.extend(rows.iter().flat_map(Row::cells).map(|(column, _)| column));
    columns.into_iter().collect()
}

pub(super) fn too_large() -> SkipReason {
    let (rows, cells, mebibytes) = (MAX_ROWS / 1_000_000, MAX_CELLS / 1_000_000, MAX_TEXT_BYTES >> 20);
    SkipReason::TableTooLarge(format!("{rows} million rows, {cells} million cells or {mebibytes} MiB of text"))
}
