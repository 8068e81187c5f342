//! The pages that look over everything: `wiki/index.md`, `timeline.md` and `faq.md`.

use std::{cmp::Reverse, collections::BTreeMap};

use rustc_hash::FxHashSet;

use super::{builder::PageBuilder, count, entity::cited, episodes};
use crate::{
    formats::inert,
    knowledge::{Cited, Entity, Fact, View},
    model::{FactStatus, NameKey},
};

const NOTHING: &str = "Nothing is known yet. Write a note into `inbox/`, or follow a folder with `skc add`.";

pub(super) fn index(view: &View, path: &str) -> String {
    let mut sheet = PageBuilder::new(view, path, &[], "Index");
    let mut entities: Vec<&Entity> = view.roster().collect();
    if entities.is_empty() {
        return sheet.finish(NOTHING);
    }
    entities.sort_by_key(|entity| Reverse(entity.documents + entity.facts.len()));
    let total = |size: fn(&Entity) -> usize| entities.iter().map(|entity| size(entity)).sum::<usize>();
    sheet.paragraph(&format!(
        "{}, {} and {}. See also the {} and the {}.",
        count(entities.len(), "page"),
        count(total(|entity| entity.facts.len()), "fact"),
        count(total(|entity| entity.conflicts.len()), "open conflict"),
        sheet.link("timeline", "timeline.md"),
        sheet.link("FAQ", "faq.md"),
    ));
    let disputes = entities.iter().flat_map(|entity| entity.conflicts.iter().map(move |conflict| (entity, conflict)));
    sheet.section("Disputed", disputes, 1000, |sheet, (entity, conflict)| {
        let label = format!("{}: {}", entity.name, entity.facts[conflict.sides[0]].claim().predicate);
        format!("- {}", sheet.link(&label, &format!("conflicts/{}.md", conflict.id)))
    });

    // What has faded keeps its page, and is listed in the archive.
    let (all, attention, today) = (entities.len(), view.attention(), view.today());
    let entities: Vec<&Entity> =
        entities.iter().copied().filter(|entity| attention.of_entity(entity, today).is_some()).collect();
    let typed = grouped(&entities, |entity| entity.kind.iter().map(String::as_str).collect());
    let tagged = grouped(&entities, |entity| entity.tags.iter().map(String::as_str).collect());
    let untyped: Vec<&Entity> = entities.iter().copied().filter(|entity| entity.kind.is_none()).collect();
    let mut listed: FxHashSet<NameKey> = FxHashSet::default();
    let others = if untyped.is_empty() { Vec::new() } else { vec![("most mentioned", untyped)] };
    for (heading, groups, bytes) in
        [("By type", typed, 8000), ("By topic", tagged, 3000), ("Others", others, usize::MAX)]
    {
        let each = (bytes.min(sheet.room()).saturating_sub(100) / groups.len().clamp(1, 24)).min(6000);
        let lines: Vec<(String, &[&Entity])> = groups
            .iter()
            .take(200)
            .map(|(label, members)| {
                let mut used = label.len() + 40;
                let links = members.iter().map(|entity| sheet.link(&entity.name, &format!("wiki/{}.md", entity.stem)));
                let links: Vec<String> = links
                    .enumerate()
                    .take_while(|(at, link)| {
                        used += link.len() + 2;
                        used <= each || *at == 0
                    })
                    .map(|(_, link)| link)
                    .collect();
                let more = if links.len() < members.len() {
                    format!(" and {} more", members.len() - links.len())
                } else {
                    String::new()
                };
                (format!("- **{}**: {}{more}", inert::inline(label), links.join(", ")), &members[..links.len()])
            })
            .collect();
        let shown = sheet.section(heading, &lines, bytes, |_, (line, _)| line.clone());
        listed.extend(lines[..shown].iter().flat_map(|(_, members)| members.iter().map(|entity| entity.key)));
    }
    match all - listed.len() {
        0 => sheet.finish(""),
        left => sheet.finish(&format!(
            "{}: `ls wiki/`, or `skc sql \"SELECT name FROM entities WHERE type = 'person'\"`.",
            count(left, "more page")
        )),
    }
}

