//! `digest.md` says what was learned, decided and changed in the last week.

use std::cmp::Reverse;

use jiff::ToSpan;

use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    common::{
        fact_lines::fact_line,
        item_lines::item_section,
        span::{Span, sentences_by_document},
    },
};
use crate::{
    extract::MarkKind,
    knowledge::{Cited, Entity, Fact, Listing, View},
    model::{FactStatus, Period},
};

/// How many days the page covers, counting today.
const DAYS: i64 = 7;
/// At most this many sentences are listed for today, and as many for yesterday.
const MAX_SENTENCES_A_DAY: usize = 100;

pub(super) fn page(view: &View, path: &str) -> String {
    let today = view.today();
    let week = Period { first: today.saturating_sub((DAYS - 1).days()), last: today };
    let mut page = PageBuilder::new(view, path, &[], "Lately");

    let facts = RecentFacts::of(view, week);
    let days = RecentDays::of(&page, week);
    let items = view
        .items(Listing::Own)
        .filter(|item| matches!(item.mark.kind, MarkKind::Preference | MarkKind::Lesson | MarkKind::Decision));
    let replaced = items.clone().filter(|item| item.replaced.is_some_and(|when| week.contains(when.date)));
    let decided = items.filter(|item| item.stands() && week.contains(item.last));
    let sections = [
        fact_section(&page, "Disputed", "`conflicts/`", facts.disputed),
        fact_section(&page, "No longer so", "`facts/`", facts.superseded),
        item_section(&page, "Decisions replaced", 2, replaced),
        item_section(&page, "Decided and learned", 3, decided),
        fact_section(&page, "New facts", "`facts/`", facts.learned),
        page.section("Today and yesterday", 2, "`episodes/today.md`", days.in_full, |line| line),
        page.section("The days before, in short", 1, "`episodes/`", days.summarised, |line| line),
    ];

    page.write_paragraph(&format!("From {} to {today}.", week.first));
    if sections.iter().all(Section::is_empty) {
        return page.finish("Nothing is known of these days yet.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish("")
}

fn fact_section(page: &PageBuilder, heading: &'static str, rest: &str, facts: Vec<(&Entity, &Fact)>) -> Section {
    page.section(heading, 2, rest, facts, |(entity, fact)| fact_line(page, entity, fact))
}

/// The facts that were stated or superseded during the week, apart from foreign ones.
#[derive(Default)]
struct RecentFacts<'k> {
    learned: Vec<(&'k Entity, &'k Fact)>,
    superseded: Vec<(&'k Entity, &'k Fact)>,
    disputed: Vec<(&'k Entity, &'k Fact)>,
}

impl<'k> RecentFacts<'k> {
    fn of(view: &View<'k>, week: Period) -> Self {
        let is_recent = |day| week.contains(day);
        let mut recent = Self::default();
        for (entity, fact) in view.facts().filter(|(_, fact)| !fact.is_foreign()) {
            match fact.status {
                FactStatus::Current if is_recent(fact.claim().quote.date) => recent.learned.push((entity, fact)),
                FactStatus::Superseded if fact.until.is_some_and(|until| is_recent(until.date)) => {
                    recent.superseded.push((entity, fact))
                }
                FactStatus::Disputed if is_recent(fact.claim().quote.date) => recent.disputed.push((entity, fact)),
                _ => {}
            }
        }
        recent.learned.sort_by_key(|(_, fact)| Reverse((fact.claim().quote.is_dated(), fact.claim().quote.date)));
        recent
    }
}

/// Lines for what was written during the week, newest day first.
#[derive(Default)]
struct RecentDays {
    /// The sentences of today and yesterday.
    in_full: Vec<String>,
    /// The summaries of the days before.
    summarised: Vec<String>,
}

impl RecentDays {
    fn of(page: &PageBuilder, week: Period) -> Self {
        let mut days = Self::default();
        for date in page.view.days_in(week).into_iter().rev() {
            let line = |cited: Cited| format!("- {} {}", cited.quote.when(), page.quote(cited));
            if (week.last - date).get_days() <= 1 {
                let sentences = sentences_by_document(page.view, date).flatten();
                days.in_full.extend(sentences.take(MAX_SENTENCES_A_DAY).map(line));
            } else {
                let summary = Span::Day(date).summary(page.view, Period::day(date));
                days.summarised.extend(summary.into_iter().map(line));
            }
        }
        days
    }
}
