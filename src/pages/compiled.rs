//! Which path is which page of compiled knowledge.

use super::{conflict, entity, episodes, overviews};
use crate::compile::View;

/// The names at the root, with `/` after those of folders.
pub const TOP: [&str; 6] = ["wiki/", "facts/", "conflicts/", "episodes/", "timeline.md", "faq.md"];

/// `None` where there is no such page.
pub fn page(view: &View, path: &str) -> Option<String> {
    Some(match path.split_once('/').unwrap_or(("", path)) {
        ("", "timeline.md") => overviews::timeline(view, path),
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
