//! Writes the cells of a CSV file or a sheet as Markdown tables, each with one header row. A table that has no header
//! gets an empty one.

mod evidence;
mod grid;
mod header;
mod regions;

use self::grid::Row;
use super::draft::Draft;
use crate::formats::SkipReason;

pub(super) use grid::Grid;

/// No more tables than this are looked for side by side.
const MAX_TABLES_ACROSS: usize = 8;

pub(super) fn add(grid: &Grid, draft: &mut Draft) -> Result<(), SkipReason> {
    if grid.is_empty() {
        return Ok(());
    }
    let mut writer = Writer { draft, cells: 0 };
    let (tables, notes) = regions::stacked(&grid.rows);
    for table in tables {
        writer.add_across(table, MAX_TABLES_ACROSS)?;
    }
    writer.add_notes(notes);
    Ok(())
}

struct Writer<'a> {
    draft: &'a mut Draft,
    /// How many cells have been written, with the empty ones between the filled.
    cells: usize,
}

impl Writer<'_> {
    fn add_across(&mut self, rows: &[Row], most: usize) -> Result<(), SkipReason> {
        if most > 1
            && let Some([left, right]) = regions::side_by_side(rows)
        {
            self.add_table(&left)?;
            return self.add_across(&right, most - 1);
        }
        self.add_table(rows)
    }

    fn add_table(&mut self, rows: &[Row]) -> Result<(), SkipReason> {
        let parts = header::parts(rows);
        let columns = grid::filled_columns(&rows[parts.titles.len()..]);
        let width_of = |row: &Row| columns.partition_point(|&column| column <= row.extent().1);
        self.cells += parts.body.iter().map(width_of).sum::<usize>();
        if self.cells > grid::MAX_CELLS {
            return Err(grid::too_large());
        }

        self.add_notes(parts.titles);
        let headings = parts.headings(&columns);
        self.draft.paragraph(&headings.shortened.join("\n"));
        let body = parts.body.iter().filter(|row| !parts.header.iter().any(|header| header.has_same_cells(row)));
        let cells = |row: &Row| columns[..width_of(row)].iter().map(|&column| row.get(column).to_owned()).collect();
        self.draft.headed_table(headings.names, body.map(cells));
        Ok(())
    }

    /// Adds rows that are outside any table. Cells that share a row stay cells, so a label still masks its value.
    fn add_notes(&mut self, rows: &[Row]) {
        for row in rows {
            let cells: Vec<String> = row.cells().map(|(_, cell)| cell.to_owned()).collect();
            match cells.as_slice() {
                [text] => self.draft.paragraph(text),
                _ => self.draft.headed_table(Vec::new(), [cells]),
            }
        }
    }
}
