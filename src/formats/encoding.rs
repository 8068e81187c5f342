//! Turns bytes into text, whatever encoding they were saved in.

use std::{borrow::Cow, str};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::extracted::SkipReason;

pub(super) const NOT_UTF8: &str = "some bytes are not UTF-8 and show as \u{fffd}: save the file as UTF-8";

/// The detector is slow, so it sees only this much after the first byte that is not ASCII.
const SAMPLE_BYTES: usize = 256 << 10;
/// A guess that rests on fewer bytes outside ASCII than this is named in a warning.
const SURE_GUESS_BYTES: usize = 32;
/// Text may have one stray control code, and one more in so many bytes. Compressed data has one in ten.
const BYTES_PER_STRAY: usize = 1000;
/// Text that is shorter than this may have no stray control code.
const MIN_BYTES_WITH_STRAY: usize = 16;

/// Decodes UTF-8, UTF-16 that has a byte-order mark, or a legacy encoding. A binary or blank file is skipped.
pub(crate) fn decode<'a>(bytes: &'a [u8], warnings: &mut Vec<String>) -> Result<Cow<'a, str>, SkipReason> {
    let encoding = match Encoding::for_bom(bytes) {
        Some((declared, _)) => declared,
        None if str::from_utf8(bytes).is_ok() => UTF_8,
        None if is_binary(bytes) => return Err(SkipReason::Binary),
        None if is_damaged_utf8(bytes) => UTF_8,
        None => guess_legacy(bytes, warnings),
    };
    let (mut text, _, is_malformed) = encoding.decode(bytes);
    if is_malformed {
        warnings.push(NOT_UTF8.into());
    }
    if text.contains('\0') {
        if is_binary(text.as_bytes()) {
            return Err(SkipReason::Binary);
        }
        text = Cow::Owned(text.replace('\0', ""));
    }
    if text.trim().is_empty() {
        return Err(SkipReason::Empty);
    }
    Ok(text)
}

/// Tells whether there are more than a few stray control codes, not counting those that steer a terminal.
fn is_binary(bytes: &[u8]) -> bool {
    let strays = bytes.iter().filter(|byte| matches!(byte, 0x00..=0x06 | 0x0e..=0x1a | 0x1c..=0x1f)).count();
    let allowed = if bytes.len() < MIN_BYTES_WITH_STRAY { 0 } else { 1 + bytes.len() / BYTES_PER_STRAY };
    strays > allowed
}

/// The detector rules UTF-8 out at the first bad byte. So it is not asked if most of what is not ASCII is good UTF-8.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let mut good = 0;
    let mut bad = 0;
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= bad
}

fn guess_legacy(bytes: &[u8], warnings: &mut Vec<String>) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    let encoding = detector.guess(None, Utf8Detection::Deny);
    if sample.iter().filter(|byte| !byte.is_ascii()).count() < SURE_GUESS_BYTES {
        warnings.push(format!("it is read as {}, which is a guess: save it as UTF-8 to be sure", encoding.name()));
    }
    encoding
}
