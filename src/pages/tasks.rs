//! `tasks.md` lists the tasks that are still open.
//!
//! This is the page to copy for a new one. Declare the copy in `mod.rs`, and give it a row in `PAGES` there.

use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    common::{
        item_lines::{HOW_TO_USE_IDS, item_section, replaced_section},
        items::standing_items,
    },
};
use crate::{
    extract::MarkKind,
    knowledge::{Listing, View},
};

/// Returns the text of the page. `path` is where it is in the mount, which its links are relative to.
pub(super) fn page(view: &View, path: &str) -> String {
    // Read everything through `view`, even today's date. It notes each read, so that the page is built again when
    // something that it read changes.
    let users_tasks = standing_items(view, Listing::Own, &[MarkKind::Task, MarkKind::NextStep]);
    let others_tasks = standing_items(view, Listing::OfPerson, &[MarkKind::Task]);

    // The builder starts with the front matter, here with no extra fields, and the title.
    let mut page = PageBuilder::new(view, path, &[], "Tasks");

    // A page has a size limit, and its sections share the room by weight. If not all fits, "Open" gets four lines for
    // each line of "Other people's". For lines that are not items, use `page.section`.
    let sections = [
        item_section(&page, "Open", 4, users_tasks),
        item_section(&page, "Other people's", 1, others_tasks),
        replaced_section(&page, &[MarkKind::Task, MarkKind::NextStep, MarkKind::Blocker]),
    ];

    // An empty page tells the reader how to fill it.
    if sections.iter().all(Section::is_empty) {
        return page.finish("None is open yet. Write `- [ ] ...` or `TODO: ...` in a note.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish(HOW_TO_USE_IDS)
}
