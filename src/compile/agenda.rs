//! The user's own decisions, lessons and tasks from all documents: each once, and with whether it still stands.

use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    knowledge::{Knowledge, Origin},
    marks::{Mark, MarkKind},
};
use crate::model::{FactId, NameKey};

/// A passage that so many long turns repeat was pasted there by a tool.
const BOILERPLATE: usize = 4;
/// With so much of its wording, a change is about an earlier decision.
const SAME_MATTER: f32 = 0.5;

pub struct Item {
    /// Its latest statement.
    pub origin: Arc<Origin>,
    pub mark: Arc<Mark>,
    /// The one that it says it is for, or else its document's, or else one that it names.
    pub project: Option<NameKey>,
    pub times: usize,
    pub last: Date,
    /// The day on which a later decision took its place, or a task was said to be done.
    pub replaced: Option<Date>,
}

impl Item {
    pub fn stands(&self) -> bool {
        !self.mark.is_closed && self.replaced.is_none()
    }
}

type Statement<'k> = (&'k Arc<Origin>, &'k Arc<Mark>);

/// The sentences that so many conversations open or close with that they say nothing of any one.
pub(super) fn boilerplate(knowledge: &Knowledge) -> FxHashSet<Box<str>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for talk in knowledge
        .talks
        .iter()
        .filter(|(_, path)| !path.is_history())
        .filter_map(|(_, path)| knowledge.documents[path].1.talk.as_ref())
    {
        talk.turns.iter().for_each(|turn| *counts.entry(&turn[0].text).or_default() += 1);
    }
    counts.into_iter().filter(|(_, count)| *count >= BOILERPLATE).map(|(text, _)| text.into()).collect()
}

/// Newest first.
pub(super) fn gather(knowledge: &Knowledge) -> Vec<Item> {
    let mut statements: FxHashMap<FactId, Vec<Statement>> = FxHashMap::default();
    for (origin, digest) in knowledge.marked.iter().map(|path| &knowledge.documents[path]) {
        for mark in &digest.marks {
            let same = statements.entry(mark.id).or_default();
            if mark.quote.turn.is_none() || !same.iter().any(|(_, known)| known.quote.repeats(&mark.quote)) {
                same.push((origin, mark));
            }
        }
    }
    let mut in_blocks: FxHashMap<&str, usize> = FxHashMap::default();
    for (_, digest) in knowledge.marked.iter().map(|path| &knowledge.documents[path]) {
        let mut texts: Vec<&str> =
            digest.marks.iter().filter(|mark| mark.is_in_block).map(|mark| &*mark.quote.text).collect();
        texts.sort_unstable();
        texts.dedup();
        texts.into_iter().for_each(|text| *in_blocks.entry(text).or_default() += 1);
    }
    let item = |mut same: Vec<Statement>| {
        same.retain(|(_, mark)| {
            !mark.is_in_block || in_blocks.get(&*mark.quote.text).is_none_or(|&documents| documents < BOILERPLATE)
        });
        // An mtime can't say that a ticked task was opened again.
        let (origin, mark) =
            *same.iter().max_by_key(|(_, mark)| (mark.quote.is_dated.then_some(mark.quote.date), mark.is_closed))?;
        let project_in =
            |names: &[NameKey]| names.iter().copied().find(|&name| knowledge.project_documents(name).next().is_some());
        let last = same.iter().map(|(_, mark)| mark.quote.date).max()?;
        Some(Item {
            project: project_in(&mark.scopes)
                .or(origin.project.as_deref().map(NameKey::of))
                .or_else(|| project_in(&mark.quote.names)),
            origin: origin.clone(),
            mark: mark.clone(),
            times: same.len(),
            last,
            replaced: None,
        })
    };
    let mut items: Vec<Item> = statements.into_values().filter_map(item).collect();
    items.sort_by(|a, b| {
        b.last.cmp(&a.last).then_with(|| {
            (&a.origin.path, a.mark.quote.lines, a.mark.id).cmp(&(&b.origin.path, b.mark.quote.lines, b.mark.id))
        })
    });

    let is_rule = |item: &&Item| item.mark.kind <= MarkKind::Decision && item.mark.record.is_none();
    let changes: Vec<&Item> = items.iter().filter(is_rule).filter(|item| item.mark.is_change).collect();
    let replaced = |old: &Item| {
        changes
            .iter()
            .filter(|new| replaces(new, old))
            .map(|new| new.last.max(old.last))
            .min()
            .or_else(|| superseded(knowledge, old))
    };
    let done: FxHashMap<_, Date> = items
        .iter()
        .rev()
        .filter(|item| {
            item.mark.kind == MarkKind::Milestone || (item.mark.kind == MarkKind::Task && item.mark.is_closed)
        })
        .map(|item| ((item.project, &item.mark.terms), item.last))
        .collect();
    let ended = |item: &Item| match (&item.mark.record, item.mark.kind) {
        (Some((name, _)), _) => {
            knowledge.entity(NameKey::of(name))?.facts.iter().find(|fact| fact.is_succession()).map(|fact| fact.since)
        }
        (_, MarkKind::Task | MarkKind::NextStep | MarkKind::Blocker) => {
            done.get(&(item.project, &item.mark.terms)).copied().filter(|day| *day >= item.last && !item.mark.is_closed)
        }
        _ => Some(item).filter(is_rule).and_then(replaced),
    };
    let days: Vec<Option<Date>> = items.iter().map(ended).collect();
    items.iter_mut().zip(days).for_each(|(item, day)| item.replaced = day);
    items
}

fn replaces(new: &Item, old: &Item) -> bool {
    let (quote, earlier) = (&new.mark.quote, &old.mark.quote);
    let is_later = match () {
        () if quote.is_dated && earlier.is_dated && quote.date != earlier.date => quote.date > earlier.date,
        () if new.origin.path == old.origin.path => quote.lines > earlier.lines,
        () => !old.mark.is_change,
    };
    let shared = |terms: &[u32]| terms.iter().filter(|term| old.mark.terms.contains(term)).count();
    let is_about_it = match &*new.mark.replaces {
        [] => {
            shared(&new.mark.terms) >= 2
                && shared(&new.mark.terms) as f32 > SAME_MATTER * old.mark.terms.len() as f32
                && shared(&new.mark.terms) < old.mark.terms.len()
        }
        named => 2 * shared(named) > named.len(),
    };
    new.mark.kind == old.mark.kind && (new.project == old.project || new.project.is_none()) && is_later && is_about_it
}

/// The day on which the facts that it states stopped holding.
fn superseded(knowledge: &Knowledge, item: &Item) -> Option<Date> {
    let facts =
        item.mark.quote.names.iter().filter_map(|name| knowledge.entity(*name)).flat_map(|entity| &entity.facts);
    let mut own = facts.filter(|fact| {
        fact.evidence.iter().any(|evidence| {
            evidence.claim.quote.lines == item.mark.quote.lines && evidence.origin.path == item.origin.path
        })
    });
    own.try_fold(None, |_, fact| fact.until.map(Some))?
}
