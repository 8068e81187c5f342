//! Turns conversations, as their tools save them, into the turns that the ledger keeps.
//!
//! A conversation is streamed, and cut into *parts* that are each a document. So a log of any size takes little memory,
//! and when a turn is added only the last part is read again.

mod claude_code;
mod codex;
mod compressed;
mod edits;
mod exports;
mod failures;
pub(crate) mod gemini;
pub(crate) mod hook;
mod log;
mod message;
pub(crate) mod people;
mod plain;
mod questions;
mod queue;
mod record;
mod recorded_calls;
mod recorder;
mod refusals;
mod shell;
mod todo_lists;
mod tool_calls;
mod transcript;

pub(crate) use super::extracted::Bookmark;
pub(crate) use compressed::Unpacked;
pub(crate) use exports::Export;
pub(crate) use failures::is_marked_as_error;
pub(crate) use log::{Dialect, Log};
pub(crate) use message::request_start;
pub(crate) use recorded_calls::{CallEnding, RecordedCall};
pub(crate) use recorder::{ProjectOf, Workplace};
pub(crate) use transcript::PART_BYTES;
