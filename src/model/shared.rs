//! What one device tells the others of a document. The ledger and the remote keep it as this JSON.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Lines, NameKey, Voice};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedDocument {
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub foreign: bool,
    /// Left out where it is the word of that device's user. `foreign` says less, and is what format 1 understands.
    #[serde(skip_serializing_if = "is_default")]
    pub voice: Option<Voice>,
    /// The lines of `text` that are in another voice.
    #[serde(skip_serializing_if = "is_default")]
    pub other_voices: Vec<(Lines, Voice)>,
    pub date: Date,
    /// The quotes of its facts, or all of it if its source is shared with its text.
    pub text: String,
    pub facts: Vec<SharedFact>,
    /// Each alias with the name that it stands for.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<(String, String)>,
}

/// One statement of a fact. Its id is not sent: the receiver works that out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedFact {
    pub subject: String,
    pub predicate: String,
    pub object: String,
    pub value: String,
    pub quote: String,
    pub lines: Lines,
    pub date: Date,
    #[serde(skip_serializing_if = "is_default")]
    pub dated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub attribute: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub negated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub change: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub object_name: Option<NameKey>,
    #[serde(skip_serializing_if = "is_default")]
    pub slot: Option<NameKey>,
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub when: Option<Date>,
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// Left out where it is the word of that device's user.
    #[serde(skip_serializing_if = "is_default")]
    pub voice: Option<Voice>,
}

impl SharedDocument {
    /// What the ledger holds was checked when it came, so it can be read.
    pub fn recorded(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is only strings and numbers")
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
