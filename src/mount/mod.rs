//! The tree as a FUSE filesystem. This layer only translates, and keeps the kernel's caches honest.
//!
//! `open` and `flush` answer `ENOSYS`, after which the kernel stops asking and reads a cached page at native speed.
//! So there are no file handles: an inode is all that a read or a write comes with.

#[cfg(feature = "linux")]
mod adapter;
#[cfg(feature = "linux")]
mod filesystem;
#[cfg(feature = "linux")]
mod inodes;
#[cfg(feature = "linux")]
mod invalidate;
#[cfg(feature = "linux")]
mod listings;
pub(crate) mod point;
#[cfg(feature = "linux")]
mod session;

#[cfg(feature = "linux")]
pub(crate) use session::mount;

#[cfg(not(feature = "linux"))]
pub(crate) fn mount(
    _: std::sync::Arc<crate::tree::Tree>,
    _: &std::path::Path,
    _: bool,
    _: tokio::runtime::Handle,
    _: impl FnOnce(),
) -> anyhow::Result<()> {
    Err(crate::error::Error::failed("this build of skc can't mount", point::WITHOUT_FUSE).into())
}
