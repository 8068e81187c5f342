//! Writes "Now" and "Before", the two lists of facts on an entity's page.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::topics::{Topic, by_topic};
use crate::{
    extract::Shape,
    formats::inert,
    knowledge::{Cited, Conflict, Entity, Fact},
    model::{FactStatus, When},
    pages::{
        builder::PageBuilder,
        common::fact_lines::{object_of, quote_of},
        markdown::{by_model, count, project_suffix},
    },
};

const MAX_NOW_LINES: usize = 40;
const NOW_BYTES: usize = 6000;
const BEFORE_BYTES: usize = 1500;
const MAX_SIDES: usize = 3;

/// An entity's facts, by where its page lists them. A disputed fact is in no list, since its conflict stands for it.
pub(super) struct FactLists<'k> {
    entity: &'k Entity,
    now: Vec<&'k Fact>,
    before: Vec<&'k Fact>,
    /// These go on the page's timeline, among the mentions.
    pub events: Vec<&'k Fact>,
}

enum NowLine<'k> {
    Conflict(&'k Conflict),
    Heading(String),
    Fact(&'k Fact),
}

impl<'k> FactLists<'k> {
    /// `opening` has the first sentences of the entity's own note.
    pub(super) fn of(entity: &'k Entity, opening: &[Cited]) -> Self {
        let mut lists = Self { entity, now: Vec::new(), before: Vec::new(), events: Vec::new() };
        for fact in entity.facts.iter().rev() {
            match fact.status {
                FactStatus::Current if fact.is_event() => lists.events.push(fact),
                FactStatus::Current => lists.now.push(fact),
                FactStatus::Superseded => lists.before.push(fact),
                FactStatus::Disputed => {}
            }
        }
        sort_by_importance(&mut lists.now, opening);
        lists
    }

    /// Writes both lists, and returns how many facts and conflicts were left out.
    /// The sentences that the lists make redundant are added to `quoted`.
    pub(super) fn write(&self, page: &mut PageBuilder, quoted: &mut FxHashSet<&'k str>) -> usize {
        let conflicts = self.entity.conflicts.iter().map(NowLine::Conflict);
        let mut lines: Vec<NowLine> = conflicts.collect();
        for Topic { heading, facts } in by_topic(self.entity, &self.now[..self.now.len().min(MAX_NOW_LINES)]) {
            lines.extend(heading.map(NowLine::Heading));
            lines.extend(facts.into_iter().map(NowLine::Fact));
        }
        let lines_shown = page.write_list("Now", &lines, NOW_BYTES, |page, line| match line {
            NowLine::Conflict(conflict) => conflict_line(page, self.entity, conflict),
            NowLine::Heading(heading) => format!("\n### {}", inert::inline(heading)),
            NowLine::Fact(fact) => line_without_subject(page, fact),
        });
        let shown = &lines[..lines_shown];
        let now_shown = shown.iter().filter(|line| !matches!(line, NowLine::Heading(_))).count();
        let before_shown = page.write_list("Before", self.before.iter().copied(), BEFORE_BYTES, line_without_subject);

        let facts_shown =
            shown.iter().filter_map(|line| if let NowLine::Fact(fact) = line { Some(fact) } else { None });
        for &fact in facts_shown.chain(&self.before[..before_shown]) {
            // A sentence that tells of a change is still worth its place on the timeline.
            if !fact.claim().is_change {
                quoted.insert(&fact.claim().quote.text);
            }
        }
        self.entity.conflicts.len() + self.now.len() + self.before.len() - now_shown - before_shown
    }
}

/// Puts foreign facts last. Otherwise headlines come first, then attributes and facts with a slot, and then the rest.
/// Among equals, the facts of the entity's own note come first, in its order, and then those stated most often.
fn sort_by_importance(facts: &mut [&Fact], opening: &[Cited]) {
    facts.sort_by_key(|fact| {
        let claim = fact.claim();
        let is_headline = matches!(&*claim.predicate, "decision" | "description" | "status");
        let is_plain = claim.shape != Shape::Attribute && claim.slot.is_none();
        let is_in_own_note = opening.iter().any(|cited| cited.origin.path == fact.evidence[0].origin.path);
        let place_in_own_note = is_in_own_note.then_some(claim.quote.lines);
        (fact.is_foreign(), !is_headline, is_plain, !is_in_own_note, place_in_own_note, Reverse(fact.evidence.len()))
    });
}

/// A fact on its subject's own page, as in `- **deploys with** Nix, since 2026-06-02 (ops.md:4)`.
fn line_without_subject(page: &PageBuilder, fact: &Fact) -> String {
    let Cited { origin, quote } = quote_of(fact);
    let mut details = project_suffix(fact.project());
    details += &match fact.until.and_then(When::stated) {
        Some(until) if fact.since.is_stated() => format!(", {} to {until}", fact.since),
        Some(until) => format!(", until {until}"),
        None => fact.since.after(if fact.until.is_some() { ", from " } else { ", since " }),
    };
    if fact.evidence.len() > 1 {
        details += &format!(", said {} times", fact.evidence.len());
    }
    let mut object = object_of(page, fact);
    // A decision is a whole sentence, whose full stop would stand before a comma.
    if !details.is_empty() && object.ends_with('.') {
        object.pop();
    }
    let phrase = inert::inline(&fact.phrase());
    let later = page.later(fact.later.as_ref().filter(|_| fact.until.is_none()));
    format!("- **{phrase}** {object}{details}{} {}{later}", by_model(quote.model()), page.source(origin, quote))
}

/// A conflict, as in `- **launch date** disputed: 12 March (plan.md:2) or 19 March (ops.md:7) (settle it)`.
fn conflict_line(page: &PageBuilder, entity: &Entity, conflict: &Conflict) -> String {
    let predicate: &str = &entity.facts[conflict.sides[0]].claim().predicate;
    let mut sides = Vec::new();
    for &side in conflict.sides.iter().take(MAX_SIDES) {
        let fact = &entity.facts[side];
        let Cited { origin, quote } = quote_of(fact);
        let phrase = if fact.phrase() == predicate { String::new() } else { inert::inline(&fact.phrase()) + " " };
        sides.push(format!("{phrase}{} {}", object_of(page, fact), page.source(origin, quote)));
    }
    if conflict.sides.len() > MAX_SIDES {
        sides.push(count(conflict.sides.len() - MAX_SIDES, "other"));
    }
    let settle = page.link("settle it", &format!("conflicts/{}.md", conflict.id));
    format!("- **{}** disputed: {} ({settle})", inert::inline(predicate), sides.join(" or "))
}
