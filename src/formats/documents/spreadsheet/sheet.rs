//! Writes one sheet of a workbook.

use crate::formats::{
    SkipReason,
    documents::{
        draft::Draft,
        tables::{self, Grid},
    },
};

/// An empty sheet is left out.
pub(super) fn add(name: &str, is_hidden: bool, grid: &Grid, draft: &mut Draft) -> Result<(), SkipReason> {
    if !grid.is_empty() {
        draft.heading(2, &format!("{name}{}", if is_hidden { " (hidden)" } else { "" }));
    }
    tables::add(grid, draft)
}
