//! What day it is, and spans of days.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

/// The system's clock, or the fixed one that `SKC_NOW` asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub fixed: Option<Timestamp>,
}

impl Clock {
    pub fn now(self) -> Timestamp {
        self.fixed.unwrap_or_else(Timestamp::now)
    }

    pub fn today(self) -> Date {
        Self::local_date(self.now())
    }

    pub fn local_date(time: Timestamp) -> Date {
        TimeZone::system().to_datetime(time).date()
    }
}

/// A span of days, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub first: Date,
    pub last: Date,
}

impl Period {
    pub const ALWAYS: Self = Self { first: Date::MIN, last: Date::MAX };

    pub fn day(date: Date) -> Self {
        Self { first: date, last: date }
    }

    pub fn month_of(date: Date) -> Self {
        Self { first: date.first_of_month(), last: date.last_of_month() }
    }

    pub fn year_of(date: Date) -> Self {
        Self { first: date.first_of_year(), last: date.last_of_year() }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn contains(self, date: Date) -> bool {
        (self.first..=self.last).contains(&date)
    }
}
