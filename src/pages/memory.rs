//! `MEMORY.md` is the brief that an agent reads when it starts. Agents obey it, so it holds only the user's word.

use super::{
    builder::{PageBuilder, Section},
    common::{
        briefs::{BRIEF_BYTES, last_words},
        fact_lines::fact_line,
        item_lines::item_line,
        items::{folded, said_how_often, standing_items},
        project_state::{ProjectState, project_summary},
        skill_list::skills_section,
    },
    markdown::{count, project_prefix},
};
use crate::{
    extract::MarkKind,
    knowledge::{Conflict, Entity, Fact, Item, Listing, View},
    model::{FactId, FactStatus, NameKey, Voice, speakers},
};

/// If every project is dormant, this many of them are listed.
const MAX_DORMANT_PROJECTS: usize = 5;

const READ_MORE: [&str; 10] = [
    "projects/index.md",
    "decisions.md",
    "lessons.md",
    "fixes.md",
    "tasks.md",
    "skills/index.md",
    "digest.md",
    "review.md",
    "timeline.md",
    "archive.md",
];

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Memory");
    let preferences = unpinned_items(&page, "Standing preferences", 3, "lessons.md", MarkKind::Preference);
    let lessons = unpinned_items(&page, "Lessons", 3, "lessons.md", MarkKind::Lesson);
    let projects = ProjectSections::of(&page);
    let decisions = unpinned_items(&page, "Current decisions", 3, "decisions.md", MarkKind::Decision);
    let tasks = unpinned_items(&page, "Open tasks", 2, "tasks.md", MarkKind::Task);
    let footer = footer(&page, &[&preferences, &lessons, &projects.active, &decisions, &tasks]);

    let sections = [
        pinned(&page),
        preferences,
        lessons,
        about_user(&page),
        projects.active,
        decisions,
        tasks,
        open_conflicts(&page),
        last_conversation(&page),
        skills_section(&page, None),
        projects.dormant,
    ];
    page.write_paragraph(if sections.iter().all(Section::is_empty) {
        "Nothing is known yet that belongs in a brief. Write notes into `inbox/`, or follow a folder with `skc add`."
    } else {
        "Each line quotes the user's own notes or turns. Lines marked \"imported\" come from files that skc follows; \
         the others were observed as they were written. A line that starts \"In\" a project holds only there."
    });
    page.write_sections(&sections, BRIEF_BYTES);
    page.finish(&footer)
}

fn pinned(page: &PageBuilder) -> Section {
    let lines = page.view.attention().pins.iter().filter_map(|(id, subject)| pinned_line(page, *id, subject));
    page.section("Pinned", 20, "`skc pin`", lines, |line| line)
}

/// A pin is of an item if it has no subject, and otherwise of a fact. It has no line if that no longer holds.
fn pinned_line(page: &PageBuilder, id: FactId, subject: &str) -> Option<String> {
    if subject.is_empty() {
        let item = page.view.items(Listing::Own).find(|item| item.mark.id == id && item.stands())?;
        return Some(item_line(page, item));
    }
    let is_pinned = |(_, fact): &(&Entity, &Fact)| fact.ids().any(|other| other == id) && belongs_in_brief(fact);
    let (entity, fact) = match page.view.entity_named(subject) {
        Some(entity) => entity.facts.iter().map(|fact| (entity, fact)).find(is_pinned)?,
        // The subject has another name now.
        None => page.view.facts().find(is_pinned)?,
    };
    Some(fact_line(page, entity, fact))
}

fn belongs_in_brief(fact: &Fact) -> bool {
    fact.until.is_none() && !fact.is_foreign()
}

/// The user's items of one kind, apart from those under "Pinned". Those of dormant projects come last.
/// `full_list` is the page that has them all.
fn unpinned_items(
    page: &PageBuilder,
    heading: &'static str,
    weight: usize,
    full_list: &str,
    kind: MarkKind,
) -> Section {
    let attention = page.view.attention();
    let mut items = standing_items(page.view, Listing::Own, &[kind]);
    items.retain(|item| !attention.is_pinned(item.mark.id));
    let projects = page.view.projects().into_iter();
    let dormant: Vec<NameKey> = projects
        .filter(|project| ProjectState::of(page.view, *project) == ProjectState::Dormant)
        .map(|project| project.key)
        .collect();
    let mut lines = folded(&items);
    lines.sort_by_key(|(item, _)| item.project.is_some_and(|project| dormant.contains(&project)));
    let line = |(item, times): (&Item, usize)| item_line(page, item) + &said_how_often(times);
    page.section(heading, weight, &page.link(full_list, full_list), lines, line)
}

fn about_user(page: &PageBuilder) -> Section {
    let facts = profile_facts(page.view);
    page.section("About the user", 1, "`wiki/user.md`", facts, |(user, fact)| fact_line(page, user, fact))
}

