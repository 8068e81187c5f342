//! Says which pages list a fact or an item, without building them. A page that is full may leave it out.

use super::common::project_links::path_of;
use crate::{
    extract::MarkKind,
    knowledge::{Entity, Fact, Item, Knowledge, Listing},
};

/// The rules, lessons and tasks that belong to no project are in the brief of each.
const EVERY_BRIEF: &str = "projects/*.md";

pub(crate) fn of_fact(entity: &Entity, fact: &Fact) -> Vec<String> {
    if entity.is_hidden {
        return Vec::new();
    }
    let mut pages = vec![format!("wiki/{}.md", entity.stem)];
    pages.extend(fact.conflict.map(|id| format!("conflicts/{id}.md")));
    pages
}

pub(crate) fn of_item(knowledge: &Knowledge, item: &Item) -> Vec<String> {
    let kind = item.mark.kind;
    let stands = item.stands();
    let list = match (item.listing, kind) {
        (Listing::Unlisted, _) | (_, MarkKind::Milestone) => None,
        (Listing::ForReview, _) => stands.then_some("review.md"),
        (_, MarkKind::Decision) => Some("decisions.md"),
        (Listing::Own, MarkKind::Blocker) => item.is_replaced_by_id.then_some("tasks.md"),
        _ if !(stands || item.is_own() && item.is_replaced_by_id) => None,
        (_, MarkKind::Preference | MarkKind::Lesson) => Some("lessons.md"),
        (_, MarkKind::Task | MarkKind::NextStep | MarkKind::Blocker) => Some("tasks.md"),
    };
    let mut pages: Vec<String> = list.into_iter().map(str::to_owned).collect();
    if stands && item.is_own() {
        pages.extend(item.project.and_then(|key| knowledge.project(key)).map(path_of));
        let is_general = matches!(kind, MarkKind::Preference | MarkKind::Lesson | MarkKind::Task);
        if item.project.is_none() && is_general && !knowledge.projects().is_empty() {
            pages.push(EVERY_BRIEF.into());
        }
        if kind <= MarkKind::Task {
            pages.push("MEMORY.md".into());
        }
    }
    pages
}
