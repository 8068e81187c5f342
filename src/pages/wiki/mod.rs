//! `wiki/` has a page for each entity, and an index.

mod entity;
mod fact_lists;
mod index;
mod lead;
mod marks;
mod person;
mod related;
mod topics;

use crate::knowledge::View;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    match path.strip_prefix("wiki/")?.strip_suffix(".md")? {
        "index" => Some(index::page(view, path)),
        stem => Some(entity::page(view, path, view.entity(stem)?)),
    }
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "wiki" {
        return None;
    }
    let files = view.stems().map(|stem| format!("{stem}.md"));
    Some(files.chain(["index.md".into()]).collect())
}
