//! Which part of a message its sender typed.
//!
//! Any wording may introduce a paste, or none, so this looks for the shapes that people type and doubts all else. Those
//! shapes are one line, a first line that introduces the rest, and lines that are each a rule or a labelled remark.

use std::ops::Range;

use super::{
    Findings,
    lead_ins::{self, LeadIn, is_citing, is_text, words_of},
    lines::{self, Line},
};
use crate::{
    extract::prose::{marks, tokens},
    formats::{chats::request_start, prose},
};

/// A longer line was not typed.
const LONGEST_LINE: usize = 2500;
/// A lead-in of up to so many words may be the name of a field.
const LONGEST_LABEL: usize = 4;

pub(super) fn find(text: &str, mut message: Range<usize>, found: &mut Findings) {
    if let Some(request) = request_start(&text[message.clone()]) {
        found.foreign.push(message.start..message.start + request);
        message.start += request;
    }
    let lines = lines::from(&text[..message.end], message.start);
    let Some(first) = lines.first() else { return };

    // A last line that points at a text has nothing below it to mean.
    if let [.., _, last] = &lines[..]
        && !last.words.ends_with(':')
        && !is_marked(last)
        && (points_at_text(last.words) || cites_by_pointing(last.words))
    {
        found.pasted.push(first.range.start..last.range.start);
    }

    let own_lines = own_lines(&lines);
    let typed = if own_lines == lines.len() {
        own_lines
    } else if own_lines > 0 && introduces(&lines[own_lines]) {
        own_lines + 1
    } else {
        usize::from(lines.len() == 1 || introduces(first) || first.words.starts_with(char::is_lowercase))
    };
    let typed =
        lines[..typed].iter().take_while(|line| line.words.len() <= LONGEST_LINE && line.heading.is_none()).count();
    lines[..typed].iter().for_each(|line| at_line_start(line, found));
    if let Some(doubted) = lines.get(typed) {
        found.pasted.push(doubted.range.start..message.end);
    }
}

/// How many lines from the top are each a rule, a labelled remark, or an item under a label of the writer's own.
fn own_lines(lines: &[Line]) -> usize {
    let mut is_in_own_list = false;
    let is_own = |line: &&Line| {
        if line.is_item && is_in_own_list {
            return true;
        }
        is_in_own_list = line.words.strip_suffix(':').is_some_and(|words| LeadIn::of(words) == LeadIn::Own);
        is_in_own_list || (!line.words.ends_with(':') && is_marked(line))
    };
    lines.iter().take_while(is_own).count()
}

fn is_marked(line: &Line) -> bool {
    if line.words.len() > LONGEST_LINE {
        return false;
    }
    (line.is_item && line.words.starts_with("[ ]")) || has_label_or_rule(line.words)
}

/// Whose word a line is must not depend on a model, so only a label and the plainest openings of a rule count here.
fn has_label_or_rule(text: &str) -> bool {
    const OPENINGS: [&str; 6] = ["always ", "never ", "from now on", "going forward", "i prefer ", "we decided "];
    let lower = text.trim_start().to_lowercase();
    let has_label = |block: &prose::Block| !marks::in_line(&tokens::tokenise(text, block), None).is_empty();
    OPENINGS.iter().any(|opening| lower.starts_with(opening)) || prose::blocks(text, 0).iter().any(has_label)
}

/// Whether the line asks something of what follows it.
fn introduces(line: &Line) -> bool {
    line.words.ends_with([':', '?']) || line.words.rsplit(". ").next().is_some_and(points_at_text)
}

/// `that is from Tom`, `what do you make of this?`
fn cites_by_pointing(line: &str) -> bool {
    let words: Vec<String> = words_of(line).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let points = has(&["this", "that", "that's", "these", "above"]);
    has(&["thoughts"])
        || (points && (line.ends_with('?') || has(&["from"]) || words.iter().any(|word| is_citing(word))))
}

/// `is this email a scam`, `translate the following`, `she sent me this`.
fn points_at_text(sentence: &str) -> bool {
    let words: Vec<String> = words_of(sentence).collect();
    let is_pointer = |word: &String| ["this", "these", "here's", "attached"].contains(&word.as_str());
    let points_at = |at: usize| words[at + 1..].iter().take(3).any(|word| is_text(word));
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let works_on_text =
        has(&["summarise", "summarize", "translate", "proofread", "rephrase", "tldr"]) && words.len() <= 12;
    let is_of_received =
        words.iter().any(|word| is_text(word)) && (has(&["got", "from"]) || words.iter().any(|word| is_citing(word)));
    (0..words.len()).any(|at| is_pointer(&words[at]) && points_at(at))
        || (has(&["that", "that's"])
            && has(&["what"])
            && !has(&["i", "we", "you"])
            && words.iter().any(|word| is_citing(word)))
        || (words.iter().any(is_pointer) && (has(&["got"]) || words.iter().any(|word| is_citing(word))))
        || words.windows(2).any(|pair| pair[0] == "the" && ["following", "below", "above"].contains(&pair[1].as_str()))
        || works_on_text
        || (is_of_received && words.len() <= 12)
}

/// A paste may also start within a line: after a colon, or beside a sentence that points at a text.
fn at_line_start(line: &Line, found: &mut Findings) {
    let mut typed = line.words.len();
    let mut done = 0;
    while let Some((before, length)) = lead_ins::split(&line.words[done..]) {
        if marks::kind_named(before).is_some() {
            return;
        }
        let lead_in = LeadIn::of(before);
        done += length;
        if lead_in != LeadIn::Own {
            let words: Vec<String> = words_of(before).collect();
            let is_label = lead_in == LeadIn::Unknown
                && words.len() <= LONGEST_LABEL
                && !points_at_text(before)
                && !words.iter().any(|word| word == "this");
            if is_label { &mut found.labelled } else { &mut found.pasted }
                .push(line.words_start + done..line.range.end);
            typed = done;
            break;
        }
    }

    // Where a colon introduces the text, what comes before it is typed.
    if typed < line.words.len() || line.words.ends_with(':') {
        return;
    }
    let mut start = line.words_start;
    for sentence in line.words.split_inclusive(['.', '?', '!', '—']) {
        let end = start + sentence.len();
        // `Always translate this page` is a rule about texts, and introduces none.
        if points_at_text(sentence) && !has_label_or_rule(sentence) {
            found.pasted.extend([line.words_start..start, end..line.range.end]);
            return;
        }
        start = end;
    }
}
