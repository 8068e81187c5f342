//! What is kept on disk, and the in-memory catalog of it.
//!
//! The ledger and the user's own folders can't be rebuilt. Everything under `derived/` can.

mod cache;
mod catalog;
mod config;
mod layout;
mod ledger;
mod log;
mod shown;
pub mod sql;
mod tables;
mod texts;
mod times;
mod trash;

pub use cache::BuildCache;
pub use catalog::Catalog;
pub use config::Config;
pub use layout::{Layout, create_parents, replace_file};
pub use ledger::{Cause, Change, FileNote, KEPT, Ledger, LedgerReader};
pub use log::log;
pub use shown::{Shown, possible_names};
pub use tables::Tables;
pub use texts::PreparedText;
pub use times::PageTimes;
pub use trash::{Trash, TrashEntry};
