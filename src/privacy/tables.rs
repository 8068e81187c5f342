//! Credentials known by the heading of their column or row, in Markdown tables, CSV and TSV.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    Kind, Secret,
    assignments::{PASSWORD, TOKEN, is_reference, looks_random, reads_as_prose},
    pattern,
};

pub(super) fn find(text: &str) -> Vec<Secret> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r#"(?im)(?:^|[|,;\t])[ "*`]*(?:[\w-]+ )?[\w-]*(?:({PASSWORD})|{TOKEN})[ "*`]*(?:[|,;\t]|$)"#))
    });
    let (mut found, mut done) = (Vec::new(), 0);
    for all in LABEL.captures_iter(text.as_bytes()) {
        let label = all.get_match();
        let kind = if all.get(1).is_some() { Kind::Password } else { Kind::Token };
        let Some(&separator) =
            label.as_bytes().iter().find(|byte| b"|,;\t".contains(byte)).filter(|_| label.start() >= done)
        else {
            continue;
        };
        let start = text[..label.start()].rfind('\n').map_or(0, |newline| newline + 1);
        let mut rows = rows(text, start, separator);
        let Some(first) = rows.next() else { continue };
        let column = first.iter().position(|cell| cell.end > label.start() + 1).unwrap_or_default();
        let is_ruled = |row: &Vec<Range<usize>>| {
            row.iter().all(|cell| text[cell.clone()].bytes().all(|byte| b"-:".contains(&byte)))
        };
        let mut body = rows.take_while(|row| row.len() == first.len()).peekable();
        // A list in prose or code has spaces after its commas, and a Markdown heading has a rule under it.
        let is_heading = match separator {
            b'|' => body.peek().is_some_and(is_ruled),
            _ => first.iter().all(|cell| {
                !cell.is_empty()
                    && cell.len() < 40
                    && !text[..cell.start].ends_with(' ')
                    && !text[cell.clone()].contains(['(', '=', '.'])
            }),
        };
        let beside = first
            .get(column + 1)
            .filter(|cell| separator == b'|' && (!is_heading || looks_random(&text[(*cell).clone()])));
        let below: Vec<_> = body.take_while(|_| is_heading).map(|row| row[column].clone()).collect();
        done = below.last().map_or(label.end(), |cell| cell.end);
        let is_secret = |cell: &Range<usize>| {
            let value = &text[cell.clone()];
            !is_reference(value)
                && (looks_random(value)
                    || (matches!(kind, Kind::Password) && (separator != b'|' || !reads_as_prose(value))))
        };
        found.extend(beside.cloned().into_iter().chain(below).filter(is_secret).map(|range| Secret { range, kind }));
    }
    found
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
