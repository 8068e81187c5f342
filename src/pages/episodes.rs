//! `episodes/`: each day, and summaries that are each chosen from the level below.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{
    ToSpan,
    civil::{Date, ISOWeekDate, Weekday},
};
use rustc_hash::FxHashSet;
use serde_json::json;

use super::{builder::PageBuilder, count, markdown::shorten};
use crate::{
    extract::{Quote, representative},
    knowledge::{Cited, Origin, View},
    model::Period,
};

/// How many sentences stand for a day, a week and a month in the level above.
const FOR_A_DAY: usize = 4;
const FOR_A_WEEK: usize = 8;
const FOR_A_MONTH: usize = 10;
/// A day on which a whole vault was copied has thousands of documents.
const WEIGHED_DOCUMENTS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Span {
    Day(Date),
    /// By its Monday.
    Week(Date),
    /// By its first day.
    Month(Date),
    Year(Date),
}

impl Span {
    /// The inverse of [`Self::path`].
    fn at(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.strip_prefix("episodes/")?.strip_suffix(".md")?.split('/').collect();
        let year = parts[0].parse().ok().filter(|year| (1..9000).contains(year))?;
        let span = match parts[1..] {
            [] => Self::Year(Date::new(year, 1, 1).ok()?),
            [week] if week.starts_with('W') => {
                Self::Week(ISOWeekDate::new(year, week[1..].parse().ok()?, Weekday::Monday).ok()?.date())
            }
            [month] => Self::Month(Date::new(year, month.parse().ok()?, 1).ok()?),
            [month, day] => Self::Day(Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?),
            _ => return None,
        };
        Some(span).filter(|span| span.path() == path)
    }

    fn week_of(date: Date) -> Self {
        Self::Week(date.saturating_sub(i64::from(date.weekday().to_monday_zero_offset()).days()))
    }

    fn path(self) -> String {
        let (date, format) = self.pick(["%Y/%m/%d", "%G/W%V", "%Y/%m", "%Y"]);
        format!("episodes/{}.md", date.strftime(format))
    }

    fn title(self) -> String {
        let (date, format) = self.pick(["%A, %-d %B %Y", "Week %-V of %G", "%B %Y", "%Y"]);
        date.strftime(format).to_string()
    }

    fn pick<T>(self, [day, week, month, year]: [T; 4]) -> (Date, T) {
        match self {
            Self::Day(date) => (date, day),
            Self::Week(date) => (date, week),
            Self::Month(date) => (date, month),
            Self::Year(date) => (date, year),
        }
    }

    fn period(self) -> Period {
        match self {
            Self::Day(date) => Period::day(date),
            Self::Week(first) => Period { first, last: first.saturating_add(6.days()) },
            Self::Month(date) => Period::month_of(date),
            Self::Year(date) => Period::year_of(date),
        }
    }

    /// The spans of the level below that have anything within `limits`.
    fn parts(self, view: &View, limits: Period) -> Vec<Self> {
        let mut parts: Vec<Self> = view
            .days_in(self.period())
            .into_iter()
            .filter(|date| limits.contains(*date))
            .map(|date| match self {
                Self::Day(_) | Self::Week(_) => Self::Day(date),
                Self::Month(_) => Self::week_of(date),
                Self::Year(_) => Self::Month(date.first_of_month()),
            })
            .collect();
        parts.dedup();
        parts
    }

    /// The sentences that stand for it, best first. A week that straddles two months gives each only its own days.
    fn summary<'k>(self, view: &View<'k>, limits: Period) -> Vec<Cited<'k>> {
        let candidates: Vec<Cited> = match self {
            Self::Day(date) => documents(view, date).into_iter().take(WEIGHED_DOCUMENTS).flatten().collect(),
            Self::Month(_) | Self::Year(_) => {
                self.parts(view, limits).into_iter().flat_map(|part| part.summary(view, self.period())).collect()
            }
            Self::Week(_) => self.parts(view, limits).into_iter().flat_map(|part| part.summary(view, limits)).collect(),
        };
        let (_, size) = self.pick([FOR_A_DAY, FOR_A_WEEK, FOR_A_MONTH, 12]);
        representative(&candidates, |cited| cited.quote, size).into_iter().copied().collect()
    }
}

