//! Flattens Markdown to one line for a page, on which the caller decides how words and links are spelled.

use super::{block::Span, parser::blocks};
use crate::formats::inert;

/// Returns the words and code spans of some Markdown, on one line.
///
/// `spell_link` takes the target and the label of a link to a note, and gives `None` if the link leads nowhere.
/// `spell_words` spells all other text, which includes the labels of such links.
pub(crate) fn reworded(
    markdown: &str,
    spell_words: impl Fn(&str) -> String,
    spell_link: impl Fn(&str, &str) -> Option<String>,
) -> String {
    let mut out = String::new();
    // Adjacent text is gathered and spelled at once. Escaped apart, two harmless pieces could join into markup.
    let mut pending = String::new();
    for block in blocks(markdown, 0) {
        for (span, range) in &block.spans {
            match span {
                Span::Text | Span::Label(_) | Span::Html => pending += &markdown[range.clone()],
                Span::Code(code) => {
                    out += &spell_words(&pending);
                    pending.clear();
                    inert::push_code(&mut out, code);
                }
                Span::Link { target, label } => {
                    let label = if label.is_empty() { target } else { label };
                    if let Some(link) = spell_link(target, label) {
                        out += &spell_words(&pending);
                        pending.clear();
                        out += &link;
                    } else {
                        pending += label;
                    }
                }
                Span::LineBreak => pending.push(' '),
                Span::CellEnd => pending += " | ",
            }
        }
        pending.push(' ');
    }
    out += &spell_words(&pending);

    let line = out.trim();
    if line.is_empty() { spell_words(markdown) } else { line.to_owned() }
}
