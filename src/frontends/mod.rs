//! The ways in for people and programs. Each is a client of the daemon, and puts its replies into words.

pub(crate) mod cli;
mod http;
mod mcp;
mod wording;
