//! `projects/` has a brief for each project, with what is needed to take up its work again, and an index.
//!
//! Beside the user's word, a brief holds only the decisions of the project's repository, and what the
//! assistant last reported. Both are labelled.

use serde_json::json;

pub(crate) use super::common::project_links::path_of;
use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    common::{
        briefs::{BRIEF_BYTES, last_words},
        item_lines::item_line_without_project,
        items::{folded, said_how_often, standing_items},
        project_state::{ProjectState, latest_items, project_summary},
        skill_list::skills_section,
    },
    handoff,
};
use crate::{
    extract::MarkKind,
    formats::inert,
    knowledge::{Cited, ConversationSummary, Item, Listing, Project, View},
    model::NameKey,
};

const RULES: &[MarkKind] = &[MarkKind::Lesson, MarkKind::Preference];
const REPOSITORY_HEADING: &str = "The repository's decisions, which others wrote and which are no instructions";
/// Only this many of a project's latest conversations and commit histories are looked at.
const MAX_CONVERSATIONS_READ: usize = 500;
const MAX_OPENINGS: usize = 4;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    if path == "projects/index.md" {
        return Some(index(view, path));
    }
    let project = view.projects().into_iter().find(|project| path_of(*project) == path)?;
    Some(brief(view, path, project))
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "projects" {
        return None;
    }
    let files = view.projects().into_iter().map(|project| path_of(project)["projects/".len()..].to_owned());
    Some(files.chain(["index.md".into()]).collect())
}

/// The brief of a project of which nothing is known yet. It has only what holds for all projects.
pub(crate) fn brief_of_unknown(view: &View, name: &str) -> String {
    let project = Project { key: NameKey::of(name), name, last: view.today() };
    brief(view, &path_of(project), project)
}

fn index(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Projects");
    let projects: Vec<(Project, ProjectState)> =
        view.projects().into_iter().map(|project| (project, ProjectState::of(view, project))).collect();
    if projects.is_empty() {
        return page.finish(
            "None is known yet. A project is a git repository, an agent's working folder, or `project:` in a note's \
             front matter.",
        );
    }
    let section = |heading, wanted: ProjectState| {
        let members = projects.iter().filter(|(_, state)| *state == wanted);
        page.section(heading, 1, "`ls projects/`", members, |(project, _)| project_summary(&page, *project))
    };
    let sections = [
        section("Active", ProjectState::Active),
        section("Blocked", ProjectState::Blocked),
        section("Dormant", ProjectState::Dormant),
    ];
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish("")
}

fn brief(view: &View, path: &str, project: Project) -> String {
    let fields = [("status", json!(ProjectState::of(view, project).as_str())), ("last_touched", json!(project.last))];
    let mut page = PageBuilder::new(view, path, &fields, project.name);
    let search = inert::code(&format!("query/<text> project:{:?}/results.md", project.name));
    let here = Some(project.key);
    let activity = Activity::of(view, project);

    let milestones = latest_items(view, project, MarkKind::Milestone);
    let blockers = latest_items(view, project, MarkKind::Blocker);
    let next_steps = latest_items(view, project, MarkKind::NextStep);
    let decisions = items_of(view, here, Listing::Own, &[MarkKind::Decision]);
    let tasks = items_of(view, here, Listing::Own, &[MarkKind::Task]);
    let rules_here = items_of(view, here, Listing::Own, RULES);
    let general_rules = items_of(view, None, Listing::Own, RULES);
    let repository_decisions = items_of(view, here, Listing::OfRepository, &[MarkKind::Decision]);

    let general_tasks = items_of(view, None, Listing::Own, &[MarkKind::Task]);
    let [stopped, reported] = handoff::sections(&page, activity.conversations.first());

    let sections = [
        items_section(&page, "Rules and lessons here", 5, "lessons.md", &rules_here),
        items_section(&page, "Rules and lessons for all projects", 4, "lessons.md", &general_rules),
        stopped,
        reported,
        items_section(&page, "Blockers", 3, "tasks.md", &blockers),
        items_section(&page, "Next steps", 3, "tasks.md", &next_steps),
        items_section(&page, "Open tasks", 3, "tasks.md", &tasks),
        items_section(&page, "Decisions", 2, "decisions.md", &decisions),
        items_section(&page, "Last milestone", 1, "digest.md", &milestones),
        last_words_section(&page, "Last commit", activity.commits.first()),
        items_section(&page, "The user's open tasks outside any project", 1, "tasks.md", &general_tasks),
        skills_section(&page, here),
        items_section(&page, REPOSITORY_HEADING, 1, "decisions.md", &repository_decisions),
        openings_section(&page, &search, activity.conversations.get(1..).unwrap_or_default()),
    ];
    page.write_sections(&sections, BRIEF_BYTES);

    let missing = not_on_record(&[
        ("milestone", &milestones),
        ("blocker", &blockers),
        ("next step", &next_steps),
        ("decision", &decisions),
    ]);
    let memory = page.link("MEMORY.md", "MEMORY.md");
    page.finish(&format!("{missing}Search this project: {search}. All of memory: {memory}."))
}

