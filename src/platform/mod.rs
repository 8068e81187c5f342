//! All that only Linux has, but for the mount itself. Without the `linux` feature, plain POSIX stands in and there is no
//! mount: the tree is still there through the command line, MCP and HTTP.

#[cfg(feature = "linux")]
mod linux;
#[cfg(not(feature = "linux"))]
mod posix;

#[cfg(feature = "linux")]
pub(crate) use linux::*;
#[cfg(not(feature = "linux"))]
pub(crate) use posix::*;
