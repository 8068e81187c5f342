//! A date at the precision that its source gives it.

use std::{cmp::Ordering, fmt};

use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize, Serializer};

use super::{Period, packed_date};

/// How much of a date a source states, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// The source states none. The date is only that of the file's last commit, or its mtime.
    #[default]
    Saved,
    Year,
    Month,
    Week,
    Day,
}

/// When something was written or happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct When {
    /// The first day of the year, the month or the week, or the day itself.
    #[serde(with = "packed_date")]
    pub date: Date,
    pub precision: Precision,
}

impl When {
    pub fn day(date: Date) -> Self {
        Self { date, precision: Precision::Day }
    }

    pub fn saved(date: Date) -> Self {
        Self { date, precision: Precision::Saved }
    }

    /// A period that is no whole year, month or week is known by its first day.
    pub fn of_period(period: Period) -> Self {
        let with = |precision| Self { date: period.first, precision };
        let fitting = [Precision::Year, Precision::Month, Precision::Week].map(with);
        fitting.into_iter().find(|when| when.period() == period).unwrap_or(with(Precision::Day))
    }

    /// Whether a source states it. A date that only tells when a file was saved is never shown as that of a fact.
    pub fn is_stated(self) -> bool {
        self.precision != Precision::Saved
    }

    pub fn stated(self) -> Option<Self> {
        self.is_stated().then_some(self)
    }

    pub fn period(self) -> Period {
        match self.precision {
            Precision::Year => Period::year_of(self.date),
            Precision::Month => Period::month_of(self.date),
            Precision::Week => Period { first: self.date, last: self.date.saturating_add(6.days()) },
            Precision::Day | Precision::Saved => Period::day(self.date),
        }
    }

    /// Tells which of two is the later. It is `None` if they overlap, or if either is not stated.
    pub fn order(self, other: Self) -> Option<Ordering> {
        let are_apart = !self.period().overlaps(other.period());
        (self.is_stated() && other.is_stated() && are_apart).then(|| self.date.cmp(&other.date))
    }

    /// Gives `words` and then the date, or nothing if the date is not stated.
    pub fn after(self, words: &str) -> String {
        if self.is_stated() { format!("{words}{self}") } else { String::new() }
    }

    /// Writes a date as users get it in JSON, for `#[serde(serialize_with)]`.
    pub(super) fn as_text<S: Serializer>(when: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        when.map(|when| when.to_string()).serialize(serializer)
    }
}

/// It shows as `2026-03-14`, `2026-W11`, `2026-03`, `2026` or `saved 2026-03-14`.
impl fmt::Display for When {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let format = match self.precision {
            Precision::Saved => "saved %Y-%m-%d",
            Precision::Year => "%Y",
            Precision::Month => "%Y-%m",
            Precision::Week => "%G-W%V",
            Precision::Day => "%Y-%m-%d",
        };
        self.date.strftime(format).fmt(formatter)
    }
}
