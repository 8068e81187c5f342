//! Finds the decisions, lessons, tasks and the like that a label, a checkbox or a heading marks as such.

use std::{ops::Range, sync::Arc};

use super::{
    guards,
    lexicon::Class,
    search_terms::terms_of,
    statement::value_of,
    tokens::{self, Kind, Token, spell},
};
use crate::{
    extract::digest::{Mark, MarkKind, Quote},
    formats::terms,
    model::{ClauseKind, FactId, NameKey},
};

/// A run of a line's tokens that is a mark.
pub(crate) struct FoundMark {
    pub tokens: Range<usize>,
    /// Where it starts after its label.
    pub body: usize,
    pub kind: MarkKind,
    pub is_closed: bool,
}

/// The kind of what a label or a heading introduces, and whether that is over.
pub(crate) fn kind_named(label: &str) -> Option<(MarkKind, bool)> {
    let label = label.to_lowercase().replace(['-', '_'], " ");
    let label = label.trim_matches(|c: char| !c.is_alphabetic());
    let label = ["key ", "open ", "my ", "standing ", "last ", "current "]
        .iter()
        .fold(label, |label, word| label.strip_prefix(word).unwrap_or(label));
    let kind = match label {
        "decision" | "decisions" | "decided" | "decisions made" | "decision log" => MarkKind::Decision,
        "lesson" | "lessons" | "lesson learned" | "lessons learned" | "lessons learnt" | "learned" | "learning"
        | "learnings" | "gotcha" | "gotchas" | "til" => MarkKind::Lesson,
        "preference" | "preferences" | "rule" | "conventions" | "convention" => MarkKind::Preference,
        "todo" | "todos" | "to do" | "task" | "tasks" | "action" | "actions" | "action item" | "action items" => {
            MarkKind::Task
        }
        "blocker" | "blockers" | "blocked" | "blocked on" | "blocked by" => MarkKind::Blocker,
        "unblocked" => return Some((MarkKind::Blocker, true)),
        "next" | "next step" | "next steps" => MarkKind::NextStep,
        "milestone" | "milestones" | "shipped" | "done" => MarkKind::Milestone,
        _ => return None,
    };
    Some((kind, false))
}

/// The words after a label such as `Rule:`, or all of them if they have none.
pub(crate) fn without_label(words: &str) -> &str {
    match words.split_once(": ") {
        Some((label, rest)) if kind_named(label).is_some() => rest.trim_start(),
        _ => words,
    }
}

/// `given` is what a checkbox or a heading makes of the line.
pub(crate) fn in_line(line: &[Token], given: Option<(MarkKind, bool)>) -> Vec<FoundMark> {
    let (mut found, mut start) = (Vec::<FoundMark>::new(), 0);
    for sentence in tokens::sentences(line) {
        let tokens = start..start + sentence.len();
        start = tokens.end;
        let is_task = given.is_some_and(|(kind, _)| kind == MarkKind::Task);
        let labelled =
            label(sentence).filter(|_| !is_task).or(given.filter(|_| tokens.start == 0).map(|kind| (kind, 0)));
        match (labelled, found.last_mut()) {
            (Some(((kind, is_closed), length)), _) => {
                found.push(FoundMark { body: tokens.start + length, tokens, kind, is_closed })
            }
            // What follows a label on its line gives the reason.
            (None, Some(open)) => open.tokens.end = tokens.end,
            (None, None) => {}
        }
    }
    found.retain_mut(|mark| {
        let body = &line[mark.body..mark.tokens.end];
        let is_none =
            body.first().is_some_and(|first| first.is_any(&["none", "nothing", "n/a", "resolved", "cleared"]))
                && body.len() <= 3;
        mark.is_closed |= is_none;
        let is_open_question =
            mark.kind <= MarkKind::Decision && body.last().is_some_and(|last| last.is_any(&["?", ":", "tbd"]));
        let is_template = body.iter().any(|token| token.is_any(&["{"]));
        if is_none {
            mark.kind == MarkKind::Blocker
        } else {
            body.iter().any(Token::has_content) && !is_open_question && !is_template
        }
    });
    found
}

