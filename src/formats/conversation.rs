//! Conversations as JSON Lines, one turn a line.

use jiff::civil::Date;
use serde_json::{Map, Value};

use super::{
    Refusal, dates, inert, mask,
    split::{self, LineIndex},
    text,
};
use crate::model::{Document, Lines, Passage, Turn};

/// Reads the turns out of a file, and gives them back masked and in canonical form.
pub(super) fn extract(file: &str, warnings: &mut Vec<String>) -> Result<String, Refusal> {
    let mut canonical = String::new();
    let (mut not_turns, mut bad_time) = (Vec::new(), None);
    let lines = file.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
        let Some(turn) = serde_json::from_str(line).ok().and_then(|object| read_turn(&object, number, warnings)) else {
            not_turns.push(number);
            continue;
        };
        if let Some(Err(why)) = turn.time.as_deref().map(dates::parse) {
            bad_time.get_or_insert_with(|| format!("the time on line {number} {why}"));
        }
        canonical.push_str(&serde_json::to_string(&turn).expect("a turn is only strings"));
        canonical.push('\n');
    }
    warnings.extend(bad_time);
    match not_turns[..] {
        _ if canonical.is_empty() => return Err(Refusal::NoTurns),
        [] => {}
        [line] => warnings.push(format!("line {line} is not a whole turn, and was left out")),
        [first, ..] => warnings.push(format!(
            "{} lines are not whole turns, and were left out; the first is line {first}",
            not_turns.len()
        )),
    }
    Ok(canonical)
}

fn read_turn(object: &Map<String, Value>, line: usize, warnings: &mut Vec<String>) -> Option<Turn> {
    let mut field = |names: &[&str]| {
        let named = |name: &&str| {
            object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).and_then(|(_, value)| text_of(value))
        };
        names.iter().find_map(named).map(|value| mask(&text::clean(&value), warnings))
    };
    let label = |value: String| value[..value.floor_char_boundary(200)].trim().to_owned();
    Some(Turn {
        speaker: label(field(&["speaker", "role"])?),
        text: field(&["text", "content"])?,
        id: field(&["id"]).map_or_else(|| line.to_string(), label),
        time: field(&["time", "timestamp"]).map(label).filter(|time| !time.is_empty()),
    })
}

/// Chat APIs give a message either as a string or as a list of parts.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(parts) => Some(parts.iter().filter_map(text_of).collect::<Vec<_>>().join("\n")),
        Value::Object(part) => part.get("text").and_then(text_of),
        Value::Null | Value::Bool(_) => None,
    }
}

/// A turn, and where it is under `sources/`.
pub(super) struct Placed {
    pub turn: Turn,
    /// A turn with no time of its own was said on the day of the one before.
    pub date: Option<Date>,
    /// How many lines come before its text.
    pub lines_above: u32,
    bytes: u64,
}

pub(super) fn placed_turns(canonical: &str) -> impl Iterator<Item = Placed> {
    turns(canonical).scan((None, 0), |(date, lines), turn| {
        *date = turn.time.as_deref().and_then(|time| dates::parse(time).ok()).or(*date);
        let (shown, lines_above) = (render_turn(&turn), *lines + HEADING_LINES);
        *lines += shown.matches('\n').count() as u32;
        Some(Placed { turn, date: *date, lines_above, bytes: shown.len() as u64 })
    })
}

pub(super) fn parse(canonical: &str, undated: Date, document: &mut Document) {
    document.size = 0;
    for Placed { turn, date, lines_above, bytes } in placed_turns(canonical) {
        let index = LineIndex::new(&turn.text);
        for (part, range) in split::pieces(&turn.text, 0..turn.text.len(), &[]).into_iter().enumerate() {
            let passage = index.passage(range, date.unwrap_or(undated));
            document.passages.push(Passage {
                lines: Lines(lines_above + passage.lines.0, lines_above + passage.lines.1),
                speaker: Some(turn.speaker.clone()),
                turn: Some(turn.id.clone()),
                continues: part > 0,
                ..passage
            });
        }
        document.size += bytes;
    }
}

pub(super) fn render(canonical: &str) -> String {
    turns(canonical).map(|turn| render_turn(&turn)).collect()
}

/// How many lines of a rendered turn come before its text.
const HEADING_LINES: u32 = 2;

fn render_turn(turn: &Turn) -> String {
    let time = turn.time.as_deref().map(|time| format!(", {}", inert::inline(time))).unwrap_or_default();
    format!(
        "## {}{time} (turn {})\n\n{}\n",
        inert::inline(&turn.speaker),
        inert::inline(&turn.id),
        inert::quote(&turn.text)
    )
}

fn turns(canonical: &str) -> impl Iterator<Item = Turn> {
    canonical.lines().filter_map(|line| serde_json::from_str(line).ok())
}
