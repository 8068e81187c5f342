//! The days that a query or a sentence speaks of.

use jiff::{
    ToSpan,
    civil::{Date, Weekday},
};

use super::dates::{self, month_number};
use crate::model::Period;

/// The value of `since:` or `until:`.
pub(crate) fn parse(value: &str, today: Date) -> Option<Period> {
    let words: Vec<String> = value.to_lowercase().split([' ', '-', '_']).map(str::to_owned).collect();
    let first_of = |year: &str, month: i8| Date::new(year.parse().ok()?, month, 1).ok();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    match words[..] {
        [year] if year.len() == 4 && is_number(year) => first_of(year, 1).map(Period::year_of),
        [year, month] if is_number(year) && is_number(month) => {
            first_of(year, month.parse().ok()?).map(Period::month_of)
        }
        _ => dates::parse(value)
            .ok()
            .map(Period::day)
            .or_else(|| named_in(&format!("in {value}"), today).filter(|_| value.starts_with(char::is_alphabetic))),
    }
}

/// The period named in a question. A word counts as a date only where the words around it make it one.
pub(crate) fn named_in(text: &str, today: Date) -> Option<Period> {
    if let Some(date) = dates::in_text(text) {
        return Some(Period::day(date));
    }
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let word = |at: usize, offset: isize| {
        at.checked_add_signed(offset).and_then(|at| words.get(at)).copied().unwrap_or_default()
    };
    let at_each = |read: &dyn Fn(Words) -> Option<Period>| {
        (0..words.len()).find_map(|at| read(&|offset| word(at, offset).to_owned()))
    };
    at_each(&|word| month(word, today)).or_else(|| at_each(&|word| relative(word, today)))
}

/// `word(0)` is the word in question, and other offsets are its neighbours.
type Words<'a> = &'a dyn Fn(isize) -> String;

fn month(word: Words, today: Date) -> Option<Period> {
    let month = month_number(&word(0))?;
    let day_before = day(&word(-1)).or_else(|| day(&word(-2)).filter(|_| word(-1) == "of"));
    // "Port 3 may fail", but "on 3 May" and "the 3rd of May".
    let day = day(&word(1)).or(day_before.filter(|_| month != 5 || is_cue(&word(-2)) || word(-1) == "of"));
    let stated_year = year(&word(1)).or_else(|| year(&word(2)).filter(|_| word(1) == "of"));
    if day.is_none() && stated_year.is_none() && !is_cue(&word(-1)) {
        return None;
    }
    let latest_year = today.year() - i16::from(month > today.month() || (month == today.month() && word(-1) == "last"));
    let date = Date::new(stated_year.unwrap_or(latest_year), month, day.unwrap_or(1)).ok()?;
    Some(if day.is_some() { Period::day(date) } else { Period::month_of(date) })
}

fn relative(word: Words, today: Date) -> Option<Period> {
    let back = match &*word(-1) {
        "this" => Some(0),
        "last" | "past" => Some(1),
        _ => None,
    };
    if word(1) == "ago" {
        return ago(&word(-1), &word(0), today);
    }
    Some(match &*word(0) {
        "today" => Period::day(today),
        "yesterday" => Period::day(today.yesterday().ok()?),
        "week" => {
            let first = today - (i64::from(today.weekday().to_monday_zero_offset()) + 7 * back?).days();
            Period { first, last: first + 6.days() }
        }
        "month" => Period::month_of(today - back?.months()),
        "year" => Period::year_of(today - back?.years()),
        "night" if back == Some(1) => Period::day(today.yesterday().ok()?),
        "weekend" if back == Some(1) => {
            let last = today.nth_weekday(-1, Weekday::Sunday).ok()?;
            Period { first: last.yesterday().ok()?, last }
        }
        name if back == Some(1)
            && let Some(weekday) = dates::weekday(name) =>
        {
            Period::day(today.nth_weekday(-1, weekday).ok()?)
        }
        other => Period::year_of(
            Date::new(year(other).filter(|_| matches!(&*word(-1), "in" | "during" | "since"))?, 1, 1).ok()?,
        ),
    })
}

/// "Three weeks ago" is a round number, so it covers half a week each way.
fn ago(number: &str, unit: &str, today: Date) -> Option<Period> {
    const NUMBERS: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let spelled = NUMBERS.iter().position(|name| *name == number).map(|index| index as u8 + 1);
    let number = i32::from(if number == "a" { 1 } else { spelled.or(number.parse().ok())? });
    let days = match unit.trim_end_matches('s') {
        "day" => 1,
        "week" => 7,
        "month" => 30,
        "year" => 365,
        _ => return None,
    };
    let middle = today - (number * days).days();
    Some(Period { first: middle - (days / 2).days(), last: middle + (days / 2).days() })
}

fn is_cue(word: &str) -> bool {
    matches!(word, "in" | "on" | "during" | "of" | "from" | "since" | "last" | "early" | "late" | "mid" | "around")
}

/// Of a month: `2`, `2nd`.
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
