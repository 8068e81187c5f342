//! What can be asked of a memory. Each file is one operation: a request, its reply, and what it does.
//!
//! A reply is data, and the front ends put it into words. To add an operation, write its file, then add a `mod` line and a row
//! of `routes!` here. A client can't call an operation that has no row, because that would not compile.

pub(crate) mod add_page;
pub(crate) mod add_source;
pub(crate) mod alias;
pub(crate) mod ask;
pub(crate) mod brief;
pub(crate) mod check_ledger;
pub(crate) mod check_scope;
pub(crate) mod explain;
pub(crate) mod feedback;
pub(crate) mod forget;
pub(crate) mod gaps;
pub(crate) mod graph;
pub(crate) mod list_forgets;
pub(crate) mod log;
pub(crate) mod me;
pub(crate) mod page;
pub(crate) mod past;
pub(crate) mod patterns;
pub(crate) mod pin;
pub(crate) mod preview_scope;
pub(crate) mod progress;
pub(crate) mod queued_links;
pub(crate) mod rebuild;
pub(crate) mod recall;
pub(crate) mod recheck;
pub(crate) mod remember;
pub(crate) mod remove_source;
pub(crate) mod resolve;
pub(crate) mod restore;
pub(crate) mod revert;
pub(crate) mod search;
pub(crate) mod share;
pub(crate) mod source_voices;
pub(crate) mod sql;
pub(crate) mod status;
pub(crate) mod sync;
pub(crate) mod trash;
pub(crate) mod undo_forget;
pub(crate) mod verify;
pub(crate) mod why;

mod common;
mod operation;

pub(crate) use self::{
    common::paths::{UserPath, below_root},
    operation::{Routed, run},
};

// The operations that clients reach through the daemon. `Search`, `Ask`, `Gaps` and `Rewind` are reached as files of the tree.
operation::routes! {
    "add-page" => add_page::AddPage,
    "add-source" => add_source::AddSource,
    "alias" => alias::Alias,
    "brief" => brief::Brief,
    "check-ledger" => check_ledger::CheckLedger,
    "check-scope" => check_scope::CheckScope,
    "explain" => explain::Explain,
    "feedback" => feedback::Feedback,
    "forget" => forget::Forget,
    "graph" => graph::Graph,
    "list-forgets" => list_forgets::ListForgets,
    "list-page-settings" => page::ListPageSettings,
    "log" => log::Log,
    "me" => me::Me,
    "page" => page::SetPage,
    "patterns" => patterns::Patterns,
    "pin" => pin::Pin,
    "preview-scope" => preview_scope::PreviewScope,
    "progress" => progress::GetProgress,
    "queued-links" => queued_links::QueuedLinks,
    "rebuild" => rebuild::Rebuild,
    "recall" => recall::Recall,
    "recheck" => recheck::Recheck,
    "remember" => remember::Remember,
    "remove-source" => remove_source::RemoveSource,
    "resolve" => resolve::Resolve,
    "restore" => restore::Restore,
    "revert" => revert::Revert,
    "share" => share::Share,
    "source-voices" => source_voices::SourceVoices,
    "sql" => sql::Sql,
    "status" => status::GetStatus,
    "sync" => sync::SyncDevices,
    "trash" => trash::InspectTrash,
    "undo-forget" => undo_forget::UndoForget,
    "verify" => verify::Verify,
    "why" => why::Why,
}
