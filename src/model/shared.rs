//! What one device tells the others of a document. The ledger and the remote keep it as this JSON.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Lines, NameKey, Precision, Voice};

/// A document as other devices get it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedDocument {
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub foreign: bool,
    /// This is left out if the sender's user wrote it. `foreign` says less, and is what format 1 understands.
    #[serde(skip_serializing_if = "is_default")]
    pub voice: Option<Voice>,
    /// The lines of `text` that are in another voice.
    #[serde(skip_serializing_if = "is_default")]
    pub other_voices: Vec<(Lines, Voice)>,
    pub date: Date,
    /// The quotes of its facts, or the whole document if its source is shared with its text.
    pub text: String,
    pub facts: Vec<SharedFact>,
    /// Each pair is an alias and the name that it stands for.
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
    /// The object in a form that is the same however it is spelled.
    pub value: String,
    pub quote: String,
    pub lines: Lines,
    pub date: Date,
    /// This is false if `date` is only the time at which the file was modified.
    #[serde(skip_serializing_if = "is_default")]
    pub dated: bool,
    /// These two are left out where `date` and `when` are whole days.
    #[serde(skip_serializing_if = "is_default")]
    pub date_precision: Option<Precision>,
    #[serde(skip_serializing_if = "is_default")]
    pub when_precision: Option<Precision>,
    /// The day on which a sentence in other words ended it. The receiver can't work that out from facts alone.
    #[serde(skip_serializing_if = "is_default")]
    pub ended: Option<(Date, Precision)>,
    /// Whether the fact is an attribute, such as `Owner: Imani`.
    #[serde(skip_serializing_if = "is_default")]
    pub attribute: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub negated: bool,
    /// Whether it says that something is different from before.
    #[serde(skip_serializing_if = "is_default")]
    pub change: bool,
    /// This is set if the object is a name and nothing more.
    #[serde(skip_serializing_if = "is_default")]
    pub object_name: Option<NameKey>,
    /// This is set if the subject has one such value at a time. Facts with the same slot compete.
    #[serde(skip_serializing_if = "is_default")]
    pub slot: Option<NameKey>,
    /// The value that it says it takes the place of.
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: Option<String>,
    /// What sort of thing it says that the subject is.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<String>,
    /// The day that it speaks of, if it names one.
    #[serde(skip_serializing_if = "is_default")]
    pub when: Option<Date>,
    /// The speaker or the author. `None` is the sender's user.
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<String>,
    /// The model that extracted it, if the rules did not.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// This is left out if the sender's user said it.
    #[serde(skip_serializing_if = "is_default")]
    pub voice: Option<Voice>,
}

impl SharedDocument {
    /// Parses a document from the ledger. It was checked when it arrived, so no error is expected.
    pub fn recorded(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is only strings and numbers")
    }
}

/// How much of a source other devices get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    /// They get its facts, with their quotes.
    Facts,
    /// They get its whole masked text.
    Text,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
