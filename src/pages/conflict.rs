//! `conflicts/<id>.md`.

use serde_json::json;

use super::{builder::PageBuilder, count, entity::object};
use crate::{
    formats::inert,
    knowledge::{Cited, Conflict, Entity, View},
};

const QUOTES_A_SIDE: usize = 3;

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "conflicts" {
        return None;
    }
    let conflicts = view.roster().flat_map(|entity| &entity.conflicts);
    Some(conflicts.map(|conflict| format!("{}.md", conflict.id)).collect())
}

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    let id = path.strip_prefix("conflicts/")?.strip_suffix(".md")?;
    let (entity, conflict) = view.conflict(id.parse().ok()?)?;
    // An id in upper case can be parsed too, and must not be a second name for the page.
    if id != conflict.id.to_string() {
        return None;
    }
    Some(conflict_page(view, path, entity, conflict))
}

fn conflict_page(view: &View, path: &str, entity: &Entity, conflict: &Conflict) -> String {
    let first = &entity.facts[conflict.sides[0]];
    let fields = [("id", json!(conflict.id)), ("subject", json!(inert::plain(&entity.name)))];
    let mut sheet = PageBuilder::new(view, path, &fields, &format!("{}: {}", entity.name, first.claim().predicate));
    let project = first.project().map(|project| format!(" in {}", inert::inline(project))).unwrap_or_default();
    let mut statements = conflict.sides.iter().flat_map(|&at| &entity.facts[at].evidence);
    // Among changes with nothing to order them, one more would settle nothing.
    let (why, or_correct) = match statements.any(|evidence| evidence.claim.is_change) {
        true => ("no change is known to be the last word", ""),
        false => ("none says that it changed later", ", or write \"Correction: ...\" in a note in `inbox/`"),
    };
    sheet.paragraph(&format!("Sources disagree about {}{project}, and {why}.", sheet.named(&entity.name, entity.key)));
    let shown = sheet.section("The sides", &conflict.sides, usize::MAX, |sheet, &at| {
        let fact = &entity.facts[at];
        let quotes = fact.evidence.iter().take(QUOTES_A_SIDE).map(|evidence| {
            let quote = &evidence.claim.quote;
            format!("  - {} {}\n", quote.date, sheet.quote(Cited { origin: &evidence.origin, quote }))
        });
        let (phrase, quotes) = (inert::inline(&fact.phrase()), quotes.collect::<String>());
        format!("- **{phrase}** {}\n{quotes}  - If this is right: `skc resolve {:.14}`", object(sheet, fact), fact.id)
    });
    let more = match conflict.sides.len() - shown {
        0 => String::new(),
        left => format!(
            "{}: see {}.\n\n",
            count(left, "more side"),
            sheet.link("facts", &format!("facts/{}.jsonl", entity.stem))
        ),
    };
    sheet.finish(&format!(
        "{more}## To settle it\n\nRun the command under the side that is right, or `skc resolve {} --all` if they all are. Or edit the note that \
         is wrong{or_correct}.",
        conflict.id
    ))
}
