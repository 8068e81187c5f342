//! The user's files: which of them count, when they change, and what they hold. Nothing here writes to one.

mod mounts;
mod read;
mod rules;
mod scan;
mod watch;

pub use mounts::skc_mounts;
pub use read::{read, stamp};
pub use rules::{EXPORT_MARK, is_rules_file};
pub use scan::{Fence, Scan, Scanner, Sighting};
pub use watch::{Alert, Watcher};
