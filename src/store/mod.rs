//! What is kept on disk, and the in-memory catalog of it.
//!
//! The ledger and the user's own folders can't be rebuilt. Everything under `derived/` can.

pub mod backup;
mod cache;
mod catalog;
mod config;
pub mod copies;
mod crashes;
mod forgotten;
mod layout;
mod ledger;
mod log;
mod projects;
mod shown;
pub mod sql;
mod tables;

mod times;
mod trash;

pub use cache::BuildCache;
pub use catalog::Catalog;
pub use config::{Config, Interval};
pub use crashes::{Crashes, Work};
pub use forgotten::{Discretion, Forgotten};
pub use layout::{Layout, create_parents, replace_file};
pub use ledger::{
    Cause, Change, Cleaning, FileNote, KEPT, Ledger, LedgerReader, MadePrivate, Merge, Peer, PreparedText, Provenance,
    Restored,
};
pub use log::log;
pub use projects::Projects;
pub use shown::{Shown, possible_names};
pub use tables::Tables;

pub use times::PageTimes;
pub use trash::{Trash, TrashEntry};
