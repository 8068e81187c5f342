//! The lines of a text, with how far what one of them introduces may reach.

use std::ops::Range;

/// A line that is neither blank nor code.
pub(super) struct Line<'t> {
    pub range: Range<usize>,
    /// Without its indentation, its bullet and the marks of a heading.
    pub words: &'t str,
    pub words_start: usize,
    pub indent: usize,
    pub is_item: bool,
    /// The level of a heading.
    pub heading: Option<usize>,
    /// A blank line or a block of code comes before it.
    pub follows_gap: bool,
    /// The level of the heading that it stands under, or of itself. It is 0 under none.
    section_level: usize,
    /// Where the next line starts, or the text ends.
    pub next_start: usize,
}

/// Those from `start` on.
pub(super) fn from(text: &str, start: usize) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut offset, mut section_level, mut follows_gap) = (start, 0, true);
    let mut fence: Option<&str> = None;
    for line in text[start..].split_inclusive('\n') {
        let range = offset..offset + line.trim_end().len();
        offset += line.len();
        let trimmed = line.trim();
        let (unmarked, is_item) = without_bullet(trimmed);
        // A fence that closes on its own line is a span of code.
        let mark = ["```", "~~~"]
            .into_iter()
            .find(|mark| unmarked.starts_with(mark) && !unmarked.trim_start_matches(['`', '~']).contains('`'));
        if mark.is_some() && (fence.is_none() || fence == mark) {
            fence = if fence.is_none() { mark } else { None };
        }
        if mark.is_some() || fence.is_some() || !trimmed.contains(|c| c != '>' && c != ' ') {
            follows_gap = true;
            continue;
        }

        let level = unmarked.bytes().take_while(|&byte| byte == b'#').count();
        let heading = ((1..=6).contains(&level) && unmarked[level..].starts_with(' ')).then_some(level);
        let words = unmarked[heading.unwrap_or(0)..].trim_start();
        section_level = heading.unwrap_or(section_level);
        if let Some(above) = lines.last_mut() {
            above.next_start = range.start;
        }
        lines.push(Line {
            words,
            words_start: range.end - words.len(),
            range,
            indent: line.len() - line.trim_start().len(),
            is_item,
            heading,
            follows_gap: std::mem::take(&mut follows_gap),
            section_level,
            next_start: text.len(),
        });
    }
    lines
}

/// With whether there was one.
fn without_bullet(line: &str) -> (&str, bool) {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_number.len() {
        0 => line.strip_prefix(['-', '*', '+', '•']),
        1..=3 => after_number.strip_prefix(['.', ')']),
        _ => None,
    };
    match rest.filter(|rest| rest.starts_with([' ', '\t'])) {
        Some(rest) => (rest.trim_start(), true),
        None => (line, false),
    }
}

/// The index after the last line that goes on from the line at `at`: its wrapped lines, and the items nested in it. A
/// line that is no item takes along the list below it.
pub(super) fn end_of_block(lines: &[Line], at: usize) -> usize {
    let first = &lines[at];
    let goes_on = |line: &&Line| match first.is_item {
        _ if line.heading.is_some() => false,
        true => line.indent > first.indent || (!line.is_item && !line.follows_gap),
        false => !line.follows_gap || line.is_item || line.indent > first.indent,
    };
    at + 1 + lines[at + 1..].iter().take_while(goes_on).count()
}

/// The index of the heading that ends the section of the line at `at`. What is pasted may have headings of its own, so
/// only one as high as the section's counts, and a title counts as no section.
pub(super) fn end_of_section(lines: &[Line], at: usize) -> usize {
    let level = lines[at].section_level;
    let ends = |line: &Line| level > 1 && line.heading.is_some_and(|own| own <= level);
    lines[at + 1..].iter().position(ends).map_or(lines.len(), |length| at + 1 + length)
}