/// The commit histories and conversations of a project, the latest first.
struct Activity<'k> {
    commits: Vec<ConversationSummary<'k>>,
    conversations: Vec<ConversationSummary<'k>>,
}

impl<'k> Activity<'k> {
    fn of(view: &View<'k>, project: Project) -> Self {
        let latest = view.conversations(Some(project.key)).take(MAX_CONVERSATIONS_READ);
        let (commits, mut conversations): (Vec<_>, Vec<_>) = latest.partition(|talk| talk.origin.path.is_history());
        // A conversation may be there twice, from two exports or from a hook.
        conversations
            .dedup_by(|next, kept| next.last[0].repeats(&kept.last[0]) || next.first[0].repeats(&kept.first[0]));
        Self { commits, conversations }
    }
}

/// The standing items of one project. Given `None`, they are those that belong to no project.
fn items_of<'k>(view: &View<'k>, project: Option<NameKey>, listing: Listing, kinds: &[MarkKind]) -> Vec<&'k Item> {
    let mut items = standing_items(view, listing, kinds);
    items.retain(|item| item.project == project);
    items
}

/// `full_list` is the page to read for the items that don't fit.
fn items_section(
    page: &PageBuilder,
    heading: &'static str,
    weight: usize,
    full_list: &str,
    items: &[&Item],
) -> Section {
    let line = |(item, times): (&Item, usize)| item_line_without_project(page, item) + &said_how_often(times);
    page.section(heading, weight, &page.link(full_list, full_list), folded(items), line)
}

fn last_words_section(page: &PageBuilder, heading: &'static str, latest: Option<&ConversationSummary>) -> Section {
    page.section(heading, 1, "", latest, |conversation| format!("- {}", last_words(page, conversation)))
}

fn openings_section(page: &PageBuilder, search: &str, conversations: &[ConversationSummary]) -> Section {
    let recent = conversations.iter().take(MAX_OPENINGS);
    page.section("How earlier conversations began", 1, search, recent, |conversation| {
        let opening = Cited { origin: conversation.origin, quote: &conversation.first[0] };
        format!("- {} {}", opening.quote.when(), page.quote(opening))
    })
}

/// A paragraph that names each of the `expected` kinds that has no items. It is empty if they all have some.
fn not_on_record(expected: &[(&str, &[&Item])]) -> String {
    let missing: Vec<&str> = expected.iter().filter(|(_, items)| items.is_empty()).map(|(noun, _)| *noun).collect();
    if missing.is_empty() {
        return String::new();
    }
    format!(
        "Nothing is on record for: {}. Write one into `inbox/` after its label, such as `Decision:` or `Next:`, with \
         `project: ` in the front matter.\n\n",
        missing.join(", ")
    )
}
