//! `fixes.md` lists the errors that agents have fixed, by project.

use super::{builder::PageBuilder, common::fix_lines::cure, markdown::count};
use crate::{
    formats::inert,
    knowledge::{KnownFix, View},
};

/// Each project gets an equal part of the room that is left, but no less than this.
const LEAST_BYTES_A_PROJECT: usize = 1500;

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Fixes");
    let fixes = view.fixes();
    if fixes.is_empty() {
        return page
            .finish("None is known yet. A fix is found where a command fails in an agent's log, and later passes.");
    }
    page.write_paragraph("These come from what tools printed and what assistants did. Nobody has verified them.");

    let mut projects: Vec<Option<&str>> = Vec::new();
    for project in fixes.iter().map(|known| known.origin.project.as_deref()) {
        if !projects.contains(&project) {
            projects.push(project);
        }
    }
    let mut shown = 0;
    for (done, project) in projects.iter().enumerate() {
        let heading = project.map_or("No project".to_owned(), inert::inline);
        let bytes = (page.room() / (projects.len() - done)).max(LEAST_BYTES_A_PROJECT);
        let own = fixes.iter().filter(|known| known.origin.project.as_deref() == *project);
        shown += page.write_list(&heading, own, bytes, fix_line);
    }
    match fixes.len() - shown {
        0 => page.finish(""),
        rest => {
            page.finish(&format!("Not shown: {}. Search for an error to find its fix.", count(rest, "older error")))
        }
    }
}

fn fix_line(page: &PageBuilder, KnownFix { origin, fix, times }: &KnownFix) -> String {
    let source = page.source_with(origin, &fix.error, "");
    let times = if *times > 1 { format!(", fixed {times} times") } else { String::new() };
    format!("- {} {source}{}{times}\n  - {}", inert::code(&fix.error.text), fix.error.when().after(", "), cure(fix))
}