/// The sentences of each document of a day. The user's own come first, and those that state the date.
fn documents<'k>(view: &View<'k>, date: Date) -> Vec<Vec<Cited<'k>>> {
    let mut all: Vec<_> = view.day(date).collect();
    all.sort_by_key(|(origin, quotes)| (origin.voice.is_foreign(), !quotes[0].is_dated));
    // A conversation may be there twice, from two exports or from a hook.
    let mut told = FxHashSet::default();
    let mut untold = |(origin, quotes): (&'k Origin, &'k [Arc<Quote>])| {
        quotes.iter().filter(|quote| told.insert(&quote.text)).map(|quote| Cited { origin, quote }).collect::<Vec<_>>()
    };
    all.into_iter().map(&mut untold).filter(|quotes| !quotes.is_empty()).collect()
}

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    let span = match path {
        "episodes/today.md" => Span::Day(view.today()),
        "episodes/yesterday.md" => Span::Day(view.today().yesterday().ok()?),
        _ => Span::at(path).filter(|span| !view.days_in(span.period()).is_empty())?,
    };
    let Period { first, last } = span.period();
    let mut sheet = PageBuilder::new(view, path, &[("since", json!(first)), ("until", json!(last))], &span.title());
    let search = format!("`query/since:{first} until:{last} limit:100/results.json`");
    if let Span::Day(date) = span {
        return Some(day(sheet, date, &search));
    }
    let in_order = |mut quotes: Vec<Cited>, sheet: &PageBuilder| {
        quotes.sort_by_key(|cited| (cited.quote.date, &cited.origin.path, cited.quote.lines));
        quotes.into_iter().map(|cited| format!("- {} {}", cited.quote.date, sheet.quote(cited))).collect::<Vec<_>>()
    };
    let summary = span.summary(view, span.period());
    let told: Vec<&str> = summary.iter().map(|cited| &*cited.quote.text).collect();
    let lines = in_order(summary, &sheet);
    sheet.section("In short", lines, 6000, |_, line| line);
    let parts = span.parts(view, span.period());
    let share = sheet.room() / parts.len();
    for part in parts {
        let mut quotes = part.summary(view, if matches!(part, Span::Week(_)) { span.period() } else { part.period() });
        quotes.retain(|cited| !told.contains(&&*cited.quote.text));
        quotes.truncate(3);
        let (heading, lines) = (format!("## {}", sheet.link(&part.title(), &part.path())), in_order(quotes, &sheet));
        sheet.section("", [heading].into_iter().chain(lines), share, |_, line| line);
    }
    Some(sheet.finish(&format!("These sentences were chosen from the pages linked above. All of it: {search}.")))
}

fn day(mut sheet: PageBuilder, date: Date, search: &str) -> String {
    let documents = documents(sheet.view, date);
    if documents.is_empty() {
        return sheet.finish("Nothing is known of this day yet.");
    }
    let (total, share) = (documents.len(), (sheet.room() / documents.len()).max(1500));
    let mut shown = 0;
    for mut quotes in documents {
        let origin = quotes[0].origin;
        let heading = format!("## {}", sheet.link(&shorten(&origin.title, 100), &origin.mount_path));
        let mut used = heading.len();
        let fitting = quotes.iter().take_while(|cited| {
            used += sheet.quote(**cited).len() + 3;
            used < share.min(sheet.room().saturating_sub(2))
        });
        quotes.truncate(fitting.count());
        if quotes.is_empty() {
            break;
        }
        quotes.sort_by_key(|cited| cited.quote.lines);
        let lines: Vec<String> = quotes.into_iter().map(|cited| format!("- {}", sheet.quote(cited))).collect();
        sheet.section("", [heading].into_iter().chain(lines), usize::MAX, |_, line| line);
        shown += 1;
    }
    let more =
        if shown < total { format!("Not shown: {}. ", count(total - shown, "more document")) } else { String::new() };
    let above =
        [Span::week_of(date), Span::Month(date.first_of_month())].map(|span| sheet.link(&span.title(), &span.path()));
    sheet.finish(&format!("{more}All of the day: {search}. Around it: {}.", above.join(", ")))
}

/// The names in a folder, with `/` after those of folders.
pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder.contains('.') {
        return None;
    }
    let prefix = format!("{folder}/");
    let paths = view
        .days_in(Period::ALWAYS)
        .into_iter()
        .flat_map(|date| [Span::Day(date), Span::week_of(date), Span::Month(date), Span::Year(date)].map(Span::path));
    let paths = paths.chain(["episodes/today.md".into(), "episodes/yesterday.md".into()]);
    let names: BTreeSet<String> =
        paths.filter_map(|path| path.strip_prefix(&prefix)?.split_inclusive('/').next().map(str::to_owned)).collect();
    (!names.is_empty()).then(|| names.into_iter().collect())
}

pub(super) fn month_link(sheet: &PageBuilder, date: Date) -> String {
    let month = Span::Month(date.first_of_month());
    if sheet.view.days_in(month.period()).is_empty() {
        month.title()
    } else {
        sheet.link(&month.title(), &month.path())
    }
}

/// Lines for all that stands for the last two days, and for the summaries of the days before them, newest first.
pub(super) fn recent(sheet: &PageBuilder, first: Date, today: Date) -> (Vec<String>, Vec<String>) {
    let (mut whole, mut summarised) = (Vec::new(), Vec::new());
    for date in sheet.view.days_in(Period { first, last: today }).into_iter().rev() {
        let line = |cited: Cited| format!("- {date} {}", sheet.quote(cited));
        if (today - date).get_days() <= 1 {
            whole.extend(documents(sheet.view, date).into_iter().flatten().take(100).map(line));
        } else {
            summarised.extend(Span::Day(date).summary(sheet.view, Period::day(date)).into_iter().map(line));
        }
    }
    (whole, summarised)
}
