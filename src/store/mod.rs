//! What is kept on disk, and the catalog of it.
//!
//! The ledger and the user's own folders can't be rebuilt. Everything under `derived/` can.

pub(crate) mod backup;
mod cache;
mod catalog;
mod config;
pub(crate) mod copies;
mod crashes;
mod document_filter;
mod file_records;
mod layout;
mod ledger;
mod mount_names;
mod narrowed_catalog;
mod open;
mod projects;
mod questions;
mod recalled;
mod scope;
pub(crate) mod scoped_mounts;
pub(crate) mod sql;
mod times;
mod trash;
mod visibility;

pub(crate) use cache::BuildCache;
pub use catalog::Catalog;
pub(crate) use config::{Config, ConverterCommand, Interval, ScheduledExport};
pub(crate) use crashes::WorkId;
pub(crate) use document_filter::{DocumentFilter, Facets};
pub(crate) use file_records::{FileRecords, LedgerMark};
pub(crate) use layout::{Layout, create_parents, replace_file};
pub(crate) use ledger::{
    Cause, Change, Cleanup, FileNote, History, LAST_TEXT_KEPT, Ledger, LedgerReader, MadePrivate, Merge, Peer,
    PreparedText, Provenance, Restored, Survey,
};
pub(crate) use mount_names::{SourceEntry, possible_names};
pub(crate) use open::Store;
pub(crate) use projects::Projects;
pub(crate) use questions::Questions;
pub(crate) use recalled::AlreadyRecalled;
pub(crate) use scope::{Access, Scope, ScopeDefinition, ScopeName, ScopeWords};
pub(crate) use times::PageTimes;
pub(crate) use trash::{Trash, TrashEntry};
pub(crate) use visibility::{ForgetFilter, Visibility};
