//! Stands in for the mount in a build that has no FUSE.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use tokio::runtime::Handle;

use super::point::WITHOUT_FUSE;
use crate::{error::Error, tree::Tree};

pub(crate) fn mount(
    _tree: Arc<Tree>,
    _point: &Path,
    _read_only: bool,
    _runtime: Handle,
    _on_end: impl FnOnce(),
) -> Result<()> {
    Err(Error::failed("this build of skc can't mount", WITHOUT_FUSE).into())
}

/// With no mount, there is no page to touch.
pub(crate) fn touch(_: &Path) -> Result<()> {
    Ok(())
}
