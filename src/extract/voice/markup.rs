//! What markup sets apart from the writer's own words: wrappers of any name, comments, and quotation marks.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::Genre;

/// Tags that only format a note. Every other tag wraps something.
const FORMATTING: [&str; 35] = [
    "a", "b", "i", "u", "p", "em", "strong", "span", "div", "mark", "small", "sub", "sup", "kbd", "code", "font",
    "center", "details", "summary", "ul", "ol", "li", "table", "thead", "tbody", "tr", "td", "th", "h1", "h2", "h3",
    "h4", "br", "img", "aside",
];
/// A quotation mark that is not closed within this is a stray one, or stands for inches.
const LONGEST_QUOTATION: usize = 4000;

pub(super) fn wrapped(text: &str, genre: Genre) -> Vec<Range<usize>> {
    let mut found = if text.contains('<') { tagged(text, genre) } else { Vec::new() };
    for (open, close) in
        [("%%", "%%"), ("<!--", "-->"), ("\"\"\"", "\"\"\""), ("#+BEGIN_", "#+END_"), ("#+begin_", "#+end_")]
    {
        found.extend(between(text, open, close));
    }
    found
}

/// The lines of Obsidian's and GitHub's callouts, such as `> [!warning]`, which are written as quotations and are none.
pub(super) fn callouts(text: &str) -> Vec<Range<usize>> {
    const OF_REMARKS: [&str; 9] =
        ["note", "info", "tip", "important", "warning", "caution", "danger", "attention", "todo"];
    let (mut found, mut start, mut is_in_callout) = (Vec::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let quoted = line.trim_start().strip_prefix('>').map(str::trim_start);
        let kind = quoted.and_then(|rest| rest.strip_prefix("[!")?.split_once(']')).map(|(kind, _)| kind);
        is_in_callout = match kind {
            Some(kind) => OF_REMARKS.iter().any(|own| own.eq_ignore_ascii_case(kind)),
            None => is_in_callout && quoted.is_some_and(|rest| !rest.starts_with('>')),
        };
        found.extend(is_in_callout.then_some(start..start + line.len()));
        start += line.len();
    }
    found
}

/// Whether a mark is only being named, in a span of code.
fn is_in_code(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(200))..at];
    before.rsplit('\n').next().unwrap_or(before).matches('`').count() % 2 == 1
}

/// One that is never closed takes the rest of the text if it starts its line, as a comment does in an editor.
fn between(text: &str, open: &str, close: &str) -> Vec<Range<usize>> {
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find(open).map(|offset| done + offset) {
        done = start + open.len();
        if is_in_code(text, start) || is_in_fence_as_comment(text, start, open) {
            continue;
        }
        match text[done..].find(close) {
            Some(length) => done += length + close.len(),
            None if starts_line(text, start) => done = text.len(),
            None => break,
        }
        found.push(start..done);
    }
    found
}

/// `%%{init: …}%%` configures a diagram, and `%%time` is a notebook's command.
fn is_in_fence_as_comment(text: &str, at: usize, open: &str) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(2000))..at];
    open == "%%" && before.rfind("```").is_some_and(|fence| before[fence + 3..].starts_with(char::is_alphabetic))
}

fn starts_line(text: &str, at: usize) -> bool {
    let before = text[text.floor_char_boundary(at.saturating_sub(80))..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// A wrapper runs from its first opening tag to the last closing one, since what it wraps may have closing tags of its own.
fn tagged(text: &str, genre: Genre) -> Vec<Range<usize>> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(/?)([A-Za-z][A-Za-z0-9_:.-]*)([ \t\n][^<>]{0,500})?>").expect("a constant pattern")
    });
    let mut wrappers: FxHashMap<String, (usize, Option<usize>, bool)> = FxHashMap::default();
    let mut found = Vec::new();
    for tag in TAG.captures_iter(text) {
        let (whole, name) = (tag.get_match(), tag[2].to_ascii_lowercase());
        let is_formatting = genre == Genre::Note && FORMATTING.contains(&name.as_str());
        if is_formatting || whole.as_str().ends_with("/>") || is_in_code(text, whole.start()) {
            continue;
        }
        if tag[1].is_empty() {
            // `<ulla> hello` is a line of a chat, and `<branch>` a placeholder.
            let stands_alone =
                text[whole.end()..].starts_with('\n') || whole.as_str().contains('=') || name.contains(['-', '_']);
            wrappers.entry(name).or_insert((whole.start(), None, stands_alone && starts_line(text, whole.start())));
        } else if matches!(&*name, "q" | "s" | "del" | "strike") {
            found.extend(wrappers.remove(&name).map(|(start, ..)| start..whole.end()));
        } else if let Some((_, end, _)) = wrappers.get_mut(&name) {
            *end = Some(whole.end());
        }
    }
    for (start, end, opens_block) in wrappers.into_values() {
        let cut_short = (opens_block && genre == Genre::Message).then_some(text.len());
        found.extend(end.or(cut_short).map(|end| start..end));
    }
    found
}

/// What stands between quotation marks, with the opening mark.
pub(super) fn quoted(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open: Option<(usize, char)> = None;
    let mut previous = '\n';
    for (at, c) in text.char_indices() {
        let before = std::mem::replace(&mut previous, c);
        if !matches!(c, '"' | '“' | '”' | '„' | '«' | '»' | '「' | '」' | '\'' | '‘' | '’') {
            continue;
        }
        let after = text[at + c.len_utf8()..].chars().next().unwrap_or('\n');
        let is_single = matches!(c, '\'' | '‘' | '’');
        let is_of_kind = |mark: char| matches!(mark, '\'' | '‘') == is_single;
        let opens = (before.is_whitespace() || "([:*_".contains(before))
            && (!after.is_whitespace() || c == '«')
            && !matches!(c, '”' | '’' | '」')
            && (!is_single || after.is_uppercase());
        match open.filter(|(start, _)| at - start <= LONGEST_QUOTATION) {
            // Each paragraph of a long quotation opens it again.
            Some((_, mark)) if opens && (before == '\n' || !is_of_kind(mark)) => {}
            _ if opens || c == '「' => open = Some((at, c)),
            Some((start, mark)) if is_of_kind(mark) && !(is_single && after.is_alphanumeric()) => {
                found.push(start..at);
                open = None;
            }
            _ => {}
        }
    }
    found
}
