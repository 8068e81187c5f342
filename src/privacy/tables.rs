//! Credentials known by the heading of their column or row, in Markdown tables, CSV and TSV.

use std::ops::Range;

use super::{
    Kind, Secret,
    labels::{self, Label, Meaning},
    values::{is_reference, is_token, reads_as_prose},
};

const SEPARATORS: [char; 4] = ['|', ',', ';', '\t'];
/// A longer line heads no table.
const LONGEST_HEADING: usize = 2000;
/// A cell with more than this on either side of a label is a sentence.
const LABEL_MARGIN: usize = 16;

/// The cells below a label that heads a column, and the cell beside one that heads a row. `labels` are in order.
pub(super) fn find(text: &str, labels: &[Label]) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut table = 0..0;
    for label in labels {
        let Some(separator) = separator_beside(text, label) else { continue };
        let Some(start) = start_of_short_line(text, label.range.start) else { continue };
        // A label in the body of a table that was read heads nothing.
        if separator != b'|' && start != table.start && table.contains(&start) {
            continue;
        }
        let mut rows = rows(text, start, separator);
        let Some(first) = rows.next() else { continue };
        let column = first.iter().position(|cell| cell.end > label.range.start).unwrap_or_default();
        // The rows of a Markdown table may have fewer cells than its heading row, or more.
        let is_in_table = |row: &Vec<Range<usize>>| row.len() == first.len() || (separator == b'|' && row.len() > 2);
        let mut body = rows.take_while(is_in_table).peekable();

        // A list in prose or code has spaces after its commas, and a Markdown heading has a rule under it.
        let is_rule = |cell: &Range<usize>| text[cell.clone()].bytes().all(|byte| b"-:".contains(&byte));
        let is_name = |cell: &Range<usize>| {
            cell.len() < 40 && !text[..cell.start].ends_with(' ') && !text[cell.clone()].contains(['(', '=', '.'])
        };
        let is_heading = match separator {
            b'|' => body.peek().is_some_and(|row| row.iter().all(is_rule)),
            _ => first.iter().all(is_name) && !first[0].is_empty(),
        };
        let is_pair = separator == b'|' || first.len() == 2;
        let beside = first
            .get(column + 1)
            .filter(|cell| is_pair && ((separator == b'|' && !is_heading) || is_token(&text[(*cell).clone()], label)));
        let below: Vec<_> = body.take_while(|_| is_heading).filter_map(|row| row.get(column).cloned()).collect();
        table = start..below.last().map_or(start, |cell| cell.end);

        let is_secret = |cell: &Range<usize>| {
            let value = &text[cell.clone()];
            let is_password = label.meaning == Meaning::Password && (separator != b'|' || !reads_as_prose(value));
            let is_pin = label.meaning == Meaning::MaybePassword && value.len() >= 4 && !value.contains(' ');
            !is_reference(value)
                && (is_password || is_token(value, label) || (is_pin && value.contains(char::is_numeric)))
        };
        let kind = if label.meaning == Meaning::Token { Kind::Token } else { Kind::Password };
        found.extend(beside.cloned().into_iter().chain(below).filter(is_secret).map(|range| Secret { range, kind }));
    }
    found
}

/// Whether a cell ends with a label that can only name credentials, such as `Password` or `API key`.
pub(crate) fn heads_credentials(cell: &str) -> bool {
    closing_label(cell).is_some_and(|label| label.is_of_credential || label.meaning == Meaning::Password)
}

/// Whether a cell ends with any label by which its column may be masked, such as `PIN` or `Key`.
pub(crate) fn may_head_credentials(cell: &str) -> bool {
    closing_label(cell).is_some()
}

fn closing_label(cell: &str) -> Option<Label> {
    let name = cell.trim_end_matches([' ', ':', '*']);
    labels::find(name).find(|label| label.range.end == name.len() && label.range.start < LABEL_MARGIN)
}

/// The separator of the cell that the label fills, if it fills one.
fn separator_beside(text: &str, label: &Label) -> Option<u8> {
    let is_edge = |c: char| c == '\n' || SEPARATORS.contains(&c);
    let before = &text[text.floor_char_boundary(label.range.start.saturating_sub(LABEL_MARGIN))..label.range.start];
    let after = text[label.range.end..].trim_start_matches([' ', '"', '*', '`', ':']);
    let left = before.chars().rfind(|&c| is_edge(c)).or((before.len() == label.range.start).then_some('\n'))?;
    let right = after.chars().next().unwrap_or('\n');
    let separator = [right, left].into_iter().find(|edge| SEPARATORS.contains(edge))?;
    is_edge(right).then_some(separator as u8)
}

fn start_of_short_line(text: &str, at: usize) -> Option<usize> {
    let (bytes, from) = (text.as_bytes(), at.saturating_sub(LONGEST_HEADING));
    let start = memchr::memrchr(b'\n', &bytes[from..at]).map_or(from, |newline| from + newline + 1);
    let reach = &bytes[start..text.len().min(start + LONGEST_HEADING)];
    (reach.len() < LONGEST_HEADING || memchr::memchr(b'\n', &reach[at - start..]).is_some()).then_some(start)
}

/// The cells of each line from `start`, without the spaces around them. A separator inside quotes separates nothing.
fn rows(text: &str, mut start: usize, separator: u8) -> impl Iterator<Item = Vec<Range<usize>>> {
    text[start..].split_inclusive('\n').map(move |line| {
        let mut is_quoted = false;
        let cells = line.split(|c| {
            is_quoted ^= c == '"' && separator != b'|';
            c == char::from(separator) && !is_quoted
        });
        let cells = cells.map(|cell| {
            let first = start + cell.len() - cell.trim_start().len();
            start += cell.len() + 1;
            first..first + cell.trim().len()
        });
        let cells = cells.collect();
        start -= 1;
        cells
    })
}
