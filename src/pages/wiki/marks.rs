//! Writes what was proposed, decided and changed about an entity, what was learned of it, and a person's commitments.

use rustc_hash::FxHashSet;

use crate::{
    extract::MarkKind,
    knowledge::{Cited, Entity, EntityMark},
    pages::builder::PageBuilder,
};

const MAX_LINES: usize = 8;
const SECTION_BYTES: usize = 1500;

/// The sentences that are shown are added to `quoted`.
pub(super) fn write_marks<'k>(
    page: &mut PageBuilder,
    entity: &'k Entity,
    mentions: &[Cited<'k>],
    quoted: &mut FxHashSet<&'k str>,
) {
    type Belongs<'a> = &'a dyn Fn(&EntityMark) -> bool;
    let has_ended =
        |filed: &EntityMark| filed.mark.is_closed || filed.later.as_ref().is_some_and(|later| later.is_sure);
    let is_decision = |filed: &EntityMark| filed.mark.kind == MarkKind::Decision;
    let sections: [(&str, Belongs); 4] = [
        ("Commitments", &|filed| filed.is_own_task && !has_ended(filed)),
        ("Decided", &|filed| is_decision(filed) && !has_ended(filed)),
        ("Changed", &|filed| is_decision(filed) && has_ended(filed)),
        ("Rules and lessons", &|filed| filed.mark.kind <= MarkKind::Lesson && !has_ended(filed)),
    ];
    for (heading, belongs) in sections {
        let marks: Vec<&EntityMark> = entity.marks.iter().filter(|filed| belongs(filed)).take(MAX_LINES).collect();
        let shown = page.write_list(heading, &marks, SECTION_BYTES, |page, EntityMark { origin, mark, later, .. }| {
            dated_line(page, Cited { origin, quote: &mark.quote }) + &page.later(later.as_ref())
        });
        quoted.extend(marks[..shown].iter().map(|filed| &*filed.mark.quote.text));
    }

    // The reader keeps no proposal, since it is not the case. One that calls itself so is still worth finding here.
    let is_proposal = |cited: &&Cited| !entity.is_person() && cited.quote.text.to_lowercase().contains("propos");
    let proposals = mentions.iter().filter(is_proposal).filter(|cited| !quoted.contains(&*cited.quote.text));
    let proposals: Vec<Cited> = proposals.take(MAX_LINES).copied().collect();
    let shown = page.write_list("Proposed", proposals.iter().copied(), SECTION_BYTES, dated_line);
    quoted.extend(proposals[..shown].iter().map(|cited| &*cited.quote.text));
}

fn dated_line(page: &PageBuilder, cited: Cited) -> String {
    format!("-{} {}", cited.quote.when().after(" "), page.quote(cited))
}
