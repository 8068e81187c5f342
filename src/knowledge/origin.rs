//! The document that something was found in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    extract::Usage,
    model::{DocPath, Voice},
};

/// The document that something was found in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub path: DocPath,
    /// Its path in the mount.
    pub mount_path: String,
    pub title: String,
    pub project: Option<String>,
    /// The voice of the document as a whole. Each quote has its own.
    pub voice: Voice,
}

impl Origin {
    /// Whether what it says may end what `other` says. Outside its scope, a scoped writer ends only what was written there.
    pub(super) fn may_end(&self, other: &Self) -> bool {
        let Some(own) = self.path.scoped_part().filter(|_| self.voice.is_foreign()) else { return true };
        other.path.scoped_part().is_some_and(|part| part.key == own.key)
    }
}

/// A document, and what it says about one name.
pub(crate) type Use<'a> = (&'a Arc<Origin>, &'a Arc<Usage>);
