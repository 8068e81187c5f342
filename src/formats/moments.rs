//! Reads times as people type them.

use jiff::{Span, Timestamp, civil::DateTime, tz::TimeZone};

use super::periods;
use crate::{error::Error, model::Clock};

/// Returns the first and the last moment of a time, a day, a month or a year.
///
/// A time with no offset is local, and a span such as `2h` means that long ago.
pub(crate) fn parse(text: &str, clock: Clock) -> Result<(Timestamp, Timestamp), Error> {
    let moment = text.parse::<Timestamp>().ok().or_else(|| local_time(text)).or_else(|| time_ago(text, clock));
    if let Some(moment) = moment {
        return Ok((moment, moment));
    }
    whole_days(text, clock).ok_or_else(|| {
        Error::invalid(format!("{text:?} is no date or time"), "try 2026-07-14, 2026-07-14T09:30, yesterday or 2h")
    })
}

/// Reads a date with a time of day. A bare date would parse as its midnight, but it means the whole day.
fn local_time(text: &str) -> Option<Timestamp> {
    let has_time = text.len() > "2026-07-14".len() && text.contains(['T', 't', ' ']);
    if !has_time {
        return None;
    }
    in_local_zone(text.parse().ok()?)
}

fn time_ago(text: &str, clock: Clock) -> Option<Timestamp> {
    let now = clock.now().to_zoned_datetime(TimeZone::system());
    let span: Span = text.parse().ok()?;
    Some(now.checked_sub(span.abs()).ok()?.timestamp())
}

fn whole_days(text: &str, clock: Clock) -> Option<(Timestamp, Timestamp)> {
    let period = periods::parse(text, clock.today())?;
    let first = in_local_zone(period.first.into())?;
    let last = in_local_zone(period.last.at(23, 59, 59, 999_999_999))?;
    Some((first, last))
}

fn in_local_zone(time: DateTime) -> Option<Timestamp> {
    TimeZone::system().to_timestamp(time).ok()
}
