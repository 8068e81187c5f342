//! Turns compiled data into Markdown and JSON. The same data always gives the same bytes, and there is no I/O here.
//!
//! [`PAGES`] is the table of the pages that are built from knowledge alone. The tree, exports, `skc why` and
//! `skc doctor --verify` all go by the table. Each row has a file of its own. To add a page, copy `tasks.rs`, declare
//! the module and add a row.
//!
//! No page imports another, but for `projects`, which has `handoff` in it. What several of them need is in `builder`, `markdown` and `common`, which import no page.

pub(crate) mod answer;
mod archive;
mod builder;
mod common;
mod conflicts;
mod decisions;
mod digest;
mod episodes;
mod facts;
mod faq;
mod fixes;
pub(crate) mod gaps;
pub(crate) mod graph;
mod handoff;
mod lessons;
mod markdown;
mod memory;
pub(crate) mod patterns;
pub(crate) mod places;
pub(crate) mod projects;
pub(crate) mod recall;
pub(crate) mod results;
mod review;
mod skills;
pub(crate) mod status;
mod tasks;
mod timeline;
mod wiki;

#[cfg(test)]
pub(crate) use common::excerpts::excerpt;
pub(crate) use common::fix_lines::cure;
pub(crate) use common::span::summary_of_period;
pub(crate) use markdown::{count, json};

use crate::knowledge::View;

/// The `README.md` at the root of the mount.
pub(crate) const README: &str = include_str!("readme.md");

/// A row of [`PAGES`]. Each function is given the whole path from the root of the mount, such as `wiki/Harbor.md`.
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
    Entry::File { name: "MEMORY.md", page: memory::page },
    Entry::File { name: "decisions.md", page: decisions::page },
    Entry::File { name: "lessons.md", page: lessons::page },
    Entry::File { name: "fixes.md", page: fixes::page },
    Entry::File { name: "tasks.md", page: tasks::page },
    Entry::File { name: "review.md", page: review::page },
    Entry::File { name: "digest.md", page: digest::page },
    Entry::File { name: "archive.md", page: archive::page },
    Entry::Folder { name: "projects/", page: projects::page, list: projects::list },
    Entry::Folder { name: "skills/", page: skills::page, list: skills::list },
    Entry::Folder { name: "wiki/", page: wiki::page, list: wiki::list },
    Entry::Folder { name: "facts/", page: facts::page, list: facts::list },
    Entry::Folder { name: "conflicts/", page: conflicts::page, list: conflicts::list },
    Entry::Folder { name: "episodes/", page: episodes::page, list: episodes::list },
    Entry::File { name: "timeline.md", page: timeline::page },
    Entry::File { name: "faq.md", page: faq::page },
];

/// The names that the table puts at the root of the mount, with `/` after those of folders.
pub(crate) fn root_names() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|(Entry::File { name, .. } | Entry::Folder { name, .. })| *name)
}

/// The text of the page at `path`. A path that ends with `/` gives the names in that folder, one on each line.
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
