//! Spells a cell's value as Excel shows it, except that dates are ISO dates.

use calamine::{Data, ExcelDateTime};

/// `format` is the cell's number format, such as `#,##0.00`. It is empty if it is not known.
pub(super) fn shown(value: &Data, format: &str) -> String {
    match value {
        Data::Int(number) => formatted(*number as f64, format),
        Data::Float(number) => formatted(*number, format),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(moment) => date_or_time(moment),
        Data::DateTimeIso(date) => iso_date(date),
        other => other.to_string(),
    }
}

/// Excel shows 15 significant digits at most, which hides the error of binary fractions.
pub(super) fn general(number: f64) -> String {
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:E}") }
}

/// Leaves out a time of midnight, and seconds that are zero.
pub(super) fn iso_date(text: &str) -> String {
    let Some((date, time)) = text.split_once('T') else { return text.to_owned() };
    match time.split(['.', 'Z']).next().unwrap_or_default() {
        "00:00:00" => date.to_owned(),
        time => format!("{date} {}", time.strip_suffix(":00").unwrap_or(time)),
    }
}

/// The value counts days, so one below 1 is a time of day with no date.
fn date_or_time(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        let time = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        return time.strip_suffix(":00").unwrap_or(&time).to_owned();
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    iso_date(&format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"))
}

/// A negative number always has a minus sign, where a format may show it only by a colour or by brackets.
fn formatted(number: f64, format: &str) -> String {
    match Pattern::parse(format) {
        Some(pattern) => format!("{}{}", if number < 0.0 { "-" } else { "" }, pattern.apply(number.abs())),
        None => general(number),
    }
}

/// The first section of a number format, as in ECMA-376 18.8.31.
#[derive(Default)]
struct Pattern {
    prefix: String,
    /// The placeholders, such as `#,##0.00`.
    digits: String,
    suffix: String,
    is_percentage: bool,
}

impl Pattern {
    /// Returns `None` for `General`, and for fractions, exponents, conditions, scaling and text between digits.
    fn parse(format: &str) -> Option<Self> {
        let mut pattern = Self::default();
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            let literal: String = match c {
                ';' => break,
                '0' | '#' | '?' | '.' | ',' if pattern.suffix.is_empty() => {
                    pattern.digits.push(c);
                    continue;
                }
                '0' | '#' | '?' | '/' | '@' | 'E' | 'e' => return None,
                '"' => chars.by_ref().take_while(|&c| c != '"').collect(),
                '\\' => chars.next()?.into(),
                // These pad the cell with the character that follows.
                '_' | '*' => chars.next().map(|_| String::new())?,
                '[' => bracketed(&chars.by_ref().take_while(|&c| c != ']').collect::<String>())?,
                _ => c.into(),
            };
            pattern.is_percentage |= c == '%';
            if pattern.digits.is_empty() { pattern.prefix += &literal } else { pattern.suffix += &literal }
        }
        let is_usable = pattern.digits.contains(['0', '#']) && !pattern.digits.ends_with(',');
        is_usable.then_some(pattern)
    }

    fn apply(&self, number: f64) -> String {
        /// Excel allows no more decimal places than this.
        const MAX_PLACES: usize = 30;
        let (whole_digits, fraction_digits) = self.digits.split_once('.').unwrap_or((&self.digits, ""));
        let places = fraction_digits.len().min(MAX_PLACES);
        let scale = 10_f64.powi(places as i32);
        let number = if self.is_percentage { number * 100.0 } else { number };
        // Excel rounds the decimal number and takes a half upwards, so 1.005 shows as 1.01.
        let scaled: f64 = general(number * scale).parse().unwrap_or(number * scale);
        let least_digits = places + whole_digits.matches('0').count().max(1);
        let digits = format!("{:0>least_digits$}", scaled.round().to_string());

        let (whole, fraction) = digits.split_at(digits.len() - places);
        let whole = if whole_digits.contains(',') { grouped(whole) } else { whole.to_owned() };
        let kept = fraction.trim_end_matches('0').len().max(fraction_digits.matches('0').count()).min(places);
        let point = if kept > 0 { "." } else { "" };
        format!("{}{whole}{point}{}{}", self.prefix, &fraction[..kept], self.suffix).trim().to_owned()
    }
}

/// `[$€-407]` shows a currency, and `[Red]` shows nothing. A condition such as `[<100]` gives `None`.
fn bracketed(code: &str) -> Option<String> {
    if code.starts_with(['<', '>', '=']) {
        return None;
    }
    let currency = code.strip_prefix('$').and_then(|rest| rest.split('-').next());
    Some(currency.unwrap_or_default().to_owned())
}

fn grouped(digits: &str) -> String {
    let mut text = String::new();
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
