//! Finds the days that a query or a sentence speaks of.

use jiff::{
    ToSpan,
    civil::{Date, Weekday},
};

use super::dates::{self, month_number};
use crate::model::Period;

const MAY: i8 = 5;

/// Reads the value of `since:` or `until:`, such as `2025`, `2025-02`, `2025-02-03` or `yesterday`.
pub(crate) fn parse(value: &str, today: Date) -> Option<Period> {
    let lower = value.to_lowercase();
    let words: Vec<&str> = lower.split([' ', '-', '_']).collect();
    let first_day = |year: &str, month: i8| Date::new(year.parse().ok()?, month, 1).ok();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    match words[..] {
        [year] if year.len() == 4 && is_number(year) => return first_day(year, 1).map(Period::year_of),
        [year, month] if is_number(year) && is_number(month) => {
            return first_day(year, month.parse().ok()?).map(Period::month_of);
        }
        _ => {}
    }
    if let Ok(date) = dates::parse(value) {
        return Some(Period::day(date));
    }
    if !value.starts_with(char::is_alphabetic) {
        return None;
    }
    // The value is known to be a date, so it is given the cue that a bare `March` needs.
    named_in(&format!("in {value}"), today)
}

/// Finds the period named in a question. A word counts as a date only where the words around it make it one.
pub(crate) fn named_in(text: &str, today: Date) -> Option<Period> {
    if let Some(date) = dates::in_text(text) {
        return Some(Period::day(date));
    }
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let cursors = || (0..words.len()).map(|index| Cursor { words: &words, index });
    let by_month = cursors().find_map(|cursor| named_month(cursor, today));
    by_month.or_else(|| cursors().find_map(|cursor| relative_period(cursor, today)))
}

/// A position among the words of a text.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    words: &'a [&'a str],
    index: usize,
}

impl<'a> Cursor<'a> {
    /// `word(0)` is the word at the cursor, and `word(-1)` the one before. Past either end, a word is empty.
    fn word(self, offset: isize) -> &'a str {
        self.index.checked_add_signed(offset).and_then(|index| self.words.get(index)).copied().unwrap_or_default()
    }
}

/// Reads a month's name at the cursor, with any day or year around it: "in March", "May 2023", "the 3rd of May".
fn named_month(cursor: Cursor, today: Date) -> Option<Period> {
    let month = month_number(cursor.word(0))?;
    let stated_day = day(cursor.word(1)).or_else(|| day_before_month(cursor, month));
    let stated_year = match cursor.word(1) {
        "of" => year(cursor.word(2)),
        next => year(next),
    };
    if stated_day.is_none() && stated_year.is_none() && !is_cue(cursor.word(-1)) {
        return None;
    }

    // With no year, the latest such month is meant. In June, "last June" is a year ago.
    let is_last_year = month > today.month() || (month == today.month() && cursor.word(-1) == "last");
    let latest_year = if is_last_year { today.year() - 1 } else { today.year() };
    let date = Date::new(stated_year.unwrap_or(latest_year), month, stated_day.unwrap_or(1)).ok()?;
    Some(if stated_day.is_some() { Period::day(date) } else { Period::month_of(date) })
}

fn day_before_month(cursor: Cursor, month: i8) -> Option<i8> {
    if cursor.word(-1) == "of" {
        return day(cursor.word(-2));
    }
    // "May" is also a verb, so it needs a cue: "on 3 May" is a date, and "port 3 may fail" is not.
    if month == MAY && !is_cue(cursor.word(-2)) {
        return None;
    }
    day(cursor.word(-1))
}

