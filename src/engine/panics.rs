//! Turns a panic into an error, so that a bug costs one piece of work and not the thread that does it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, bail};

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome,
        Err(_) => bail!("skc hit a bug, and daemon.log in the store has the details"),
    }
}
