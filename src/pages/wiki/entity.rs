//! `wiki/<Entity>.md` says what is known of one entity, and where it is mentioned.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{
    fact_lists::FactLists,
    lead::{choose_lead, lead_paragraph},
    marks::write_marks,
    person::{write_last_contact, write_meetings, write_said},
    related::write_related,
};
use crate::{
    extract::Standing,
    formats::inert,
    knowledge::{Cited, Entity, Fact, Use, View},
    model::When,
    pages::{
        builder::PageBuilder,
        common::fact_lines::quote_of,
        markdown::{count, query_path, shorten},
    },
};

const MAX_ALIASES: usize = 8;
const ALIAS_BYTES: usize = 120;
/// A mention that is no longer than this says little, so it ranks after the longer ones.
const SHORT_MENTION_BYTES: usize = 40;
const OPENING_BYTES: usize = 1500;
const MAX_DATED_MENTIONS: usize = 25;
const MAX_UNDATED_MENTIONS: usize = 20;
/// The mentions leave this much room for "Related" and "Backlinks".
const ROOM_AFTER_MENTIONS: usize = 2600;
const MAX_BACKLINKS: usize = 20;
const BACKLINKS_BYTES: usize = 2000;
const TITLE_BYTES: usize = 80;

pub(super) fn page(view: &View, path: &str, entity: &Entity) -> String {
    let mut page = PageBuilder::new(view, path, &front_matter_fields(entity), &entity.name);
    let uses = view.uses(entity);
    let opening = opening_of_own_note(&uses);
    let mentions = ranked_mentions(&uses);

    // What the page has said once is not quoted again further down.
    let mut quoted: FxHashSet<&str> = FxHashSet::default();
    if let Some(lead) = choose_lead(entity, &uses, &opening) {
        page.write_paragraph(&lead_paragraph(&page, lead));
        quoted.insert(&lead.quote.text);
    }
    write_last_contact(&mut page, entity, &uses);
    let facts = FactLists::of(entity, &opening);
    let facts_left_out = facts.write(&mut page, &mut quoted);

    write_marks(&mut page, entity, &mentions, &mut quoted);

    let from_note: Vec<Cited> = opening.iter().copied().filter(|cited| quoted.insert(&cited.quote.text)).collect();
    page.write_list("From its note", from_note, OPENING_BYTES, quote_line);
    write_said(&mut page, entity, &uses, &mut quoted);
    write_meetings(&mut page, &uses, &mut quoted);
    let mentions_left_out = write_mentions(&mut page, &facts.events, &mentions, quoted);
    write_related(&mut page, entity, &uses, &mentions);
    let backlinks_left_out = write_backlinks(&mut page, &uses);

    let left_out =
        [(facts_left_out, "more fact"), (mentions_left_out, "more mention"), (backlinks_left_out, "more backlink")];
    let footer = footer(&page, entity, &left_out);
    page.finish(&footer)
}

fn front_matter_fields(entity: &Entity) -> Vec<(&'static str, Value)> {
    let mut fields = Vec::new();
    if let Some(kind) = &entity.kind {
        fields.push(("type", json!(inert::plain(kind))));
    }
    let aliases: Vec<String> =
        entity.aliases.iter().take(MAX_ALIASES).map(|alias| inert::plain(&shorten(alias, ALIAS_BYTES))).collect();
    if !aliases.is_empty() {
        fields.push(("aliases", json!(aliases)));
    }
    fields
}

/// The first sentences of each note that is about the entity itself.
fn opening_of_own_note<'k>(uses: &[Use<'k>]) -> Vec<Cited<'k>> {
    let mut opening = Vec::new();
    for &(origin, usage) in uses {
        if let Some(home) = &usage.home {
            opening.extend(home.opening.iter().map(|quote| Cited { origin, quote }));
        }
    }
    opening
}

