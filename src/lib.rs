//! skc compiles notes, documents and conversations into memory, and shows that memory as files.
//!
//! The modules are layers, listed here from the bottom up: each imports only from those before it.
//! `docs/architecture.md` is the tour, and `docs/extending.md` shows how to add a format, a page or a command.

// Without the mount, the code that only the mount calls is unused. The default build still reports what is really unused.
#![cfg_attr(not(feature = "linux"), allow(dead_code, unused_imports))]
#![warn(unreachable_pub)]

mod error;

mod code_version;

mod model;

mod paged;

mod platform;

mod privacy;

mod formats;

mod extract;

mod knowledge;

mod pages;

mod inference;

mod store;

mod search;

mod sources;

mod sync;

mod engine;

mod ops;

mod tree;

mod mount;

mod daemon;

mod frontends;

#[doc(hidden)]
pub mod internals;

#[cfg(test)]
mod tests;

pub use self::{frontends::cli::main, inference::DISABLE_TELEMETRY};
