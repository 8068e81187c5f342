//! Turns conversations, as their tools save them, into the turns that the ledger keeps.
//!
//! A conversation is streamed, and cut into *parts* that are each a document. So a log of any size takes little memory,
//! and when a turn is added only the last part is read again.

mod claude_code;
mod codex;
mod exports;
pub(crate) mod hook;
mod log;
mod message;
pub(crate) mod people;
mod plain;
mod recorder;
mod shell;
mod tool_calls;
mod transcript;

pub(crate) use super::extracted::Bookmark;
pub(crate) use exports::Export;
pub(crate) use log::{Dialect, Log};
pub(crate) use recorder::{ProjectOf, Workplace};
pub(crate) use transcript::PART_BYTES;
