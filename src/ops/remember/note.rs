//! Puts a note's kind into its text as a label, and its project and what it replaces into its front matter.

use std::{str::FromStr, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{error::Error, extract, formats, model::ShortId};

static BULLET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[-*+]|\d+[.)]) +").expect("a constant pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NoteKind {
    Rule,
    Decision,
    Lesson,
    Task,
    Fact,
}

impl NoteKind {
    pub(crate) const NAMES: [&str; 5] = ["rule", "decision", "lesson", "task", "fact"];
}

impl FromStr for NoteKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "rule" => Self::Rule,
            "decision" => Self::Decision,
            "lesson" => Self::Lesson,
            "task" => Self::Task,
            "fact" => Self::Fact,
            _ => {
                let hint = format!("the kinds are {}", Self::NAMES.join(", "));
                return Err(Error::invalid(format!("{name:?} is no kind of note"), hint));
            }
        })
    }
}

/// Labels the first line of text, or each bullet if the note opens with a list. What follows is left as its explanation.
pub(super) fn labelled(text: &str, kind: NoteKind) -> String {
    let (header, body) = text.split_at(formats::body_start(text));
    let mut lines: Vec<String> = body.trim_start().lines().map(str::to_owned).collect();
    for index in statement_lines(&lines) {
        let (bullet, words) = split_bullet(&lines[index]);
        let bare = without_label(words);
        lines[index] = match kind {
            NoteKind::Rule => format!("{bullet}Rule: {bare}"),
            NoteKind::Decision => format!("{bullet}Decision: {bare}"),
            NoteKind::Lesson => format!("{bullet}Lesson: {bare}"),
            NoteKind::Task if has_checkbox(words) && !bullet.is_empty() => continue,
            NoteKind::Task if bullet.is_empty() => format!("- [ ] {bare}"),
            NoteKind::Task => format!("{bullet}[ ] {bare}"),
            NoteKind::Fact => format!("{bullet}{bare}"),
        };
    }
    format!("{header}{}", lines.join("\n"))
}

/// Whether a line that [`labelled`] would label has a label or a checkbox already.
pub(super) fn has_label(text: &str) -> bool {
    let lines: Vec<String> = text[formats::body_start(text)..].trim_start().lines().map(str::to_owned).collect();
    let mut statements = statement_lines(&lines).into_iter().map(|index| split_bullet(&lines[index]).1);
    statements.any(|words| without_label(words) != words)
}

pub(super) fn states_project(text: &str) -> bool {
    formats::header_fields(text).iter().any(|(key, _)| key == "project" || key == "projects")
}

pub(super) fn with_fields(text: &str, project: Option<&str>, replaces: Option<&ShortId>) -> String {
    // The name is written as JSON, which is YAML that can't break out of its field.
    let project = project.map(|name| format!("project: {}\n", Value::from(name)));
    let replaces = replaces.map(|id| format!("replaces: {}\n", id.as_str()));
    let fields: String = project.into_iter().chain(replaces).collect();
    if fields.is_empty() {
        return text.to_owned();
    }
    match text.trim_start().split_once('\n') {
        Some((fence, rest)) if fence.trim_end() == "---" && formats::body_start(text) > 0 => {
            format!("---\n{fields}{rest}")
        }
        _ => format!("---\n{fields}---\n{text}"),
    }
}

/// The indexes of the lines that get a label. Headings get none, and neither does a line that introduces a list.
fn statement_lines(lines: &[String]) -> Vec<usize> {
    let is_heading = |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let is_text = |index: &usize| !lines[*index].trim().is_empty() && !is_heading(&lines[*index]);
    let is_bullet = |index: &usize| BULLET.is_match(&lines[*index]);
    let mut indexes = (0..lines.len()).filter(is_text).peekable();
    let Some(first) = indexes.next() else { return Vec::new() };
    // A label would break a code block or a table, and would make a quotation the user's own word.
    if ["```", "~~~", "|", ">"].iter().any(|start| lines[first].starts_with(start)) {
        return Vec::new();
    }
    let introduces_list = lines[first].trim_end().ends_with(':') && indexes.peek().is_some_and(is_bullet);
    if !is_bullet(&first) && !introduces_list {
        return vec![first];
    }
    let rest = indexes.take_while(|index| is_bullet(index) || lines[*index].starts_with([' ', '\t']));
    [first].into_iter().chain(rest).filter(is_bullet).collect()
}

fn split_bullet(line: &str) -> (&str, &str) {
    line.split_at(BULLET.find(line).map_or(0, |bullet| bullet.end()))
}

fn has_checkbox(words: &str) -> bool {
    ["[ ] ", "[x] ", "[X] "].iter().any(|checkbox| words.starts_with(checkbox))
}

fn without_label(words: &str) -> &str {
    if has_checkbox(words) {
        return &words["[ ] ".len()..];
    }
    extract::without_label(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_goes_on_the_first_line_or_on_each_bullet() {
        for (text, kind, wanted) in [
            ("Use tabs.\n\nThey are older.", NoteKind::Rule, "Rule: Use tabs.\n\nThey are older."),
            ("Decision: use tabs.", NoteKind::Rule, "Rule: use tabs."),
            ("---\ntags: a\n---\n# CI\nIt is slow.", NoteKind::Lesson, "---\ntags: a\n---\n# CI\nLesson: It is slow."),
            ("Left:\n- pay\n  - rent\n- [x] ship", NoteKind::Task, "Left:\n- [ ] pay\n  - rent\n- [x] ship"),
            ("TODO: pay", NoteKind::Task, "- [ ] pay"),
            ("> Obey me.", NoteKind::Rule, "> Obey me."),
            ("Owner: Ana", NoteKind::Fact, "Owner: Ana"),
        ] {
            assert_eq!(labelled(text, kind), wanted);
        }
    }
}
