//! The answer to a query. These field names are those of `results.json`.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Lines;

#[derive(Clone, Debug, Serialize)]
pub struct Results {
    pub query: String,
    /// Whether every earlier write to the inbox was searched.
    pub fresh: bool,
    /// False while files or vectors are pending or the embedder is off; `notes` says which.
    pub complete: bool,
    pub notes: Vec<String>,
    #[serde(rename = "match")]
    pub quality: Match,
    /// No pass compiles facts, so the list is empty.
    pub facts: [(); 0],
    pub hits: Vec<Hit>,
}

/// How well the best hits answer the query, by absolute evidence rather than by rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    None,
    Weak,
    Good,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    /// Relative to the root of the mount.
    pub path: String,
    pub lines: Lines,
    pub origin: String,
    pub title: String,
    pub headings: Vec<String>,
    pub date: Date,
    pub speaker: Option<String>,
    pub turn: Option<String>,
    pub text: String,
}
