//! Puts a rule of recurrence into words, such as `every 2 weeks on Monday and Friday, until 2026-06-30`.

use calcard::icalendar::{ICalendarDay, ICalendarFrequency, ICalendarRecurrenceRule};
use jiff::tz::TimeZone;

use super::times::{Moment, month_name};

pub(super) fn in_words(rule: &ICalendarRecurrenceRule, home: &TimeZone) -> String {
    let unit = match rule.freq {
        ICalendarFrequency::Yearly => "year",
        ICalendarFrequency::Monthly => "month",
        ICalendarFrequency::Weekly => "week",
        ICalendarFrequency::Daily => "day",
        ICalendarFrequency::Hourly => "hour",
        ICalendarFrequency::Minutely => "minute",
        ICalendarFrequency::Secondly => "second",
    };
    let mut words = match rule.interval {
        Some(interval @ 2..) => format!("every {interval} {unit}s"),
        _ => format!("every {unit}"),
    };
    words += &clause(" on ", &rule.byday, weekday, "");
    words += &clause(" on the ", &rule.bymonthday, |&day| ordinal(day.into()), " day");
    words += &clause(" on the ", &rule.byyearday, |&day| ordinal(day.into()), " day of the year");
    words += &clause(" in the ", &rule.byweekno, |&week| ordinal(week.into()), " week");
    words += &clause(" in ", &rule.bymonth, |month| month_name(month.month()), "");
    words += &clause(" at hour ", &rule.byhour, u8::to_string, "");
    words += &clause(" at minute ", &rule.byminute, u8::to_string, "");
    words += &clause(", only the ", &rule.bysetpos, |&position| ordinal(position), " of those");
    if let Some(count) = rule.count {
        words += &if count == 1 { ", once".to_owned() } else { format!(", {count} times") };
    }
    if let Some(last) = rule.until.as_ref().and_then(|until| Moment::of(until, None, home)) {
        words += &format!(", until {}", last.date);
    }
    words
}

/// Lists `items` between `before` and `after`. It is empty if there are none.
fn clause<T>(before: &str, items: &[T], spell: impl Fn(&T) -> String, after: &str) -> String {
    let spelled: Vec<String> = items.iter().map(spell).collect();
    match &spelled[..] {
        [] => String::new(),
        [only] => format!("{before}{only}{after}"),
        [others @ .., last] => format!("{before}{} and {last}{after}", others.join(", ")),
    }
}

fn weekday(day: &ICalendarDay) -> String {
    match day.ordwk {
        Some(position) => format!("the {} {:?}", ordinal(position.into()), day.weekday),
        None => format!("{:?}", day.weekday),
    }
}

/// A negative position counts from the end.
fn ordinal(position: i32) -> String {
    let number = position.unsigned_abs();
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    match position {
        -1 => "last".to_owned(),
        ..0 => format!("{number}{suffix} last"),
        _ => format!("{number}{suffix}"),
    }
}
