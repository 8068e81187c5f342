//! `wiki/<Entity>.md` and `facts/<Entity>.jsonl`.

use std::{cmp::Reverse, collections::BTreeMap};

use rustc_hash::FxHashSet;
use serde_json::json;

use super::{
    builder::PageBuilder,
    count,
    markdown::{query_path, shorten},
};
use crate::{
    extract::{Shape, Standing},
    formats::inert,
    knowledge::{Cited, Conflict, Entity, Fact, Use, View},
    model::{FactStatus, NameKey},
};

const FACTS: usize = 40;
const RELATED: usize = 12;
const DRAWN: usize = 6;
/// Only so many of the latest mentions are looked at for related entities.
const WEIGHED_MENTIONS: usize = 300;

pub(super) fn facts(view: &View, path: &str) -> Option<String> {
    let entity = view.entity(path.strip_prefix("facts/")?.strip_suffix(".jsonl")?)?;
    if entity.facts.is_empty() {
        return None;
    }
    let line = |fact| serde_json::to_string(&view.line(entity, fact)).expect("a fact is strings and numbers") + "\n";
    Some(entity.facts.iter().map(line).collect())
}

pub(super) fn list_facts(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "facts" {
        return None;
    }
    let entities = view.roster().filter(|entity| !entity.facts.is_empty());
    Some(entities.map(|entity| format!("{}.jsonl", entity.stem)).collect())
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "wiki" {
        return None;
    }
    Some(view.roster().map(|entity| format!("{}.md", entity.stem)).chain(["index.md".into()]).collect())
}

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    match path.strip_prefix("wiki/")?.strip_suffix(".md")? {
        "index" => Some(super::overviews::index(view, path)),
        stem => Some(entity_page(view, path, view.entity(stem)?)),
    }
}

