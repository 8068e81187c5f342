//! Parses and renders a conversation.
//!
//! The ledger keeps one in a canonical form: a [`Heading`] if it has one, then a [`Turn`] a line, all as JSON.

use jiff::civil::Date;

use super::{
    dates, inert,
    split::{self, LineIndex},
};
use crate::model::{Document, Heading, Lines, Passage, Turn, TurnKey, When};

/// A rendered turn has this many lines before its text: the speaker's line, and a blank one.
const TURN_HEADING_LINES: u32 = 2;

/// Fills in `document` from a conversation. Turns before the first one with a time have `default_date`.
pub(super) fn parse(canonical: &str, default_date: When, document: &mut Document) {
    let heading = parse_heading(canonical);
    document.size = render_heading(&heading).len() as u64;
    if let Some(title) = heading.title {
        document.metadata.title = title;
    } else if heading.session.is_some()
        && let Some(project) = &heading.project
    {
        // A log's file name is a random id, which makes a poor title.
        document.metadata.title = format!("Session in {project}");
    }
    document.metadata.projects.extend(heading.project);

    for PlacedTurn { turn, key, date, lines_above, rendered_bytes } in placed_turns(canonical) {
        let lines = LineIndex::new(&turn.text);
        for (index, range) in split::pieces(&turn.text, 0..turn.text.len(), &[]).into_iter().enumerate() {
            let When { date, precision } = date.map_or(default_date, When::day);
            let passage = lines.passage(range, date);
            document.passages.push(Passage {
                lines: Lines(lines_above + passage.lines.0, lines_above + passage.lines.1),
                speaker: Some(turn.speaker.clone()),
                turn: Some(turn.id.clone()),
                precision,
                key: Some(key),
                continues: index > 0,
                ..passage
            });
        }
        document.size += rendered_bytes;
    }
}

/// Returns the Markdown that `sources/` shows for a conversation.
pub(super) fn render(canonical: &str) -> String {
    let mut text = render_heading(&parse_heading(canonical));
    for turn in turns(canonical) {
        text += &render_turn(&turn);
    }
    text
}

pub(crate) fn turns(canonical: &str) -> impl Iterator<Item = Turn> {
    canonical.lines().filter_map(|line| serde_json::from_str(line).ok())
}

/// A turn, and its place in the file under `sources/`.
pub(super) struct PlacedTurn {
    pub turn: Turn,
    pub key: TurnKey,
    /// A turn with no time of its own was said on the day of the one before.
    pub date: Option<Date>,
    /// The number of lines that come before the turn's text.
    pub lines_above: u32,
    rendered_bytes: u64,
}

pub(super) fn placed_turns(canonical: &str) -> impl Iterator<Item = PlacedTurn> {
    let heading = parse_heading(canonical);
    let mut lines_so_far = count_lines(&render_heading(&heading));
    let mut date = None;
    turns(canonical).map(move |turn| {
        date = turn.time.as_deref().and_then(|time| dates::parse(time).ok()).or(date);
        let rendered = render_turn(&turn);
        let lines_above = lines_so_far + TURN_HEADING_LINES;
        lines_so_far += count_lines(&rendered);
        let key = TurnKey::of(&turn, heading.session.as_deref());
        PlacedTurn { turn, key, date, lines_above, rendered_bytes: rendered.len() as u64 }
    })
}

pub(crate) fn parse_heading(canonical: &str) -> Heading {
    canonical.lines().next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default()
}

fn render_heading(heading: &Heading) -> String {
    let mut text = String::new();
    if let Some(title) = &heading.title {
        text += &format!("# {}\n\n", inert::inline(title));
    }
    let fields = [("Project", &heading.project), ("Branch", &heading.branch), ("Session", &heading.session)];
    for (key, value) in fields {
        if let Some(value) = value {
            text += &format!("- {key}: {}\n", inert::inline(value));
        }
    }
    if fields.iter().any(|(_, value)| value.is_some()) {
        text.push('\n');
    }
    text
}

fn render_turn(turn: &Turn) -> String {
    let speaker = inert::inline(&turn.speaker);
    let time = turn.time.as_deref().map(|time| format!(", {}", inert::inline(time))).unwrap_or_default();
    let id = inert::inline(&turn.id);
    format!("## {speaker}{time} (turn {id})\n\n{}\n", inert::quote(&turn.text))
}

fn count_lines(text: &str) -> u32 {
    text.matches('\n').count() as u32
}
