//! `faq.md` lists the questions that the sources ask, each with the answer that they give.

use std::cmp::Reverse;

use super::{
    builder::{PageBuilder, REST_OF_PAGE},
    markdown::{by_model, count},
};
use crate::{
    extract::Quote,
    knowledge::{Cited, Origin, View},
};

/// A question that is asked more often than this comes from a template, and is left out.
const MAX_TIMES_ASKED: usize = 2;

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Questions that the sources answer");
    let entries = entries(view);
    if entries.is_empty() {
        return page.finish(
            "None is known yet. A question counts when a note puts it as a heading, a bullet or after `Q:`, with its \
             answer below.",
        );
    }
    let shown = page.write_list("", &entries, REST_OF_PAGE, entry_lines);
    let left_out = entries.len() - shown;
    if left_out == 0 {
        return page.finish("");
    }
    let more = count(left_out, "more question");
    page.finish(&format!("{more}: `skc sql \"SELECT * FROM faq\"`, or ask one in `query/`."))
}

#[derive(Clone, Copy)]
struct Entry<'k> {
    origin: &'k Origin,
    question: &'k Quote,
    answer: &'k Quote,
}

/// Each question once, the newest first. Those of foreign documents come after all the others.
fn entries<'k>(view: &View<'k>) -> Vec<Entry<'k>> {
    let mut all: Vec<Entry> =
        view.answers().map(|(origin, [question, answer])| Entry { origin, question, answer }).collect();
    all.sort_by_key(|entry| &entry.question.text);
    let mut entries: Vec<Entry> = all
        .chunk_by(|a, b| a.question.text == b.question.text)
        .filter(|repeats| repeats.len() <= MAX_TIMES_ASKED)
        .map(|repeats| repeats[0])
        .collect();
    entries.sort_by_key(|&Entry { origin, question, .. }| {
        (origin.voice.is_foreign(), Reverse(question.date), &origin.path, question.lines)
    });
    entries
}

fn entry_lines(page: &PageBuilder, &Entry { origin, question, answer }: &Entry) -> String {
    let wording = page.words(question.rewording().unwrap_or(&question.text));
    format!("**{wording}**{}\n{}\n", by_model(question.model()), page.quote(Cited { origin, quote: answer }))
}
