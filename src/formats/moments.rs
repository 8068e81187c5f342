//! Times as people type them.

use jiff::{Span, Timestamp, civil::DateTime, tz::TimeZone};

use super::periods;
use crate::{error::Error, model::Clock};

/// The first and the last moment of a time, a day, a month or a year. One with no offset is local, and `2h` is that long ago.
pub(crate) fn parse(text: &str, clock: Clock) -> Result<(Timestamp, Timestamp), Error> {
    let local = |time: DateTime| TimeZone::system().to_timestamp(time).ok();
    let of_day =
        || local(text.parse().ok().filter(|_| text.len() > "2026-07-14".len() && text.contains(['T', 't', ' ']))?);
    let ago = || {
        clock
            .now()
            .to_zoned_datetime(TimeZone::system())
            .checked_sub(text.parse::<Span>().ok()?.abs())
            .ok()
            .map(|time| time.timestamp())
    };
    let moment = text.parse().ok().or_else(of_day).or_else(ago).map(|moment| (moment, moment));
    let days = || {
        periods::parse(text, clock.today())
            .and_then(|period| local(period.first.into()).zip(local(period.last.at(23, 59, 59, 999_999_999))))
    };
    moment.or_else(days).ok_or_else(|| {
        Error::invalid(format!("{text:?} is no date or time"), "try 2026-07-14, 2026-07-14T09:30, yesterday or 2h")
    })
}
