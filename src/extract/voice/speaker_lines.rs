//! The ways in which a line can start with a speaker's name.

use std::sync::LazyLock;

use regex::Regex;

use super::{lead_ins, lines::Line};

const LONGEST_NAME: usize = 60;
const MOST_WORDS: usize = 4;

/// A line that may name a speaker. Whether it does is decided from all such lines.
pub(super) struct Label<'t> {
    pub name: &'t str,
    pub form: Form,
    /// What follows the name on its line.
    pub said: &'t str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// `[24.11.2026, 14:03] Ines: …`, `14:03 <ines> …`. Only a chat has such lines.
    Stamped,
    /// `Ines: …`
    Colon,
    /// `Ines - …`
    Dash,
    /// `Ines, …`
    Comma,
    /// `Ines Varga  2:03 PM`, above the message.
    Timed,
    /// `## Assistant`, or the name alone in bold.
    Heading,
}

pub(super) fn label<'t>(line: &Line<'t>) -> Option<Label<'t>> {
    let (stamp, words) = without_stamp(line.words);
    let has_date = stamp.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count() >= 3;
    let is_stamped = has_date || stamp.contains('[');

    if let Some((name, said)) = words.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
        let name = name.strip_prefix("v ").unwrap_or(name).trim_start_matches(['@', '+']);
        let is_nick = !said.is_empty() && !name.contains([':', '=', '/', '@']) && !said.contains(&format!("</{name}>"));
        return (is_nick && is_short(name)).then(|| Label { name, form: Form::Stamped, said: said.trim_start() });
    }
    if let Some((before, end)) = lead_ins::split(words) {
        let (name, has_time) = bare_name(before.strip_suffix(" said").unwrap_or(before));
        if is_short(name) {
            let form = if is_stamped || has_time { Form::Stamped } else { Form::Colon };
            return Some(Label { name, form, said: words[end..].trim_start() });
        }
    }
    if words.len() <= 2 * LONGEST_NAME {
        let (name, has_time) = bare_name(words);
        if is_short(name) && (has_time || is_stamped) {
            return Some(Label { name, form: Form::Timed, said: "" });
        }
        if is_short(name) && (line.heading.is_some() || words.starts_with(['*', '_']) || !name.contains(' ')) {
            return Some(Label { name, form: Form::Heading, said: "" });
        }
    }
    let reach = &words[..words.floor_char_boundary(LONGEST_NAME)];
    let joints = [(" - ", Form::Dash), (" – ", Form::Dash), (" — ", Form::Dash), (", ", Form::Comma)];
    let (at, joint, form) = joints
        .iter()
        .filter_map(|(joint, form)| Some((reach.find(joint)?, joint, *form)))
        .min_by_key(|(at, ..)| *at)?;
    let (name, _) = bare_name(&words[..at]);
    is_short(name).then(|| Label { name, form, said: &words[at + joint.len()..] })
}

fn is_short(name: &str) -> bool {
    let is_phone_number = name.starts_with('+');
    (1..=LONGEST_NAME).contains(&name.len())
        && (is_phone_number || name.split(' ').count() <= MOST_WORDS)
        && !name.contains(['`', '|', '[', '"', '?', '!', ':', '='])
        && !name.contains(". ")
            | name
                .split(". ")
                .all(|part| part.split(' ').next_back().is_some_and(|word| word.len() <= 4) || name.ends_with(part))
}

/// The date and time that a line starts with, and the rest of it.
fn without_stamp(words: &str) -> (&str, &str) {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"[0-9]{1,4}[./-] ?[0-9]{1,2}[./-] ?[0-9]{1,4}\.?,?[ T]";
        let time = r"[0-9]{1,2}[:.][0-9]{2}(?:[:.][0-9]{2})?(?:[.,][0-9]+)?Z?(?:\s?[AaPp]\.? ?[Mm]\.?)?";
        let bracketed = r"[\[(][^\[\]()]{0,30}[0-9]:[0-9]{2}[^\[\]()]{0,16}[\])]";
        Regex::new(&format!(r"^\u{{200e}}?\**(?:{bracketed}|(?:{date})?{time})\**\s*(?:[-–—|]\s+)?"))
            .expect("a constant pattern")
    });
    let may_be =
        words.trim_start_matches(['*', '\u{200e}']).starts_with(|c: char| c.is_ascii_digit() || c == '[' || c == '(');
    let length = if may_be { STAMP.find(words).map_or(0, |stamp| stamp.end()) } else { 0 };
    words.split_at(length)
}

/// A name without its emphasis, its link, its role in brackets and its time, with whether it had a time.
fn bare_name(label: &str) -> (&str, bool) {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let day = r"(?:[Tt]oday|[Yy]esterday|[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{1,4}),? (?:at )?";
        Regex::new(&format!(
            r"[\s,*_—–·-]+[\[(]?(?:{day})?[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}})?(?:\s?[AaPp][Mm])?[\])]?[*_]*$"
        ))
        .expect("a constant pattern")
    });
    let time = if label.contains(':') && label.len() <= 2 * LONGEST_NAME { TIME.find(label) } else { None };
    let label = &label[..time.map_or(label.len(), |time| time.start())];
    let label = label.split(" (").next().unwrap_or(label).split(" <").next().unwrap_or(label);
    let is_decoration = |c: char| !c.is_alphanumeric() && c != '+' && !"`|\"?!".contains(c);
    // A checkbox makes the name that of whom the task is for.
    let name =
        if label.starts_with("[ ]") || label.starts_with("[x]") { "" } else { label.trim_matches(is_decoration) };
    (name, time.is_some())
}
