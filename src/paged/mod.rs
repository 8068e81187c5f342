//! Collections that live in a file, and are loaded a block at a time.
//!
//! A [`Checkpoint`] saves a value that has such collections in it. The blocks that have changed are appended to one file, and
//! the rest of the value, which is small, replaces another. Saving gives the value back with its blocks unloaded, so it also
//! frees their memory. A block never changes, so an earlier clone of the value stays readable.

mod block;
mod checkpoint;
mod map;
mod resident;
mod schedule;
mod session;

pub(crate) use block::Block;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use map::PagedMap;
pub(crate) use resident::Resident;
pub(crate) use schedule::Activity;
pub(crate) use session::write_raw;

#[cfg(test)]
mod tests;
