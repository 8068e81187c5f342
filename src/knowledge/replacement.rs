//! Finds when each item stopped standing: a later decision took its place, its task was done, or its facts were
//! superseded.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::{
    contents::Knowledge,
    entity::Entity,
    item::{Item, Listing},
};
use crate::{
    extract::{Mark, MarkKind},
    model::{DocPath, Lines, NameKey, Voice, When},
};

/// A change is about an earlier rule if it has more than this share of the rule's terms.
const SAME_MATTER_SHARE: f32 = 0.5;
/// The two must also have at least this many terms in common.
const LEAST_SHARED_TERMS: usize = 2;
/// A change is compared with this many items on either side of it in time, for each of its terms. Comparing all with
/// all would take time in the square of their number.
const MOST_COMPARED: usize = 32;

/// Returns the day on which each of `items` ended, or `None` for one that has not. `items` must be newest first.
pub(super) fn end_dates<'k>(knowledge: &'k Knowledge, items: &'k [Item]) -> Vec<Option<When>> {
    let replacement_dates = replacement_dates(items);
    let completion_dates = completion_dates(items);
    let mut fact_ends = FactEnds::default();

    let mut end_dates = Vec::with_capacity(items.len());
    for (item, replacement_date) in items.iter().zip(replacement_dates) {
        let end_date = if let Some((record_name, _)) = &item.mark.record {
            succession_date(knowledge, item, record_name)
        } else if matches!(item.mark.kind, MarkKind::Task | MarkKind::NextStep | MarkKind::Blocker) {
            let completed = completion_dates.get(&TaskKey::of(item)).copied();
            completed.filter(|when| when.date >= item.last && !item.mark.is_closed)
        } else if is_rule(item) {
            replacement_date.or_else(|| fact_ends.end_date(knowledge, item))
        } else {
            None
        };
        end_dates.push(end_date);
    }
    end_dates
}

/// Whose an item is. Only the user can end the user's items, and each other speaker can end only their own.
#[derive(PartialEq, Eq, Hash)]
struct Owner<'a> {
    listing: Listing,
    speaker: Option<&'a str>,
}

impl<'a> Owner<'a> {
    fn of(item: &'a Item) -> Self {
        let speaker = if item.is_own() { None } else { item.mark.quote.by.as_deref() };
        Self { listing: item.listing, speaker }
    }
}

/// What a task has in common with the item that reports it done.
#[derive(PartialEq, Eq, Hash)]
struct TaskKey<'a> {
    owner: Owner<'a>,
    project: Option<NameKey>,
    terms: &'a [u32],
}

impl<'a> TaskKey<'a> {
    fn of(item: &'a Item) -> Self {
        Self { owner: Owner::of(item), project: item.project, terms: &item.mark.terms }
    }
}

/// The last day on which each task was ticked, or was reported as a milestone.
fn completion_dates(items: &[Item]) -> FxHashMap<TaskKey<'_>, When> {
    let is_done = |item: &&Item| {
        item.mark.kind == MarkKind::Milestone || (item.mark.kind == MarkKind::Task && item.mark.is_closed)
    };
    // The oldest comes first, so that a later date overwrites it.
    items.iter().rev().filter(is_done).map(|item| (TaskKey::of(item), item.when())).collect()
}

/// The day on which a later decision record took the place of this one.
fn succession_date(knowledge: &Knowledge, item: &Item, record_name: &str) -> Option<When> {
    let record = knowledge.entity_in(&item.origin.path, NameKey::of(record_name))?;
    let least_trusted = item.mark.quote.voice.max(Voice::Repository);
    let succession = record.facts.iter().find(|fact| fact.is_succession() && fact.voice() <= least_trusted)?;
    Some(succession.since)
}

/// Whether it is a preference, a lesson or a decision, other than a decision record.
fn is_rule(item: &Item) -> bool {
    item.mark.kind <= MarkKind::Decision && item.mark.record.is_none()
}

/// A change is compared only with the rules that it shares one of these keys with.
#[derive(PartialEq, Eq, Hash)]
struct RuleKey {
    listing: Listing,
    kind: u8,
    project: Option<NameKey>,
    term: u32,
}

impl RuleKey {
    fn new(item: &Item, project: Option<NameKey>, term: u32) -> Self {
        Self { listing: item.listing, kind: item.mark.kind as u8, project, term }
    }
}

