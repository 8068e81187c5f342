//! Reads dates as people write them in headers, file names and messages.

use std::sync::LazyLock;

use jiff::{
    Timestamp,
    civil::{Date, Weekday},
};
use regex::Regex;

use crate::model::Clock;

/// Why a value could not be read as a date. The message follows the value in a warning.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("could be day first or month first: write it as YYYY-MM-DD")]
    Ambiguous,
    #[error("is not a date that skc can read: write it as YYYY-MM-DD")]
    Unknown,
}

/// Reads a value that is meant to be a date, with or without a time after it.
pub(crate) fn parse(value: &str) -> Result<Date, Unreadable> {
    let value = value.trim();
    match in_text(value).or_else(|| unix_time(value)) {
        Some(date) => Ok(date),
        None => year_last(value),
    }
}

/// Finds the date in a file's name, or spread over its folders as in `2026/03/14.md`.
pub(super) fn in_path(path: &str) -> Option<Date> {
    let name = path.rsplit('/').next().unwrap_or(path);
    in_text(name).or_else(|| year_first(path))
}

/// Finds the first whole date in `text` that can be read only one way.
pub(crate) fn in_text(text: &str) -> Option<Date> {
    year_first(text).or_else(|| with_month_name(text))
}

/// Returns the number of an English month, from its name or its usual abbreviation.
pub(crate) fn month_number(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let word = word.to_ascii_lowercase();
    let is_named = |month: &&str| **month == word || word == month[..3] || (word == "sept" && *month == "september");
    MONTHS.iter().position(is_named).map(|index| index as i8 + 1)
}

/// Reads the English name of a day in lower case, or at least its first three letters.
pub(crate) fn weekday(word: &str) -> Option<Weekday> {
    const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    if word.len() < 3 {
        return None;
    }
    let index = DAYS.iter().position(|day| day.starts_with(word))?;
    Weekday::from_monday_zero_offset(index as i8).ok()
}

/// Tells whether the dates such as `14/03/2026` in `text` have the day first. It is `None` if none of them shows that,
/// or if they disagree.
pub(super) fn is_day_first(text: &str) -> Option<bool> {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)([0-9]{1,2})[/-]([0-9]{1,2})[/-][0-9]{4}"));
    let mut signs = NUMBERS.captures_iter(text).filter_map(|parts| {
        let can_be_month = |number: &str| number.parse().is_ok_and(|month: u8| month <= 12);
        (can_be_month(&parts[1]) != can_be_month(&parts[2])).then(|| can_be_month(&parts[2]))
    });
    let first = signs.next()?;
    signs.all(|sign| sign == first).then_some(first)
}

/// Reads a value that starts with a date such as `14.03.2026` or `3/14/2026`.
fn year_last(value: &str) -> Result<Date, Unreadable> {
    static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([0-9]{1,2})([./-])([0-9]{1,2})[./-]([0-9]{4})\b"));
    let captures = YEAR_LAST.captures(value).ok_or(Unreadable::Unknown)?;
    let (_, [first, separator, second, year]) = captures.extract();
    let day_first = date_of(year, second, first);
    let month_first = date_of(year, first, second);
    let has_two_readings = day_first.is_some() && month_first.is_some() && day_first != month_first;
    // Nobody writes the month first with dots.
    if has_two_readings && separator != "." {
        return Err(Unreadable::Ambiguous);
    }
    day_first.or(month_first).ok_or(Unreadable::Unknown)
}

/// Finds a date such as `2026-03-14` or `2026年3月14日`, or a compact one such as `20260314` or `202603141200`.
fn year_first(text: &str) -> Option<Date> {
    static SEPARATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|[^0-9])((?:19|20)[0-9]{2})[-_./年]([0-9]{1,2})[-_./月]([0-9]{1,2})(?:[^0-9]|$)")
    });
    static COMPACT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|[^0-9A-Za-z]|GMT)((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:[0-9]{4}|[0-9]{6})?(?:[^0-9A-SU-Za-z]|$)",
        )
    });
    let parts = SEPARATED.captures(text).or_else(|| COMPACT.captures(text))?;
    date_of(&parts[1], &parts[2], &parts[3])
}

/// Finds a date such as `14 March 2026`, `14-Mar-2026` or `Mar 14th, 2026`.
fn with_month_name(text: &str) -> Option<Date> {
    static WITH_MONTH_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let day = "([0-9]{1,2})(?:st|nd|rd|th)?";
        let month = "([A-Za-z]{3,9})";
        pattern(&format!(r"(?-u:\b)(?:{day}[ .-]+(?:of )?{month}|{month}[ .-]+{day})[ ,.-]+([0-9]{{4}})(?-u:\b)"))
    });
    let parts = WITH_MONTH_NAME.captures(text)?;
    // Groups 1 and 2 match when the day comes first, and groups 3 and 4 when the month does.
    let day = parts.get(1).or(parts.get(4))?;
    let month = parts.get(2).or(parts.get(3))?;
    Date::new(parts[5].parse().ok()?, month_number(month.as_str())?, day.as_str().parse().ok()?).ok()
}

/// Reads seconds or milliseconds since 1970, as Logseq, Dendron and chat logs write them.
fn unix_time(value: &str) -> Option<Date> {
    const SECOND_DIGITS: usize = 10;
    const MILLISECOND_DIGITS: usize = 13;
    let whole = value.split('.').next()?;
    let time = match whole.len() {
        SECOND_DIGITS => Timestamp::from_second(whole.parse().ok()?),
        MILLISECOND_DIGITS => Timestamp::from_millisecond(whole.parse().ok()?),
        _ => return None,
    };
    time.ok().map(Clock::local_date)
}

fn date_of(year: &str, month: &str, day: &str) -> Option<Date> {
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a tested constant")
}
