//! Reads a document as blocks of running text, for the passes that read its sentences. Code blocks are left out.

mod block;
mod instructions;
mod parser;
mod part;
mod reword;

pub(crate) use block::{Block, Role, Span};
pub(crate) use instructions::instructions;
pub(crate) use parser::blocks;
pub(crate) use part::{Field, Part, each_part};
pub(crate) use reword::reworded;

/// Whether a line starts with a bullet, or with the number of an item.
pub(crate) fn is_list_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] = if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "• "] };
    markers.iter().any(|marker| after_number.starts_with(marker))
}
