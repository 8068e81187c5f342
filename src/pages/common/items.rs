//! Chooses and orders the decisions, lessons and tasks that a page lists.

use std::cmp::Reverse;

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

/// Folds the items that say the same in other words into the first of them, and gives how often each was said. What was
/// said more often comes first.
pub(crate) fn folded<'k>(items: &[&'k Item]) -> Vec<(&'k Item, usize)> {
    /// No more lines than this fit in a brief, so an item is compared with no more.
    const MOST_COMPARED: usize = 100;
    let mut lines: Vec<(&Item, usize)> = Vec::new();
    for &item in items {
        match lines.iter_mut().take(MOST_COMPARED).find(|(kept, _)| say_the_same(kept, item)) {
            Some((_, times)) => *times += item.times,
            None => lines.push((item, item.times)),
        }
    }
    lines.sort_by_key(|(_, times)| Reverse(*times));
    lines
}

pub(crate) fn said_how_often(times: usize) -> String {
    if times > 1 { format!(", said {times} times") } else { String::new() }
}

fn say_the_same(one: &Item, other: &Item) -> bool {
    one.project == other.project && one.mark.gist == other.mark.gist && one.mark.record.is_none()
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
