//! The state of a store. These field names are those of `status.json`.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{Sharing, SourceName};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Status {
    pub pid: u32,
    pub store: PathBuf,
    /// This is always `documents + skipped`.
    pub files: usize,
    pub documents: usize,
    pub skipped: usize,
    pub entities: usize,
    pub facts: usize,
    pub conflicts: usize,
    #[serde(flatten)]
    pub progress: Progress,
    /// The optional models in use, each with what it is doing.
    pub models: Vec<String>,
    pub sources: Vec<SourceStatus>,
    /// How many documents each other device shares.
    pub devices: BTreeMap<String, usize>,
    pub problems: Vec<Problem>,
}

/// The part of the status that is cheap enough to poll.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub passages: usize,
    /// Files and folders that changed, and are waiting to be read or compiled into pages.
    pub pending: usize,
    /// The pending files and folders whose words can't be found yet.
    pub keywords_pending: usize,
    /// Passages that the embedder has yet to reach. This is 0 while it is off.
    pub vectors_pending: usize,
    /// Documents that the reader, the name finder or the LLM has yet to reach. A model that is off or failing adds none.
    pub models_pending: usize,
    /// Images that are being read in the background. They are not counted in `pending`.
    pub images_pending: usize,
    pub embedder: Option<String>,
    /// Whether the embedder is being downloaded or loaded.
    pub embedder_starting: bool,
    /// Why nothing can be recorded, if that is so.
    pub failure: Option<String>,
    /// What is off or failing, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceStatus {
    pub name: SourceName,
    pub path: PathBuf,
    pub url: Option<String>,
    pub foreign: bool,
    /// Whether it was added with `--own`.
    #[serde(default)]
    pub own: bool,
    pub shared: Option<Sharing>,
    /// Files that have changed and are yet to be read, or can no longer be read.
    pub stale: usize,
    /// Why the source can't be reached, if it can't.
    pub offline: Option<String>,
    pub documents: usize,
    pub skipped: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub state: Severity,
    pub origin: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The source or folder can't be read. What was known of it is kept.
    Offline,
    /// The file was compiled, but something about it is in doubt.
    Warning,
    /// The file was not compiled.
    Skipped,
}
