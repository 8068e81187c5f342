//! Spells the days and times of a calendar.

use std::fmt;

use calcard::{common::PartialDateTime, icalendar::ICalendarEntry};
use jiff::{
    civil::{Date, Time},
    tz::{Offset, TimeZone},
};

pub(super) struct Moment {
    pub date: Date,
    /// It is `None` for a whole day.
    pub time: Option<Time>,
    /// The zone's name as the file has it. A time with none is local wherever its reader is.
    pub zone: Option<String>,
}

impl Moment {
    /// Reads each value of a property. A time in UTC is moved to `home`, the calendar's own zone, which decides its day.
    pub(super) fn all(entry: &ICalendarEntry, home: &TimeZone) -> Vec<Self> {
        let values = entry.values.iter().filter_map(|value| value.as_partial_date_time());
        values.filter_map(|value| Self::of(value, entry.tz_id(), home)).collect()
    }

    pub(super) fn of(value: &PartialDateTime, zone: Option<&str>, home: &TimeZone) -> Option<Self> {
        let date = Date::new(value.year? as i16, value.month? as i8, value.day? as i8).ok()?;
        let Some(hour) = value.hour else { return Some(Self { date, time: None, zone: None }) };
        let time = Time::new(hour as i8, value.minute.unwrap_or(0) as i8, 0, 0).ok()?;
        let Some(offset_hours) = value.tz_hour else {
            return Some(Self { date, time: Some(time), zone: zone.map(str::to_owned) });
        };
        let seconds = i32::from(offset_hours) * 3600 + i32::from(value.tz_minute.unwrap_or(0)) * 60;
        let offset = Offset::from_seconds(if value.tz_minus { -seconds } else { seconds }).ok()?;
        let local = home.to_datetime(offset.to_timestamp(date.to_datetime(time)).ok()?);
        Some(Self { date: local.date(), time: Some(local.time()), zone: home.iana_name().map(str::to_owned) })
    }

    /// Spells the span up to `end`, as in `2026-03-14 09:30 to 10:00 (Europe/Rome)`.
    pub(super) fn until(&self, end: &Self) -> String {
        match (self.time, end.time) {
            // The end of a span of whole days is the day after it.
            (None, None) => match end.date.yesterday() {
                Ok(last) if last > self.date => format!("{self} to {last}"),
                _ => self.to_string(),
            },
            (Some(from), Some(to)) if self.date == end.date && self.zone == end.zone => {
                format!("{} {} to {}{}", self.date, from.strftime("%H:%M"), to.strftime("%H:%M"), self.zone_suffix())
            }
            _ => format!("{self} to {end}"),
        }
    }

    fn zone_suffix(&self) -> String {
        self.zone.as_ref().map(|zone| format!(" ({zone})")).unwrap_or_default()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.time {
            Some(time) => write!(out, "{} {}{}", self.date, time.strftime("%H:%M"), self.zone_suffix()),
            None => write!(out, "{}", self.date),
        }
    }
}

/// Returns the English name of a month, counted from 1.
pub(super) fn month_name(month: u8) -> String {
    Date::new(2000, month as i8, 1).map_or_else(|_| format!("month {month}"), |date| date.strftime("%B").to_string())
}
