//! Finds the user's files, notices when they change, and reads them. Nothing here writes to one.

mod app_exports;
mod archive;
pub(crate) mod child;
mod context;
mod converters;
mod folder;
pub(crate) mod git;
mod isolated;
mod ocr;
mod offset_reader;
mod open;
mod own_folders;
mod program;
mod read;
mod read_ahead;
mod resume_point;
mod rules;
mod scan;
mod stamp;
mod watch;
pub(crate) mod web;
mod zipped;

pub(crate) use context::ReadContext;
pub(crate) use converters::{Converters, Effort};
pub(crate) use own_folders::OwnFolders;
pub(crate) use read::{FileReader, Step, skipped};
pub(crate) use rules::{EXPORT_MANIFEST, is_rules_file};
pub(crate) use scan::{Scan, ScannedFile, Scanner};
pub(crate) use watch::{Alert, Watcher};
