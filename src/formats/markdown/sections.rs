//! Cuts the body of a note into sections, along its headings.

use std::ops::Range;

use super::outline::Heading;
use crate::formats::split::{self, Section};

/// Finds the sections that have content. The body begins at the offset `start`.
///
/// An empty section is no passage, but its heading may be all that the author had to say. So it joins the section
/// before it, or the next one if there is none before.
pub(super) fn with_content(text: &str, start: usize, headings: &[Heading]) -> Vec<Section> {
    let start_of = |heading: Option<&Heading>| heading.map_or(text.len(), |heading| heading.range.start);
    let untitled = |range: Range<usize>| Section { range, headings: Vec::new() };

    let mut sections = Vec::new();
    let introduction = start..start_of(headings.first());
    if split::has_content(&text[introduction.clone()]) {
        sections.push(untitled(introduction));
    }

    // This is where the empty sections start that are waiting to join the next one.
    let mut pending_start = None;
    // These are the current heading and those that it is under, outermost first.
    let mut trail: Vec<&Heading> = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        trail.retain(|above| above.level < heading.level);
        trail.push(heading);
        let next = headings.get(index + 1);
        let end = start_of(next);
        let content_start = if heading.is_abridged { heading.range.start } else { heading.range.end.min(end) };
        let has_subsection = next.is_some_and(|next| next.level > heading.level);

        if split::has_content(&text[content_start..end]) {
            sections.push(Section {
                range: pending_start.take().unwrap_or(content_start)..end,
                headings: trail.iter().map(|heading| heading.text.clone()).collect(),
            });
        } else if !has_subsection {
            match sections.last_mut() {
                Some(previous) => previous.range.end = end,
                None => pending_start = pending_start.or(Some(trail[0].range.start)),
            }
        }
    }

    // A note that is only headings, such as `# Call the dentist`, has those as its text. Empty bullets show a template.
    if sections.is_empty()
        && let Some(first) = headings.first()
        && (headings.len() == 1
            || text[first.range.start..].lines().all(|line| line.trim().is_empty() || line.starts_with('#')))
    {
        sections.push(untitled(first.range.start..text.len()));
    }
    sections
}
