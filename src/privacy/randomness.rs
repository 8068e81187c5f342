//! Tells a random string from words, by which of the two would spell it in fewer bits.
//!
//! Words are cheap to spell when each letter is priced by the one before it, and changes between small letters, capitals
//! and digits are rare. A random string is cheaper at a flat price for each character.

use std::{ops::Range, sync::LazyLock};

/// The stretch of a text that looks most random.
pub(super) struct Stretch {
    pub range: Range<usize>,
    /// How many bits it saves to call the stretch random. Each bit doubles the odds that it is.
    pub bits: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Small,
    Capital,
    Digit,
    /// `-`, `_` and `/`, which also stand between words.
    Joint,
    Symbol,
}

impl Class {
    fn of(byte: u8) -> Self {
        match byte {
            b'a'..=b'z' => Self::Small,
            b'A'..=b'Z' => Self::Capital,
            b'0'..=b'9' => Self::Digit,
            b'-' | b'_' | b'/' | b'.' => Self::Joint,
            _ => Self::Symbol,
        }
    }
}

pub(super) fn most_random(text: &str) -> Stretch {
    let bytes = text.as_bytes();
    let flat_price = alphabet_size(bytes).log2();
    let mut best = Stretch { range: 0..0, bits: 0.0 };
    let mut start = 0;
    let mut bits = 0.0;
    for at in 0..bytes.len() {
        bits += price_in_words(&bytes[..at], bytes[at]) - flat_price;
        if bits <= 0.0 {
            start = at + 1;
            bits = 0.0;
        } else if bits > best.bits {
            best = Stretch { range: start..at + 1, bits };
        }
    }
    best
}

/// How many characters a generator would have drawn from to make this text.
fn alphabet_size(bytes: &[u8]) -> f32 {
    let sizes = [(Class::Small, 26.0), (Class::Capital, 26.0), (Class::Digit, 10.0), (Class::Symbol, 4.0)];
    let used = sizes.iter().filter(|(class, _)| bytes.iter().any(|&byte| Class::of(byte) == *class));
    used.map(|(_, size)| size).sum::<f32>().max(26.0)
}

/// The bits that it takes to spell `byte` after `before`, in words or in an identifier made of words.
fn price_in_words(before: &[u8], byte: u8) -> f32 {
    const DIGIT: f32 = 3.3;
    /// Abbreviations are spelled in capitals and follow no language.
    const MOST_IN_CAPITALS: f32 = 7.0;

    let previous = before.last().copied().unwrap_or(b'-');
    let follows_capitals = before.len() > 1 && before[before.len() - 2].is_ascii_uppercase();
    match (Class::of(previous), Class::of(byte)) {
        (_, Class::Symbol) => 8.0,
        (_, Class::Joint) => 3.5,
        (Class::Digit, Class::Digit) => 0.7 + DIGIT,
        (Class::Joint | Class::Symbol, Class::Digit) => 1.5 + DIGIT,
        (_, Class::Digit) => 5.0 + DIGIT,
        (Class::Joint | Class::Symbol, _) => 0.5 + letter_price(None, byte),
        (Class::Digit, _) => 3.5 + letter_price(None, byte),
        (Class::Small, Class::Small) => 0.3 + letter_price(Some(previous), byte),
        (Class::Small, Class::Capital) => 3.5 + letter_price(None, byte),
        (Class::Capital, Class::Capital) => 0.8 + letter_price(Some(previous), byte).min(MOST_IN_CAPITALS),
        (Class::Capital, Class::Small) if follows_capitals => 3.0 + letter_price(Some(previous), byte),
        (Class::Capital, Class::Small) => 0.5 + letter_price(Some(previous), byte),
    }
}

/// With no `previous` letter, it is the first of a word.
fn letter_price(previous: Option<u8>, letter: u8) -> f32 {
    static TENTHS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let rows = include_str!("letters.txt").lines().filter(|line| !line.starts_with('#'));
        rows.flat_map(str::split_whitespace).map(|cell| cell.parse().expect("the table holds small numbers")).collect()
    });
    let index = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
    let row = previous.map_or(0, |previous| 1 + index(previous));
    f32::from(TENTHS[row * 26 + index(letter)]) / 10.0
}
