//! Serves the tree as a FUSE filesystem. This layer only translates, and keeps the kernel's caches up to date.
//!
//! `open` and `flush` answer `ENOSYS`, after which the kernel stops asking and reads a cached page at native speed.
//! So there are no file handles: an inode is all that a read or a write comes with.

#[cfg(feature = "linux")]
mod adapter;
#[cfg(feature = "linux")]
mod announce;
#[cfg(feature = "linux")]
mod entry;
#[cfg(feature = "linux")]
mod filesystem;
#[cfg(feature = "linux")]
mod inodes;
#[cfg(feature = "linux")]
mod invalidate;
#[cfg(feature = "linux")]
mod listings;
#[cfg(feature = "linux")]
mod notice;
pub(crate) mod point;
#[cfg(feature = "linux")]
mod reply;
#[cfg(feature = "linux")]
mod session;
#[cfg(feature = "linux")]
mod touch;
#[cfg(feature = "linux")]
mod touch_view;
#[cfg(not(feature = "linux"))]
mod unsupported;

#[cfg(feature = "linux")]
pub(crate) use self::{session::mount, touch::touch};
#[cfg(not(feature = "linux"))]
pub(crate) use unsupported::{mount, touch};
