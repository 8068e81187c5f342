//! `episodes/` has a page for each day, and for each week, month and year a summary chosen from the level below.

use std::{collections::BTreeSet, iter};

use jiff::civil::Date;
use serde_json::json;

use super::{
    builder::{PageBuilder, REST_OF_PAGE},
    common::span::{Span, sentences_by_document},
    markdown::{count, shorten},
};
use crate::{
    knowledge::{Cited, View},
    model::{Period, Precision},
};

const SUMMARY_BYTES: usize = 6000;
/// Under the link to each of its parts, a summary page has up to this many sentences.
const SENTENCES_A_PART: usize = 3;
/// However many documents a day has, each one that is shown may take this much.
const MIN_DOCUMENT_BYTES: usize = 1500;
/// The documents of a day are counted no further than this, because each has to be loaded.
const MOST_COUNTED: usize = 1000;
const TITLE_BYTES: usize = 100;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    let span = match path {
        "episodes/today.md" => Span::Day(view.today()),
        "episodes/yesterday.md" => Span::Day(view.today().yesterday().ok()?),
        _ => Span::from_path(path).filter(|span| !view.days_in(span.period()).is_empty())?,
    };
    let Period { first, last } = span.period();
    let page = PageBuilder::new(view, path, &[("since", json!(first)), ("until", json!(last))], &span.title());
    let search = format!("`query/since:{first} until:{last} limit:100/results.json`");
    match span {
        Span::Day(date) => Some(day_page(page, date, &search)),
        _ => Some(summary_page(page, span, &search)),
    }
}

/// The names in a folder, with `/` after those of folders.
pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder.contains('.') {
        return None;
    }
    let paths = view
        .days_in(Period::ALWAYS)
        .into_iter()
        .flat_map(|date| [Span::Day(date), Span::week_of(date), Span::Month(date), Span::Year(date)].map(Span::path))
        .chain(["episodes/today.md".into(), "episodes/yesterday.md".into()]);
    let prefix = format!("{folder}/");
    let mut names = BTreeSet::new();
    for path in paths {
        if let Some(below) = path.strip_prefix(&prefix)
            && let Some(name) = below.split_inclusive('/').next()
        {
            names.insert(name.to_owned());
        }
    }
    if names.is_empty() { None } else { Some(names.into_iter().collect()) }
}

/// The page of a week, month or year has its summary, and then a few other sentences from each of its parts.
fn summary_page(mut page: PageBuilder, span: Span, search: &str) -> String {
    let view = page.view;
    let summary = span.summary(view, span.period());
    let in_summary: Vec<&str> = summary.iter().map(|cited| &*cited.quote.text).collect();
    let lines = dated_lines(&page, summary);
    page.write_list("In short", lines, SUMMARY_BYTES, |_, line| line);

    let parts = span.parts(view, span.period());
    let bytes_a_part = page.room() / parts.len();
    for part in parts {
        // A week may reach into another month, whose days don't belong here.
        let limits = if matches!(part, Span::Week(_)) { span.period() } else { part.period() };
        let mut sentences = part.summary(view, limits);
        sentences.retain(|cited| !in_summary.contains(&&*cited.quote.text));
        sentences.truncate(SENTENCES_A_PART);
        // The heading goes in as a line, so that the link is written even if no sentence follows it.
        let heading = format!("## {}", part.link(&page));
        let lines = dated_lines(&page, sentences);
        page.write_list("", iter::once(heading).chain(lines), bytes_a_part, |_, line| line);
    }
    page.finish(&format!("These sentences were chosen from the pages linked above. All of it: {search}."))
}

/// A line for each sentence, in the order of time.
fn dated_lines(page: &PageBuilder, mut sentences: Vec<Cited>) -> Vec<String> {
    sentences.sort_by_key(|cited| (cited.quote.date, &cited.origin.path, cited.quote.lines));
    sentences.into_iter().map(|cited| format!("- {} {}", cited.quote.when(), page.quote(cited))).collect()
}

/// The page of a day has the sentences of each document, under a link to it.
fn day_page(mut page: PageBuilder, date: Date, search: &str) -> String {
    let documents: Vec<_> = sentences_by_document(page.view, date).take(MOST_COUNTED).collect();
    let at_least = if documents.len() == MOST_COUNTED { "at least " } else { "" };
    if documents.is_empty() {
        return page.finish("Nothing is known of this day yet.");
    }
    let bytes_a_document = (page.room() / documents.len()).max(MIN_DOCUMENT_BYTES);
    let mut left_out = documents.len();
    for mut sentences in documents {
        let origin = sentences[0].origin;
        let remark = match sentences[0].quote.precision {
            Precision::Day => String::new(),
            Precision::Saved => ", saved on this day".to_owned(),
            _ => format!(", dated only {}", sentences[0].quote.when()),
        };
        let heading = format!("## {}{remark}", page.link(&shorten(&origin.title, TITLE_BYTES), &origin.mount_path));
        sentences.truncate(count_fitting(&page, &heading, &sentences, bytes_a_document));
        if sentences.is_empty() {
            break;
        }
        sentences.sort_by_key(|cited| cited.quote.lines);
        let lines: Vec<String> = sentences.into_iter().map(|cited| format!("- {}", page.quote(cited))).collect();
        page.write_list("", iter::once(heading).chain(lines), REST_OF_PAGE, |_, line| line);
        left_out -= 1;
    }

    let not_shown = if left_out > 0 {
        format!("Not shown: {at_least}{}. ", count(left_out, "more document"))
    } else {
        String::new()
    };
    let week = Span::week_of(date).link(&page);
    let month = Span::month_of(date).link(&page);
    page.finish(&format!("{not_shown}All of the day: {search}. Around it: {week}, {month}."))
}

/// How many of the first sentences fit under `heading`, both in `max_bytes` and on the page.
fn count_fitting(page: &PageBuilder, heading: &str, sentences: &[Cited], max_bytes: usize) -> usize {
    // The heading has a newline before it and another after it.
    let room = max_bytes.min(page.room().saturating_sub(2));
    let mut used = heading.len();
    for (fitting, cited) in sentences.iter().enumerate() {
        used += page.quote(*cited).len() + "- \n".len();
        if used >= room {
            return fitting;
        }
    }
    sentences.len()
}
