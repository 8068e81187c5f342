//! The process that owns a store: its engine, its mounts, and an HTTP API on a Unix socket.
//!
//! Front ends reach it through a [`Client`], which can make any [`Call`].

pub(crate) mod calls;
mod client;
mod lock;
mod log;
mod process;
mod routes;
mod scheduled_exports;
mod scoped_trees;
mod server;
mod settings;
mod state;

pub use self::settings::Settings;
#[cfg(test)]
pub(crate) use self::state::Daemon;
pub(crate) use self::{
    client::{Client, Pool, Started},
    process::{Outcome, run},
    routes::Call,
    state::MountMode,
};

/// The name of the socket in the store.
const SOCKET: &str = "daemon.sock";
