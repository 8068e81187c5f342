//! What the name finder and an LLM report about a text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Hash;

/// A run of a sentence's words that the name finder takes for a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundName {
    pub words: Range<usize>,
    /// This is `None` for a work, an event, a nationality or the like.
    pub kind: Option<NameKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NameKind {
    Person,
    Organisation,
    Place,
    Software,
    /// A book, a film, a paper or the like.
    Work,
    Event,
}

impl NameKind {
    /// Reads a name finder's label, without its `B-` or `I-`.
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
            Self::Software => "software",
            Self::Work => "work",
            Self::Event => "event",
        }
    }
}

/// What an LLM asserts about one passage. The ledger keeps the accepted part of its reply as this JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assertions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<AssertedFact>,
    /// Each of these sentences defines a name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads: Vec<QuotedSentence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<QuotedSentence>,
    /// These are questions that the passage answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<QuotedSentence>,
}

/// A fact that a model found, with the words of the passage that state it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssertedFact {
    pub quote: String,
    /// This is a name or `I`. The quote may have only a pronoun for the name.
    pub subject: String,
    /// These are the quote's own words, with any denial: `does not use`.
    pub predicate: String,
    pub object: String,
}

/// A model's own sentence, with the words of the passage that it rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuotedSentence {
    pub quote: String,
    pub sentence: String,
}

/// Records that a model has read a passage, and what was accepted of its reply.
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
