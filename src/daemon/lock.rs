//! The lock that lets only one daemon own a store.

use std::fs::{File, TryLockError};

use anyhow::{Context as _, Result};

use crate::store::Layout;

/// It gives `None` while a daemon holds the lock. The lock is released when the file is closed.
pub(super) fn try_lock(layout: &Layout) -> Result<Option<File>> {
    let path = layout.daemon_lock();
    let file =
        File::options().create(true).append(true).open(&path).with_context(|| format!("opening {}", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).context("locking the store"),
    }
}