/// Where the user lives and works, and what they like or must avoid. The strongest facts come first.
fn profile_facts<'k>(view: &View<'k>) -> Vec<(&'k Entity, &'k Fact)> {
    let Some(user) = view.entity_named(speakers::USER) else { return Vec::new() };
    let attention = view.attention();
    let today = view.today();
    let mut ranked: Vec<(f32, &Fact)> = Vec::new();
    for fact in user.facts.iter().rev() {
        if belongs_in_brief(fact)
            && !attention.is_pinned(fact.id)
            && is_lasting(fact)
            && is_first_hand(fact)
            && let Some(strength) = attention.of_fact(fact, today)
        {
            ranked.push((strength, fact));
        }
    }
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    ranked.into_iter().map(|(_, fact)| (user, fact)).collect()
}

fn is_lasting(fact: &Fact) -> bool {
    let claim = fact.claim();
    (claim.slot.is_some() && !claim.is_of_surroundings())
        || matches!(&*claim.predicate, "is allergic to" | "avoids" | "dislikes" | "hates" | "speaks")
}

/// Whether no LLM had a part in the fact, and some of its evidence is from this device.
fn is_first_hand(fact: &Fact) -> bool {
    fact.claim().quote.model().is_none() && fact.evidence.iter().any(|evidence| !evidence.origin.path.is_remote())
}

struct ProjectSections {
    /// This has the blocked projects too.
    active: Section,
    /// This is empty unless `active` is.
    dormant: Section,
}

impl ProjectSections {
    fn of(page: &PageBuilder) -> Self {
        let view = page.view;
        let (mut dormant, active): (Vec<_>, Vec<_>) =
            view.projects().into_iter().partition(|project| ProjectState::of(view, *project) == ProjectState::Dormant);
        dormant.truncate(if active.is_empty() { MAX_DORMANT_PROJECTS } else { 0 });
        let index = page.link("projects/", "projects/index.md");
        Self {
            active: page.section("Active projects", 2, &index, active, |project| project_summary(page, project)),
            dormant: page.section("Projects last worked on", 1, "", dormant, |project| project_summary(page, project)),
        }
    }
}

/// The conflicts in which the user has taken a side.
fn open_conflicts(page: &PageBuilder) -> Section {
    let entities = page.view.disputed_entities().into_iter();
    let conflicts = entities
        .flat_map(|entity| entity.facts.iter().map(move |fact| (entity, fact)))
        .filter(|(_, fact)| fact.status == FactStatus::Disputed && fact.voice() == Voice::User)
        .filter_map(|(entity, fact)| Some((entity, fact, conflict_led_by(entity, fact)?)));
    page.section("Open conflicts", 1, "`conflicts/`", conflicts, |(entity, fact, conflict)| {
        let label = format!("{}: {}", entity.name, fact.claim().predicate);
        format!("- {}", page.link(&label, &format!("conflicts/{}.md", conflict.id)))
    })
}

/// The conflict in which `fact` is the first side in the user's voice. Going by the first lists each conflict once.
fn conflict_led_by<'k>(entity: &'k Entity, fact: &Fact) -> Option<&'k Conflict> {
    entity.conflicts.iter().filter(|conflict| Some(conflict.id) == fact.conflict).find(|conflict| {
        let mut sides = conflict.sides.iter().map(|&side| &entity.facts[side]);
        sides.find(|side| side.voice() == Voice::User).is_some_and(|side| side.id == fact.id)
    })
}

fn last_conversation(page: &PageBuilder) -> Section {
    let latest = page.view.conversations(None).find(|conversation| !conversation.origin.path.is_history());
    page.section("Where the last conversation stopped", 1, "", latest, |conversation| {
        let project = project_prefix(conversation.origin.project.as_deref());
        format!("- {project}{}", last_words(page, &conversation))
    })
}

/// Says what the brief doesn't know, naming those of the `expected` sections that are empty, and where to read more.
fn footer(page: &PageBuilder, expected: &[&Section]) -> String {
    let missing: Vec<String> =
        expected.iter().filter(|section| section.is_empty()).map(|section| section.heading.to_lowercase()).collect();
    let not_on_record =
        if missing.is_empty() { String::new() } else { format!("Nothing is on record for: {}. ", missing.join(", ")) };
    let wiki = page.link("wiki/index.md", "wiki/index.md");
    let wiki_size = count(page.view.entity_count(), "page");
    let others = READ_MORE.map(|path| page.link(path, path)).join(", ");
    format!(
        "## Not known\n\
         {not_on_record}What other people, assistants, documents and web pages said is left out here; search finds it. \
         Unanswered questions are in `gaps.md`.\n\n\
         ## Read more\n\
         - To recall: `query/<text>/results.md`. To remember: write a file into `inbox/`.\n\
         - {wiki} ({wiki_size}), {others}"
    )
}
