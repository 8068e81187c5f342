//! Changes the words of recorded content, and keeps its shape.

use std::borrow::Cow;

use super::conversation::turns;
use crate::{
    model::{Content, Hash, Heading, SharedDocument, SharedFact, Turn},
    privacy::{self, Sample},
};

/// A shared fact that cites more lines than this is dropped.
const MAX_QUOTE_LINES: usize = 200;

/// Applies `change`, which must keep line breaks, to all the text of `content`.
///
/// A name is never rewritten. If `change` would touch one, the turn, alias or shared fact that has it is dropped whole.
pub(crate) fn rewrite(content: &Content, change: impl Fn(&str) -> Cow<str>) -> Content {
    let text = if content.kind.has_turns() {
        rewrite_conversation(&content.text, &change)
    } else if content.kind.is_shared() {
        rewrite_shared(&content.text, &change)
    } else {
        change(&content.text).into_owned()
    };
    Content { kind: content.kind, text }
}

/// Returns the content as the current rules would have masked it.
pub(crate) fn masked(content: &Content) -> Content {
    rewrite(content, |text| privacy::mask(text).text.into())
}

/// Takes a sample of a document's sentences, by which it can be recognised again.
pub(crate) fn sample(content: &Content) -> Sample {
    Sample::new(Hash::of(&content.text), &texts(content))
}

/// Returns the text of a note, or that of each turn of a conversation.
pub(crate) fn texts(content: &Content) -> Vec<Cow<'_, str>> {
    match content.kind {
        kind if kind.has_turns() => turns(&content.text).map(|turn| turn.text.into()).collect(),
        kind if kind.is_shared() => vec![SharedDocument::recorded(&content.text).text.into()],
        _ => vec![content.text.as_str().into()],
    }
}

fn rewrite_conversation(canonical: &str, change: &impl Fn(&str) -> Cow<str>) -> String {
    let mut rewritten = String::new();
    for line in canonical.lines() {
        let new_line = match serde_json::from_str::<Turn>(line) {
            Ok(turn) => rewrite_turn(line, turn, change),
            Err(_) => rewrite_heading(line, change),
        };
        if let Some(new_line) = new_line {
            rewritten += &new_line;
            rewritten.push('\n');
        }
    }
    rewritten
}

/// Returns the new line for `turn`, which was parsed from `line`, or `None` if the turn is dropped.
fn rewrite_turn(line: &str, turn: Turn, change: &impl Fn(&str) -> Cow<str>) -> Option<String> {
    let text = change(&turn.text).into_owned();
    if change(&turn.speaker) != turn.speaker.as_str() {
        return None;
    }
    if text == turn.text {
        return Some(line.to_owned());
    }
    if text.trim().is_empty() {
        return None;
    }
    serde_json::to_string(&Turn { text, ..turn }).ok()
}

fn rewrite_heading(line: &str, change: &impl Fn(&str) -> Cow<str>) -> Option<String> {
    let Heading { title, project, branch, session } = serde_json::from_str(line).ok()?;
    let if_unchanged = |label: Option<String>| label.filter(|label| change(label) == label.as_str());
    let heading =
        Heading { title: if_unchanged(title), project: if_unchanged(project), branch: if_unchanged(branch), session };
    serde_json::to_string(&heading).ok()
}

fn rewrite_shared(json: &str, change: &impl Fn(&str) -> Cow<str>) -> String {
    let is_unchanged = |text: &str| change(text) == text;
    let mut shared = SharedDocument::recorded(json);
    shared.text = change(&shared.text).into_owned();
    shared.project = shared.project.filter(|project| is_unchanged(project));
    shared.aliases.retain(|(alias, name)| is_unchanged(alias) && is_unchanged(name));
    let lines: Vec<&str> = shared.text.split('\n').collect();
    shared.facts.retain(|fact| has_its_quote(fact, &lines) && text_fields(fact).all(is_unchanged));
    shared.to_json()
}

/// Tells whether the lines that a fact cites hold its quote. A fact stands only as long as they do.
fn has_its_quote(fact: &SharedFact, lines: &[&str]) -> bool {
    if fact.quote.trim().is_empty() {
        return false;
    }
    // Line numbers count from 1, and include the last.
    let Some(first) = (fact.lines.0 as usize).checked_sub(1) else { return false };
    match lines.get(first..fact.lines.1 as usize) {
        Some([only]) => only.contains(&fact.quote),
        Some(cited) => cited.len() <= MAX_QUOTE_LINES && cited.join("\n").contains(&fact.quote),
        None => false,
    }
}

/// Returns all the text of a fact but its quote.
pub(super) fn text_fields(fact: &SharedFact) -> impl Iterator<Item = &str> {
    let required = [&fact.subject, &fact.predicate, &fact.object, &fact.value];
    let optional = [&fact.replaces, &fact.kind, &fact.by, &fact.model].into_iter().flatten();
    required.into_iter().chain(optional).map(String::as_str)
}
