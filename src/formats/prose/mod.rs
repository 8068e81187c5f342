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
