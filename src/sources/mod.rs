//! The user's files: which of them count, when they change, and what they hold. Nothing here writes to one.

mod archive;
pub mod git;
pub mod isolated;

mod open;
mod read;
mod rules;
mod scan;
mod surroundings;
mod watch;
pub mod web;

pub use read::{Reading, Step, skipped, stamp};
pub use rules::{EXPORT_MARK, is_rules_file};
pub use scan::{Fence, Scan, Scanner, Sighting};
pub use surroundings::Surroundings;
pub use watch::{Alert, Watcher};
