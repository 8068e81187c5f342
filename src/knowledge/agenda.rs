//! The decisions, lessons and tasks of all documents: each once, with whose it is and whether it still stands.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    contents::Knowledge,
    item::{Item, Listing},
    origin::Origin,
    repeated_turns::Copies,
    replacement,
};
use crate::{
    extract::Mark,
    model::{FactId, NameKey, Voice},
};

/// A passage that so many long turns repeat was pasted there by a tool.
const BOILERPLATE: usize = 4;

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
    let mut copies = Copies::default();
    for (origin, digest) in knowledge.marked.iter().map(|path| &knowledge.documents[path]) {
        for mark in digest.marks.iter().filter(|mark| !copies.is_copy(mark.id, &mark.quote, &origin.path)) {
            statements.entry(mark.id).or_default().push((origin, mark));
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
        // What others say with the same words neither renews the user's item nor closes it.
        let listing = |(origin, mark): &Statement| Listing::of(mark, origin, false) as u8;
        let best = same.iter().map(listing).min()?;
        same.retain(|statement| listing(statement) == best);
        // An mtime can't say that a ticked task was opened again.
        let (origin, mark) =
            *same.iter().max_by_key(|(_, mark)| (mark.quote.is_dated.then_some(mark.quote.date), mark.is_closed))?;
        let project_in =
            |names: &[NameKey]| names.iter().copied().find(|&name| knowledge.project_documents(name).next().is_some());
        let last = same.iter().map(|(_, mark)| mark.quote.date).max()?;
        let of_document = origin.project.as_deref().map(NameKey::of);
        let stated = || project_in(&mark.scopes).or(of_document).or_else(|| project_in(&mark.quote.names));
        Some(Item {
            listing: Listing::of(mark, origin, knowledge.attention.is_pinned(mark.id)),
            project: if mark.quote.voice == Voice::Repository { of_document } else { stated() },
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

    let days = replacement::days(knowledge, &items);
    items.iter_mut().zip(days).for_each(|(item, day)| item.replaced = day);
    items
}

impl Knowledge {
    /// All items, newest first. They are gathered when they are first wanted.
    pub fn items(&self) -> &[Item] {
        self.items.get_or_init(|| gather(self))
    }
}
