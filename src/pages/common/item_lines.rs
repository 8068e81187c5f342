//! Writes a decision, a lesson or a task as a line of a list.

use super::{project_links::project_link, provenance::imported_label};
use crate::{
    extract::MarkKind,
    formats::inert,
    knowledge::{Item, Listing},
    model::{NameKey, Voice},
    pages::{
        builder::{PageBuilder, Section},
        markdown::speaker_prefix,
    },
};

/// The footer of a page whose lines end with ids.
pub(crate) const HOW_TO_USE_IDS: &str =
    "`skc pin ID` keeps one in the brief. `skc feedback ID` says that it was useful, or with `--wrong` retires it.";

const ALL_ITEMS: &str = "`skc sql \"SELECT * FROM items\"`";

/// A section that lists items with their ids.
pub(crate) fn item_section<'k>(
    page: &PageBuilder,
    heading: &'static str,
    weight: usize,
    items: impl IntoIterator<Item = &'k Item>,
) -> Section {
    page.section(heading, weight, ALL_ITEMS, items, |item| item_line_with_id(page, item))
}

/// The user's items of these kinds that a note has replaced by their ids.
pub(crate) fn replaced_section(page: &PageBuilder, kinds: &[MarkKind]) -> Section {
    let items = page.view.items(Listing::Own).filter(|item| item.is_replaced_by_id && kinds.contains(&item.mark.kind));
    item_section(page, "Replaced", 1, items)
}

/// An [`item_line`] that ends with the id that `skc pin` and `skc feedback` take.
pub(crate) fn item_line_with_id(page: &PageBuilder, item: &Item) -> String {
    format!("{} `{:.10}`", item_line(page, item), item.mark.id)
}

/// An item with its project, source and date, as in `- In Harbor: We deploy with Nix. (ops.md:4), 2026-06-02`.
pub(crate) fn item_line(page: &PageBuilder, item: &Item) -> String {
    match item.project.and_then(|key| project_link(page, key)) {
        Some(link) => line_with_prefix(page, &format!("In {link}: "), item),
        None => line_with_prefix(page, "", item),
    }
}

/// An [`item_line`] for a place where the reader already knows the project.
pub(crate) fn item_line_without_project(page: &PageBuilder, item: &Item) -> String {
    line_with_prefix(page, "", item)
}

fn line_with_prefix(page: &PageBuilder, prefix: &str, item: &Item) -> String {
    let quote = &item.mark.quote;
    let speaker = if item.is_own() || item.mark.assignee.is_some() && quote.by.is_none() {
        String::new()
    } else {
        speaker_prefix(quote.by.as_deref())
    };
    let text = inert::at_line_start(&format!("{prefix}{speaker}{}", statement(page, item)));
    let source = if item.is_own() && quote.voice != Voice::User {
        page.source_with(&item.origin, quote, ", accepted by the user")
    } else {
        page.source(&item.origin, quote)
    };
    let replaced = item.replaced.map(|day| format!(", replaced{}", day.after(" "))).unwrap_or_default();
    let later = page.later(item.later.as_ref().filter(|_| item.stands()));
    format!("- {text} {source}{}{replaced}{}{later}", item.when().after(", "), imported_label(&item.origin))
}

/// What the item says. A decision record has its name and status first, and only its words may be cut short.
fn statement(page: &PageBuilder, item: &Item) -> String {
    let text = &item.mark.quote.text;
    let Some((name, status)) = &item.mark.record else { return page.all_words_in(&item.origin, text) };
    let status = status.as_deref().map(|status| format!(" ({})", inert::inline(status))).unwrap_or_default();
    format!(
        "{}{status}: {}",
        page.entity_link(name, page.view.meaning_in(&item.origin, NameKey::of(name))),
        page.words_in(&item.origin, text)
    )
}
