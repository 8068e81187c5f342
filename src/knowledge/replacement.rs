//! Finds when each item stopped standing: a later decision took its place, its task was done, or its facts were
//! superseded.

use rustc_hash::FxHashMap;

use super::{
    contents::Knowledge,
    entity::Entity,
    item::{Item, Listing},
};
use crate::{
    extract::MarkKind,
    model::{DocPath, Lines, NameKey, ScopeKey, Voice, When},
};

/// Returns the day on which each of `items` ended, or `None` for one that has not. `items` must be newest first.
pub(super) fn end_dates<'k>(knowledge: &'k Knowledge, items: &'k [Item]) -> Vec<Option<When>> {
    let completion_dates = completion_dates(items);
    let mut fact_ends = FactEnds::default();

    let mut end_dates = Vec::with_capacity(items.len());
    for item in items {
        let replacement_date = item.later.as_ref().filter(|later| later.is_sure).map(|later| later.quote.when());
        let end_date = if item.is_replaced_by_id {
            replacement_date
        } else if let Some((record_name, _)) = &item.mark.record {
            succession_date(knowledge, item, record_name)
        } else if matches!(item.mark.kind, MarkKind::Task | MarkKind::NextStep | MarkKind::Blocker) {
            let completed = completion_dates.get(&TaskKey::of(item)).copied();
            completed.filter(|when| when.date >= item.last && !item.mark.is_closed).or(replacement_date)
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
    scope: Option<ScopeKey<'a>>,
}

impl<'a> Owner<'a> {
    fn of(item: &'a Item) -> Self {
        let speaker = if item.is_own() { None } else { item.mark.quote.by.as_deref() };
        let part = item.origin.path.scoped_part().filter(|_| !item.is_own());
        Self { listing: item.listing, speaker, scope: part.map(|part| part.key) }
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
    let mut successions = record.facts.iter().filter(|fact| fact.is_succession() && fact.voice() <= least_trusted);
    let succession = successions.find(|fact| fact.evidence.iter().any(|said| said.origin.may_end(&item.origin)))?;
    Some(succession.since)
}

/// Whether it is a preference, a lesson or a decision, other than a decision record.
fn is_rule(item: &Item) -> bool {
    item.mark.kind <= MarkKind::Decision && item.mark.record.is_none()
}

/// The quote of each fact, with the day on which that fact ended, by the quote's place. A line may have several sentences.
type QuoteEnds<'k> = FxHashMap<(&'k DocPath, Lines), Vec<(&'k str, Option<When>)>>;

/// Caches the [`QuoteEnds`] of each entity that an item has named.
#[derive(Default)]
struct FactEnds<'k>(FxHashMap<NameKey, QuoteEnds<'k>>);

impl<'k> FactEnds<'k> {
    /// The day on which the facts that an item states stopped holding.
    fn end_date(&mut self, knowledge: &'k Knowledge, item: &'k Item) -> Option<When> {
        let mut end_date = None;
        for entity in item.mark.quote.names.iter().filter_map(|name| knowledge.entity_in(&item.origin.path, *name)) {
            let ends = self.0.entry(entity.key).or_insert_with(|| quote_ends(entity));
            let in_lines = ends.get(&(&item.origin.path, item.mark.quote.lines)).into_iter().flatten();
            for (_, until) in in_lines.filter(|(text, _)| item.mark.quote.text.contains(text)) {
                // The item stands while any of its facts holds.
                end_date = end_date.max(Some((*until)?));
            }
        }
        end_date
    }
}

fn quote_ends(entity: &Entity) -> QuoteEnds<'_> {
    let mut ends = QuoteEnds::default();
    for fact in &entity.facts {
        for evidence in &fact.evidence {
            let quote = &evidence.claim.quote;
            ends.entry((&evidence.origin.path, quote.lines)).or_default().push((&quote.text, fact.until));
        }
    }
    ends
}
