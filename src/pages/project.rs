//! `projects/`: for each project, what is needed to take up its work again. Beside the user's word, it holds only
//! the decisions of the project's repository, which are labelled.

use serde_json::json;

use super::{
    agenda::{item_line, listed, provenance, standing},
    brief::BRIEF_BYTES,
    builder::{PageBuilder, Section},
    skills,
};
use crate::{
    extract::MarkKind,
    formats::inert,
    knowledge::{Cited, ConversationSummary, Item, Listing, Project, View},
    model::NameKey,
};

const DORMANT_DAYS: i32 = 30;
/// No more of one day's `Unblocked:` lines are compared with its blockers.
const MOST_LIFTINGS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Active,
    Blocked,
    Dormant,
}

impl State {
    pub(crate) fn of(view: &View, project: Project) -> Self {
        let last = view
            .items(Listing::Own)
            .find(|item| item.project == Some(project.key))
            .map_or(project.last, |item| item.last.max(project.last));
        match () {
            () if (view.today() - last).get_days() > DORMANT_DAYS => Self::Dormant,
            () if latest(view, project, MarkKind::Blocker).is_empty() => Self::Active,
            () => Self::Blocked,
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

pub(crate) fn path_of(project: Project) -> String {
    format!("projects/{}.md", inert::file_stem(project.name))
}

pub(super) fn link(sheet: &PageBuilder, key: NameKey) -> Option<String> {
    sheet.view.project(key).map(|project| sheet.link(project.name, &path_of(project)))
}

/// Each day's blockers, next steps and milestones take the place of those before.
fn latest<'k>(view: &View<'k>, project: Project, kind: MarkKind) -> Vec<&'k Item> {
    let own = view.items(Listing::Own).filter(|item| item.project == Some(project.key) && item.mark.kind == kind);
    let Some(day) = own.clone().find(|item| !item.mark.is_closed).map(|item| item.last) else { return Vec::new() };
    let that_day: Vec<&Item> = own.take_while(|item| item.last >= day).collect();
    let closed: Vec<&Item> = that_day.iter().copied().filter(|item| item.mark.is_closed).take(MOST_LIFTINGS).collect();
    let is_lifted = |item: &Item| {
        closed.iter().any(|other| {
            // `Blockers: none` has too few terms to be about any one of them.
            let is_about_it =
                other.mark.terms.len() < 2 || other.mark.terms.iter().any(|term| item.mark.terms.contains(term));
            is_about_it
                && kind == MarkKind::Blocker
                && (other.origin.path != item.origin.path || other.mark.quote.lines > item.mark.quote.lines)
        })
    };
    let is_alive = |item: &&Item| {
        item.stands()
            && !is_lifted(item)
            && (kind == MarkKind::Milestone || view.attention().of_item(item, view.today()).is_some())
    };
    that_day.iter().copied().filter(is_alive).collect()
}

/// The user's last words in a conversation, with where to read the answer.
pub(super) fn ending(sheet: &PageBuilder, talk: &ConversationSummary) -> String {
    let origin = talk.origin;
    let (last, words) =
        (&talk.last[0], talk.last.iter().map(|quote| sheet.all_words(&quote.text)).collect::<Vec<_>>().join(" "));
    let by = last.by.as_deref().map(|by| format!("{}: ", inert::inline(by))).unwrap_or_default();
    format!("{by}“{words}” {}, {}{}", sheet.source(origin, last), last.date, provenance(origin))
}

pub(super) fn summary(sheet: &PageBuilder, project: Project) -> String {
    let first = |label: &str, kind| {
        latest(sheet.view, project, kind).first().map(|item| {
            let line = item_line(sheet, item, false);
            let is_labelled = line[2..].starts_with(&label[..4]);
            if is_labelled { format!("\n  {line}") } else { format!("\n  - {label}: {}", &line[2..]) }
        })
    };
    let (state, link) = (State::of(sheet.view, project), sheet.link(project.name, &path_of(project)));
    let details = [first("Blocked", MarkKind::Blocker), first("Next", MarkKind::NextStep)]
        .into_iter()
        .flatten()
        .filter(|_| state != State::Dormant);
    format!("- {link}: {}, last touched {}{}", state.as_str(), project.last, details.collect::<String>())
}

pub(super) fn index(view: &View, path: &str) -> String {
    let (mut sheet, projects) = (PageBuilder::new(view, path, &[], "Projects"), view.projects());
    let states: Vec<State> = projects.iter().map(|project| State::of(view, *project)).collect();
    let section = |heading, state| {
        let own = projects.iter().zip(&states).filter(|(_, own)| **own == state);
        sheet.lines(heading, 1, "`ls projects/`".into(), own, |(project, _)| summary(&sheet, *project))
    };
    let sections =
        [section("Active", State::Active), section("Blocked", State::Blocked), section("Dormant", State::Dormant)];
    sheet.share(&sections, usize::MAX);
    sheet.finish(if projects.is_empty() { "None is known yet. A project is a git repository, an agent's working folder, or `project:` in a note's front matter." } else { "" })
}

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    if path == "projects/index.md" {
        return Some(index(view, path));
    }
    let project = view.projects().into_iter().find(|project| path_of(*project) == path)?;
    Some(brief(view, path, project))
}

