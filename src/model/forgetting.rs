//! What is kept of something that was forgotten: enough to know it again, and too little to read it.

use serde::{Deserialize, Serialize};

use super::{FactId, Hash, NameKey};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traces {
    /// Each with its subject.
    pub facts: Vec<(NameKey, FactId)>,
    pub phrases: Vec<Tombstone>,
    /// Hashes of paths, and of whole texts.
    pub documents: Vec<Hash>,
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A run of words, whatever the spacing and punctuation between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tombstone {
    pub hash: Hash,
    /// The sum of the first word's bytes, the number of words, and their length. These rule out most places cheaply.
    pub cue: u8,
    pub words: usize,
    pub bytes: usize,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// The words, in any letter case.
    Words,
    /// The words, in the files whose name has this hash. `Owner: Imani` says something else in another note.
    WordsIn(Hash),
    /// Each sentence that has the words, and each document that is named with them.
    Name,
    /// The same, for a name that is an ordinary word without its capital.
    CasedName,
}

/// How much of a source other devices get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    Facts,
    Text,
}
