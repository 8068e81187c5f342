//! Which path is which page of compiled knowledge.

use super::{agenda, brief, conflict, entity, episodes, overviews, project, review, skills};
use crate::compile::View;

/// The names at the root, with `/` after those of folders.
pub const TOP: [&str; 15] = [
    "MEMORY.md",
    "decisions.md",
    "lessons.md",
    "tasks.md",
    "review.md",
    "digest.md",
    "archive.md",
    "projects/",
    "skills/",
    "wiki/",
    "facts/",
    "conflicts/",
    "episodes/",
    "timeline.md",
    "faq.md",
];

/// `None` where there is no such page.
pub fn page(view: &View, path: &str) -> Option<String> {
    Some(match path.split_once('/').unwrap_or(("", path)) {
        ("", "timeline.md") => overviews::timeline(view, path),
        ("", "MEMORY.md") => brief::page(view, path),
        ("", "decisions.md") => agenda::decisions(view, path),
        ("", "lessons.md") => agenda::lessons(view, path),
        ("", "tasks.md") => agenda::tasks(view, path),
        ("", "review.md") => review::page(view, path),
        ("", "digest.md") => agenda::digest(view, path),
        ("", "archive.md") => agenda::archive(view, path),
        ("projects", "index.md") => project::index(view, path),
        ("projects", _) => project::page(view, path)?,
        ("skills", "index.md") => skills::index(view, path),
        ("skills", rest) => skills::page(view, rest.strip_suffix("/SKILL.md")?)?,
        ("", "faq.md") => overviews::faq(view, path),
        ("wiki", "index.md") => overviews::index(view, path),
        ("wiki", name) => entity::page(view, path, view.entity(name.strip_suffix(".md")?)?),
        ("facts", name) => {
            entity::facts(view, view.entity(name.strip_suffix(".jsonl")?).filter(|entity| !entity.facts.is_empty())?)
        }
        ("conflicts", name) => {
            let (entity, conflict) = view.conflict(name.strip_suffix(".md")?.parse().ok()?)?;
            Some(conflict::page(view, path, entity, conflict)).filter(|_| name == format!("{}.md", conflict.id))?
        }
        ("episodes", _) => episodes::page(view, path)?,
        _ => return None,
    })
}

/// The names in a folder, with `/` after those of folders. `None` where there is no such folder.
pub fn listing(view: &View, folder: &str) -> Option<Vec<String>> {
    Some(match folder {
        "projects" => view
            .projects()
            .into_iter()
            .map(|project| project::path_of(project)["projects/".len()..].to_owned())
            .chain(["index.md".into()])
            .collect(),
        "skills" => skills::named(view).into_iter().map(|(name, ..)| name + "/").chain(["index.md".into()]).collect(),
        _ if let Some(name) = folder.strip_prefix("skills/") => {
            skills::named(view).iter().any(|(own, ..)| own == name).then(|| vec!["SKILL.md".into()])?
        }
        "wiki" => view.roster().map(|entity| format!("{}.md", entity.stem)).chain(["index.md".into()]).collect(),
        "facts" => view
            .roster()
            .filter(|entity| !entity.facts.is_empty())
            .map(|entity| format!("{}.jsonl", entity.stem))
            .collect(),
        "conflicts" => {
            view.roster().flat_map(|entity| &entity.conflicts).map(|conflict| format!("{}.md", conflict.id)).collect()
        }
        _ if folder.split('/').next() == Some("episodes") && !folder.contains('.') => episodes::listing(view, folder)?,
        _ => return None,
    })
}
