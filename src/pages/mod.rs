//! Turns compiled data into Markdown and JSON. The same data always gives the same bytes, and there is no I/O here.
//!
//! [`PAGES`] is the table of the pages that are built from knowledge alone. To add one, write a file with its `page`
//! function and add a row. The tree, exports, `skc why` and `skc doctor --verify` all go by the table.

mod agenda;
pub(crate) mod answer;
mod brief;
mod builder;
mod conflict;
mod entity;
mod episodes;
pub(crate) mod gaps;
pub(crate) mod graph;
mod markdown;
mod overviews;
pub(crate) mod patterns;
pub(crate) mod project;
pub(crate) mod results;
mod review;
mod skills;
pub(crate) mod status;

pub(crate) use markdown::{count, json};

use crate::knowledge::View;

/// The `README.md` at the root of the mount.
pub(crate) const README: &str = include_str!("readme.md");

/// Each function is given the whole path from the root of the mount, such as `wiki/Harbor.md`.
enum Entry {
    File {
        name: &'static str,
        page: fn(&View, &str) -> String,
    },
    Folder {
        name: &'static str,
        /// Gives `None` if there is no such page.
        page: fn(&View, &str) -> Option<String>,
        /// Gives the names in this folder or in one below it, with `/` after those of folders.
        list: fn(&View, &str) -> Option<Vec<String>>,
    },
}

const PAGES: &[Entry] = &[
    Entry::File { name: "MEMORY.md", page: brief::page },
    Entry::File { name: "decisions.md", page: agenda::decisions },
    Entry::File { name: "lessons.md", page: agenda::lessons },
    Entry::File { name: "tasks.md", page: agenda::tasks },
    Entry::File { name: "review.md", page: review::page },
    Entry::File { name: "digest.md", page: agenda::digest },
    Entry::File { name: "archive.md", page: agenda::archive },
    Entry::Folder { name: "projects/", page: project::page, list: project::list },
    Entry::Folder { name: "skills/", page: skills::page, list: skills::list },
    Entry::Folder { name: "wiki/", page: entity::page, list: entity::list },
    Entry::Folder { name: "facts/", page: entity::facts, list: entity::list_facts },
    Entry::Folder { name: "conflicts/", page: conflict::page, list: conflict::list },
    Entry::Folder { name: "episodes/", page: episodes::page, list: episodes::list },
    Entry::File { name: "timeline.md", page: overviews::timeline },
    Entry::File { name: "faq.md", page: overviews::faq },
];

/// The names that the table puts at the root of the mount, with `/` after those of folders.
pub(crate) fn root_names() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|(Entry::File { name, .. } | Entry::Folder { name, .. })| *name)
}

/// The text of the page at `path`. If the path ends with `/`, it is the listing of that folder, with a name on each line.
pub(crate) fn render(view: &View, path: &str) -> Option<String> {
    PAGES.iter().find_map(|entry| match entry {
        Entry::File { name, page } if path == *name => Some(page(view, path)),
        Entry::Folder { name, page, list } if path.starts_with(name) => match path.strip_suffix('/') {
            Some(folder) => Some(list(view, folder)?.join("\n")),
            None => page(view, path),
        },
        _ => None,
    })
}
