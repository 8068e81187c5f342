//! Shares documents and decisions between devices through any git remote. Automerge does the merging.
//!
//! Each device has one branch, `skc/<id>`, and only adds commits to it, so git never has anything to merge:
//!
//! ```text
//! device.json                its name, and a digest of each shard
//! facts/NN/NNNNNN.automerge  its documents by path, in shards; each file has the changes of one sync
//! decisions.automerge        the decisions of all devices, as far as it has merged them
//! ```
//!
//! What is to be sent is always worked out against the remote's own tip, so an interrupted sync leaves nothing to mend.

mod branch;
mod decisions;
mod matter;
mod repository;

pub use branch::shard_of;
pub(crate) use branch::{Branch, Manifest, SHARDS, plain_name};
pub(crate) use decisions::Replica;
pub(crate) use matter::KnownToOthers;
pub(crate) use repository::{Commit, Repository, run};