/// The sentences that mention the entity. Foreign ones come last. Otherwise long, dated and recent ones come first.
fn ranked_mentions<'k>(uses: &[Use<'k>]) -> Vec<Cited<'k>> {
    let mut mentions = Vec::new();
    for &(origin, usage) in uses {
        mentions.extend(usage.mentions.iter().map(|quote| Cited { origin, quote }));
    }
    mentions.sort_by_key(|Cited { quote, .. }| {
        (quote.voice.is_foreign(), Reverse((quote.text.len() > SHORT_MENTION_BYTES, quote.is_dated(), quote.date)))
    });
    mentions
}

/// Writes the events and mentions that are not yet `quoted`, and returns how many of them were left out.
/// Those with a date go under "Timeline", and the others under "Mentions".
fn write_mentions<'k>(
    page: &mut PageBuilder,
    events: &[&'k Fact],
    mentions: &[Cited<'k>],
    mut quoted: FxHashSet<&'k str>,
) -> usize {
    let events = events.iter().map(|fact| (fact.since, quote_of(fact)));
    let mentions = mentions.iter().map(|cited| (cited.quote.when(), *cited));
    let mut dated: Vec<(When, Cited)> = Vec::new();
    let mut undated: Vec<Cited> = Vec::new();
    for (date, cited) in events.chain(mentions) {
        if !quoted.insert(&cited.quote.text) {
            continue;
        }
        if date.is_stated() {
            dated.push((date, cited));
        } else {
            undated.push(cited);
        }
    }
    let total = dated.len() + undated.len();
    dated.truncate(MAX_DATED_MENTIONS);
    dated.sort_by_key(|(date, _)| Reverse(*date));
    undated.truncate(MAX_UNDATED_MENTIONS);

    let room = page.room().saturating_sub(ROOM_AFTER_MENTIONS);
    let timeline_bytes = if undated.is_empty() { room } else { room * 2 / 3 };
    let dated_shown = page
        .write_list("Timeline", dated, timeline_bytes, |page, (date, cited)| format!("- {date} {}", page.quote(cited)));
    let mentions_bytes = page.room().saturating_sub(ROOM_AFTER_MENTIONS);
    let undated_shown = page.write_list("Mentions", undated, mentions_bytes, quote_line);
    total - dated_shown - undated_shown
}

fn quote_line(page: &PageBuilder, cited: Cited) -> String {
    format!("- {}", page.quote(cited))
}

/// Lists the documents that link to the entity, with its own note first, and returns how many were left out.
fn write_backlinks(page: &mut PageBuilder, uses: &[Use]) -> usize {
    let mut backlinks: Vec<&Use> = uses
        .iter()
        .filter(|(_, usage)| usage.standing >= Standing::Linked && usage.standing != Standing::Speaker)
        .collect();
    // A document may use several of the entity's names. The use that makes it the entity's own note is the one to keep.
    backlinks.sort_by_key(|(origin, usage)| (Reverse(&origin.path), usage.home.is_none()));
    backlinks.dedup_by_key(|(origin, _)| &origin.path);
    backlinks.sort_by_key(|(_, usage)| usage.home.is_none());

    let listed = backlinks.iter().take(MAX_BACKLINKS);
    let shown = page.write_list("Backlinks", listed, BACKLINKS_BYTES, |page, (origin, usage)| {
        let link = page.link(&shorten(&origin.title, TITLE_BYTES), &origin.mount_path);
        let remark = if usage.home.is_some() { ", its own note" } else { "" };
        format!("- {link}{remark}")
    });
    backlinks.len() - shown
}

/// `left_out` says how many things of each sort the page had no room for, each with its noun.
fn footer(page: &PageBuilder, entity: &Entity, left_out: &[(usize, &str)]) -> String {
    let mut footer = String::new();
    let not_shown: Vec<String> =
        left_out.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)).collect();
    if !not_shown.is_empty() {
        footer += &format!("Not shown: {}. ", not_shown.join(", "));
    }
    if !entity.facts.is_empty() {
        footer += &format!("All facts: {}. ", page.link("facts", &format!("facts/{}.jsonl", entity.stem)));
    }
    footer += &format!("Every mention: {}. ", inert::code(&query_path(&entity.name)));
    footer + "To correct this page, edit the note it cites, or write \"Correction: ...\" in a note in `inbox/`."
}
