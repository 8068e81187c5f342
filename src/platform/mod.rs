//! Holds every call that only Linux has, except for the mount itself.
//!
//! Without the `linux` feature, plain POSIX stands in and there is no mount. The tree can still be reached through the
//! command line, MCP and HTTP.

#[cfg(feature = "linux")]
mod linux;
#[cfg(not(feature = "linux"))]
mod posix;

#[cfg(feature = "linux")]
pub(crate) use linux::*;
#[cfg(not(feature = "linux"))]
pub(crate) use posix::*;
