//! `lessons.md` lists the user's lessons and preferences.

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

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Lessons");
    let sections = [
        item_section(&page, "Lessons", 2, standing_items(view, Listing::Own, &[MarkKind::Lesson])),
        item_section(&page, "Preferences", 1, standing_items(view, Listing::Own, &[MarkKind::Preference])),
        replaced_section(&page, &[MarkKind::Lesson, MarkKind::Preference]),
    ];
    if sections.iter().all(Section::is_empty) {
        return page.finish("None is known yet. Write `Lesson: ...`, \"Never ...\" or \"Always ...\" in a note.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish(HOW_TO_USE_IDS)
}
