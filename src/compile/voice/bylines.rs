//! Lines that come along when text is copied from a web page, a mail program or a terminal, and say that it is not the
//! writer's own.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Found,
    lead_ins::{is_citing, words_of},
    lines::{Line, end_of_block, end_of_section},
    speakers::is_name,
};

/// A longer line is prose.
const LONGEST_BYLINE: usize = 160;
/// An author is named within so many lines of the top.
const OPENING_LINES: usize = 8;

pub(super) fn find(lines: &[Line], found: &mut Found) {
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let mut end = at + 1;
        if line.words.starts_with(['⏺', '⎿', '●']) {
            // An agent in a terminal marks its answers so.
            end = end_of_section(lines, at);
            found.pasted.push(line.range.start..lines[end - 1].next_start);
        } else if ["$ ", "❯ ", "% "].iter().any(|prompt| line.words.starts_with(prompt)) && !line.is_item {
            end = end_of_block(lines, at);
            found.pasted.push(line.range.start..lines[end - 1].next_start);
        } else if names_origin(line) {
            end = if line.is_item { end_of_block(lines, at) } else { end_of_section(lines, at) };
            found.labelled.push(line.range.end..lines[end - 1].next_start);
        } else if at > 0 && attributes_what_is_above(line) {
            let start = lines[..at].iter().rposition(|above| above.follows_gap).unwrap_or(0);
            found.labelled.push(lines[start].range.start..line.range.start);
        }
        at = end;
    }
}

/// The author that the opening of a text names: `By Dan Weiss · 6 min read`, `- Author: [[Dan Weiss]]`.
pub(super) fn author<'t>(lines: &[Line<'t>]) -> Option<&'t str> {
    lines.iter().take(OPENING_LINES).find_map(|line| {
        let words = line.words.trim_start_matches(['*', '_']);
        let marks = ["By ", "by ", "Written by ", "Posted by ", "Author:", "Author*", "Authors:"];
        let rest = marks.iter().find_map(|mark| words.strip_prefix(mark))?;
        let name = rest.split(['·', '|', ',', '(', '<', '•']).next()?.trim_matches(['*', '_', '[', ']', ':', ' ']);
        // `By Friday` and `By Car` name nobody.
        let is_whole = words.starts_with('A') || name.contains(' ');
        (is_whole && name.split(' ').count() <= 4 && is_name(name)).then_some(name)
    })
}

/// A short line that is no sentence, and has a sender's address, the age of a post, or the address of a page.
fn names_origin(line: &Line) -> bool {
    static SENDER_OR_AGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<[^<>@ ]+@[^<>@ ]+>$|(?-u:\b)(?:[0-9]+|an?) ?[a-z]{1,7}\.? ago(?-u:\b)|[0-9] min read")
            .expect("a constant pattern")
    });
    if line.heading.is_some() || line.words.len() > LONGEST_BYLINE || line.words.ends_with('.') {
        return false;
    }
    if let Some(at) = line.words.find("http://").or_else(|| line.words.find("https://")) {
        let before: Vec<String> = words_of(&line.words[..at]).collect();
        let is_source = |word: &String| is_citing(word) || ["source", "from", "via", "url"].contains(&word.as_str());
        let ends_line = !line.words[at..].contains(' ');
        return ends_line && before.len() <= 4 && (before.iter().any(is_source) || before.is_empty() && !line.is_item);
    }
    let may_match = line.words.ends_with('>') || line.words.contains(" ago") || line.words.contains(" min read");
    let is_narrated = || words_of(line.words).any(|word| matches!(&*word, "i" | "we" | "my" | "our"));
    may_match && !line.is_item && !line.words.contains(": ") && SENDER_OR_AGE.is_match(line.words) && !is_narrated()
}

/// `— Kelsey Hightower, KubeCon`, `^ that is from Tom`.
fn attributes_what_is_above(line: &Line) -> bool {
    let after_dash = ["—", "–", "―", "-- ", "~ "].iter().find_map(|dash| line.words.strip_prefix(dash));
    let name = after_dash.and_then(|rest| rest.split([',', '(']).next()).map(|name| name.trim_matches(['*', '_', ' ']));
    line.words.starts_with("^ ") || name.is_some_and(|name| name.split(' ').count() <= 4 && is_name(name))
}
