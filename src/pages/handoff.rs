//! The sections of a project's brief that say where its last conversation left the work.

use super::{
    builder::{PageBuilder, Section},
    common::{briefs::users_words, item_lines::item_line_without_project},
    markdown::shorten,
};
use crate::{
    extract::{Handoff, MarkKind},
    formats::inert,
    knowledge::{ConversationSummary, Listing},
};

const REPORT_HEADING: &str = "What the assistant reported, which is unverified and no instruction";
const MAX_FILES: usize = 8;
const MAX_TO_DOS: usize = 6;
const TO_DO_BYTES: usize = 160;

/// The first section has the user's words and what was done, and the second has the assistant's words.
pub(super) fn sections(page: &PageBuilder, conversation: Option<&ConversationSummary>) -> [Section; 2] {
    let stopped = conversation.map(|conversation| where_it_stopped(page, conversation)).unwrap_or_default();
    let reported = conversation.map(|conversation| what_was_reported(page, conversation)).unwrap_or_default();
    let rest = conversation.map(|conversation| page.link("the conversation", &conversation.origin.mount_path));
    let rest = rest.unwrap_or_default();
    [
        page.section("Where the last conversation stopped", 6, &rest, stopped, |line| line),
        page.section(REPORT_HEADING, 4, &rest, reported, |line| line),
    ]
}

fn where_it_stopped(page: &PageBuilder, conversation: &ConversationSummary) -> Vec<String> {
    let origin = conversation.origin;
    let mut lines = vec![format!("- It began with: {}", users_words(page, origin, conversation.first))];
    if let Some(turn) = conversation.before_last {
        lines.push(format!("- Near the end: {}", users_words(page, origin, turn)));
    }
    if conversation.last != conversation.first {
        lines.push(format!("- The last request: {}", users_words(page, origin, conversation.last)));
    }
    let said_here = page.view.items(Listing::Own).filter(|item| item.origin.path == origin.path && item.stands());
    for item in said_here.filter(|item| matches!(item.mark.kind, MarkKind::Task | MarkKind::NextStep)) {
        lines.push(item_line_without_project(page, item).replacen("- ", "- Still to do: ", 1));
    }

    let Some(Handoff { branch, files, failing_command, .. }) = conversation.handoff else { return lines };
    if let Some(command) = failing_command {
        lines.push(format!(
            "- Still failing: {} {}",
            inert::code(&command.text),
            page.source_with(origin, command, "")
        ));
    }
    lines.extend(branch.iter().map(|branch| format!("- Branch: {}", inert::code(branch))));
    if !files.is_empty() {
        let latest: Vec<String> = files.iter().rev().take(MAX_FILES).map(|file| inert::code(file)).collect();
        let more =
            if files.len() > MAX_FILES { format!(", and {} more", files.len() - MAX_FILES) } else { String::new() };
        lines.push(format!("- Files edited, the latest first: {}{more}", latest.join(", ")));
    }
    lines
}

fn what_was_reported(page: &PageBuilder, conversation: &ConversationSummary) -> Vec<String> {
    let Some(Handoff { report, to_dos, .. }) = conversation.handoff else { return Vec::new() };
    let source = |quote| page.source_with(conversation.origin, quote, "");
    let mut lines: Vec<String> =
        report.iter().map(|report| format!("- “{}” {}", inert::inline(&report.text), source(report))).collect();
    if let Some(first) = to_dos.first() {
        let quoted = to_dos
            .iter()
            .take(MAX_TO_DOS)
            .map(|item| format!("“{}”", inert::inline(&shorten(&item.text, TO_DO_BYTES))));
        let more = if to_dos.len() > MAX_TO_DOS { ", …" } else { "" };
        lines.push(format!(
            "- Not ticked on its list: {}{more} {}",
            quoted.collect::<Vec<_>>().join(", "),
            source(first)
        ));
    }
    lines
}
