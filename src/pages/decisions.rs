//! `decisions.md` lists the decisions that stand, by whose they are, and then those that are replaced or not accepted.

use std::cmp::Reverse;

use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    common::{
        item_lines::{HOW_TO_USE_IDS, item_section},
        items::standing_items,
    },
};
use crate::{
    extract::MarkKind,
    knowledge::{Listing, View},
};

pub(super) fn page(view: &View, path: &str) -> String {
    let decisions = |listing| standing_items(view, listing, &[MarkKind::Decision]);
    let mut current = decisions(Listing::Own);
    current.sort_by_key(|item| Reverse(item.last));
    let replaced = [Listing::Own, Listing::OfPerson, Listing::OfRepository]
        .into_iter()
        .flat_map(|listing| view.items(listing))
        .filter(|item| item.mark.kind == MarkKind::Decision && !item.stands());

    let mut page = PageBuilder::new(view, path, &[], "Decisions");
    let sections = [
        item_section(&page, "Current", 8, current),
        item_section(&page, "Other people's", 2, decisions(Listing::OfPerson)),
        item_section(&page, "Repositories' own", 2, decisions(Listing::OfRepository)),
        item_section(&page, "Replaced or not accepted", 1, replaced),
    ];
    if sections.iter().all(Section::is_empty) {
        return page.finish("None is known yet. Write `Decision: ...` or \"We decided ...\" in a note.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish(HOW_TO_USE_IDS)
}