fn entity_page(view: &View, path: &str, entity: &Entity) -> String {
    let mut fields: Vec<_> = entity.kind.iter().map(|kind| ("type", json!(inert::plain(kind)))).collect();
    let aliases: Vec<String> = entity.aliases.iter().take(8).map(|alias| inert::plain(&shorten(alias, 120))).collect();
    fields.extend((!aliases.is_empty()).then(|| ("aliases", json!(aliases))));
    let mut sheet = PageBuilder::new(view, path, &fields, &entity.name);
    let uses = view.uses(entity);
    let opening: Vec<Cited> = uses
        .iter()
        .flat_map(|(origin, usage)| {
            usage.home.iter().flat_map(|home| &home.opening).map(|quote| Cited { origin, quote })
        })
        .collect();
    let mut mentions: Vec<Cited> =
        uses.iter().flat_map(|(origin, usage)| usage.mentions.iter().map(|quote| Cited { origin, quote })).collect();
    mentions.sort_by_key(|cited| {
        (cited.quote.voice.is_foreign(), Reverse((cited.quote.text.len() > 40, cited.quote.is_dated, cited.quote.date)))
    });

    let written = uses.iter().filter_map(|(origin, usage)| Some(Cited { origin, quote: usage.lead.as_ref()? }));
    let lead = lead(entity, written.filter(|cited| !cited.quote.voice.is_foreign()).collect(), &opening, &mentions);
    if let Some(lead) = lead.filter(|lead| lead.quote.model().is_some()) {
        sheet.paragraph(&format!("> {}", inert::within_line(&sheet.quote(lead))));
    } else if let Some(lead) = lead {
        sheet.paragraph(&format!(
            "> {} {}",
            inert::within_line(&sheet.words(&lead.quote.text)),
            sheet.source(lead.origin, lead.quote)
        ));
    }
    let (mut now, mut before, mut events) = (Vec::new(), Vec::new(), Vec::new());
    for fact in entity.facts.iter().rev() {
        match fact.status {
            FactStatus::Current if fact.is_event() => events.push(fact),
            FactStatus::Current => now.push(fact),
            FactStatus::Superseded => before.push(fact),
            FactStatus::Disputed => {}
        }
    }
    let is_at_home = |fact: &Fact| opening.iter().any(|cited| cited.origin.path == fact.evidence[0].origin.path);
    now.sort_by_key(|fact| {
        let (claim, is_at_home) = (fact.claim(), is_at_home(fact));
        let is_headline = matches!(&*claim.predicate, "decision" | "description" | "status");
        let is_plain = claim.shape != Shape::Attribute && claim.slot.is_none();
        (
            fact.is_foreign(),
            !is_headline,
            is_plain,
            !is_at_home,
            is_at_home.then_some(claim.quote.lines),
            Reverse(fact.evidence.len()),
        )
    });
    let holding = entity.conflicts.iter().map(Err).chain(now.iter().copied().map(Ok)).take(FACTS);
    let shown_now = sheet.section("Now", holding, 6000, |sheet, item| {
        item.map_or_else(|conflict| dispute_line(sheet, entity, conflict), |fact| fact_line(sheet, fact))
    });
    let shown_before = sheet.section("Before", &before, 1500, |sheet, fact| fact_line(sheet, fact));

    // What a fact above has said is not quoted again.
    let listed = now
        .iter()
        .take(shown_now)
        .chain(&before[..shown_before])
        .filter(|fact| !fact.claim().is_change)
        .map(|fact| &*fact.claim().quote.text);
    let mut quoted: FxHashSet<&str> = listed.chain(lead.map(|lead| &*lead.quote.text)).collect();
    let from_note: Vec<Cited> = opening.iter().copied().filter(|cited| quoted.insert(&cited.quote.text)).collect();
    sheet.section("From its note", from_note, 1500, |sheet, cited| format!("- {}", sheet.quote(cited)));
    let happenings = events
        .iter()
        .map(|fact| (fact.since, cited(fact)))
        .chain(mentions.iter().map(|cited| (cited.quote.date, *cited)));
    let (mut dated, undated): (Vec<_>, Vec<_>) =
        happenings.filter(|(_, cited)| quoted.insert(&cited.quote.text)).partition(|(_, cited)| cited.quote.is_dated);

    let left = dated.len() + undated.len();
    dated.truncate(25);
    dated.sort_by_key(|(date, _)| Reverse(*date));
    let related = related(view, entity, &uses, &mentions);
    let room = sheet.room().saturating_sub(2600);
    let mut shown = sheet.section(
        "Timeline",
        dated,
        if undated.is_empty() { room } else { room * 2 / 3 },
        |sheet, (date, cited)| format!("- {date} {}", sheet.quote(cited)),
    );
    shown += sheet.section(
        "Mentions",
        undated.into_iter().take(20),
        sheet.room().saturating_sub(2600),
        |sheet, (_, cited)| format!("- {}", sheet.quote(cited)),
    );

    let links: Vec<String> = related
        .iter()
        .map(|other| {
            sheet.named(other.name, other.key)
                + &other.relation.as_ref().map(|how| format!(" ({})", inert::inline(how))).unwrap_or_default()
        })
        .collect();
    sheet.section(
        "Related",
        [links.join(", "), graph(entity, &related)].into_iter().filter(|_| !links.is_empty()),
        2400,
        |_, text| text,
    );
    let mut linking: Vec<_> = uses
        .iter()
        .filter(|(_, usage)| usage.standing >= Standing::Linked && usage.standing != Standing::Speaker)
        .collect();
    linking.sort_by_key(|(origin, usage)| (Reverse(&origin.path), usage.home.is_none()));
    linking.dedup_by_key(|(origin, _)| &origin.path);
    linking.sort_by_key(|(_, usage)| usage.home.is_none());
    let shown_links = sheet.section("Backlinks", linking.iter().take(20), 2000, |sheet, (origin, usage)| {
        format!(
            "- {}{}",
            sheet.link(&shorten(&origin.title, 80), &origin.mount_path),
            if usage.home.is_some() { ", its own note" } else { "" }
        )
    });

    let more = [
        (entity.conflicts.len() + now.len() + before.len() - shown_now - shown_before, "more fact"),
        (left - shown, "more mention"),
        (linking.len() - shown_links, "more backlink"),
    ];
    let more: Vec<String> =
        more.into_iter().filter(|(left, _)| *left > 0).map(|(left, noun)| count(left, noun)).collect();
    let all_facts = (!entity.facts.is_empty())
        .then(|| format!("All facts: {}. ", sheet.link("facts", &format!("facts/{}.jsonl", entity.stem))));
    let footer = format!(
        "{}{}Every mention: {}. To correct this page, edit the note it cites, or write \"Correction: ...\" in a note in `inbox/`.",
        if more.is_empty() { String::new() } else { format!("Not shown: {}. ", more.join(", ")) },
        all_facts.unwrap_or_default(),
        inert::code(&query_path(&entity.name)),
    );
    sheet.finish(&footer)
}

