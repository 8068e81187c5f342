//! `status.md` says how far compiling has come, what the sources are, and which files have problems.

use super::markdown::{PAGE_BYTES, count, front_matter, shorten};
use crate::{
    formats::inert,
    model::{Severity, Sharing, SourceStatus, Status},
};

/// This much is kept free for the line that says how many lines were left out.
const FOOTER_BYTES: usize = 100;
const REASON_BYTES: usize = 500;

pub(crate) fn page(status: &Status) -> String {
    let mut lines = vec![format!("{}\n# Status\n\n{}\n", front_matter(&[]), progress_sentence(status))];
    lines.extend(overview_lines(status));
    for note in &status.progress.notes {
        lines.push(format!("\nNote: {}", inert::inline(note)));
    }
    lines.push("\n## Sources\n".into());
    lines.extend(status.sources.iter().map(source_line));
    for (device, documents) in &status.devices {
        lines.push(format!("- {}: {} from that device", inert::inline(device), count(*documents, "document")));
    }
    lines.extend(problem_lines(status));
    join_within_page(&lines)
}

/// Describes a source, as in ``- notes (`/home/ana/notes`): 12 documents, 0 skipped, offline``.
pub(crate) fn source_line(source: &SourceStatus) -> String {
    let name = inert::inline(source.name.as_str());
    let path = inert::code(&source.path.to_string_lossy());
    let mut line = format!("- {name} ({path}): {}, {} skipped", count(source.documents, "document"), source.skipped);
    if source.stale > 0 {
        line += &format!(", {} stale", source.stale);
    }
    if source.foreign {
        line += ", foreign";
    } else if source.own {
        line += ", all your own";
    }
    match source.shared {
        Some(Sharing::Facts) => line += ", facts shared",
        Some(Sharing::Text) => line += ", shared with its text",
        None => {}
    }
    if source.offline.is_some() {
        line += ", offline";
    }
    line
}

/// Names the earliest stage that still has work to do.
fn progress_sentence(Status { progress, .. }: &Status) -> String {
    if progress.pending > 0 {
        format!("Still to compile: {}.", count(progress.pending, "file"))
    } else if progress.vectors_pending > 0 {
        format!("Keyword search is up to date. Still to embed: {}.", count(progress.vectors_pending, "passage"))
    } else if progress.models_pending > 0 {
        format!("Search is up to date. Still to be read by a model: {}.", count(progress.models_pending, "document"))
    } else {
        "Up to date.".to_owned()
    }
}

fn overview_lines(status: &Status) -> Vec<String> {
    let models = if status.models.is_empty() { "none".into() } else { inert::inline(&status.models.join("; ")) };
    vec![
        format!("- {}: {} compiled, {} skipped", count(status.files, "file"), status.documents, status.skipped),
        format!("- {}", count(status.progress.passages, "passage")),
        format!(
            "- {} in wiki/, {}, {}",
            count(status.entities, "page"),
            count(status.facts, "fact"),
            count(status.conflicts, "open conflict")
        ),
        format!("- Embedder: {}", inert::inline(status.progress.embedder.as_deref().unwrap_or("off"))),
        format!("- Other models: {models}"),
        format!("- Store: {}", inert::code(&status.store.to_string_lossy())),
    ]
}

/// A line for each problem, with a heading wherever the severity changes.
fn problem_lines(status: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    for problems in status.problems.chunk_by(|a, b| a.state == b.state) {
        let heading = match problems[0].state {
            Severity::Offline => "Offline",
            Severity::Warning => "Compiled with a warning",
            Severity::Skipped => "Skipped",
        };
        lines.push(format!("\n## {heading}\n"));
        for problem in problems {
            let reason = inert::inline(&shorten(&problem.reason, REASON_BYTES));
            lines.push(format!("- {}: {reason}", inert::code(&problem.origin)));
        }
    }
    lines
}

/// Joins as many lines as fit on a page, and says how many list items are left out.
fn join_within_page(lines: &[String]) -> String {
    let mut page = String::new();
    for (index, line) in lines.iter().enumerate() {
        if page.len() + line.len() + FOOTER_BYTES > PAGE_BYTES {
            let left_out = lines[index..].iter().filter(|line| line.starts_with("- ")).count();
            return page + &format!("\n{left_out} more: see [status.json](status.json).\n");
        }
        page += line;
        page.push('\n');
    }
    page
}