/// Returns, for each of `items`, the first day on which a later rule replaced it.
fn replacement_dates(items: &[Item]) -> Vec<Option<When>> {
    let rules_by_key = index_rules(items);
    let mut dates: Vec<Option<When>> = vec![None; items.len()];
    for (index, change) in items.iter().enumerate().filter(|(_, item)| is_rule(item) && item.mark.is_change) {
        let terms = if change.mark.replaces.is_empty() { &change.mark.terms } else { &change.mark.replaces };
        for &term in terms {
            let Some(rules) = rules_by_key.get(&RuleKey::new(change, change.project, term)) else { continue };
            for &rule in nearest(rules, index) {
                if replaces(change, &items[rule]) {
                    let date = change.when();
                    dates[rule] = Some(dates[rule].map_or(date, |known| known.min(date)));
                }
            }
        }
    }
    dates
}

/// Lists the indexes of the rules that have each key, in ascending order.
fn index_rules(items: &[Item]) -> FxHashMap<RuleKey, Vec<usize>> {
    let mut rules_by_key: FxHashMap<RuleKey, Vec<usize>> = FxHashMap::default();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| is_rule(item)) {
        for &term in &item.mark.terms {
            // Every rule is also listed under no project, because a change that names none can replace any.
            rules_by_key.entry(RuleKey::new(item, None, term)).or_default().push(index);
            if item.project.is_some() {
                rules_by_key.entry(RuleKey::new(item, item.project, term)).or_default().push(index);
            }
        }
    }
    rules_by_key
}

/// The part of the sorted `indexes` that lies on either side of `index`.
fn nearest(indexes: &[usize], index: usize) -> &[usize] {
    let position = indexes.partition_point(|&other| other < index);
    let start = position.saturating_sub(MOST_COMPARED);
    let end = indexes.len().min(position + MOST_COMPARED);
    &indexes[start..end]
}

fn replaces(change: &Item, rule: &Item) -> bool {
    is_later(change, rule) && Owner::of(change) == Owner::of(rule) && is_about(&change.mark, &rule.mark)
}

/// Where neither dates nor lines can tell, a change is taken to be later than a rule that is no change itself.
fn is_later(change: &Item, rule: &Item) -> bool {
    let change_quote = &change.mark.quote;
    let rule_quote = &rule.mark.quote;
    if let Some(order) = change_quote.when().order(rule_quote.when()) {
        order == Ordering::Greater
    } else if change.origin.path == rule.origin.path {
        change_quote.lines > rule_quote.lines
    } else {
        !rule.mark.is_change
    }
}

/// A change that names what it replaces is about a rule that has most of those terms. Any other change must share most
/// of the rule's terms, but not all, since it would then only repeat the rule.
fn is_about(change: &Mark, rule: &Mark) -> bool {
    let count_shared = |terms: &[u32]| terms.iter().filter(|term| rule.terms.contains(term)).count();
    if !change.replaces.is_empty() {
        return 2 * count_shared(&change.replaces) > change.replaces.len();
    }
    let shared = count_shared(&change.terms);
    shared >= LEAST_SHARED_TERMS
        && shared as f32 > SAME_MATTER_SHARE * rule.terms.len() as f32
        && shared < rule.terms.len()
}

/// The day on which the facts of each quote ended, by the quote's place. It is `None` while any of them holds.
type QuoteEnds<'k> = FxHashMap<(&'k DocPath, Lines), Option<When>>;

/// Caches the [`QuoteEnds`] of each entity that an item has named.
#[derive(Default)]
struct FactEnds<'k>(FxHashMap<NameKey, QuoteEnds<'k>>);

impl<'k> FactEnds<'k> {
    /// The day on which the facts that an item states stopped holding.
    fn end_date(&mut self, knowledge: &'k Knowledge, item: &'k Item) -> Option<When> {
        let mut end_date = None;
        for entity in item.mark.quote.names.iter().filter_map(|name| knowledge.entity_in(&item.origin.path, *name)) {
            let ends = self.0.entry(entity.key).or_insert_with(|| quote_ends(entity));
            match ends.get(&(&item.origin.path, item.mark.quote.lines)) {
                Some(Some(date)) => end_date = end_date.max(Some(*date)),
                // One of the item's facts still holds.
                Some(None) => return None,
                None => {}
            }
        }
        end_date
    }
}

fn quote_ends(entity: &Entity) -> QuoteEnds<'_> {
    let mut ends = QuoteEnds::default();
    for fact in &entity.facts {
        for evidence in &fact.evidence {
            let end = ends.entry((&evidence.origin.path, evidence.claim.quote.lines)).or_insert(fact.until);
            *end = end.zip(fact.until).map(|(one, other)| one.max(other));
        }
    }
    ends
}
