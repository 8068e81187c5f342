//! Dates as people write them in headers, file names and messages.

use std::sync::LazyLock;

use jiff::{
    Timestamp,
    civil::{Date, Weekday},
};
use regex::Regex;

use crate::model::Clock;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("could be day first or month first: write it as YYYY-MM-DD")]
    Ambiguous,
    #[error("is not a date that skc can read: write it as YYYY-MM-DD")]
    Unknown,
}

/// Reads a value that is meant to be a date, with or without a time after it.
pub(crate) fn parse(value: &str) -> Result<Date, Unreadable> {
    static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([0-9]{1,2})([./-])([0-9]{1,2})[./-]([0-9]{4})\b"));
    let value = value.trim();
    if let Some(date) = in_text(value).or_else(|| epoch(value)) {
        return Ok(date);
    }
    let parts = YEAR_LAST.captures(value).ok_or(Unreadable::Unknown)?;
    match (date_of(&parts[4], &parts[3], &parts[1]), date_of(&parts[4], &parts[1], &parts[3])) {
        // Nobody writes the month first with dots.
        (Some(day_first), Some(month_first)) if day_first != month_first && &parts[2] != "." => {
            Err(Unreadable::Ambiguous)
        }
        (day_first, month_first) => day_first.or(month_first).ok_or(Unreadable::Unknown),
    }
}

/// The date in a file's name, or spread over its folders as in `2026/03/14.md`.
pub(super) fn in_path(path: &str) -> Option<Date> {
    let name = path.rsplit('/').next().unwrap_or(path);
    in_text(name).or_else(|| year_first(path))
}

/// The first whole date in `text` that can be read only one way.
pub(crate) fn in_text(text: &str) -> Option<Date> {
    year_first(text).or_else(|| spelled(text))
}

/// The number of an English month, from its name or its usual abbreviation.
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
    let named = |month: &&str| **month == word || word == month[..3] || (word == "sept" && *month == "september");
    MONTHS.iter().position(named).map(|index| index as i8 + 1)
}

/// The day that an English name in lower case, or its start, stands for.
pub(crate) fn weekday(word: &str) -> Option<Weekday> {
    const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    Weekday::from_monday_zero_offset(DAYS.iter().position(|day| word.len() >= 3 && day.starts_with(word))? as i8).ok()
}

fn year_first(text: &str) -> Option<Date> {
    static SEPARATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|[^0-9])((?:19|20)[0-9]{2})[-_./年]([0-9]{1,2})[-_./月]([0-9]{1,2})(?:[^0-9]|$)")
    });
    static COMPACT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|[^0-9A-Za-z])((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:[0-9]{4}|[0-9]{6})?(?:[^0-9A-SU-Za-z]|$)")
    });
    let parts = SEPARATED.captures(text).or_else(|| COMPACT.captures(text))?;
    date_of(&parts[1], &parts[2], &parts[3])
}

/// `14 March 2026`, `14-Mar-2026`, `Mar 14th, 2026`.
fn spelled(text: &str) -> Option<Date> {
    static SPELLED: LazyLock<Regex> = LazyLock::new(|| {
        let day = "([0-9]{1,2})(?:st|nd|rd|th)?";
        let month = "([A-Za-z]{3,9})";
        pattern(&format!(r"(?-u:\b)(?:{day}[ .-]+(?:of )?{month}|{month}[ .-]+{day})[ ,.-]+([0-9]{{4}})(?-u:\b)"))
    });
    let parts = SPELLED.captures(text)?;
    let (day, month) = (parts.get(1).or(parts.get(4))?, parts.get(2).or(parts.get(3))?);
    Date::new(parts[5].parse().ok()?, month_number(month.as_str())?, day.as_str().parse().ok()?).ok()
}

/// Seconds or milliseconds since 1970, as Logseq, Dendron and chat logs write them.
fn epoch(value: &str) -> Option<Date> {
    let whole = value.split('.').next()?;
    let time = match whole.len() {
        10 => Timestamp::from_second(whole.parse().ok()?),
        13 => Timestamp::from_millisecond(whole.parse().ok()?),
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
