//! Parses a file into its calendars or its cards, and says what is wrong with it.

use calcard::{Entry, Parser};

use crate::formats::{SkipReason, decode, text};

/// `kind` is the word after `BEGIN:`, which is `VCALENDAR` or `VCARD`.
pub(super) fn parse(bytes: &[u8], kind: &str, warnings: &mut Vec<String>) -> Result<Vec<Entry>, SkipReason> {
    let mended = with_whole_characters(bytes);
    let decoded = decode(&mended, warnings)?;
    let text = without_padded_marks(&text::clean(&decoded));
    let mut parser = Parser::new(&text);
    let mut entries = Vec::new();
    let mut stray_lines = 0;
    loop {
        match parser.entry() {
            Entry::Eof => break,
            entry @ (Entry::VCard(_) | Entry::ICalendar(_)) => entries.push(entry),
            _ => stray_lines += 1,
        }
    }
    if entries.is_empty() {
        return Err(SkipReason::Damaged(format!("it has no line `BEGIN:{kind}`")));
    }
    if stray_lines > 0 {
        warnings.push(format!("{stray_lines} of its lines are in no record, and are left out"));
    }
    let count = |mark: &str| text.lines().filter(|line| has_mark(line, mark)).count();
    if count("BEGIN:") > count("END:") {
        warnings.push("a record has no `END:` line, so the file may be cut short".into());
    }
    Ok(entries)
}

/// Some programs fold a long line in the middle of a character of UTF-8. Such folds are undone before decoding.
fn with_whole_characters(bytes: &[u8]) -> Vec<u8> {
    let mut mended: Vec<u8> = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        let continues_character = (0x80..0xc0).contains(&byte);
        if continues_character {
            match mended[..] {
                [.., 0x80..=0xff, b'\r', b'\n', b' ' | b'\t'] => mended.truncate(mended.len() - 3),
                [.., 0x80..=0xff, b'\n', b' ' | b'\t'] => mended.truncate(mended.len() - 2),
                _ => {}
            }
        }
        mended.push(byte);
    }
    mended
}

/// With a space after it, `BEGIN:VEVENT` would open a record of an unknown kind.
fn without_padded_marks(text: &str) -> String {
    let mut trimmed = String::with_capacity(text.len());
    for line in text.lines() {
        let is_mark = has_mark(line, "BEGIN:") || has_mark(line, "END:");
        trimmed.push_str(if is_mark { line.trim_end() } else { line });
        trimmed.push('\n');
    }
    trimmed
}

fn has_mark(line: &str, mark: &str) -> bool {
    line.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
}
