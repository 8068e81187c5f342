//! `MEMORY.md`: the one file that an agent reads when it starts. Agents obey it, so it holds only the user's word.

use super::{
    agenda::{fact_line, item_line, standing},
    builder::PageBuilder,
    count,
    project::{self, State},
    skills,
};
use crate::{
    extract::MarkKind,
    formats::inert,
    knowledge::{Entity, Fact, Listing, View},
    model::{FactStatus, Voice, speakers},
};

/// With its first and last lines, a brief is then under the 10,000 characters that Claude Code takes from a hook.
pub(super) const BRIEF_BYTES: usize = 8_400;

pub(super) fn page(view: &View, path: &str) -> String {
    let (mut sheet, attention) = (PageBuilder::new(view, path, &[], "Memory"), view.attention());
    let list = |heading, weight, rest: &str, kinds: &[MarkKind]| {
        let unpinned = standing(view, kinds).into_iter().filter(|item| !attention.is_pinned(item.mark.id));
        sheet.lines(heading, weight, sheet.link(rest, rest), unpinned, |item| item_line(&sheet, item, true))
    };
    let pinned = attention.pins.iter().filter_map(|(id, subject)| match view.entity_named(subject) {
        Some(entity) => entity
            .facts
            .iter()
            .find(|fact| fact.ids().any(|own| own == *id) && is_own(fact))
            .map(|fact| fact_line(&sheet, entity, fact)),
        None => view
            .items(Listing::Own)
            .find(|item| item.mark.id == *id && item.stands())
            .map(|item| item_line(&sheet, item, true)),
    });
    let (dormant, projects): (Vec<_>, Vec<_>) =
        view.projects().into_iter().partition(|project| State::of(view, *project) == State::Dormant);
    let dormant = dormant.into_iter().take(if projects.is_empty() { 5 } else { 0 });
    let conflicts = view
        .facts()
        .filter(|(_, fact)| fact.status == FactStatus::Disputed && fact.voice() == Voice::User)
        .filter_map(|(entity, fact)| {
            let first_own = |conflict: &&crate::knowledge::Conflict| {
                conflict
                    .sides
                    .iter()
                    .map(|&side| &entity.facts[side])
                    .find(|side| side.voice() == Voice::User)
                    .is_some_and(|side| side.id == fact.id)
            };
            let conflict =
                entity.conflicts.iter().filter(|conflict| Some(conflict.id) == fact.conflict).find(first_own)?;
            Some((entity, fact, conflict.id))
        });
    let last_talk = view.talks(None).find(|talk| !talk.origin.path.is_history());
    let sections = [
        sheet.lines("Pinned", 20, "`skc pin`".into(), pinned, |line| line),
        list("Standing preferences", 3, "lessons.md", &[MarkKind::Preference]),
        sheet.lines("About the user", 1, "`wiki/user.md`".into(), about_user(view), |(entity, fact)| {
            fact_line(&sheet, entity, fact)
        }),
        list("Lessons", 3, "lessons.md", &[MarkKind::Lesson]),
        sheet.lines("Active projects", 2, sheet.link("projects/", "projects/index.md"), projects, |project| {
            project::summary(&sheet, project)
        }),
        list("Current decisions", 3, "decisions.md", &[MarkKind::Decision]),
        list("Open tasks", 2, "tasks.md", &[MarkKind::Task]),
        sheet.lines("Open conflicts", 1, "`conflicts/`".into(), conflicts, |(entity, fact, id)| {
            format!(
                "- {}",
                sheet.link(&format!("{}: {}", entity.name, fact.claim().predicate), &format!("conflicts/{id}.md"))
            )
        }),
        sheet.lines("Where the last conversation stopped", 1, String::new(), last_talk, |talk| {
            let project = talk
                .origin
                .project
                .as_deref()
                .map(|project| format!("In {}: ", inert::inline(project)))
                .unwrap_or_default();
            format!("- {project}{}", project::ending(&sheet, &talk))
        }),
        skills::section(&sheet, None),
        sheet.lines("Projects last worked on", 1, String::new(), dormant, |project| project::summary(&sheet, project)),
    ];
    let unknown: Vec<String> = [1, 3, 4, 5, 6]
        .into_iter()
        .filter(|&at| sections[at].lines.is_empty())
        .map(|at| sections[at].heading.to_lowercase())
        .collect();
    sheet.paragraph(if sections.iter().all(|section| section.lines.is_empty()) {
        "Nothing is known yet that belongs in a brief. Write notes into `inbox/`, or follow a folder with `skc add`."
    } else {
        "Each line quotes the user's own notes or turns. Lines marked \"imported\" come from files that skc follows; the others were observed as they were written. A line that starts \"In\" a project holds only there."
    });
    sheet.share(&sections, BRIEF_BYTES);
    let none =
        if unknown.is_empty() { String::new() } else { format!("Nothing is on record for: {}. ", unknown.join(", ")) };
    let pages = [
        "projects/index.md",
        "decisions.md",
        "lessons.md",
        "tasks.md",
        "skills/index.md",
        "digest.md",
        "review.md",
        "timeline.md",
        "archive.md",
    ]
    .map(|page| sheet.link(page, page));
    let footer = format!(
        "## Not known\n{none}What other people, assistants, documents and web pages said is left out here; search finds it. Unanswered questions are in `gaps.md`.\n\n\
         ## Read more\n- To recall: `query/<text>/results.md`. To remember: write a file into `inbox/`.\n- {} ({}), {}",
        sheet.link("wiki/index.md", "wiki/index.md"),
        count(view.roster().count(), "page"),
        pages.join(", "),
    );
    sheet.finish(&footer)
}

fn is_own(fact: &Fact) -> bool {
    fact.until.is_none() && !fact.is_foreign()
}

/// Where they live and work, and what they like or must avoid.
fn about_user<'k>(view: &View<'k>) -> Vec<(&'k Entity, &'k Fact)> {
    let Some(user) = view.entity_named(speakers::USER) else { return Vec::new() };
    let (attention, today) = (view.attention(), view.today());
    let is_standing = |fact: &&Fact| {
        fact.claim().slot.is_some()
            || matches!(&*fact.claim().predicate, "is allergic to" | "avoids" | "dislikes" | "hates" | "speaks")
    };
    let wanted = user
        .facts
        .iter()
        .rev()
        .filter(|fact| is_own(fact) && !attention.is_pinned(fact.id))
        .filter(is_standing)
        .filter(|fact| {
            fact.claim().quote.model().is_none()
                && !fact.evidence.iter().all(|evidence| evidence.origin.path.is_remote())
        });
    let mut strong: Vec<(f32, &Fact)> =
        wanted.filter_map(|fact| Some((attention.of_fact(fact, today)?, fact))).collect();
    strong.sort_by(|a, b| b.0.total_cmp(&a.0));
    strong.into_iter().map(|(_, fact)| (user, fact)).collect()
}
