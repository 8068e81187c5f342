//! `decisions.md`, `lessons.md`, `tasks.md`, `archive.md` and `digest.md`.

use std::cmp::Reverse;

use jiff::ToSpan;

use super::{
    builder::{PageBuilder, Section},
    entity::{cited, object},
    episodes, project,
};
use crate::{
    extract::MarkKind,
    formats::inert,
    knowledge::{Cited, Entity, Fact, Item, Listing, View},
    model::{FactStatus, Voice},
};

const ALL_ITEMS: &str = "`skc sql \"SELECT * FROM items\"`";
const LATELY_DAYS: i64 = 7;

/// The user's own items of some kinds that stand and have not faded, the strongest first.
pub(super) fn standing<'k>(view: &View<'k>, kinds: &[MarkKind]) -> Vec<&'k Item> {
    listed(view, Listing::Own, kinds)
}

/// The same, for any listing.
pub(super) fn listed<'k>(view: &View<'k>, listing: Listing, kinds: &[MarkKind]) -> Vec<&'k Item> {
    let (attention, today) = (view.attention(), view.today());
    let wanted = view.items(listing).filter(|item| kinds.contains(&item.mark.kind) && item.stands());
    let mut strong: Vec<(f32, &Item)> =
        wanted.filter_map(|item| Some((attention.of_item(item, today)?, item))).collect();
    strong.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Rules don't fade, so many are equal. Of those, the oldest have stood the longest and the newest are in use.
    let from_both_ends = |equal: &[(f32, &'k Item)]| {
        let place = |at: usize| {
            if equal[0].1.mark.kind > MarkKind::Lesson {
                at
            } else if at.is_multiple_of(2) {
                equal.len() - 1 - at / 2
            } else {
                at / 2
            }
        };
        (0..equal.len()).map(|at| equal[place(at)].1).collect::<Vec<_>>()
    };
    strong.chunk_by(|a, b| a.0 == b.0).flat_map(from_both_ends).collect()
}

/// One line, whole. It says which project it is of, unless it is on that project's page.
pub(super) fn item_line(sheet: &PageBuilder, item: &Item, names_project: bool) -> String {
    let project = item
        .project
        .filter(|_| names_project)
        .and_then(|key| project::link(sheet, key))
        .map(|link| format!("In {link}: "));
    let record = item.mark.record.as_ref().map(|(name, status)| {
        let status = status.as_deref().map(|status| format!(" ({})", inert::inline(status))).unwrap_or_default();
        format!("{}{status}: ", sheet.named(name, crate::model::NameKey::of(name)))
    });
    let replaced = item.replaced.map(|day| format!(", replaced {day}")).unwrap_or_default();
    let words = if item.mark.record.is_some() {
        sheet.words(&item.mark.quote.text)
    } else {
        sheet.all_words(&item.mark.quote.text)
    };
    let by = item.mark.quote.by.as_deref().filter(|_| !item.is_own()).map(|by| format!("{}: ", inert::inline(by)));
    let source = if item.is_own() && item.mark.quote.voice != Voice::User {
        sheet.source_with(&item.origin, &item.mark.quote, ", accepted by the user")
    } else {
        sheet.source(&item.origin, &item.mark.quote)
    };
    let start = project.unwrap_or_default() + &by.unwrap_or_default() + &record.unwrap_or_default() + &words;
    format!("- {} {}, {}{replaced}{}", inert::within_line(&start), source, item.last, provenance(&item.origin))
}

/// What was not written into the inbox or caught by a hook came from files that were already there.
pub(super) fn provenance(origin: &crate::knowledge::Origin) -> &'static str {
    if matches!(origin.path.source(), "inbox" | "hooks") { "" } else { ", imported" }
}

