//! Writes the sections that only a person's page has: what they said, and the meetings that they attended.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::{
    formats::inert,
    knowledge::{Cited, Entity, Use},
    pages::{
        builder::PageBuilder,
        markdown::{count, query_path, shorten},
    },
};

const MAX_SAID: usize = 15;
const SAID_BYTES: usize = 4000;
const MAX_MEETINGS: usize = 10;
const MEETINGS_BYTES: usize = 1800;
const TITLE_BYTES: usize = 80;

/// The last day on which a person spoke or was present.
pub(super) fn write_last_contact(page: &mut PageBuilder, entity: &Entity, uses: &[Use]) {
    let contacts = uses.iter().flat_map(|&(origin, usage)| {
        usage.said.iter().chain(&usage.meetings).map(move |quote| Cited { origin, quote })
    });
    let latest = contacts.filter(|cited| cited.quote.is_dated()).max_by_key(|cited| cited.quote.when());
    if let Some(Cited { origin, quote }) = latest.filter(|_| entity.is_person()) {
        page.write_paragraph(&format!("Last contact: {} {}", quote.when(), page.source(origin, quote)));
    }
}

/// The sentences that are shown are added to `quoted`.
pub(super) fn write_said<'k>(
    page: &mut PageBuilder,
    entity: &Entity,
    uses: &[Use<'k>],
    quoted: &mut FxHashSet<&'k str>,
) {
    let said = uses.iter().flat_map(|&(origin, usage)| usage.said.iter().map(move |quote| Cited { origin, quote }));
    let mut said = latest_first(said);
    if said.is_empty() {
        return;
    }
    said.retain(|cited| quoted.insert(&cited.quote.text));
    let lines = said.iter().take(MAX_SAID).map(|Cited { origin, quote }| {
        format!("-{} “{}” {}", quote.when().after(" "), page.words_in(origin, &quote.text), page.source(origin, quote))
    });
    let lines: Vec<String> = lines.collect();
    page.write_list("What they said", lines, SAID_BYTES, |_, line| line);
    let all = query_path(&format!("by:\"{}\"", entity.name));
    page.write_paragraph(&format!("All that they said: {}.", inert::code(&all)));
}

/// The lines that list the person are added to `quoted`.
pub(super) fn write_meetings<'k>(page: &mut PageBuilder, uses: &[Use<'k>], quoted: &mut FxHashSet<&'k str>) {
    let listed =
        uses.iter().flat_map(|&(origin, usage)| usage.meetings.iter().map(move |quote| Cited { origin, quote }));
    let mut meetings = latest_first(listed);
    quoted.extend(meetings.iter().map(|cited| &*cited.quote.text));
    meetings.dedup_by_key(|cited| (&cited.origin.path, cited.quote.date));
    if meetings.is_empty() {
        return;
    }

    let mut lines: Vec<String> = meetings.iter().take(MAX_MEETINGS).map(|cited| meeting_line(page, *cited)).collect();
    if meetings.len() > MAX_MEETINGS {
        let first = meetings.iter().rev().find_map(|cited| cited.quote.when().stated());
        let since = first.map(|first| first.after(", back to ")).unwrap_or_default();
        lines.push(format!("- and {}{since}", count(meetings.len() - MAX_MEETINGS, "earlier meeting")));
    }
    page.write_list("Meetings", lines, MEETINGS_BYTES, |_, line| line);
}

fn meeting_line(page: &PageBuilder, Cited { origin, quote }: Cited) -> String {
    let title = inert::inline(&shorten(&origin.title, TITLE_BYTES));
    let date = if origin.title.contains(&quote.when().to_string()) { String::new() } else { quote.when().after(" ") };
    format!("- {} {}", inert::at_line_start(format!("{date} {title}").trim_start()), page.source(origin, quote))
}

fn latest_first<'k>(quotes: impl Iterator<Item = Cited<'k>>) -> Vec<Cited<'k>> {
    let mut quotes: Vec<Cited> = quotes.collect();
    quotes.sort_by_key(|Cited { origin, quote }| (Reverse(quote.when().stated()), &origin.path, quote.lines));
    quotes
}