pub(super) fn cited(fact: &Fact) -> Cited<'_> {
    Cited { origin: &fact.evidence[0].origin, quote: &fact.claim().quote }
}

/// What it is said to be, or how its own note starts, or else the latest thing said of it.
fn lead<'a>(
    entity: &'a Entity,
    written: Vec<Cited<'a>>,
    opening: &[Cited<'a>],
    mentions: &[Cited<'a>],
) -> Option<Cited<'a>> {
    let holding = || entity.facts.iter().filter(|fact| fact.status == FactStatus::Current && !fact.is_foreign());
    let is_summary = |fact: &&Fact| matches!(&*fact.claim().predicate, "decision" | "description" | "summary");
    let is_definition = |fact: &&Fact| {
        fact.claim().shape == Shape::Verb
            && fact.claim().kind.is_some()
            && fact.claim().kind.as_deref() == entity.kind.as_deref()
    };
    if entity.kind.as_deref() == Some("decision") || holding().any(|fact| is_summary(&fact)) {
        return None;
    }
    let is_doubtful = |cited: &Cited| {
        entity
            .facts
            .iter()
            .filter(|fact| fact.status != FactStatus::Current)
            .any(|fact| fact.evidence.iter().any(|evidence| evidence.claim.quote.text == cited.quote.text))
    };
    let others = written
        .into_iter()
        .chain(opening.iter().copied())
        .chain(holding().rev().filter(|fact| fact.claim().slot.is_some()).chain(holding().rev()).map(cited))
        .chain(mentions.iter().copied());
    holding().find(is_definition).map(cited).or_else(|| others.take(50).find(|cited| !is_doubtful(cited)))
}

pub(super) fn object(sheet: &PageBuilder, fact: &Fact) -> String {
    let claim = fact.claim();
    let text = shorten(&claim.object, 520);
    match claim.object_name.and_then(|name| sheet.view.page_of(name).map(|(key, own, _)| (name, key, own))) {
        Some((name, key, own)) => sheet.named(if key == name { &text } else { own }, name),
        None => inert::inline(&text),
    }
}

fn fact_line(sheet: &PageBuilder, fact: &Fact) -> String {
    let when = match fact.until {
        Some(until) if fact.claim().quote.is_dated => format!(", {} to {until}", fact.since),
        Some(until) => format!(", until {until}"),
        None if fact.claim().quote.is_dated => format!(", since {}", fact.since),
        None => String::new(),
    };
    let project = fact.project().map(|project| format!(", in {}", inert::inline(project))).unwrap_or_default();
    let again = if fact.evidence.len() > 1 { format!(", said {} times", fact.evidence.len()) } else { String::new() };
    let Cited { origin, quote } = cited(fact);
    let (object, details) = (object(sheet, fact), project + &when + &again);
    format!(
        "- **{}** {}{details}{} {}",
        inert::inline(&fact.phrase()),
        // A decision is a whole sentence, whose full stop would stand before a comma.
        object.strip_suffix('.').filter(|_| !details.is_empty()).unwrap_or(&object),
        super::markdown::by_model(quote.model()),
        sheet.source(origin, quote)
    )
}

