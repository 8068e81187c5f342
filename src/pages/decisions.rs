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
    knowledge::{Item, Listing, View},
};

pub(super) fn page(view: &View, path: &str) -> String {
    let decisions = |listing| standing_items(view, listing, &[MarkKind::Decision]);
    let mut current = decisions(Listing::Own);
    current.sort_by_key(|item| Reverse(item.last));
    let (replaced, not_in_force): (Vec<_>, Vec<_>) = [Listing::Own, Listing::OfPerson, Listing::OfRepository]
        .into_iter()
        .flat_map(|listing| view.items(listing))
        .filter(|item| item.mark.kind == MarkKind::Decision && !item.stands())
        .partition(|item| item.replaced.is_some() || is_superseded_record(item));

    let mut page = PageBuilder::new(view, path, &[], "Decisions");
    let sections = [
        item_section(&page, "Current", 8, current),
        item_section(&page, "Other people's", 2, decisions(Listing::OfPerson)),
        item_section(&page, "Repositories' own", 2, decisions(Listing::OfRepository)),
        item_section(&page, "Replaced", 1, replaced),
        item_section(&page, "Not in force", 1, not_in_force),
    ];
    if sections.iter().all(Section::is_empty) {
        return page.finish("None is known yet. Write `Decision: ...` or \"We decided ...\" in a note.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish(HOW_TO_USE_IDS)
}

fn is_superseded_record(item: &Item) -> bool {
    let status = item.mark.record.as_ref().and_then(|(_, status)| status.as_deref());
    status.is_some_and(|status| status.contains("supersed"))
}
