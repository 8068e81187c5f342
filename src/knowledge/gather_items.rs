//! Gathers the marks of all documents into items, so that each decision, lesson or task appears once.

use std::{cmp::Reverse, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    boilerplate,
    contents::Knowledge,
    item::{Item, Listing},
    origin::Origin,
    repeated_turns::SeenTurns,
    replacement,
};
use crate::{
    extract::Mark,
    model::{FactId, NameKey, Voice},
};

impl Knowledge {
    /// All items, newest first. They are gathered when they are first wanted.
    pub fn items(&self) -> &[Item] {
        self.items.get_or_init(|| gather(self))
    }
}

/// A mark, with the document that has it.
#[derive(Clone, Copy)]
struct Statement<'k> {
    origin: &'k Arc<Origin>,
    mark: &'k Arc<Mark>,
}

impl Statement<'_> {
    /// The rank of the listing that it would have without a pin. A lower rank is more trusted.
    fn rank(&self) -> u8 {
        Listing::of(self.mark, self.origin, false) as u8
    }
}

fn gather(knowledge: &Knowledge) -> Vec<Item> {
    let boilerplate = boilerplate::in_blocks(knowledge);
    let mut items = Vec::new();
    for mut statements in statements_by_id(knowledge).into_values() {
        statements.retain(|Statement { mark, .. }| !mark.is_in_block || !boilerplate.contains(&*mark.quote.text));
        if let Some(item) = merge(knowledge, statements) {
            items.push(item);
        }
    }
    items.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));

    let end_dates = replacement::end_dates(knowledge, &items);
    for (item, end_date) in items.iter_mut().zip(end_dates) {
        item.replaced = end_date;
    }
    items
}

/// Puts the newest item first. Items of one day are in the order of their documents and lines.
fn sort_key(item: &Item) -> impl Ord {
    (Reverse(item.last), &item.origin.path, item.mark.quote.lines, item.mark.id)
}

fn statements_by_id(knowledge: &Knowledge) -> FxHashMap<FactId, Vec<Statement<'_>>> {
    let mut statements: FxHashMap<FactId, Vec<Statement>> = FxHashMap::default();
    let mut seen_turns = SeenTurns::default();
    for document in knowledge.with_marks.values() {
        let origin = &document.origin;
        for mark in &document.marks {
            if !seen_turns.is_copy(mark.id, &mark.quote, &origin.path) {
                statements.entry(mark.id).or_default().push(Statement { origin, mark });
            }
        }
    }
    statements
}

/// Makes one item of the statements that share an id. Returns `None` if there are none.
fn merge(knowledge: &Knowledge, mut statements: Vec<Statement>) -> Option<Item> {
    // What others say with the same words neither renews the user's item nor closes it.
    let best_rank = statements.iter().map(Statement::rank).min()?;
    statements.retain(|statement| statement.rank() == best_rank);

    // Only a stated date counts here, because an mtime can't say that a ticked task was opened again.
    let Statement { origin, mark } = *statements.iter().max_by_key(|Statement { mark, .. }| {
        let stated_date = mark.quote.when().stated();
        (stated_date, mark.is_closed)
    })?;
    let places = statements.iter().map(|Statement { origin, mark }| (&origin.path, &*mark.quote));
    let replacement = knowledge.replaced_ids.ending(mark.id, places);
    let later = knowledge.succession.later_than(&origin.path, mark.matter).filter(|later| {
        let marks = knowledge.digest(&later.origin.path).into_iter().flat_map(|digest| &digest.marks);
        !knowledge.replaced_ids.is_replaced_mark(later, marks.map(|mark| (&later.origin.path, mark)), &origin.path)
    });
    Some(Item {
        listing: Listing::of(mark, origin, knowledge.pins_and_feedback.is_pinned(mark.id)),
        project: project_of(knowledge, mark, origin),
        origin: origin.clone(),
        mark: mark.clone(),
        times: statements.len(),
        last: statements.iter().map(|statement| statement.mark.quote.date).max()?,
        replaced: None,
        is_replaced_by_id: replacement.is_some(),
        later: replacement.or(later).cloned(),
    })
}

/// The project that a mark says it is for, or else its document's, or else one that it names. A repository speaks only
/// for its own project.
fn project_of(knowledge: &Knowledge, mark: &Mark, origin: &Origin) -> Option<NameKey> {
    let document_project = origin.project.as_deref().map(NameKey::of);
    if mark.quote.voice == Voice::Repository {
        return document_project;
    }
    if mark.is_for_all_projects {
        return None;
    }
    let first_project_in =
        |names: &[NameKey]| names.iter().copied().find(|&name| knowledge.project_documents(name).next().is_some());
    first_project_in(&mark.scopes).or(document_project).or_else(|| first_project_in(&mark.quote.names))
}
