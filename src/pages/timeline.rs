//! `timeline.md` lists by month what happened, was decided or changed, where a source dates it.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::{
    builder::{PageBuilder, REST_OF_PAGE},
    common::{fact_lines::quote_of, span::Span},
    markdown::count,
};
use crate::{
    knowledge::{Cited, Entity, Fact, View},
    model::{FactStatus, Precision},
};

/// A timeline with more events than this shows only [`EVENTS_A_MONTH`] for each month.
const SHORT_TIMELINE_EVENTS: usize = 60;
const EVENTS_A_MONTH: usize = 8;

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Timeline");
    let mut events = events(view);
    let total = events.len();
    if total == 0 {
        return page.finish("No dated event is known yet. `episodes/` has what was written on each day.");
    }

    let mut left_out = total;
    for month in events.chunk_by_mut(|a, b| a.month() == b.month()) {
        let wanted = if total > SHORT_TIMELINE_EVENTS { month.len().min(EVENTS_A_MONTH) } else { month.len() };
        let chosen = &mut month[..wanted];
        chosen.sort_by_key(|event| Reverse(event.fact.since));
        let heading = month_heading(&page, Span::Month(chosen[0].month()));
        let shown = page.write_list(&heading, chosen.iter(), REST_OF_PAGE, event_line);
        left_out -= shown;
        if shown < wanted {
            break;
        }
    }
    if left_out == 0 {
        return page.finish("");
    }
    page.finish(&format!(
        "{}: see `episodes/`, or `skc sql \"SELECT * FROM facts ORDER BY since DESC\"`.",
        count(left_out, "more event")
    ))
}

struct Event<'k> {
    entity: &'k Entity,
    fact: &'k Fact,
}

impl Event<'_> {
    /// The first day of the month in which it happened.
    fn month(&self) -> Date {
        self.fact.since.date.first_of_month()
    }
}

/// All events, with the latest month first. Within a month, those that most deserve a place come first.
fn events<'k>(view: &View<'k>) -> Vec<Event<'k>> {
    let facts = view.facts().filter(|(_, fact)| belongs_on_timeline(fact));
    let mut events: Vec<Event> = facts.map(|(entity, fact)| Event { entity, fact }).collect();
    events.sort_by_key(|event| {
        let claim = event.fact.claim();
        (Reverse(event.month()), !is_turning_point(event.fact), claim.when.is_none(), &claim.quote.text)
    });
    // One sentence may state several facts.
    events.dedup_by_key(|event| &event.fact.claim().quote.text);
    events
}

fn belongs_on_timeline(fact: &Fact) -> bool {
    let claim = fact.claim();
    if fact.since.precision <= Precision::Year || fact.is_foreign() {
        return false;
    }
    is_turning_point(fact)
        || fact.status == FactStatus::Superseded
        || fact.is_event()
        || (claim.slot.is_some() && &*claim.predicate != "status")
}

fn is_turning_point(fact: &Fact) -> bool {
    fact.claim().is_change || &*fact.claim().predicate == "decision"
}

/// The name of a month, as a link if `episodes/` has a page for it.
fn month_heading(page: &PageBuilder, month: Span) -> String {
    if page.view.days_in(month.period()).is_empty() { month.title() } else { month.link(page) }
}

fn event_line(page: &PageBuilder, Event { entity, fact }: &Event) -> String {
    let Cited { origin, quote } = quote_of(fact);
    let subject = page.entity_link(&entity.name, entity.key);
    format!("- {} {subject}: “{}” {}", fact.since, page.words_in(origin, &quote.text), page.source(origin, quote))
}
