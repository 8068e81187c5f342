//! Payment card numbers: an issuer's prefix, that issuer's length, and a Luhn check digit.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Kind, Secret, pattern};

pub(super) fn find(text: &str) -> impl Iterator<Item = Secret> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b[2-6]\d{3}(?:\d{10,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})\b"));
    NUMBER
        .find_iter(text.as_bytes())
        .filter(|number| stands_alone(&text[..number.start()], &text[number.end()..]) && is_card(number.as_bytes()))
        .map(|number| Secret { range: number.range(), kind: Kind::Card })
}

/// One in ten long ids passes the check digit, so a part of a URL, a decimal or a longer id is left alone.
fn stands_alone(before: &str, after: &str) -> bool {
    let joined = |chars: &mut dyn Iterator<Item = char>| match chars.next() {
        Some('.' | '-' | '/') => chars.next().is_some_and(|c| c.is_ascii_alphanumeric()),
        _ => false,
    };
    !joined(&mut before.chars().rev()) && !joined(&mut after.chars())
}

fn is_card(number: &[u8]) -> bool {
    let digits: Vec<u32> = number.iter().filter_map(|&byte| char::from(byte).to_digit(10)).collect();
    let prefix = digits[..4].iter().fold(0, |prefix, digit| prefix * 10 + digit);
    let issued = matches!(
        (prefix, digits.len()),
        (2221..=2720 | 3528..=3589 | 4000..=5599 | 6011 | 6200..=6299 | 6440..=6599, 16)
            | (3400..=3499 | 3700..=3799, 15)
            | (3000..=3059 | 3600..=3699 | 3800..=3899, 14)
    );
    let doubled = |digit: u32| digit * 2 % 10 + digit / 5;
    let sum: u32 = digits.iter().rev().enumerate().map(|(i, &d)| if i % 2 == 1 { doubled(d) } else { d }).sum();
    issued && sum.is_multiple_of(10)
}
