//! Facts in the form in which users get them.

use serde::{Deserialize, Serialize};

use super::{ConflictId, FactId, Lines, Voice, When};

/// A line of `facts/<Entity>.jsonl`, whose keys are these field names.
#[derive(Clone, Debug, Serialize)]
pub struct FactLine {
    pub id: FactId,
    pub subject: String,
    pub predicate: String,
    pub object: String,
    pub negated: bool,
    pub status: FactStatus,
    /// Each date is there only if a source states it.
    #[serde(serialize_with = "When::as_text")]
    pub since: Option<When>,
    #[serde(serialize_with = "When::as_text")]
    pub until: Option<When>,
    pub project: Option<String>,
    pub conflict: Option<ConflictId>,
    /// This is `rules`, or `llm:` and the name of a model.
    pub extractor: String,
    pub evidence: Vec<Citation>,
    /// The predicate as it is shown, with its negation if it has one.
    #[serde(skip)]
    pub phrase: String,
    /// The page of the subject.
    #[serde(skip)]
    pub page: String,
}

/// Whether a fact holds. The variants are in the order in which a reader should meet them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FactStatus {
    Disputed,
    Current,
    Superseded,
}

impl FactStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Disputed => "disputed",
            Self::Current => "current",
            Self::Superseded => "superseded",
        }
    }
}

/// A place where a fact is stated, with the words that state it.
#[derive(Clone, Debug, Serialize)]
pub struct Citation {
    pub path: String,
    pub lines: Lines,
    pub quote: String,
    pub by: String,
    #[serde(serialize_with = "When::as_text")]
    pub date: Option<When>,
    pub foreign: bool,
    pub voice: Voice,
}
