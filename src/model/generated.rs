//! Recognises skc's own pages, so that a copy of one is not compiled into facts.

/// Each generated page has this in its front matter. It is the first field, except in the page of a skill.
pub(crate) const GENERATED_FIELD: &str = "generated_by: skc";

/// Returns the offset at which one of skc's pages starts in `text`, if one was copied into it.
pub(crate) fn generated_at(text: &str) -> Option<usize> {
    text.match_indices(GENERATED_FIELD).find_map(|(at, _)| {
        let above = text[..at].trim_end_matches(is_line_prefix);
        let before_page = above.strip_suffix("---\n").or_else(|| before_skill_page(above))?;
        Some(before_page.len())
    })
}

/// In the page of a skill, the field is under `metadata:`, after a line each for the name and the description.
fn before_skill_page(above: &str) -> Option<&str> {
    let mut rest = above.strip_suffix("metadata:\n")?;
    for _ in ["description", "name"] {
        let line_end = rest.trim_end_matches(is_line_prefix).strip_suffix('\n')?;
        rest = &line_end[..=line_end.rfind('\n')?];
    }
    rest.strip_suffix("---\n")
}

/// A tool that reads a file may number or quote its lines with these characters.
fn is_line_prefix(c: char) -> bool {
    c.is_ascii_digit() || " \t>→|:".contains(c)
}
