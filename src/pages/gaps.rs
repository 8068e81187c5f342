//! `gaps.md` lists what memory was asked or told of, and does not know.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::{
    builder::{PageBuilder, REST_OF_PAGE, Section},
    markdown::{count, shorten},
};
use crate::{formats::inert, knowledge::View};

const QUESTION_BYTES: usize = 300;

/// `questions` found no good match, and still don't. Each has the day on which it was last asked.
pub(crate) fn page(view: &View, questions: &[(String, Date)]) -> String {
    let mut page = PageBuilder::new(view, "gaps.md", &[], "Gaps");
    let mut undescribed: Vec<_> = view.entities().filter(|entity| !entity.is_described).collect();
    undescribed.sort_by_key(|entity| Reverse(entity.documents));
    let sections = [
        page.section("Questions with no good match", 1, "older ones", questions, |(text, day)| {
            format!("- {}, {day}", inert::code(&shorten(text, QUESTION_BYTES)))
        }),
        page.section("Named, and never described", 1, "`wiki/`", undescribed, |entity| {
            format!("- {}, in {}", page.entity_link(&entity.name, entity.key), count(entity.documents, "document"))
        }),
    ];
    if sections.iter().all(Section::is_empty) {
        return page.finish("None is known yet.");
    }
    page.write_sections(&sections, REST_OF_PAGE);
    page.finish("To close one, write the answer into `inbox/`.")
}
