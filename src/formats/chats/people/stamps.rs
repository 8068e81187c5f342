//! Reads the date and time that open a line of WhatsApp's export. They are spelled as the phone's locale has it.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

/// Android writes `14/03/2026, 09:30 - ` and iOS writes `[14/03/2026, 09:30:00] `.
pub(super) struct Stamp<'a> {
    /// The date and the time as the file has them.
    pub spelled: &'a str,
    pub is_bracketed: bool,
    /// The three numbers of the date, in the file's order.
    numbers: [i16; 3],
    is_dotted: bool,
    hour: u8,
    /// The minutes, and the seconds if there are any.
    minutes: &'a str,
    /// A word before or after the time, such as `PM` or `klo`.
    word: &'a str,
}

impl<'a> Stamp<'a> {
    /// Returns the stamp that opens `line`, and the rest of the line.
    pub(super) fn split(line: &'a str) -> Option<(Self, &'a str)> {
        static STAMP: LazyLock<Regex> = LazyLock::new(|| {
            let date = r"([0-9]{1,4})([./-]) ?([0-9]{1,2})[./-] ?([0-9]{1,4})\.?";
            let time = r"([0-9]{1,2})[:.]([0-9]{2}(?:[:.][0-9]{2})?)";
            let word = r"[^\x00-\x2d\x2f-\x40\[\]–]{1,12}(?:\s[a-z]+\.?)?";
            let stamp = format!(r"{date},?\s+({word})??\s?{time}\s?({word})?");
            Regex::new(&format!(r"^[\u{{200e}}\u{{200f}}]*(\[)?({stamp})(\]|\s[-–])\s")).expect("a constant")
        });
        let found = STAMP.captures(line)?;
        let group = |number: usize| found.get(number).map_or("", |group| group.as_str());
        let is_bracketed = group(1) == "[";
        if is_bracketed != (group(11) == "]") {
            return None;
        }
        let stamp = Self {
            spelled: group(2),
            is_bracketed,
            numbers: [group(3).parse().ok()?, group(5).parse().ok()?, group(6).parse().ok()?],
            is_dotted: group(4) == ".",
            hour: group(8).parse().ok()?,
            minutes: group(9),
            word: if group(10).is_empty() { group(7) } else { group(10) },
        };
        Some((stamp, &line[group(0).len()..]))
    }

    /// Programs stamp their logs in this way, as in `2026-03-14 09:30`.
    pub(super) fn is_like_a_logs(&self) -> bool {
        self.numbers[0] > 31 && self.spelled.contains('-') && !self.spelled.contains(',')
    }

    fn date(&self, order: Order) -> Option<Date> {
        let [first, second, third] = self.numbers;
        let (year, month, day) = match order {
            Order::Day => (third, second, first),
            Order::Month => (third, first, second),
            Order::Year => (first, second, third),
        };
        let year = if year < 100 { 2000 + year } else { year };
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    }

    /// Returns `None` if the hour goes with a word for the time of day that is not known.
    fn hour_of_day(&self, has_24_hours: bool) -> Option<u8> {
        let word: String = self.word.chars().filter(|c| c.is_alphabetic()).collect();
        match word.to_lowercase().as_str() {
            "am" | "上午" | "午前" | "오전" => Some(self.hour % 12),
            "pm" | "下午" | "午後" | "오후" => Some(self.hour % 12 + 12),
            "" => Some(self.hour),
            _ => has_24_hours.then_some(self.hour),
        }
    }
}

/// Which number of a date comes first.
#[derive(Clone, Copy)]
enum Order {
    Day,
    Month,
    Year,
}

/// How all the stamps of one file are to be read.
pub(super) struct Locale {
    order: Order,
    has_24_hours: bool,
}

impl Locale {
    /// Returns `None` if the dates can be read in two ways, or in none.
    pub(super) fn of(stamps: &[&Stamp]) -> Option<Self> {
        let has_24_hours = stamps.iter().any(|stamp| stamp.hour > 12);
        Some(Self { order: order_of(stamps)?, has_24_hours })
    }

    /// Spells a stamp as `2026-03-14 21:30`, or as the date alone if the hour is in doubt.
    pub(super) fn time(&self, stamp: &Stamp) -> Option<String> {
        let date = stamp.date(self.order)?;
        Some(match stamp.hour_of_day(self.has_24_hours) {
            Some(hour) => format!("{date} {hour:02}:{}", stamp.minutes.replace('.', ":")),
            None => date.to_string(),
        })
    }
}

fn order_of(stamps: &[&Stamp]) -> Option<Order> {
    let first = stamps.first()?;
    let changes = |at: usize| stamps.windows(2).filter(|pair| pair[0].numbers[at] != pair[1].numbers[at]).count();
    // In `26/03/14`, the year shows by changing less often than the day.
    if first.numbers[0] > 31 || (first.numbers[2] <= 31 && changes(2) > changes(0) + changes(1) + 1) {
        return Some(Order::Year);
    }
    // Nobody writes the month first with dots.
    if first.is_dotted || stamps.iter().all(|stamp| stamp.numbers[0] == stamp.numbers[1]) {
        return Some(Order::Day);
    }
    let dates = |order: Order| stamps.iter().map(move |stamp| stamp.date(order));
    let is_valid = |order: Order| dates(order).all(|date| date.is_some());
    let fits = match (is_valid(Order::Day), is_valid(Order::Month)) {
        (true, true) => (dates(Order::Day).is_sorted(), dates(Order::Month).is_sorted()),
        validity => validity,
    };
    match fits {
        (true, false) => Some(Order::Day),
        (false, true) => Some(Order::Month),
        _ => None,
    }
}