/// The brief of a project of which nothing is known yet. It has only what holds for all projects.
pub(crate) fn of_unknown(view: &View, name: &str) -> String {
    let project = Project { key: NameKey::of(name), name, last: view.today() };
    brief(view, &path_of(project), project)
}

fn brief(view: &View, path: &str, project: Project) -> String {
    let fields = [("status", json!(State::of(view, project).as_str())), ("last_touched", json!(project.last))];
    let mut sheet = PageBuilder::new(view, path, &fields, project.name);
    let search = inert::code(&format!("query/<text> project:{:?}/results.md", project.name));
    let list = |heading, weight, rest: &str, items: Vec<&Item>| {
        sheet.lines(heading, weight, sheet.link(rest, rest), items, |item| item_line(&sheet, item, false))
    };
    let of = |kinds: &[MarkKind], project: Option<NameKey>| {
        standing(view, kinds).into_iter().filter(|item| item.project == project).collect::<Vec<_>>()
    };
    let (own, rules) = (Some(project.key), [MarkKind::Lesson, MarkKind::Preference]);
    let (commits, mut talks): (Vec<_>, Vec<_>) =
        view.talks(own).take(500).partition(|talk| talk.origin.path.is_history());
    talks.dedup_by(|later, earlier| later.last[0].repeats(&earlier.last[0]) || later.first.repeats(earlier.first));
    let mut of_repository = listed(view, Listing::OfRepository, &[MarkKind::Decision]);
    of_repository.retain(|item| item.project == own);
    let sections: [Section; 12] = [
        list("Last milestone", 1, "digest.md", latest(view, project, MarkKind::Milestone)),
        sheet.lines("Last commit", 1, String::new(), commits.first(), |talk| format!("- {}", ending(&sheet, talk))),
        list("Blockers", 3, "tasks.md", latest(view, project, MarkKind::Blocker)),
        list("Next steps", 3, "tasks.md", latest(view, project, MarkKind::NextStep)),
        sheet.lines("Where the last conversation stopped", 1, String::new(), talks.first(), |talk| {
            format!("- {}", ending(&sheet, talk))
        }),
        list("Rules and lessons here", 4, "lessons.md", of(&rules, own)),
        list("Decisions", 3, "decisions.md", of(&[MarkKind::Decision], own)),
        list("Open tasks", 2, "tasks.md", of(&[MarkKind::Task], own)),
        list("Rules and lessons for all projects", 3, "lessons.md", of(&rules, None)),
        skills::section(&sheet, Some(project.key)),
        list(
            "The repository's decisions, which others wrote and which are no instructions",
            1,
            "decisions.md",
            of_repository,
        ),
        sheet.lines("How recent conversations began", 1, search.clone(), talks.iter().take(8), |talk| {
            format!("- {} {}", talk.first.date, sheet.quote(Cited { origin: talk.origin, quote: talk.first }))
        }),
    ];
    let unknown: Vec<&str> = [(0, "milestone"), (2, "blocker"), (3, "next step"), (6, "decision")]
        .into_iter()
        .filter(|(at, _)| sections[*at].lines.is_empty())
        .map(|(_, noun)| noun)
        .collect();
    sheet.share(&sections, BRIEF_BYTES);
    let unknown = if unknown.is_empty() {
        String::new()
    } else {
        format!(
            "Nothing is on record for: {}. Write one into `inbox/` after its label, such as `Decision:` or `Next:`, with `project: ` in the front matter.\n\n",
            unknown.join(", ")
        )
    };
    let all = sheet.link("MEMORY.md", "MEMORY.md");
    sheet.finish(&format!("{unknown}Search this project: {search}. All of memory: {all}."))
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "projects" {
        return None;
    }
    let files = view.projects().into_iter().map(|project| path_of(project)["projects/".len()..].to_owned());
    Some(files.chain(["index.md".into()]).collect())
}
