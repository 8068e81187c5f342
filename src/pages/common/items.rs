//! Chooses and orders the decisions, lessons and tasks that a page lists.

use crate::{
    extract::MarkKind,
    knowledge::{Item, Listing, View},
};

/// The items of a listing that are of one of `kinds`, still stand and have not faded. The strongest come first.
pub(crate) fn standing_items<'k>(view: &View<'k>, listing: Listing, kinds: &[MarkKind]) -> Vec<&'k Item> {
    let attention = view.attention();
    let today = view.today();
    let mut ranked = Vec::new();
    for item in view.items(listing) {
        if kinds.contains(&item.mark.kind)
            && item.stands()
            && let Some(strength) = attention.of_item(item, today)
        {
            ranked.push(Ranked { strength, item });
        }
    }
    ranked.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    ranked.chunk_by(|a, b| a.strength == b.strength).flat_map(break_tie).collect()
}

struct Ranked<'k> {
    strength: f32,
    item: &'k Item,
}

/// Orders items of equal strength, which are given newest first.
///
/// Rules don't fade, so many are equal. Of those, the oldest have stood the longest and the newest are in use. So rules
/// are taken from both ends in turn: the oldest, the newest, the second oldest, and so on.
fn break_tie<'k>(tied: &[Ranked<'k>]) -> impl Iterator<Item = &'k Item> {
    let are_rules = matches!(tied[0].item.mark.kind, MarkKind::Preference | MarkKind::Lesson);
    (0..tied.len()).map(move |position| {
        let index = if !are_rules {
            position
        } else if position.is_multiple_of(2) {
            tied.len() - 1 - position / 2
        } else {
            position / 2
        };
        tied[index].item
    })
}
