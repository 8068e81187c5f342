//! Lines that come along when text is copied from a web page, a mail program or a terminal, and say that it is not the
//! writer's own.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Findings,
    lead_ins::{ASSISTANTS, is_citing, words_of},
    lines::{Line, end_of_block, end_of_section},
    speakers::is_name,
};
use crate::{
    extract::prose::lexicon::{Class, Word},
    model::Identity,
};

/// A longer line is prose.
const LONGEST_BYLINE: usize = 160;
/// In lines.
const LONGEST_QUOTATION: usize = 100;
/// An author is named within so many lines of the top.
const OPENING_LINES: usize = 8;
const POSTING: [&str; 4] = ["commented", "posted", "replied", "answered"];

pub(super) fn find(lines: &[Line], user: &Identity, found: &mut Findings) {
    let (mut at, mut section_start) = (0, 0);
    while let Some(line) = lines.get(at) {
        let mut end = at + 1;
        section_start = if line.heading.is_some() { at } else { section_start };
        let is_last = lines.get(end).is_none_or(|next| next.heading.is_some());
        if line.words.starts_with(['⏺', '⎿', '●']) {
            // An agent in a terminal marks its answers so.
            end = end_of_section(lines, at);
            found.pasted.push(line.range.start..lines[end - 1].next_start);
        } else if ["$ ", "❯ ", "% "].iter().any(|prompt| line.words.starts_with(prompt)) && !line.is_item {
            end = end_of_block(lines, at);
            found.pasted.push(line.range.start..lines[end - 1].next_start);
        } else if (is_last && line.words.starts_with("Source: ") && !line.is_item) || signs_off(&lines[at..], user) {
            found.labelled.push(lines[section_start].range.start..line.range.start);
            section_start = at;
        } else if names_origin(line)
            || heads_post(&lines[at..], user)
            || (at == 0 || line.heading.is_some()) && titles_others_words(line)
        {
            // A heading right below a heading is the title of what was copied.
            let first = if line.heading.is_some() && is_last && end < lines.len() { end } else { at };
            end = if line.is_item { end_of_block(lines, at) } else { end_of_section(lines, first) };
            found.labelled.push(line.range.end..lines[end - 1].next_start);
        } else if at > 0 && attributes_what_is_above(line) {
            let nearest = at.saturating_sub(LONGEST_QUOTATION);
            let start = nearest + lines[nearest..at].iter().rposition(|above| above.follows_gap).unwrap_or(0);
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

/// A short line that is no sentence, and has someone's name with a time, a handle or a verb for posting. The time may be on
/// the next line.
fn heads_post(lines: &[Line], user: &Identity) -> bool {
    let line = &lines[0];
    if line.is_item || line.heading.is_some() || line.words.len() > LONGEST_BYLINE || line.words.ends_with('.') {
        return false;
    }
    let words: Vec<&str> = line.words.split_whitespace().map(|word| word.trim_matches([',', '*'])).collect();
    let is_above_time = || lines.get(1).is_some_and(|next| next.words.len() <= 8 && has_time(next.words));
    let is_header = line.words.starts_with("!!! quote")
        || (line.words.ends_with(':') && has_time(line.words) && words.iter().any(|word| is_capitalised_name(word)))
        || (words.iter().skip(1).take(3).any(|word| word.starts_with('@'))
            && is_capitalised_name(words[0])
            && !line.words.contains(':'))
        || (words.get(1).is_some_and(|verb| POSTING.contains(verb)) && is_name(words[0]))
        || (words.len() <= 4 && is_above_time() && is_name(line.words));
    is_header && !user.names.iter().any(|name| line.words.contains(name.as_str()))
}

fn has_time(text: &str) -> bool {
    text.as_bytes().windows(4).any(|run| run[1] == b':' && [0, 2, 3].iter().all(|&at| run[at].is_ascii_digit()))
}

fn is_capitalised_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && is_name(word)
}

/// `Interview with Hana Sato`, `Advice from my uncle`, `What ChatGPT suggested`.
fn titles_others_words(line: &Line) -> bool {
    if line.words.len() > LONGEST_BYLINE || line.words.contains(['.', ':']) || line.is_item {
        return false;
    }
    let words: Vec<String> = words_of(line.words).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let mut giver = words.iter().skip_while(|word| *word != "from").skip(1).take(2);
    let is_cited = words.last().is_some_and(|word| is_citing(word)) && words[0] == "what" && !has(&["i", "we"]);
    is_cited
        || giver.any(|word| Word::of(word).is(Class::Relation) || ASSISTANTS.contains(&word.as_str()))
        || (has(&["interview"]) && has(&["with"]))
        || has(&["transcript", "transcribed", "voicemail"])
}

/// `Best regards,` or `answered Mar 3 at 10:12`, above a name that is not the user's.
fn signs_off(lines: &[Line], user: &Identity) -> bool {
    let [line, name, ..] = lines else { return false };
    let is_closing = line.words.ends_with(',') && line.words.split(' ').count() <= 3 && line.follows_gap;
    let is_stamp = POSTING.iter().any(|verb| line.words.starts_with(verb)) && has_time(line.words);
    let is_other = || is_name(name.words) && !user.is(name.words) && user.full_name_of(name.words).is_none();
    (is_closing || is_stamp)
        && !line.is_item
        && name.words.split(' ').count() <= 3
        && !name.words.ends_with('.')
        && is_other()
}

/// `— Kelsey Hightower, KubeCon`, `^ that is from Tom`.
fn attributes_what_is_above(line: &Line) -> bool {
    let after_dash = ["—", "–", "―", "-- ", "~ "].iter().find_map(|dash| line.words.strip_prefix(dash));
    let name = after_dash.and_then(|rest| rest.split([',', '(']).next()).map(|name| name.trim_matches(['*', '_', ' ']));
    line.words.starts_with("^ ") || name.is_some_and(|name| name.split(' ').count() <= 4 && is_name(name))
}
