//! skc compiles notes, documents and conversations into memory, and shows that memory as files.
//!
//! The modules are layers, listed here from the bottom up: each imports only from those before it.
//! `docs/architecture.md` is the tour.

pub mod model;

pub mod platform;

pub mod privacy;

pub mod formats;

pub mod compile;

pub mod pages;

pub mod infer;

pub mod store;

pub mod search;

pub mod sources;

pub mod sync;

pub mod engine;

pub mod tree;

pub mod mount;

pub mod daemon;

pub mod mcp;

pub mod serve;

pub mod cli;