/// The largest groups first.
fn grouped<'a>(
    entities: &[&'a Entity],
    labels: impl Fn(&'a Entity) -> Vec<&'a str>,
) -> Vec<(&'a str, Vec<&'a Entity>)> {
    let mut groups: BTreeMap<&str, Vec<&Entity>> = BTreeMap::new();
    entities
        .iter()
        .for_each(|entity| labels(entity).into_iter().for_each(|label| groups.entry(label).or_default().push(entity)));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups
}

/// What happened, was decided or changed, where a source dates it.
pub(super) fn timeline(view: &View, path: &str) -> String {
    const A_MONTH: usize = 8;
    let mut sheet = PageBuilder::new(view, path, &[], "Timeline");
    let is_turning_point = |fact: &Fact| fact.claim().is_change || &*fact.claim().predicate == "decision";
    let mut events: Vec<(&Entity, &Fact)> = view
        .facts()
        .filter(|(_, fact)| {
            fact.claim().quote.is_dated
                && !fact.is_foreign()
                && (is_turning_point(fact)
                    || fact.status == FactStatus::Superseded
                    || fact.is_event()
                    || fact.claim().slot.is_some() && &*fact.claim().predicate != "status")
        })
        .collect();
    events.sort_by_key(|(_, fact)| {
        (
            Reverse(fact.since.first_of_month()),
            !is_turning_point(fact),
            fact.claim().when.is_none(),
            &fact.claim().quote.text,
        )
    });
    events.dedup_by_key(|(_, fact)| &fact.claim().quote.text);
    let (total, mut shown) = (events.len(), 0);
    for month in events.chunk_by_mut(|a, b| a.1.since.first_of_month() == b.1.since.first_of_month()) {
        let chosen = if total > 60 { month.len().min(A_MONTH) } else { month.len() };
        month[..chosen].sort_by_key(|(_, fact)| Reverse(fact.since));
        let heading = episodes::month_link(&sheet, month[0].1.since);
        let fitted = sheet.section(&heading, &month[..chosen], usize::MAX, |sheet, (entity, fact)| {
            let Cited { origin, quote } = cited(fact);
            let (name, words) = (sheet.named(&entity.name, entity.key), sheet.words(&quote.text));
            format!("- {} {name}: “{words}” {}", fact.since, sheet.source(origin, quote))
        });
        shown += fitted;
        if fitted < chosen {
            break;
        }
    }
    match (total, total - shown) {
        (0, _) => sheet.finish("No dated event is known yet. `episodes/` has what was written on each day."),
        (_, 0) => sheet.finish(""),
        (_, left) => sheet.finish(&format!(
            "{}: see `episodes/`, or `skc sql \"SELECT * FROM facts ORDER BY since DESC\"`.",
            count(left, "more event")
        )),
    }
}

pub(super) fn faq(view: &View, path: &str) -> String {
    /// A question that more notes ask is a template's.
    const MOST_ASKERS: usize = 2;
    let mut sheet = PageBuilder::new(view, path, &[], "Questions that the sources answer");
    let mut answers: Vec<_> = view.answers().collect();
    answers.sort_by_key(|(_, [question, _])| &question.text);
    let mut answers: Vec<_> = answers
        .chunk_by(|a, b| a.1[0].text == b.1[0].text)
        .filter(|same| same.len() <= MOST_ASKERS)
        .map(|same| same[0])
        .collect();
    answers.sort_by_key(|(origin, [question, _])| {
        (origin.voice.is_foreign(), Reverse(question.date), &origin.path, question.lines)
    });
    let shown = sheet.section("", &answers, usize::MAX, |sheet, (origin, [question, answer])| {
        format!(
            "**{}**{}\n{}\n",
            sheet.words(question.rewording().unwrap_or(&question.text)),
            super::markdown::by_model(question.model()),
            sheet.quote(Cited { origin, quote: answer })
        )
    });
    match (answers.len(), answers.len() - shown) {
        (0, _) => sheet.finish("None is known yet. A question counts when a note puts it as a heading, a bullet or after `Q:`, with its answer below."),
        (_, 0) => sheet.finish(""),
        (_, left) => sheet.finish(&format!("{}: `skc sql \"SELECT * FROM faq\"`, or ask one in `query/`.", count(left, "more question"))),
    }
}
