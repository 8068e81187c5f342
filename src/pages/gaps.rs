//! `gaps.md`: what memory was asked or told of, and does not know.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::{builder::PageBuilder, count, markdown::shorten};
use crate::{formats::inert, knowledge::View};

/// `questions` found no good match, and still don't. Each has the day on which it was last asked.
pub(crate) fn page(view: &View, questions: &[(String, Date)]) -> String {
    let mut sheet = PageBuilder::new(view, "gaps.md", &[], "Gaps");
    let mut names: Vec<_> = view.roster().filter(|entity| !entity.is_described).collect();
    names.sort_by_key(|entity| Reverse(entity.documents));
    let sections = [
        sheet.lines("Questions with no good match", 1, "older ones".into(), questions, |(text, day)| {
            format!("- {}, {day}", inert::code(&shorten(text, 300)))
        }),
        sheet.lines("Named, and never described", 1, "`wiki/`".into(), names, |entity| {
            format!("- {}, in {}", sheet.named(&entity.name, entity.key), count(entity.documents, "document"))
        }),
    ];
    sheet.share(&sections, usize::MAX);
    let is_empty = sections.iter().all(|section| section.lines.is_empty());
    sheet.finish(if is_empty { "None is known yet." } else { "To close one, write the answer into `inbox/`." })
}
