//! Reads the cells of Excel's three formats. Where it can, it takes them one by one and not as a full rectangle.

use std::io::Cursor;

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xls, XlsError, Xlsb, Xlsx};

use super::{sheet, values};
use crate::formats::{
    SkipReason,
    documents::{draft::Draft, tables::Grid},
};

type Input<'a> = Cursor<&'a [u8]>;
/// Fills a grid from the sheet of a name, and returns the sheet's merged cells.
type ReadSheet<Book> = fn(&mut Book, &str, &mut Grid) -> Result<Vec<Dimensions>, SkipReason>;

pub(super) fn add_xlsx(bytes: &[u8], draft: &mut Draft) -> Result<(), SkipReason> {
    add_sheets(Xlsx::new(Cursor::new(bytes)).map_err(SkipReason::damaged)?, read_xlsx, draft)
}

pub(super) fn add_xlsb(bytes: &[u8], draft: &mut Draft) -> Result<(), SkipReason> {
    add_sheets(Xlsb::new(Cursor::new(bytes)).map_err(SkipReason::damaged)?, read_xlsb, draft)
}

pub(super) fn add_xls(bytes: &[u8], draft: &mut Draft) -> Result<(), SkipReason> {
    match Xls::new(Cursor::new(bytes)) {
        Ok(book) => add_sheets(book, read_xls, draft),
        Err(XlsError::Password) => Err(SkipReason::Locked),
        Err(error) => Err(SkipReason::damaged(error)),
    }
}

fn add_sheets<'a, Book: Reader<Input<'a>>>(
    mut book: Book,
    read: ReadSheet<Book>,
    draft: &mut Draft,
) -> Result<(), SkipReason> {
    let sheets = book.sheets_metadata().to_vec();
    for (index, about) in sheets.iter().enumerate().filter(|(_, about)| about.typ == SheetType::WorkSheet) {
        let mut grid = Grid::default();
        let outcome = read(&mut book, &about.name, &mut grid).and_then(|merged| merge(&merged, &mut grid));
        draft.warn_if_damaged(&format!("sheet {}", index + 1), outcome)?;
        sheet::add(&about.name, about.visible != SheetVisible::Visible, &grid, draft)?;
    }
    Ok(())
}

fn merge(areas: &[Dimensions], grid: &mut Grid) -> Result<(), SkipReason> {
    areas.iter().try_for_each(|area| grid.merge_down(area.start.0 as usize, area.end.0 as usize, area.start.1 as usize))
}

fn read_xlsx(book: &mut Xlsx<Input>, name: &str, grid: &mut Grid) -> Result<Vec<Dimensions>, SkipReason> {
    let mut cells = book.worksheet_cells_reader(name).map_err(SkipReason::damaged)?;
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(SkipReason::damaged)? {
        let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
        let code = format.map_or("", |format| &format.format_code);
        set(grid, cell.get_position(), &cell.get_value().clone().into(), code)?;
    }
    drop(cells);
    book.merge_cells_by_sheet_name(name).map_err(SkipReason::damaged)
}

fn read_xlsb(book: &mut Xlsb<Input>, name: &str, grid: &mut Grid) -> Result<Vec<Dimensions>, SkipReason> {
    let mut cells = book.worksheet_cells_reader(name).map_err(SkipReason::damaged)?;
    while let Some(cell) = cells.next_cell().map_err(SkipReason::damaged)? {
        set(grid, cell.get_position(), &cell.get_value().clone().into(), "")?;
    }
    drop(cells);
    book.merge_cells_by_sheet_name(name).map_err(SkipReason::damaged)
}

/// A sheet of XLS has at most 65,536 rows of 256 cells.
fn read_xls(book: &mut Xls<Input>, name: &str, grid: &mut Grid) -> Result<Vec<Dimensions>, SkipReason> {
    let range = book.worksheet_range(name).map_err(SkipReason::damaged)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        set(grid, (top + row as u32, left + column as u32), value, "")?;
    }
    book.merge_cells_by_sheet_name(name).map_err(SkipReason::damaged)
}

fn set(grid: &mut Grid, (row, column): (u32, u32), value: &Data, format: &str) -> Result<(), SkipReason> {
    grid.set(row as usize, column as usize, &values::shown(value, format))
}