pub(super) fn fact_line(sheet: &PageBuilder, entity: &Entity, fact: &Fact) -> String {
    let Cited { origin, quote } = cited(fact);
    let project = fact.project().map(|project| format!("In {}: ", inert::inline(project))).unwrap_or_default();
    let disputed = if fact.status == FactStatus::Disputed { " (disputed)" } else { "" };
    let (subject, phrase) = (sheet.named(&entity.name, entity.key), inert::inline(&fact.phrase()));
    let colon = if fact.claim().shape == crate::extract::Shape::Attribute && !fact.claim().negated { ":" } else { "" };
    format!(
        "- {project}{subject} {phrase}{colon} {}{disputed}{} {}, {}{}",
        object(sheet, fact),
        super::markdown::by_model(quote.model()),
        sheet.source(origin, quote),
        fact.since,
        provenance(origin)
    )
}

fn items<'k>(
    sheet: &PageBuilder,
    heading: &'static str,
    weight: usize,
    items: impl IntoIterator<Item = &'k Item>,
) -> Section {
    sheet.lines(heading, weight, ALL_ITEMS.into(), items, |item| with_id(sheet, item))
}

pub(super) fn with_id(sheet: &PageBuilder, item: &Item) -> String {
    format!("{} `{:.10}`", item_line(sheet, item, true), item.mark.id)
}

fn finish(mut sheet: PageBuilder, sections: &[Section], empty: &str) -> String {
    sheet.share(sections, usize::MAX);
    let is_empty = sections.iter().all(|section| section.lines.is_empty());
    sheet.finish(if is_empty {
        empty
    } else {
        "`skc pin ID` keeps one in the brief. `skc feedback ID` says that it was useful, or with `--wrong` retires it."
    })
}

fn closed<'k>(view: &View<'k>, kinds: &'static [MarkKind]) -> impl Iterator<Item = &'k Item> + use<'k> {
    let listings = [Listing::Own, Listing::OfPerson, Listing::OfRepository].map(|listing| view.items(listing));
    listings.into_iter().flatten().filter(|item| kinds.contains(&item.mark.kind) && !item.stands())
}

pub(super) fn decisions(view: &View, path: &str) -> String {
    let (sheet, mut current) = (PageBuilder::new(view, path, &[], "Decisions"), standing(view, &[MarkKind::Decision]));
    current.sort_by_key(|item| Reverse(item.last));
    let of = |listing| listed(view, listing, &[MarkKind::Decision]);
    let sections = [
        items(&sheet, "Current", 8, current),
        items(&sheet, "Other people's", 2, of(Listing::OfPerson)),
        items(&sheet, "Repositories' own", 2, of(Listing::OfRepository)),
        items(&sheet, "Replaced", 1, closed(view, &[MarkKind::Decision])),
    ];
    finish(sheet, &sections, "None is known yet. Write `Decision: ...` or \"We decided ...\" in a note.")
}

pub(super) fn lessons(view: &View, path: &str) -> String {
    let sheet = PageBuilder::new(view, path, &[], "Lessons");
    let sections = [
        items(&sheet, "Lessons", 2, standing(view, &[MarkKind::Lesson])),
        items(&sheet, "Preferences", 1, standing(view, &[MarkKind::Preference])),
    ];
    finish(sheet, &sections, "None is known yet. Write `Lesson: ...`, \"Never ...\" or \"Always ...\" in a note.")
}

pub(super) fn tasks(view: &View, path: &str) -> String {
    let sheet = PageBuilder::new(view, path, &[], "Tasks");
    let sections = [
        items(&sheet, "Open", 4, standing(view, &[MarkKind::Task, MarkKind::NextStep])),
        items(&sheet, "Other people's", 1, listed(view, Listing::OfPerson, &[MarkKind::Task])),
    ];
    finish(sheet, &sections, "None is open yet. Write `- [ ] ...` or `TODO: ...` in a note.")
}