/// Reads a phrase such as "yesterday", "last week", "three days ago" or "in 2024", with the cursor on its noun.
fn relative_period(cursor: Cursor, today: Date) -> Option<Period> {
    let previous = cursor.word(-1);
    if cursor.word(1) == "ago" {
        return ago(previous, cursor.word(0), today);
    }
    let periods_back: Option<i64> = match previous {
        "this" => Some(0),
        "last" | "past" => Some(1),
        _ => None,
    };
    let is_last = periods_back == Some(1);
    let period = match cursor.word(0) {
        "today" => Period::day(today),
        "yesterday" => Period::day(today.yesterday().ok()?),
        "week" => {
            let days_since_monday = i64::from(today.weekday().to_monday_zero_offset());
            let first = today - (days_since_monday + 7 * periods_back?).days();
            Period { first, last: first + 6.days() }
        }
        "month" => Period::month_of(today - periods_back?.months()),
        "year" => Period::year_of(today - periods_back?.years()),
        "night" if is_last => Period::day(today.yesterday().ok()?),
        "weekend" if is_last => {
            let last = today.nth_weekday(-1, Weekday::Sunday).ok()?;
            Period { first: last.yesterday().ok()?, last }
        }
        word if is_last => Period::day(today.nth_weekday(-1, dates::weekday(word)?).ok()?),
        word if matches!(previous, "in" | "during" | "since") => Period::year_of(Date::new(year(word)?, 1, 1).ok()?),
        _ => return None,
    };
    Some(period)
}

/// "Three weeks ago" is a round number, so it covers half a week each way.
fn ago(number: &str, unit: &str, today: Date) -> Option<Period> {
    let count = i32::from(small_number(number)?);
    let unit_days = match unit.trim_end_matches('s') {
        "day" => 1,
        "week" => 7,
        "month" => 30,
        "year" => 365,
        _ => return None,
    };
    let middle = today - (count * unit_days).days();
    let margin = (unit_days / 2).days();
    Some(Period { first: middle - margin, last: middle + margin })
}

/// Reads a count such as `a`, `three` or `14`.
fn small_number(word: &str) -> Option<u8> {
    const NUMBERS: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    if word == "a" {
        return Some(1);
    }
    match NUMBERS.iter().position(|name| *name == word) {
        Some(index) => Some(index as u8 + 1),
        None => word.parse().ok(),
    }
}

/// Tells whether a word announces a date, as "in" does in "in March".
fn is_cue(word: &str) -> bool {
    matches!(word, "in" | "on" | "during" | "of" | "from" | "since" | "last" | "early" | "late" | "mid" | "around")
}

/// Reads a day of the month, such as `2` or `2nd`.
pub(crate) fn day(word: &str) -> Option<i8> {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word);
    number.parse().ok().filter(|day| (1..=31).contains(day))
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1900..2100).contains(year))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    const TODAY: Date = date(2026, 6, 10);

    #[test]
    fn questions_name_periods() {
        let month = |year, month| Some(Period::month_of(date(year, month, 1)));
        assert_eq!(named_in("what did we ship in March", TODAY), month(2026, 3));
        assert_eq!(named_in("the trip in October?", TODAY), month(2025, 10));
        assert_eq!(named_in("May 2023 retro", TODAY), month(2023, 5));
        assert_eq!(named_in("on the 3rd of May", TODAY), Some(Period::day(date(2026, 5, 3))));
        assert_eq!(named_in("what broke on 2025-01-02", TODAY), Some(Period::day(date(2025, 1, 2))));
        assert_eq!(named_in("last week", TODAY), Some(Period { first: date(2026, 6, 1), last: date(2026, 6, 7) }));
        assert_eq!(
            named_in("two weeks ago", TODAY),
            Some(Period { first: date(2026, 5, 24), last: date(2026, 5, 30) })
        );
        for plain in ["we may drop port 2024", "port 3 may fail", "march the troops", "ask April"] {
            assert_eq!(named_in(plain, TODAY), None, "{plain}");
        }
    }

    #[test]
    fn filters_take_days_months_and_years() {
        assert_eq!(parse("2025", TODAY), Some(Period::year_of(date(2025, 1, 1))));
        assert_eq!(parse("2025-02", TODAY), Some(Period::month_of(date(2025, 2, 1))));
        assert_eq!(parse("2025-02-03", TODAY), Some(Period::day(date(2025, 2, 3))));
        assert_eq!(parse("yesterday", TODAY), Some(Period::day(date(2026, 6, 9))));
        for unreadable in ["soon", "2025-13", "2025-02-30", "01/02/2025"] {
            assert_eq!(parse(unreadable, TODAY), None, "{unreadable}");
        }
    }
}
