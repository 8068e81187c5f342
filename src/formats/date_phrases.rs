//! Finds a date of any precision within a heading, a line or a name, and tells where it stands.

use std::{ops::Range, sync::LazyLock};

use jiff::civil::{Date, ISOWeekDate, Weekday};
use regex::{Captures, Regex};

use super::dates::{self, Unreadable};
use crate::model::{Precision, When};

/// A date as it is written.
pub(super) struct DatePhrase {
    /// With the name of the weekday, if that comes first.
    pub range: Range<usize>,
    pub value: Written,
}

#[derive(Clone, Copy)]
pub(super) enum Written {
    Whole(When),
    /// `3 July`, whose year comes from elsewhere.
    WithoutYear {
        month: i8,
        day: i8,
    },
    /// `03/07/2023`.
    Ambiguous {
        day_first: Date,
        month_first: Date,
    },
}

/// Each spelling has a named group. At one position the first that matches wins, so the more precise come first.
static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    let year = "(?:19|20)[0-9]{2}";
    let day = "[0-9]{1,2}(?:st|nd|rd|th)?";
    let month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
    let day_and_month = format!("(?:{day}[ .-]+(?:of )?{month}|{month}[ .-]+{day})");
    let spellings = [
        format!("(?<whole>{year}[-_./年][0-9]{{1,2}}[-_./月][0-9]{{1,2}}日?|{day_and_month}[ ,.-]+{year})"),
        format!("(?<compact>{year}[01][0-9][0-3][0-9])"),
        format!("(?<short>{day_and_month},? ['’][0-9]{{2}})"),
        format!("(?<numbers>[0-9]{{1,2}}[./-][0-9]{{1,2}}[./-]{year})"),
        format!("(?<week>{year}[-_ ]?w[0-9]{{2}}|week [0-9]{{1,2}},? (?:of )?{year})"),
        format!("(?<month>{year}[-_./年][01][0-9]月?|{month}[ ,._-]+{year}|{year}[ /_-]{month})"),
        format!("(?<yearless>{day_and_month})"),
        format!("(?<year>{year})"),
    ];
    let weekday = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}[.,]? +(?:the )?)?";
    let pattern = format!("(?i)(?:^|[^0-9a-z])(?<all>{weekday}(?:{}))(?:[^0-9a-su-z]|$)", spellings.join("|"));
    Regex::new(&pattern).expect("the pattern is a tested constant")
});

/// Finds the first date in `text`.
pub(super) fn find(text: &str) -> Option<DatePhrase> {
    // Most text has no digit, and then the pattern need not even be built.
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    PHRASE
        .captures_iter(text)
        .find_map(|parts| Some(DatePhrase { value: read(&parts)?, range: parts.name("all")?.range() }))
}

/// Reads a value that is meant to be a date, at whatever precision it has.
pub(super) fn parse(value: &str) -> Result<When, Unreadable> {
    dates::parse(value).map(When::day).or_else(|why| match find(value) {
        Some(DatePhrase { range, value: Written::Whole(when) }) if !has_digit_outside(value, &range) => Ok(when),
        _ => Err(why),
    })
}

/// Finds the date in a file's name, or else in its folders. A year alone counts only as the whole name of a folder.
pub(super) fn in_path(path: &str) -> Option<When> {
    if let Some(date) = dates::in_path(path) {
        return Some(When::day(date));
    }
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let in_text = |text| match find(text)?.value {
        Written::Whole(when) if when.precision > Precision::Year => Some(when),
        _ => None,
    };
    let year_folder = || folders.rsplit('/').filter(|folder| folder.len() == 4).find_map(|folder| parse(folder).ok());
    in_text(name).or_else(|| in_text(path)).or_else(year_folder)
}

fn has_digit_outside(text: &str, range: &Range<usize>) -> bool {
    text[..range.start].chars().chain(text[range.end..].chars()).any(|c| c.is_ascii_digit())
}

/// Returns `None` for what only looks like a date, such as `2023-19` or `Market 3`.
fn read(parts: &Captures) -> Option<Written> {
    let all = ["whole", "compact", "short", "numbers", "week", "month", "yearless", "year"];
    let (spelling, text) = all.into_iter().find_map(|name| Some((name, parts.name(name)?.as_str())))?;
    let numbers: Vec<i16> = text.split(|c: char| !c.is_ascii_digit()).filter_map(|run| run.parse().ok()).collect();
    let named_month = text.split(|c: char| !c.is_ascii_alphabetic()).find_map(dates::month_number);
    let small = |index: usize| i8::try_from(*numbers.get(index)?).ok();
    let whole = |date, precision| Some(Written::Whole(When { date, precision }));
    match spelling {
        "short" => whole(dates::in_text(&text.replace(['\'', '’'], "20"))?, Precision::Day),
        "whole" | "compact" => whole(dates::in_text(text)?, Precision::Day),
        "numbers" => match dates::parse(text) {
            Ok(date) => whole(date, Precision::Day),
            Err(_) => Some(Written::Ambiguous {
                day_first: Date::new(numbers[2], small(1)?, small(0)?).ok()?,
                month_first: Date::new(numbers[2], small(0)?, small(1)?).ok()?,
            }),
        },
        "week" => {
            let year = numbers[0].max(numbers[1]);
            whole(ISOWeekDate::new(year, small(0).or(small(1))?, Weekday::Monday).ok()?.date(), Precision::Week)
        }
        "month" => whole(Date::new(numbers[0], named_month.or(small(1))?, 1).ok()?, Precision::Month),
        "yearless" => Some(Written::WithoutYear { month: named_month?, day: small(0)? }),
        _ => whole(Date::new(numbers[0], 1, 1).ok()?, Precision::Year),
    }
}
