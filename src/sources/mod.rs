//! The user's files: which of them count, when they change, and what they hold. Nothing here writes to one.

mod archive;
pub(crate) mod git;
pub(crate) mod isolated;

mod context;
mod open;
mod read;
mod rules;
mod scan;
mod watch;
pub(crate) mod web;

pub(crate) use context::ReadContext;
pub(crate) use read::{FileReader, Step, skipped, stamp};
pub(crate) use rules::{EXPORT_MANIFEST, is_rules_file};
pub(crate) use scan::{OwnFolders, Scan, ScannedFile, Scanner};
pub(crate) use watch::{Alert, Watcher};
