//! A conversation as the ledger keeps it: a [`Heading`] if it has one, then a [`Turn`] a line, all as JSON.

use jiff::civil::Date;

use super::{
    dates, inert,
    split::{self, LineIndex},
};
use crate::model::{Document, Heading, Lines, Passage, Turn, TurnKey};

/// How many lines of a rendered turn come before its text.
const HEADING_LINES: u32 = 2;

/// A turn, and where it is under `sources/`.
pub(super) struct Placed {
    pub turn: Turn,
    pub key: TurnKey,
    /// A turn with no time of its own was said on the day of the one before.
    pub date: Option<Date>,
    /// How many lines come before its text.
    pub lines_above: u32,
    bytes: u64,
}

pub(super) fn placed_turns(canonical: &str) -> impl Iterator<Item = Placed> {
    let heading = heading(canonical);
    let top = render_heading(&heading).matches('\n').count() as u32;
    turns(canonical).scan((None, top), move |(date, lines), turn| {
        *date = turn.time.as_deref().and_then(|time| dates::parse(time).ok()).or(*date);
        let (shown, lines_above) = (render_turn(&turn), *lines + HEADING_LINES);
        *lines += shown.matches('\n').count() as u32;
        Some(Placed {
            key: TurnKey::of(&turn, heading.session.as_deref()),
            turn,
            date: *date,
            lines_above,
            bytes: shown.len() as u64,
        })
    })
}

pub(super) fn parse(canonical: &str, undated: Date, document: &mut Document) {
    let heading = heading(canonical);
    document.size = render_heading(&heading).len() as u64;
    // A log's own name is a random id.
    let title = heading
        .title
        .or_else(|| Some(format!("Session in {}", heading.project.as_ref().filter(|_| heading.session.is_some())?)));
    document.metadata.title = title.unwrap_or(std::mem::take(&mut document.metadata.title));
    document.metadata.projects.extend(heading.project);
    for Placed { turn, key, date, lines_above, bytes } in placed_turns(canonical) {
        let index = LineIndex::new(&turn.text);
        for (part, range) in split::pieces(&turn.text, 0..turn.text.len(), &[]).into_iter().enumerate() {
            let passage = index.passage(range, date.unwrap_or(undated));
            document.passages.push(Passage {
                lines: Lines(lines_above + passage.lines.0, lines_above + passage.lines.1),
                speaker: Some(turn.speaker.clone()),
                turn: Some(turn.id.clone()),
                key: Some(key),
                continues: part > 0,
                ..passage
            });
        }
        document.size += bytes;
    }
}

pub(super) fn render(canonical: &str) -> String {
    turns(canonical).fold(render_heading(&heading(canonical)), |text, turn| text + &render_turn(&turn))
}

fn render_heading(heading: &Heading) -> String {
    let title = heading.title.iter().map(|title| format!("# {}\n\n", inert::inline(title)));
    let fields = [("Project", &heading.project), ("Branch", &heading.branch), ("Session", &heading.session)];
    let fields: String = fields
        .iter()
        .filter_map(|(key, value)| Some(format!("- {key}: {}\n", inert::inline(value.as_ref()?))))
        .collect();
    title.chain((!fields.is_empty()).then(|| fields + "\n")).collect()
}

fn render_turn(turn: &Turn) -> String {
    let time = turn.time.as_deref().map(|time| format!(", {}", inert::inline(time))).unwrap_or_default();
    format!(
        "## {}{time} (turn {})\n\n{}\n",
        inert::inline(&turn.speaker),
        inert::inline(&turn.id),
        inert::quote(&turn.text)
    )
}

fn heading(canonical: &str) -> Heading {
    canonical.lines().next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default()
}

pub(crate) fn turns(canonical: &str) -> impl Iterator<Item = Turn> {
    canonical.lines().filter_map(|line| serde_json::from_str(line).ok())
}
