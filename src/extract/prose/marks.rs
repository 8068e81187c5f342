//! Decisions, lessons, tasks and the like: by a label, a checkbox or a heading, or from a user's plain statement.

use std::{ops::Range, sync::Arc};

use super::{
    clauses,
    lexicon::{Class, Form},
    search_terms::terms_of,
    statement::value_of,
    tokens::{self, Token, spell},
};
use crate::{
    extract::digest::{Mark, MarkKind, Quote},
    model::{FactId, NameKey},
};

/// In tokens. A longer stretch with no full stop is data.
const LONGEST_SENTENCE: usize = 400;

/// A run of a line's tokens that is a mark.
pub struct FoundMark {
    pub tokens: Range<usize>,
    /// Where it starts after its label.
    body: usize,
    kind: MarkKind,
    is_explicit: bool,
    is_closed: bool,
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

/// `given` is what a checkbox or a heading makes of the line. Without `by_wording`, only those and labels count.
pub(crate) fn in_line(line: &[Token], given: Option<(MarkKind, bool)>, by_wording: bool) -> Vec<FoundMark> {
    let (mut found, mut start) = (Vec::<FoundMark>::new(), 0);
    for sentence in tokens::sentences(line) {
        let tokens = start..start + sentence.len();
        start = tokens.end;
        let is_task = given.is_some_and(|(kind, _)| kind == MarkKind::Task);
        let labelled =
            label(sentence).filter(|_| !is_task).or(given.filter(|_| tokens.start == 0).map(|kind| (kind, 0)));
        match (labelled, found.last_mut()) {
            (Some(((kind, is_closed), length)), _) => {
                found.push(FoundMark { body: tokens.start + length, tokens, kind, is_explicit: true, is_closed })
            }
            // What follows a label on its line gives the reason.
            (None, Some(open)) if open.is_explicit => open.tokens.end = tokens.end,
            (None, _) => found.extend(
                (by_wording && sentence.len() <= LONGEST_SENTENCE)
                    .then(|| stated(sentence))
                    .flatten()
                    .map(|kind| FoundMark { body: tokens.start, tokens, kind, is_explicit: false, is_closed: false }),
            ),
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

/// What a sentence is by its wording.
fn stated(sentence: &[Token]) -> Option<MarkKind> {
    let is_filler = |token: &&Token| {
        token.is(Class::Opener)
            || token.is_any(&[",", "-", "please", "finally", "today", "yesterday", "already", "just"])
    };
    let words: Vec<&Token> = sentence.iter().take_while(|token| !token.is_any(&["\"", "“"])).collect();
    let is_unsure = sentence.iter().any(|token| token.is_any(&["?", "maybe", "perhaps", "would", "might"]));
    // What follows `said:` is somebody else's.
    let reports = |at: usize| {
        at > 1 && words[at - 1].is_any(&[":"]) && words[at - 2].is_any(&["said", "says", "wrote", "writes"])
    };
    let starts = (0..words.len()).take_while(|&at| !reports(at)).filter(|&at| {
        at == 0 || words[at - 1].is_any(&[":", ";", "-", "—", "so"]) || words[at - 1].is_any(&[","]) && at < 5
    });
    let kind_at = |at: usize| {
        let rest: Vec<&Token> = words[at..].iter().copied().filter(|token| !is_filler(token)).take(8).collect();
        let lower: Vec<&str> = rest.iter().map(|token| &*token.lower).collect();
        let is_order = |at: usize| rest.get(at).is_some_and(|verb| is_order(verb, rest.len() - at));
        let is_sure = clauses::is_assertion(sentence);
        match lower[..] {
            ["we" | "i", "decided", _, ..]
            | ["we" | "i", "have", "decided", _, ..]
            | ["we", "agreed" | "chose" | "settled", _, ..]
            | ["we", "switched" | "migrated", "from" | "to", ..]
            | ["decided", "to" | "on" | "against", ..]
                if is_sure =>
            {
                Some(MarkKind::Decision)
            }
            ["we", "are", "going", "with", ..] | ["let", "'s", "go", "with", ..] | ["we", "will", "go", "with", ..]
                if is_sure =>
            {
                Some(MarkKind::Decision)
            }
            ["never" | "always", ..] if is_order(1) => Some(MarkKind::Lesson),
            ["we" | "you", "never" | "always", ..]
                if lower[0] == "we" && is_order(2) && !rest[2].is_any(&["have", "get", "do", "go"]) =>
            {
                Some(MarkKind::Lesson)
            }
            ["do", "not", "ever", ..]
            | ["we" | "you", "must" | "should", "never" | "always", ..]
            | ["remember", "to", "never" | "always", ..] => Some(MarkKind::Lesson),
            ["from", "now", "on", _, ..]
            | ["going", "forward", _, ..]
            | ["i", "prefer", _, ..]
            | ["i", "always" | "generally" | "usually", "prefer" | "want", _, ..]
                if is_sure =>
            {
                Some(MarkKind::Preference)
            }
            ["we" | "i", "are" | "am", "blocked", "on" | "by", ..] | ["blocked", "on" | "by", ..] if is_sure => {
                Some(MarkKind::Blocker)
            }
            _ => None,
        }
    };
    starts.filter(|_| !is_unsure).find_map(kind_at)
}

/// `run` in `never run it there`, but not `again`, `mind` or `loved`.
fn is_order(verb: &Token, words_left: usize) -> bool {
    let is_unknown = !verb.word.is_verb()
        && verb.has_content()
        && !verb.is_capitalised()
        && !verb.is(Class::Feeling)
        && !verb.is(Class::Common)
        && words_left > 2
        && !["ed", "ing", "s", "ly", "en"].iter().any(|ending| verb.lower.ends_with(ending));
    (verb.word.has_form(Form::Base) || is_unknown || verb.is_any(&["trust", "assume", "be", "force"]))
        && !verb.is_any(&["give", "know", "forget", "love", "like"])
}

impl Mark {
    pub fn new<'h>(
        found: &FoundMark,
        line: &[Token],
        headings: impl Iterator<Item = &'h str>,
        quote: Arc<Quote>,
        project: Option<&str>,
    ) -> Self {
        let body = &line[found.body..found.tokens.end];
        let old = replaced(body);
        let comma = body.iter().take(5).position(|token| token.is_any(&[",", ":"]));
        let scope = comma
            .filter(|&comma| comma > 1 && body[0].is_any(&["in", "for", "on"]))
            .map(|comma| NameKey::of(&spell(&body[1..comma])));
        let kept: Vec<Token> = body
            .iter()
            .enumerate()
            .filter(|(at, token)| !old.contains(at) && !token.is_any(&["decided", "agreed", "chose"]))
            .map(|(_, token)| token.clone())
            .collect();
        let marks_change = |token: &Token| {
            token.is(Class::Change)
                || token.is_any(&[
                    "instead",
                    "longer",
                    "switch",
                    "switched",
                    "switching",
                    "moved",
                    "changed",
                    "replaces",
                    "correction",
                ])
        };
        Self {
            scopes: scope.into_iter().chain(headings.map(NameKey::of)).collect(),
            is_explicit: found.is_explicit,
            is_closed: found.is_closed,
            terms: terms_of("", &spell(&kept)),
            replaces: terms_of("", &spell(&body[old.clone()])),
            is_change: !old.is_empty() || body.iter().any(marks_change),
            ..Self::plain(found.kind, &spell(body), quote, project)
        }
    }

    pub fn plain(kind: MarkKind, text: &str, quote: Arc<Quote>, project: Option<&str>) -> Self {
        let id = FactId::of(NameKey::of(""), kind.as_str(), &value_of(text), false, project);
        Self {
            id,
            kind,
            quote,
            is_explicit: true,
            is_closed: false,
            is_in_block: false,
            record: None,
            terms: [].into(),
            replaces: [].into(),
            scopes: [].into(),
            is_change: false,
        }
    }
}

/// `Ansible` in `instead of Ansible`, `from Ansible to Nix` and `no longer use Ansible`.
fn replaced(body: &[Token]) -> Range<usize> {
    let lower: Vec<&str> = body.iter().map(|token| &*token.lower).collect();
    let start = (0..lower.len()).find_map(|at| match lower[at..] {
        ["instead", "of", ..] | ["rather", "than", ..] | ["away", "from", ..] | [",", "not", ..] => Some(at + 2),
        ["no", "longer", _, ..] | ["stop", "using", _, ..] => {
            Some(at + 2 + usize::from(body[at + 2].word.is_verb() && body[at + 3..].iter().any(Token::has_content)))
        }
        ["replace" | "replaces" | "replacing" | "drop" | "dropping" | "supersedes" | "reversed", ..] => Some(at + 1),
        ["from", ..]
            if lower[..at]
                .iter()
                .any(|word| ["switch", "mov", "migrat", "chang"].iter().any(|stem| word.starts_with(stem))) =>
        {
            Some(at + 1)
        }
        _ => None,
    });
    let Some(start) = start else { return 0..0 };
    let start = start + body[start..].iter().take_while(|token| token.word.is_closed()).count();
    let length = body[start..].iter().take_while(|token| token.has_content() && !token.is_any(&["decision"])).count();
    // `deploy` alone, of `deploy on Fridays`, would replace every decision about deploying.
    let is_bare_verb = length == 1 && lower[start - 1] == "longer" && body[start].word.is_verb();
    start..if is_bare_verb { body.len() } else { start + length }
}
