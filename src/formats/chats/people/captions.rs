//! Reads WebVTT and SubRip captions as a conversation. A turn's id is the time at which its first cue starts.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::chat::{Chat, Speaker, labels_a_secret};
use crate::formats::{SkipReason, bundle::Batch, decode, entities, text};

/// A turn this long ends with its sentence, so that its id stays near its words.
const TURN_BYTES: usize = 800;
/// Rolling captions show at most this many lines again.
const MAX_ROLLED_LINES: usize = 4;
const MAX_NAME_WORDS: usize = 6;

pub(crate) fn extract(bytes: &[u8]) -> Result<Batch, SkipReason> {
    let mut chat = Chat::default();
    let decoded = decode(bytes, chat.warnings())?;
    let mut cues = cues(&text::clean(&decoded));
    if cues.is_empty() {
        return Err(SkipReason::damaged("no line has a cue's times, such as `00:00:01.000 --> 00:00:04.000`"));
    }
    drop_rolled_lines(&mut cues);
    read_labels(&mut cues);
    for (start, Line { speaker, text, .. }) in turns(cues) {
        chat.add(speaker.as_deref().map_or(Speaker::Unnamed, Speaker::Named), start, None, text);
    }
    Ok(chat.finish(None))
}

struct Cue {
    start: String,
    /// The voice that is open while the cue is being read.
    voice: Option<String>,
    lines: Vec<Line>,
}

struct Line {
    speaker: Option<String>,
    /// Whether a dash or `>>` says that another speaker starts here.
    is_new_speaker: bool,
    text: String,
}

fn cues(text: &str) -> Vec<Cue> {
    let is_vtt = text.trim_start().starts_with("WEBVTT");
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mut cues: Vec<Cue> = Vec::new();
    let mut is_in_comment = false;
    for (at, line) in lines.iter().enumerate() {
        let opens_block = at == 0 || lines[at - 1].is_empty();
        let is_before_times = || lines.get(at + 1).is_some_and(|next| start_time(next).is_some());
        if let Some(start) = start_time(line) {
            cues.push(Cue { start, voice: None, lines: Vec::new() });
            is_in_comment = false;
        } else if line.is_empty() {
            is_in_comment = false;
        } else if is_vtt && opens_block && line.split_whitespace().next() == Some("NOTE") {
            is_in_comment = true;
        } else if let Some(cue) = cues.last_mut() {
            let is_id = ((is_vtt && opens_block) || line.parse::<u64>().is_ok()) && is_before_times();
            if !is_in_comment && !is_id {
                add_line(cue, line);
            }
        }
    }
    cues
}

/// Returns the start as `01:02:03`, if the line has a cue's times.
fn start_time(line: &str) -> Option<String> {
    static TIMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:([0-9]{1,4}):)?([0-9]{1,2}):([0-9]{1,2})(?:[.,][0-9]+)?\s*-+>\s*[0-9]").expect("a constant")
    });
    let found = TIMES.captures(line)?;
    let hours = found.get(1).map_or("0", |hours| hours.as_str());
    Some(format!("{hours:0>2}:{:0>2}:{:0>2}", &found[2], &found[3]))
}

/// A voice, `<v Name>`, holds until `</v>`, the next voice or the end of the cue.
fn add_line(cue: &mut Cue, line: &str) {
    static VOICE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<v(?:\.[^\s<>]*)?(?:\s+([^<>]*))?>|</v>").expect("a constant"));
    let mut done = 0;
    for tag in VOICE.captures_iter(line) {
        let range = tag.get_match().range();
        add_words(cue, &line[done..range.start]);
        cue.voice = tag.get(1).map(|name| entities::decode(name.as_str()).trim().to_owned());
        done = range.end;
    }
    add_words(cue, &line[done..]);
}

fn add_words(cue: &mut Cue, markup: &str) {
    static STYLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)</?(?:[cibu]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[0-9:.]+>|\{\\[^{}]*\}").expect("a constant")
    });
    let unstyled = STYLE.replace_all(markup, "");
    let decoded = entities::decode(&unstyled);
    let words = decoded.trim();
    let after_mark = words.strip_prefix(">>").or_else(|| words.strip_prefix("- "));
    let text = after_mark.unwrap_or(words).trim().to_owned();
    if !text.is_empty() {
        cue.lines.push(Line { speaker: cue.voice.clone(), is_new_speaker: after_mark.is_some(), text });
    }
}