/// With how many tokens it takes.
fn label(sentence: &[Token]) -> Option<((MarkKind, bool), usize)> {
    match sentence.first()?.text {
        "TODO" | "DOING" | "LATER" | "NOW" if sentence.len() > 1 => return Some(((MarkKind::Task, false), 1)),
        "DONE" | "CANCELED" | "CANCELLED" if sentence.len() > 1 && !sentence[1].is_any(&[":"]) => {
            return Some(((MarkKind::Task, true), 1));
        }
        _ => {}
    }
    if sentence.windows(3).any(|run| run.iter().map(|token| &*token.lower).eq(["no", "longer", "blocked"])) {
        return Some(((MarkKind::Blocker, true), 0));
    }
    let colon = sentence.iter().take(4).position(|token| token.is_any(&[":", "::"]))?;
    Some((kind_named(&spell(&sentence[..colon]))?, colon + 1))
}

impl Mark {
    /// `body` is its words without any label, and `headings` are those above it, innermost first.
    pub(crate) fn new<'h>(
        kind: MarkKind,
        body: &[Token],
        headings: impl Iterator<Item = &'h str>,
        quote: Arc<Quote>,
        project: Option<&str>,
    ) -> Self {
        let comma = body.iter().take(5).position(|token| token.is_any(&[",", ":"]));
        let scope = comma
            .filter(|&comma| comma > 1 && body[0].is_any(&["in", "for", "on"]))
            .map(|comma| NameKey::of(&spell(&body[1..comma])));
        Self {
            scopes: scope.into_iter().chain(headings.map(NameKey::of)).collect(),
            is_for_all_projects: kind <= MarkKind::Lesson && guards::speaks_of_all_projects(body),
            terms: terms_of("", &spell(body)),
            gist: gist_of(body),
            is_change: guards::has_change_cue(body),
            ..Self::plain(kind, &spell(body), quote, project)
        }
    }

    /// What the reader would call its clause. A blocker ends by rules of its own, and has none.
    pub(crate) fn clause_kind(&self) -> Option<ClauseKind> {
        Some(match self.kind {
            MarkKind::Preference => ClauseKind::Rule,
            MarkKind::Lesson => ClauseKind::Lesson,
            MarkKind::Decision => ClauseKind::Decision,
            MarkKind::Task | MarkKind::NextStep if !self.is_closed => ClauseKind::Task,
            MarkKind::Task | MarkKind::NextStep | MarkKind::Milestone => ClauseKind::Done,
            MarkKind::Blocker => return None,
        })
    }

    pub(crate) fn id_of(kind: MarkKind, text: &str, project: Option<&str>) -> FactId {
        FactId::of(NameKey::of(""), kind.as_str(), &value_of(text), false, project)
    }

    pub fn plain(kind: MarkKind, text: &str, quote: Arc<Quote>, project: Option<&str>) -> Self {
        Self {
            id: Self::id_of(kind, text, project),
            kind,
            quote,
            is_explicit: true,
            is_closed: false,
            is_in_block: false,
            record: None,
            terms: [].into(),
            gist: terms::hash(text),
            matter: None,
            assignee: None,
            is_for_all_projects: false,
            scopes: [].into(),
            is_change: false,
        }
    }
}

/// Hashes the words that carry the meaning, in their order, with a mark for each denial.
fn gist_of(words: &[Token]) -> u32 {
    let is_manners = |word: &Token| {
        let is_filler =
            word.is_any(&["a", "an", "the", "please", "do", "always", "i", "we", "you", "here", "in", "again"]);
        is_filler || word.kind == Kind::Mark || word.is(Class::Opener)
    };
    let mut gist = String::new();
    for (at, word) in words.iter().enumerate() {
        let is_interjection = words.get(at + 1).is_some_and(|next| next.is_any(&[",", "no", "."]));
        if word.is_any(&["not", "never", "stop", "without"]) || (word.is_any(&["no"]) && !is_interjection) {
            gist += "! ";
        } else if !is_manners(word) {
            gist += if word.word.is_verb() { word.word.base } else { &word.lower };
            gist.push(' ');
        }
    }
    terms::hash(&gist)
}
