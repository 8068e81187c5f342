//! What models say of a text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Hash, Passage};

/// A run of a sentence's words that the name finder takes for a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundName {
    pub words: Range<usize>,
    /// `None` for a work, an event, a nationality or the like.
    pub kind: Option<NameKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NameKind {
    Person,
    Organisation,
    Place,
}

impl NameKind {
    pub fn labelled(label: &str) -> Option<Self> {
        match label {
            "PER" | "PERSON" => Some(Self::Person),
            "ORG" => Some(Self::Organisation),
            "LOC" | "GPE" => Some(Self::Place),
            _ => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Organisation => "organisation",
            Self::Place => "place",
        }
    }
}

/// What an LLM made of one passage. Of its reply, the ledger keeps what was accepted, as this JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assertions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<AssertedFact>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads: Vec<QuotedSentence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<QuotedSentence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<QuotedSentence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssertedFact {
    pub quote: String,
    pub subject: String,
    pub predicate: String,
    pub object: String,
}

/// A model's own sentence, with the words of the passage that it rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuotedSentence {
    pub quote: String,
    pub sentence: String,
}

/// That a passage was put to a model, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LlmReading {
    pub passage: Hash,
    pub model: String,
    pub accepted: Assertions,
}

impl Assertions {
    pub fn count(&self) -> usize {
        self.facts.len() + self.leads.len() + self.summary.len() + self.questions.len()
    }
}

impl Passage {
    /// The same for the same words from the same speaker, wherever they move to.
    pub fn identity(&self) -> Hash {
        Hash::of(format!("{}\n{}", self.speaker.as_deref().unwrap_or_default(), self.text))
    }
}
