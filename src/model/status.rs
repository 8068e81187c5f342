//! The state of a store. These field names are those of `status.json`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::SourceName;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Status {
    pub pid: u32,
    pub store: PathBuf,
    /// Always `documents + skipped`.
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
    pub devices: std::collections::BTreeMap<String, usize>,
    pub problems: Vec<Problem>,
}

/// The part of the status that is cheap enough to poll.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub passages: usize,
    /// Files and folders that changed, and are waiting to be read or compiled into pages.
    pub pending: usize,
    /// Those of them whose words can't be found yet.
    pub keywords_pending: usize,
    /// Passages that the embedder has yet to reach. None are while it is off.
    pub vectors_pending: usize,
    /// Documents that the name finder or the LLM has yet to reach. None are while that is off or failing.
    pub models_pending: usize,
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
    /// It was added with `--own`.
    #[serde(default)]
    pub own: bool,
    pub shared: Option<super::Sharing>,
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
    /// A source or folder that can't be read. What was known of it is kept.
    Offline,
    /// Compiled, with a doubt.
    Warning,
    /// Not compiled.
    Skipped,
}
