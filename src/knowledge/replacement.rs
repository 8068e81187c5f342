//! When an item stopped standing: a later decision took its place, its task was done, or its facts were superseded.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{
    contents::Knowledge,
    item::{Item, Listing},
};
use crate::{
    extract::MarkKind,
    model::{DocPath, Lines, NameKey, Voice},
};

/// With so much of its wording, a change is about an earlier decision.
const SAME_MATTER: f32 = 0.5;
/// A change is compared with so many items on either side of it in time, for each of its words. Comparing all with all
/// would take time in the square of their number.
const MOST_COMPARED: usize = 32;

/// The day for each of `items`, which are newest first.
pub(super) fn days<'k>(knowledge: &'k Knowledge, items: &'k [Item]) -> Vec<Option<Date>> {
    let replaced = replaced_by_changes(items);
    let is_done = |item: &&Item| {
        item.mark.kind == MarkKind::Milestone || (item.mark.kind == MarkKind::Task && item.mark.is_closed)
    };
    let done: FxHashMap<_, Date> = items
        .iter()
        .rev()
        .filter(is_done)
        .map(|item| ((owner(item), item.project, &item.mark.terms), item.last))
        .collect();
    let mut facts = FactEnds::default();

    let ended = |(item, replaced): (&'k Item, Option<Date>)| match (&item.mark.record, item.mark.kind) {
        (Some((name, _)), _) => {
            let mut own = knowledge.entity(NameKey::of(name))?.facts.iter();
            let successor =
                own.find(|fact| fact.is_succession() && fact.voice() <= item.mark.quote.voice.max(Voice::Repository));
            successor.map(|fact| fact.since)
        }
        (_, MarkKind::Task | MarkKind::NextStep | MarkKind::Blocker) => {
            let day = done.get(&(owner(item), item.project, &item.mark.terms)).copied();
            day.filter(|day| *day >= item.last && !item.mark.is_closed)
        }
        _ if is_rule(item) => replaced.or_else(|| facts.of(knowledge, item)),
        _ => None,
    };
    items.iter().zip(replaced).map(ended).collect()
}

/// Only the user can end the user's items, and only each other speaker their own.
fn owner(item: &Item) -> (Listing, Option<&str>) {
    (item.listing, item.mark.quote.by.as_deref().filter(|_| item.listing != Listing::Own))
}

fn is_rule(item: &Item) -> bool {
    item.mark.kind <= MarkKind::Decision && item.mark.record.is_none()
}

fn replaced_by_changes(items: &[Item]) -> Vec<Option<Date>> {
    let rules = || items.iter().enumerate().filter(|(_, item)| is_rule(item));
    let mut by_term: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (at, item) in rules() {
        for &term in &item.mark.terms {
            for project in [None].into_iter().chain(item.project.map(Some)) {
                by_term.entry((item.listing, item.mark.kind as u8, project, term)).or_default().push(at);
            }
        }
    }

    let mut days: Vec<Option<Date>> = vec![None; items.len()];
    for (at, new) in rules().filter(|(_, item)| item.mark.is_change) {
        let terms = if new.mark.replaces.is_empty() { &new.mark.terms } else { &new.mark.replaces };
        for having in
            terms.iter().filter_map(|&term| by_term.get(&(new.listing, new.mark.kind as u8, new.project, term)))
        {
            let position = having.partition_point(|&other| other < at);
            let near = &having[position.saturating_sub(MOST_COMPARED)..having.len().min(position + MOST_COMPARED)];
            for &old in near.iter().filter(|&&old| replaces(new, &items[old])) {
                let day = new.last.max(items[old].last);
                days[old] = Some(days[old].map_or(day, |known| known.min(day)));
            }
        }
    }
    days
}

fn replaces(new: &Item, old: &Item) -> bool {
    let (quote, earlier) = (&new.mark.quote, &old.mark.quote);
    let is_later = if quote.is_dated && earlier.is_dated && quote.date != earlier.date {
        quote.date > earlier.date
    } else if new.origin.path == old.origin.path {
        quote.lines > earlier.lines
    } else {
        !old.mark.is_change
    };
    let shared = |terms: &[u32]| terms.iter().filter(|term| old.mark.terms.contains(term)).count();
    let is_about_it = || match &*new.mark.replaces {
        [] => {
            let shared = shared(&new.mark.terms);
            shared >= 2 && shared as f32 > SAME_MATTER * old.mark.terms.len() as f32 && shared < old.mark.terms.len()
        }
        named => 2 * shared(named) > named.len(),
    };
    is_later && owner(new) == owner(old) && is_about_it()
}

/// For each entity that was asked about: when the facts of each of its quotes ended. `None` while any holds.
#[derive(Default)]
struct FactEnds<'k>(FxHashMap<NameKey, FxHashMap<(&'k DocPath, Lines), Option<Date>>>);

impl<'k> FactEnds<'k> {
    /// The day on which the facts that an item states stopped holding.
    fn of(&mut self, knowledge: &'k Knowledge, item: &'k Item) -> Option<Date> {
        let mut last = None;
        for entity in item.mark.quote.names.iter().filter_map(|name| knowledge.entity(*name)) {
            let ends = self.0.entry(entity.key).or_insert_with(|| {
                let mut ends = FxHashMap::default();
                for fact in &entity.facts {
                    for evidence in &fact.evidence {
                        let end = ends.entry((&evidence.origin.path, evidence.claim.quote.lines)).or_insert(fact.until);
                        *end = end.and(fact.until);
                    }
                }
                ends
            });
            if let Some(end) = ends.get(&(&item.origin.path, item.mark.quote.lines)) {
                last = Some((*end)?);
            }
        }
        last
    }
}