pub(super) fn archive(view: &View, path: &str) -> String {
    let (mut sheet, attention, today) = (PageBuilder::new(view, path, &[], "Archive"), view.attention(), view.today());
    let faded = |kinds: &'static [MarkKind]| {
        view.items(Listing::Own).filter(move |item| {
            kinds.contains(&item.mark.kind) && item.stands() && attention.of_item(item, today).is_none()
        })
    };
    let mut facts: Vec<_> = view
        .facts()
        .filter(|(_, fact)| fact.until.is_none() && !fact.is_foreign() && attention.of_fact(fact, today).is_none())
        .collect();
    facts.sort_by_key(|(_, fact)| Reverse(fact.since));
    let entities = view.roster().filter(|entity| attention.of_entity(entity, today).is_none());
    let mut wrong: Vec<_> = view.withdrawn().collect();
    wrong.dedup_by_key(|(_, wrong)| wrong.id);
    let sections = [
        sheet.lines("Marked as wrong", 2, "`skc log`".into(), wrong, |(origin, wrong)| {
            format!("- {} `{:.10}`", sheet.quote(Cited { origin, quote: &wrong.quote }), wrong.id)
        }),
        items(&sheet, "Decisions and lessons", 2, faded(&[MarkKind::Decision, MarkKind::Lesson, MarkKind::Preference])),
        items(&sheet, "Tasks", 2, faded(&[MarkKind::Task, MarkKind::NextStep, MarkKind::Blocker])),
        sheet.lines("Facts", 1, "`facts/`".into(), facts, |(entity, fact)| {
            format!("{} `{:.10}`", fact_line(&sheet, entity, fact), fact.id)
        }),
        sheet.lines("Pages", 1, "`wiki/`".into(), entities, |entity| {
            format!("- {}, {}", sheet.named(&entity.name, entity.key), entity.last)
        }),
    ];
    if sections.iter().any(|section| !section.lines.is_empty()) {
        sheet.paragraph("These have faded from the brief and the indexes, or were marked as wrong. Search still finds them, and saying one again brings it back.");
    }
    finish(sheet, &sections, "Nothing has faded yet.")
}

pub(super) fn digest(view: &View, path: &str) -> String {
    let (today, mut sheet) = (view.today(), PageBuilder::new(view, path, &[], "Lately"));
    let first = today.saturating_sub((LATELY_DAYS - 1).days());
    let is_recent = |day| (first..=today).contains(&day);
    let (mut learned, mut changed, mut disputed) = (Vec::new(), Vec::new(), Vec::new());
    for (entity, fact) in view.facts().filter(|(_, fact)| !fact.is_foreign()) {
        match fact.status {
            FactStatus::Current if is_recent(fact.claim().quote.date) => learned.push((entity, fact)),
            FactStatus::Superseded if fact.until.is_some_and(is_recent) => changed.push((entity, fact)),
            FactStatus::Disputed if is_recent(fact.claim().quote.date) => disputed.push((entity, fact)),
            _ => {}
        }
    }
    learned.sort_by_key(|(_, fact)| Reverse((fact.claim().quote.is_dated, fact.claim().quote.date)));
    let facts = |heading, weight, rest: &str, facts: Vec<(&Entity, &Fact)>| {
        sheet.lines(heading, weight, rest.into(), facts, |(entity, fact)| fact_line(&sheet, entity, fact))
    };
    let rules = || view.items(Listing::Own).filter(|item| item.mark.kind <= MarkKind::Decision);
    let (whole, summarised) = episodes::recent(&sheet, first, today);
    let sections = [
        facts("Disputed", 2, "`conflicts/`", disputed),
        facts("No longer so", 2, "`facts/`", changed),
        items(&sheet, "Decisions replaced", 2, rules().filter(|item| item.replaced.is_some_and(is_recent))),
        items(&sheet, "Decided and learned", 3, rules().filter(|item| item.stands() && is_recent(item.last))),
        facts("New facts", 2, "`facts/`", learned),
        sheet.lines("Today and yesterday", 2, "`episodes/today.md`".into(), whole, |line| line),
        sheet.lines("The days before, in short", 1, "`episodes/`".into(), summarised, |line| line),
    ];
    sheet.paragraph(&format!("From {first} to {today}."));
    sheet.share(&sections, usize::MAX);
    sheet.finish(if sections.iter().all(|section| section.lines.is_empty()) {
        "Nothing is known of these days yet."
    } else {
        ""
    })
}