fn dispute_line(sheet: &PageBuilder, entity: &Entity, conflict: &Conflict) -> String {
    let first = &entity.facts[conflict.sides[0]];
    let side = |&at: &usize| {
        let (fact, Cited { origin, quote }) = (&entity.facts[at], cited(&entity.facts[at]));
        let phrase =
            if fact.phrase() == *first.claim().predicate { String::new() } else { inert::inline(&fact.phrase()) + " " };
        format!("{phrase}{} {}", object(sheet, fact), sheet.source(origin, quote))
    };
    let mut sides: Vec<String> = conflict.sides.iter().take(3).map(side).collect();
    sides.extend((conflict.sides.len() > 3).then(|| count(conflict.sides.len() - 3, "other")));
    format!(
        "- **{}** disputed: {} ({})",
        inert::inline(&first.claim().predicate),
        sides.join(" or "),
        sheet.link("settle it", &format!("conflicts/{}.md", conflict.id))
    )
}

struct Related<'a> {
    key: NameKey,
    name: &'a str,
    /// The predicate of a fact that leads to it.
    relation: Option<String>,
}

/// The objects of its facts, then those that are named beside it most, then those that its note links.
fn related<'a>(view: &View<'a>, entity: &Entity, uses: &[Use], mentions: &[Cited]) -> Vec<Related<'a>> {
    let holding = entity.facts.iter().rev().filter(|fact| fact.until.is_none()).take(WEIGHED_MENTIONS);
    let objects = holding.clone().filter_map(|fact| Some((fact.claim().object_name?, 100, Some(fact.phrase()))));
    let quotes =
        mentions.iter().take(WEIGHED_MENTIONS).map(|cited| cited.quote).chain(holding.map(|fact| &*fact.claim().quote));
    let beside = quotes.flat_map(|quote| &quote.names).map(|name| (*name, 2, None));
    let linked = uses
        .iter()
        .flat_map(|(_, usage)| &usage.home)
        .flat_map(|home| home.links.iter().take(WEIGHED_MENTIONS))
        .map(|name| (*name, 1, None));
    let mut weighed: BTreeMap<&str, (usize, Related)> = BTreeMap::new();
    for (name, weight, relation) in objects.chain(beside).chain(linked) {
        if let Some((key, name, _)) = view.page_of(name).filter(|(key, ..)| *key != entity.key) {
            weighed.entry(name).or_insert((0, Related { key, name, relation })).0 += weight;
        }
    }
    let mut all: Vec<_> = weighed.into_values().collect();
    all.sort_by_key(|(weight, _)| Reverse(*weight));
    all.into_iter().take(RELATED).map(|(_, related)| related).collect()
}

fn graph(entity: &Entity, related: &[Related]) -> String {
    // Mermaid reads `#35;` as the character with that number, and nothing in it as markup.
    let label = |text: &str| {
        let spelled = |c: char| {
            if c.is_alphanumeric() || " .,-+/'".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
        };
        format!("\"{}\"", shorten(&inert::plain(text), 40).chars().map(spelled).collect::<String>())
    };
    let edge = |(number, other): (usize, &Related)| {
        let line = other.relation.as_deref().map_or("---".into(), |how| format!("-->|{}|", label(how)));
        format!("  e {line} r{number}[{}]\n", label(other.name))
    };
    format!(
        "\n```mermaid\ngraph LR\n  e[{}]\n{}```",
        label(&entity.name),
        related.iter().take(DRAWN).enumerate().map(edge).collect::<String>()
    )
}
