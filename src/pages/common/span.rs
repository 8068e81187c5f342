//! A day, week, month or year of `episodes/`, and the sentences that summarise it.

use jiff::{
    ToSpan,
    civil::{Date, ISOWeekDate, Weekday},
};
use rustc_hash::FxHashSet;

use crate::{
    extract::representative,
    knowledge::{Cited, Knowledge, View},
    model::{CitedSentence, Clock, DocPath, Period},
    pages::builder::PageBuilder,
};

/// A day's summary is chosen from no more documents than this. A day on which a whole vault was copied has thousands.
const MAX_DOCUMENTS_WEIGHED: usize = 200;

/// The summary of a period that a query asks about has up to this many sentences.
const SENTENCES_OF_PERIOD: usize = 16;

/// The sentences that stand for any period, in the order of time.
pub(crate) fn summary_of_period(
    knowledge: &Knowledge,
    clock: Clock,
    period: Period,
    is_wanted: impl Fn(&DocPath) -> bool,
) -> Vec<CitedSentence> {
    let view = View::new(knowledge, clock);
    let of_days = view.days_in(period).into_iter().flat_map(|date| Span::Day(date).summary(&view, period));
    let candidates: Vec<Cited> =
        of_days.filter(|cited| cited.quote.when().is_stated() && is_wanted(&cited.origin.path)).collect();
    let mut chosen = representative(&candidates, |cited| cited.quote, SENTENCES_OF_PERIOD);
    chosen.sort_by_key(|cited| (cited.quote.date, &cited.origin.path, cited.quote.lines));
    let sentence = |Cited { origin, quote }: &Cited| CitedSentence {
        text: quote.text.to_string(),
        path: origin.mount_path.clone(),
        lines: quote.lines,
        date: quote.date,
        speaker: quote.by.as_deref().map(str::to_owned),
        voice: quote.voice,
    };
    chosen.into_iter().map(sentence).collect()
}

/// A stretch of time that has a page in `episodes/`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Span {
    Day(Date),
    /// The date is the week's Monday.
    Week(Date),
    /// The date is the month's first day.
    Month(Date),
    /// The date is the year's first day.
    Year(Date),
}

impl Span {
    /// The inverse of [`Self::path`].
    pub(crate) fn from_path(path: &str) -> Option<Self> {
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
        // `2026/6.md` can be parsed too, and must not be a second name for `2026/06.md`.
        if span.path() == path { Some(span) } else { None }
    }

    pub(crate) fn week_of(date: Date) -> Self {
        Self::Week(date.saturating_sub(i64::from(date.weekday().to_monday_zero_offset()).days()))
    }

    pub(crate) fn month_of(date: Date) -> Self {
        Self::Month(date.first_of_month())
    }

    /// The path of its page, such as `episodes/2026/06/02.md` or `episodes/2026/W23.md`.
    pub(crate) fn path(self) -> String {
        let stem = match self {
            Self::Day(date) => date.strftime("%Y/%m/%d"),
            Self::Week(date) => date.strftime("%G/W%V"),
            Self::Month(date) => date.strftime("%Y/%m"),
            Self::Year(date) => date.strftime("%Y"),
        };
        format!("episodes/{stem}.md")
    }

    pub(crate) fn title(self) -> String {
        let title = match self {
            Self::Day(date) => date.strftime("%A, %-d %B %Y"),
            Self::Week(date) => date.strftime("Week %-V of %G"),
            Self::Month(date) => date.strftime("%B %Y"),
            Self::Year(date) => date.strftime("%Y"),
        };
        title.to_string()
    }

    /// A link from `page` to the page of this span.
    pub(crate) fn link(self, page: &PageBuilder) -> String {
        page.link(&self.title(), &self.path())
    }

    pub(crate) fn period(self) -> Period {
        match self {
            Self::Day(date) => Period::day(date),
            Self::Week(first) => Period { first, last: first.saturating_add(6.days()) },
            Self::Month(date) => Period::month_of(date),
            Self::Year(date) => Period::year_of(date),
        }
    }

    /// The days of a week, the weeks of a month or the months of a year that have anything within `limits`.
    pub(crate) fn parts(self, view: &View, limits: Period) -> Vec<Self> {
        let mut parts: Vec<Self> = view
            .days_in(self.period())
            .into_iter()
            .filter(|date| limits.contains(*date))
            .map(|date| match self {
                Self::Day(_) | Self::Week(_) => Self::Day(date),
                Self::Month(_) => Self::week_of(date),
                Self::Year(_) => Self::month_of(date),
            })
            .collect();
        parts.dedup();
        parts
    }

    /// The sentences that stand for the span, best first. They are chosen from the summaries of its parts.
    /// With `limits`, a week that straddles two months gives each month only that month's days.
    pub(crate) fn summary<'k>(self, view: &View<'k>, limits: Period) -> Vec<Cited<'k>> {
        let candidates: Vec<Cited> = match self {
            Self::Day(date) => sentences_by_document(view, date).take(MAX_DOCUMENTS_WEIGHED).flatten().collect(),
            Self::Week(_) => self.parts(view, limits).into_iter().flat_map(|part| part.summary(view, limits)).collect(),
            Self::Month(_) | Self::Year(_) => {
                self.parts(view, limits).into_iter().flat_map(|part| part.summary(view, self.period())).collect()
            }
        };
        representative(&candidates, |cited| cited.quote, self.summary_sentences()).into_iter().copied().collect()
    }

    /// How many sentences its summary may have.
    fn summary_sentences(self) -> usize {
        match self {
            Self::Day(_) => 4,
            Self::Week(_) => 8,
            Self::Month(_) => 10,
            Self::Year(_) => 12,
        }
    }
}

/// The sentences of each document of a day. The user's own documents come first, and then those that state the date.
///
/// A document is loaded only when it is reached, since a day on which a vault was copied has all of its notes.
pub(crate) fn sentences_by_document<'k>(view: &View<'k>, date: Date) -> impl Iterator<Item = Vec<Cited<'k>>> + use<'k> {
    // A conversation may be there twice, from two exports or from a hook.
    let mut seen = FxHashSet::default();
    let by_document = view.day(date).map(move |(origin, quotes)| -> Vec<Cited> {
        quotes.iter().filter(|quote| seen.insert(&quote.text)).map(|quote| Cited { origin, quote }).collect()
    });
    by_document.filter(|unseen| !unseen.is_empty())
}
