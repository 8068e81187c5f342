//! `conflicts/<id>.md` shows the sides of a disagreement between sources, and how to settle it.

use serde_json::json;

use super::{
    builder::{PageBuilder, REST_OF_PAGE},
    common::fact_lines::object_of,
    markdown::count,
};
use crate::{
    formats::inert,
    knowledge::{Cited, Conflict, Entity, Fact, View},
};

const QUOTES_A_SIDE: usize = 3;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    let id = path.strip_prefix("conflicts/")?.strip_suffix(".md")?;
    let (entity, conflict) = view.conflict(id.parse().ok()?)?;
    // An id in upper case can be parsed too, and must not be a second name for the page.
    if id != conflict.id.to_string() {
        return None;
    }
    Some(conflict_page(view, path, entity, conflict))
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "conflicts" {
        return None;
    }
    let conflicts = view.disputed_entities().into_iter().flat_map(|entity| &entity.conflicts);
    Some(conflicts.map(|conflict| format!("{}.md", conflict.id)).collect())
}

fn conflict_page(view: &View, path: &str, entity: &Entity, conflict: &Conflict) -> String {
    let sides = conflict.sides.iter().map(|&side| &entity.facts[side]);
    let first = &entity.facts[conflict.sides[0]];
    let fields = [("id", json!(conflict.id)), ("subject", json!(inert::plain(&entity.name)))];
    let mut page = PageBuilder::new(view, path, &fields, &format!("{}: {}", entity.name, first.claim().predicate));

    let states_a_change = sides.clone().flat_map(|fact| &fact.evidence).any(|evidence| evidence.claim.is_change);
    let reason =
        if states_a_change { "no change is known to be the last word" } else { "none says that it changed later" };
    let subject = page.entity_link(&entity.name, entity.key);
    let project = first.project().map(|project| format!(" in {}", inert::inline(project))).unwrap_or_default();
    page.write_paragraph(&format!("Sources disagree about {subject}{project}, and {reason}."));

    let shown = page.write_list("The sides", sides, REST_OF_PAGE, side_lines);
    let left_out = conflict.sides.len() - shown;
    if left_out > 0 {
        let facts = page.link("facts", &format!("facts/{}.jsonl", entity.stem));
        page.write_paragraph(&format!("{}: see {facts}.", count(left_out, "more side")));
    }

    // Among changes with nothing to order them, one more would settle nothing.
    let or_correct = if states_a_change { "" } else { ", or write \"Correction: ...\" in a note in `inbox/`" };
    page.finish(&format!(
        "## To settle it\n\nRun the command under the side that is right, or `skc resolve {} --all` if they all are. \
         Or edit the note that is wrong{or_correct}.",
        conflict.id
    ))
}

/// What one side says. Nested below are its quotes, and the command that settles the conflict in its favour.
fn side_lines(page: &PageBuilder, fact: &Fact) -> String {
    let mut lines = format!("- **{}** {}\n", inert::inline(&fact.phrase()), object_of(page, fact));
    for evidence in fact.evidence.iter().take(QUOTES_A_SIDE) {
        let quote = &evidence.claim.quote;
        lines += &format!("  -{} {}\n", quote.when().after(" "), page.quote(Cited { origin: &evidence.origin, quote }));
    }
    lines + &format!("  - If this is right: `skc resolve {:.14}`", fact.id)
}
