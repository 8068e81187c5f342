//! `status.md`.

use super::{
    count,
    markdown::{PAGE_BYTES, front_matter, shorten},
};
use crate::{
    formats::inert,
    model::{Severity, Sharing, SourceStatus, Status},
};

pub(crate) fn page(status: &Status) -> String {
    let progress = match (status.progress.pending, status.progress.vectors_pending) {
        (0, 0) if status.progress.models_pending > 0 => format!(
            "Search is up to date. Still to be read by a model: {}.",
            count(status.progress.models_pending, "document")
        ),
        (0, 0) => "Up to date.".to_owned(),
        (0, vectors) => format!("Keyword search is up to date. Still to embed: {}.", count(vectors, "passage")),
        (files, _) => format!("Still to compile: {}.", count(files, "file")),
    };
    let mut lines = vec![
        format!("{}\n# Status\n\n{progress}\n", front_matter(&[])),
        format!("- {}: {} compiled, {} skipped", count(status.files, "file"), status.documents, status.skipped),
        format!("- {}", count(status.progress.passages, "passage")),
        format!(
            "- {} in wiki/, {}, {}",
            count(status.entities, "page"),
            count(status.facts, "fact"),
            count(status.conflicts, "open conflict")
        ),
        format!("- Embedder: {}", inert::inline(status.progress.embedder.as_deref().unwrap_or("off"))),
        format!(
            "- Other models: {}",
            if status.models.is_empty() { "none".into() } else { inert::inline(&status.models.join("; ")) }
        ),
        format!("- Store: {}", inert::code(&status.store.to_string_lossy())),
    ];
    lines.extend(status.progress.notes.iter().map(|note| format!("\nNote: {}", inert::inline(note))));
    lines.push("\n## Sources\n".into());
    lines.extend(status.sources.iter().map(source_line));
    lines.extend(status.devices.iter().map(|(device, documents)| {
        format!("- {}: {} from that device", inert::inline(device), count(*documents, "document"))
    }));
    let mut previous = None;
    for problem in &status.problems {
        if previous.replace(problem.state) != Some(problem.state) {
            let title = match problem.state {
                Severity::Offline => "Offline",
                Severity::Warning => "Compiled with a warning",
                Severity::Skipped => "Skipped",
            };
            lines.push(format!("\n## {title}\n"));
        }
        lines.push(format!("- {}: {}", inert::code(&problem.origin), inert::inline(&shorten(&problem.reason, 500))));
    }

    let mut page = String::new();
    for (index, line) in lines.iter().enumerate() {
        if page.len() + line.len() + 100 > PAGE_BYTES {
            let left = lines[index..].iter().filter(|line| line.starts_with("- ")).count();
            return page + &format!("\n{left} more: see [status.json](status.json).\n");
        }
        page = page + line + "\n";
    }
    page
}

pub(crate) fn source_line(source: &SourceStatus) -> String {
    format!(
        "- {} ({}): {}, {} skipped{}{}{}{}",
        inert::inline(source.name.as_str()),
        inert::code(&source.path.to_string_lossy()),
        count(source.documents, "document"),
        source.skipped,
        if source.stale > 0 { format!(", {} stale", source.stale) } else { String::new() },
        match (source.foreign, source.own) {
            (true, _) => ", foreign",
            (false, true) => ", all your own",
            (false, false) => "",
        },
        match source.shared {
            None => "",
            Some(Sharing::Facts) => ", facts shared",
            Some(Sharing::Text) => ", shared with its text",
        },
        if source.offline.is_some() { ", offline" } else { "" },
    )
}