/// Live captions show a line again while the next one grows. In a file that seldom repeats, a repeat was really said.
fn drop_rolled_lines(cues: &mut [Cue]) {
    let repeats: Vec<(usize, usize)> = cues.windows(2).map(|pair| repeated(&pair[0].lines, &pair[1].lines)).collect();
    let rolled = repeats.iter().filter(|(lines, _)| *lines > 0).count();
    if rolled < 2 || rolled * 3 < repeats.len() {
        return;
    }
    for (cue, (lines, bytes)) in cues[1..].iter_mut().zip(repeats) {
        if lines > 0 {
            cue.lines.drain(..lines - 1);
            let grown = &mut cue.lines[0];
            grown.text = grown.text[bytes..].trim().to_owned();
            grown.is_new_speaker = false;
            cue.lines.retain(|line| !line.text.is_empty());
        }
    }
}

/// Returns how many lines at the start of `next` were shown before, and how many bytes of the last of them were.
fn repeated(shown: &[Line], next: &[Line]) -> (usize, usize) {
    let is_shown_again = |(old, new): (&Line, &Line)| {
        let added = new.text.strip_prefix(&old.text);
        old.speaker == new.speaker && added.is_some_and(|added| added.is_empty() || added.starts_with(' '))
    };
    for count in (1..=shown.len().min(next.len()).min(MAX_ROLLED_LINES)).rev() {
        let tail = &shown[shown.len() - count..];
        let is_same_before_last = tail[..count - 1].iter().zip(next).all(|(old, new)| old.text == new.text);
        if is_same_before_last && tail.iter().zip(next).all(is_shown_again) {
            return (count, tail[count - 1].text.len());
        }
    }
    (0, 0)
}

/// Takes `Name: words` for a speaker's line, if most cues open so, as Zoom's do, or if that name comes more than once.
fn read_labels(cues: &mut [Cue]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (name, _) in cues.iter().flat_map(|cue| &cue.lines).filter_map(label) {
        *uses.entry(name.to_owned()).or_default() += 1;
    }
    uses.retain(|name, _| !labels_a_secret(name));
    let labelled_cues = cues.iter().filter(|cue| cue.lines.first().and_then(label).is_some()).count();
    let are_most_labelled = labelled_cues * 2 > cues.len();
    for cue in cues {
        let mut speaker = None;
        for (at, line) in cue.lines.iter_mut().enumerate() {
            if line.is_new_speaker {
                speaker = None;
            }
            if let Some((name, words)) = label(line)
                && let Some(&count) = uses.get(name)
                && ((are_most_labelled && at == 0) || (count > 1 && !name.starts_with(char::is_lowercase)))
            {
                speaker = Some(name.to_owned());
                line.text = words.to_owned();
            }
            if line.speaker.is_none() {
                line.speaker.clone_from(&speaker);
            }
        }
    }
}

fn label(line: &Line) -> Option<(&str, &str)> {
    let (name, words) = line.text.split_once(": ")?;
    let is_name = name.split_whitespace().count() <= MAX_NAME_WORDS && !name.contains(['?', '!', '"', '<']);
    (line.speaker.is_none() && is_name).then_some((name.trim(), words.trim()))
}

/// Joins the lines that one speaker says in a row. Each comes with the time at which it starts.
fn turns(cues: Vec<Cue>) -> Vec<(String, Line)> {
    let mut turns: Vec<(String, Line)> = Vec::new();
    // A turn that has a tag is not cut for its length, since the tag may open a private span.
    let mut has_tag = false;
    for cue in cues {
        for line in cue.lines {
            let opens_tag = line.text.contains('<');
            match turns.last_mut() {
                Some((_, turn)) if turn.speaker == line.speaker && (has_tag || !ends_before(turn, &line)) => {
                    turn.text.push(' ');
                    turn.text.push_str(&line.text);
                    has_tag |= opens_tag;
                }
                _ => {
                    turns.push((cue.start.clone(), line));
                    has_tag = opens_tag;
                }
            }
        }
    }
    turns
}

fn ends_before(turn: &Line, next: &Line) -> bool {
    next.is_new_speaker || (turn.text.len() >= TURN_BYTES && turn.text.ends_with(['.', '?', '!', '。']))
}
