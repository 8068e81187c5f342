//! Changes the words of recorded content, and keeps its shape.

use std::borrow::Cow;

use crate::{
    model::{Content, Hash, Heading, SharedDocument, SharedFact, Turn},
    privacy::Sample,
};

/// `change` must keep line breaks. A turn or a shared fact goes whole if `change` touches a name in it.
pub(crate) fn rewrite(content: &Content, change: impl Fn(&str) -> Cow<str>) -> Content {
    let is_kept = |text: &str| change(text) == text;
    let line = |line: &str| {
        if let Ok(turn) = serde_json::from_str::<Turn>(line) {
            let text = change(&turn.text).into_owned();
            if text == turn.text && is_kept(&turn.speaker) {
                return Some(line.to_owned());
            }
            return (is_kept(&turn.speaker) && !text.trim().is_empty())
                .then(|| serde_json::to_string(&Turn { text, ..turn }).ok())?;
        }
        let Heading { title, project, branch, session } = serde_json::from_str(line).ok()?;
        let [title, project, branch] = [title, project, branch].map(|label| label.filter(|label| is_kept(label)));
        serde_json::to_string(&Heading { title, project, branch, session }).ok()
    };
    let text = match content.kind {
        kind if kind.has_turns() => content.text.lines().filter_map(line).map(|line| line + "\n").collect(),
        kind if kind.is_shared() => {
            let mut shared = SharedDocument::recorded(&content.text);
            shared.text = change(&shared.text).into_owned();
            shared.project = shared.project.filter(|project| is_kept(project));
            shared.aliases.retain(|(alias, name)| is_kept(alias) && is_kept(name));
            let lines: Vec<&str> = shared.text.split('\n').collect();
            shared.facts.retain(|fact| is_quoted(fact, &lines) && words_of(fact).all(is_kept));
            shared.to_json()
        }
        _ => change(&content.text).into_owned(),
    };
    Content { kind: content.kind, text }
}

/// As today's rules would have masked it.
pub(crate) fn masked(content: &Content) -> Content {
    rewrite(content, |text| crate::privacy::mask(text).text.into())
}

/// The sentences of a document, by which it can be known again.
pub(crate) fn sample(content: &Content) -> Sample {
    Sample::new(Hash::of(&content.text), &texts(content))
}

/// The text of a note, or that of each turn of a conversation.
pub(crate) fn texts(content: &Content) -> Vec<Cow<'_, str>> {
    match content.kind {
        kind if kind.has_turns() => super::turns(&content.text).map(|turn| turn.text.into()).collect(),
        kind if kind.is_shared() => vec![SharedDocument::recorded(&content.text).text.into()],
        _ => vec![content.text.as_str().into()],
    }
}

/// No quote, no fact.
fn is_quoted(fact: &SharedFact, lines: &[&str]) -> bool {
    let own = (fact.lines.0 as usize).checked_sub(1).and_then(|first| lines.get(first..fact.lines.1 as usize));
    !fact.quote.trim().is_empty()
        && own.is_some_and(|own| match own {
            [only] => only.contains(&fact.quote),
            _ => own.len() <= 200 && own.join("\n").contains(&fact.quote),
        })
}

/// All the text of a fact but its quote.
pub(crate) fn words_of(fact: &SharedFact) -> impl Iterator<Item = &str> {
    let optional = [&fact.replaces, &fact.kind, &fact.by, &fact.model].into_iter().flatten();
    [&fact.subject, &fact.predicate, &fact.object, &fact.value].into_iter().chain(optional).map(String::as_str)
}
