//! Reads the cells of an OpenDocument spreadsheet from its XML, which holds each one as it is shown.

use std::collections::HashSet;

use roxmltree::Node;

use super::{sheet, values};
use crate::formats::{
    SkipReason,
    documents::{draft::Draft, odt, tables::Grid, xml},
};

/// No program has more rows or columns than this, so no run of cells is longer.
const MAX_REPEATS: usize = 1 << 24;

pub(super) fn add(content: &str, draft: &mut Draft) -> Result<(), SkipReason> {
    let document = xml::parse(content)?;
    let hidden_styles = hidden_styles(document.root());
    for table in xml::outermost(document.root(), &["table"]) {
        let is_hidden = xml::attribute(table, "style-name").is_some_and(|style| hidden_styles.contains(style));
        sheet::add(xml::attribute(table, "name").unwrap_or_default(), is_hidden, &grid_of(table)?, draft)?;
    }
    Ok(())
}

fn hidden_styles<'a>(root: Node<'a, '_>) -> HashSet<&'a str> {
    let is_hidden = |style: &Node| {
        xml::child(*style, "table-properties").is_some_and(|table| xml::attribute(table, "display") == Some("false"))
    };
    let styles = xml::outermost(root, &["style"]);
    styles.into_iter().filter(is_hidden).filter_map(|style| xml::attribute(style, "name")).collect()
}

fn grid_of(table: Node) -> Result<Grid, SkipReason> {
    let mut grid = Grid::default();
    let mut merged = Vec::new();
    let mut top = 0;
    for row in xml::outermost(table, &["table-row"]) {
        let rows = top..top + count(row, "number-rows-repeated");
        let mut left = 0;
        for cell in xml::outermost(row, &["table-cell", "covered-table-cell"]) {
            let columns = left..left + count(cell, "number-columns-repeated");
            let text = shown(cell);
            if !text.is_empty() {
                for number in rows.clone() {
                    columns.clone().try_for_each(|column| grid.set(number, column, &text))?;
                }
                merged.push((top, top + count(cell, "number-rows-spanned") - 1, left));
            }
            left = columns.end;
        }
        top = rows.end;
    }
    merged.into_iter().try_for_each(|(top, bottom, column)| grid.merge_down(top, bottom, column))?;
    Ok(grid)
}

fn count(node: Node, attribute: &str) -> usize {
    xml::number(node, attribute).unwrap_or(1).clamp(1, MAX_REPEATS)
}

/// A date is shown in its author's locale, so its value is taken instead. Some programs write a value and no text.
fn shown(cell: Node) -> String {
    if let Some(date) = xml::attribute(cell, "date-value") {
        return values::iso_date(date);
    }
    let text = odt::plain_text(cell);
    if !text.trim().is_empty() {
        return text.trim().to_owned();
    }
    let number = xml::attribute(cell, "value").and_then(|value| value.parse().ok());
    let other = ["string-value", "boolean-value", "time-value"].into_iter().find_map(|name| xml::attribute(cell, name));
    number.map_or_else(|| other.unwrap_or_default().trim().to_owned(), values::general)
}
