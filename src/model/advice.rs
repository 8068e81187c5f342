//! An error that knows its own cure.

use serde::{Deserialize, Serialize};

/// What went wrong, and what to do about it.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{error}")]
pub struct Advice {
    pub error: String,
    pub hint: String,
}

impl Advice {
    pub fn new(error: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { error: error.into(), hint: hint.into() }
    }
}

impl From<&anyhow::Error> for Advice {
    /// Keeps the whole chain of causes, and the hint if any link has one.
    fn from(error: &anyhow::Error) -> Self {
        let hint = error
            .downcast_ref::<Self>()
            .map_or("`skc doctor` checks the store and this machine", |advice| &advice.hint);
        Self::new(format!("{error:#}"), hint)
    }
}
