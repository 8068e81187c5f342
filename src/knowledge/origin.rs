//! The document that something was found in.

use crate::model::{DocPath, Voice};

/// The document that something was found in.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub path: DocPath,
    /// Its path in the mount.
    pub mount_path: String,
    pub title: String,
    pub project: Option<String>,
    /// Of the document as a whole. Each quote has its own.
    pub voice: Voice,
}
