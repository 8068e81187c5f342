//! `archive.md` lists what has faded from the brief and the indexes, and what the user said is wrong.

use std::cmp::Reverse;

use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    common::{
        fact_lines::fact_line,
        item_lines::{HOW_TO_USE_IDS, item_section},
    },
};
use crate::{
    extract::MarkKind,
    knowledge::{Cited, Listing, View},
};

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Archive");
    let sections = [
        withdrawn(&page),
        faded_items(&page, "Decisions and lessons", &[MarkKind::Decision, MarkKind::Lesson, MarkKind::Preference]),
        faded_items(&page, "Tasks", &[MarkKind::Task, MarkKind::NextStep, MarkKind::Blocker]),
        faded_facts(&page),
        faded_entities(&page),
    ];
    if sections.iter().all(Section::is_empty) {
        return page.finish("Nothing has faded yet.");
    }
    page.write_paragraph(
        "These have faded from the brief and the indexes, or were marked as wrong. Search still finds them, and saying \
         one again brings it back.",
    );
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish(HOW_TO_USE_IDS)
}

fn withdrawn(page: &PageBuilder) -> Section {
    let mut statements: Vec<_> = page.view.withdrawn().collect();
    statements.dedup_by_key(|(_, statement)| statement.id);
    page.section("Marked as wrong", 2, "`skc log`", statements, |(origin, statement)| {
        format!("- {} `{:.10}`", page.quote(Cited { origin, quote: &statement.quote }), statement.id)
    })
}

fn faded_items(page: &PageBuilder, heading: &'static str, kinds: &[MarkKind]) -> Section {
    let attention = page.view.attention();
    let today = page.view.today();
    let items = page
        .view
        .items(Listing::Own)
        .filter(|item| kinds.contains(&item.mark.kind) && item.stands() && attention.of_item(item, today).is_none());
    item_section(page, heading, 2, items)
}

fn faded_facts(page: &PageBuilder) -> Section {
    let attention = page.view.attention();
    let today = page.view.today();
    let mut facts: Vec<_> = page
        .view
        .facts()
        .filter(|(_, fact)| fact.until.is_none() && !fact.is_foreign() && attention.of_fact(fact, today).is_none())
        .collect();
    facts.sort_by_key(|(_, fact)| Reverse(fact.since));
    page.section("Facts", 1, "`facts/`", facts, |(entity, fact)| {
        format!("{} `{:.10}`", fact_line(page, entity, fact), fact.id)
    })
}

fn faded_entities(page: &PageBuilder) -> Section {
    let attention = page.view.attention();
    let today = page.view.today();
    let entities = page.view.entities().filter(|entity| attention.of_entity(entity, today).is_none());
    page.section("Pages", 1, "`wiki/`", entities, |entity| {
        format!("- {}, {}", page.entity_link(&entity.name, entity.key), entity.last)
    })
}
