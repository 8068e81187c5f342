//! Works out where a project stands: whether it is active, what blocks it and what comes next.

use super::{item_lines::item_line_without_project, project_links::path_of};
use crate::{
    extract::MarkKind,
    knowledge::{Item, Listing, Project, View},
    pages::builder::PageBuilder,
};

/// A project is dormant when nothing has touched it for longer than this.
const DORMANT_DAYS: i32 = 30;
/// No more of one day's `Unblocked:` lines than this are compared with its blockers.
const MAX_CLOSED_ITEMS: usize = 100;
/// A line counts as labelled if it starts with this much of the label, so that `Blocker:` will do for `Blocked:`.
const LABEL_STEM_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProjectState {
    Active,
    Blocked,
    Dormant,
}

impl ProjectState {
    pub(crate) fn of(view: &View, project: Project) -> Self {
        let newest_item = view.items(Listing::Own).find(|item| item.project == Some(project.key));
        let last_touched = newest_item.map_or(project.last, |item| item.last.max(project.last));
        if (view.today() - last_touched).get_days() > DORMANT_DAYS {
            Self::Dormant
        } else if latest_items(view, project, MarkKind::Blocker).is_empty() {
            Self::Active
        } else {
            Self::Blocked
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Blocked => "blocked",
            Self::Dormant => "dormant",
        }
    }
}

/// A project's current blockers, next steps or milestones. Those of each day take the place of those before.
pub(crate) fn latest_items<'k>(view: &View<'k>, project: Project, kind: MarkKind) -> Vec<&'k Item> {
    let items = view.items(Listing::Own).filter(|item| item.project == Some(project.key) && item.mark.kind == kind);
    let Some(newest_open) = items.clone().find(|item| !item.mark.is_closed) else { return Vec::new() };
    let mut latest: Vec<&Item> = items.take_while(|item| item.last >= newest_open.last).collect();
    let closed: Vec<&Item> = latest.iter().copied().filter(|item| item.mark.is_closed).take(MAX_CLOSED_ITEMS).collect();

    let is_lifted = |item: &Item| kind == MarkKind::Blocker && closed.iter().any(|closing| lifts(closing, item));
    let has_faded = |item: &Item| kind != MarkKind::Milestone && view.attention().of_item(item, view.today()).is_none();
    latest.retain(|item| item.stands() && !is_lifted(item) && !has_faded(item));
    latest
}

/// Whether a line such as `Unblocked: the key came` ends a blocker. Within one document it must come after the blocker.
fn lifts(closing: &Item, blocker: &Item) -> bool {
    // `Blockers: none` has too few terms to be about any one of them, so it is about them all.
    let terms = &closing.mark.terms;
    let is_about_it = terms.len() < 2 || terms.iter().any(|term| blocker.mark.terms.contains(term));
    is_about_it && (closing.origin.path != blocker.origin.path || closing.mark.quote.lines > blocker.mark.quote.lines)
}

/// A line with a project's state. Unless the project is dormant, its first blocker and next step are nested below.
pub(crate) fn project_summary(page: &PageBuilder, project: Project) -> String {
    let state = ProjectState::of(page.view, project);
    let link = page.link(project.name, &path_of(project));
    let blocker = nested_line(page, project, "Blocked", MarkKind::Blocker);
    let next_step = nested_line(page, project, "Next", MarkKind::NextStep);

    let mut summary = format!("- {link}: {}, last touched {}", state.as_str(), project.last);
    if state != ProjectState::Dormant {
        summary += &blocker;
        summary += &next_step;
    }
    summary
}

/// The first of a project's latest items of a kind, after `label` unless it has its own. It is empty if there is none.
fn nested_line(page: &PageBuilder, project: Project, label: &str, kind: MarkKind) -> String {
    let items = latest_items(page.view, project, kind);
    let Some(item) = items.first() else { return String::new() };
    let line = item_line_without_project(page, item);
    let text = &line["- ".len()..];
    if text.starts_with(&label[..LABEL_STEM_BYTES]) { format!("\n  {line}") } else { format!("\n  - {label}: {text}") }
}
